"""Tells by a replay whether a schedule shows a bug. As a command, it checks that each deep bug's
kept schedule is taken for that bug, and for no other of its target."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

import deep_bugs
import harness
from deep_bugs import Bug


class CannotRun(Exception):
    """faultline refused the target, the settings or the schedule."""


@dataclass(frozen=True)
class Replay:
    verdict: str
    signature: str
    message: str
    logs: Sequence[str]


def replay(target: str, schedule: Path, settings: Sequence[str], wants_logs: bool) -> Replay:
    """Of two settings of one key, the later counts."""
    merged = {setting.partition("=")[0]: setting for setting in settings}
    with tempfile.TemporaryDirectory() as folder:
        # As when a campaign confirms a finding, no time goes to features or to explaining it.
        done = subprocess.run(
            [harness.FAULTLINE, "run", target, str(schedule), "--json", "--guide=random",
             *(f"--set={setting}" for setting in merged.values()),
             *([f"--keep={folder}"] if wants_logs else [])],
            env={**os.environ, "__FAULTLINE_CONFIRMING": "1"}, stdin=subprocess.DEVNULL,
            capture_output=True, text=True, errors="replace", start_new_session=True)
        if done.returncode not in harness.VERDICT_STATUSES:
            raise CannotRun(f"cannot run {schedule} on {target}:\n{done.stderr.rstrip()}")
        result = json.loads(done.stdout)
        return Replay(result["verdict"], result["signature"] or "", result["message"],
                      [log.read_text(errors="replace") for log in Path(folder).glob("logs/*.log")])


def matches(bug: Bug, signature: str, message: str) -> bool:
    return bool(re.search(bug.match, f"{signature}\n{message}"))


def objections(bugs: Sequence[Bug], schedule: Path) -> dict[Bug, str]:
    """Why the schedule does not show each bug, or "" if it does. The bugs have the same target and
    settings, so one replay serves them all. Raises CannotRun."""
    seen = replay(bugs[0].target, schedule, bugs[0].settings, any(bug.logs for bug in bugs))

    def objection(bug: Bug) -> str:
        if seen.verdict != "finding":
            return f"its verdict is {seen.verdict}"
        if not matches(bug, seen.signature, seen.message):
            return f"`match` is not found in {seen.signature} or its message"
        for pattern in bug.logs:
            if not any(re.search(pattern, log, re.MULTILINE) for log in seen.logs):
                return f"no log has '{pattern}'"
        if bug.without and replay(bug.target, schedule, (*bug.settings, *bug.without),
                                  False).verdict == "finding":
            return f"it also fails with {' '.join(bug.without)}"
        return ""

    return {bug: objection(bug) for bug in bugs}


def complaints(bug: Bug, bugs: Sequence[Bug]) -> list[str]:
    """Its kept schedule runs as it would in each campaign on its target."""
    found = []
    related = [other for other in bugs if other.target == bug.target]
    for settings in dict.fromkeys(other.settings for other in related):
        try:
            answers = objections([other for other in related if other.settings == settings],
                                 bug.schedule)
        except CannotRun as error:
            # Other settings may forbid its steps, and such a campaign could never try it.
            found += [str(error)] if settings == bug.settings else []
            continue
        for other, objection in answers.items():
            if other == bug and objection:
                found.append(f"{bug.schedule} does not show it: {objection}")
            elif other != bug and not objection:
                found.append(f"{bug.schedule} is also taken for {other.name}; narrow that bug's "
                             "`match`, `logs` or `without`")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*")
    targets = parser.parse_args().targets
    try:
        bugs = [bug for bug in deep_bugs.load().bugs if not targets or bug.target in targets]
    except deep_bugs.BadSuite as error:
        sys.exit(f"error: {error}")
    if not bugs:
        sys.exit(f"error: no {deep_bugs.FILE_NAME} of {' or '.join(targets) or 'any target'} "
                 "lists a bug")
    failed = 0
    for bug in bugs:
        found = complaints(bug, bugs)
        print(f"{'FAILED' if found else 'ok':7}{bug}", *found, sep="\n       ")
        failed += bool(found)
    sys.exit(f"error: {failed} of {len(bugs)} deep bugs are not told apart" if failed else 0)


if __name__ == "__main__":
    main()
