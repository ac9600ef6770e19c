"""Fuzzes raftkv with all its bugs on, and counts those that the campaign reports apart."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Sequence

import harness
import processes

BUGS = Path("targets/raftkv/bugs.txt").read_text().split()
NEIGHBOURS = 4
# A campaign that gets less than this share of a core is given up.
CORE_SHARE_MIN = 0.1


def write_target(faultline: str, target: Path) -> Path:
    """That build's own target takes one bug. The copy has them all, and this build's server."""
    shipped = Path(faultline).parent / "targets" / "raftkv"
    shutil.copytree(shipped / "model", target / "model")
    shutil.copy(harness.BUILD / "bin" / "raftkv", target)
    text, count = re.subn(r"^  bug:\n(    .*\n)+", f"  bug: '{','.join(BUGS)}'\n",
                          (shipped / "target.yaml").read_text(), flags=re.MULTILINE)
    if count != 1:
        sys.exit(f"error: the target in {shipped} has no parameter `bug`")
    (target / "target.yaml").write_text(text.replace('${bin}/raftkv"', '${target}/raftkv"'))
    return target


def fuzz(faultline: str, target: Path, folder: Path, seed: int, seconds: int) -> None:
    """The workers and the shrinking share one core, and are stopped at that much CPU time."""
    command = ["taskset", "-c", str(max(os.sched_getaffinity(0))), faultline, "fuzz", str(target),
               "-o", str(folder), "--seed", str(seed), "--time", str(int(seconds / CORE_SHARE_MIN))]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as campaign:
        try:
            while sum(map(processes.cpu_seconds, processes.tree(campaign.pid))) < seconds:
                if campaign.poll() is not None:
                    sys.exit(f"error: the campaign in {folder} ended early")
                time.sleep(0.5)
        finally:
            campaign.send_signal(signal.SIGINT)


def bugs_behind(faultline: str, target: Path, finding: harness.Json) -> list[str]:
    """Those that give the signature alone, or else those without which it does not come. A switch
    can shift the timing, so neighbours of the schedule have a say too."""
    def fails(bugs: Sequence[str], neighbours: int) -> bool:
        outcome = json.loads(harness.call(
            faultline, "run", "--json", target, finding["shrunk"] or finding["schedule"],
            f"--set=bug={','.join(bugs)}", *([f"--around={neighbours}"] if neighbours else []),
            statuses=harness.VERDICT_STATUSES))
        return bool(outcome["signature"] == finding["signature"]
                    or (neighbours and outcome["around"]["same_signature"]))

    return ([bug for bug in BUGS if fails([bug], 0)]
            or [bug for bug in BUGS if fails([bug], NEIGHBOURS)]
            or [bug for bug in BUGS
                if not fails(others := [other for other in BUGS if other != bug], 0)
                and not fails(others, NEIGHBOURS)])


def assign(suspects: Sequence[Sequence[str]]) -> dict[str, int]:
    """Gives as many bugs as possible a finding of their own, by its index: a maximum matching."""
    owner: dict[str, int] = {}

    def place(finding: int, seen: set[str]) -> bool:
        for bug in suspects[finding]:
            if bug not in seen:
                seen.add(bug)
                if bug not in owner or place(owner[bug], seen):
                    owner[bug] = finding
                    return True
        return False

    for finding in range(len(suspects)):
        place(finding, set())
    return owner


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--other", help="another build of faultline, to compare with")
    parser.add_argument("--time", type=harness.positive, default=270,
                        help="CPU seconds for each campaign")
    parser.add_argument("--count", type=harness.positive, default=2, help="seeds")
    parser.add_argument("--seed", type=int, default=1, help="the first")
    options = parser.parse_args()

    folder = harness.fresh_folder("bench", "causes")
    builds = {"this": harness.FAULTLINE, **({"other": options.other} if options.other else {})}
    table = harness.Table("Build", "Seed", "Runs", "Signatures", "Findings", "Bugs apart",
                          "Bugs twice", "Repeats", "Unexplained")
    details = []
    for seed in range(options.seed, options.seed + options.count):
        for name, faultline in builds.items():
            campaign = folder / f"{name}-{seed}"
            target = write_target(faultline, folder / f"{name}-{seed}-target")
            fuzz(faultline, target, campaign, seed, options.time)
            status = json.loads(harness.call(faultline, "status", "--json", campaign))
            findings = status["findings"]
            suspects = [bugs_behind(faultline, target, finding) for finding in findings]
            owners = assign(suspects)
            repeats = [bugs for index, bugs in enumerate(suspects)
                       if bugs and index not in owners.values()]
            table.row(name, seed, status["runs"], len({each["signature"] for each in findings}),
                      len(findings), len(owners), len({bugs[0] for bugs in repeats}), len(repeats),
                      suspects.count([]))
            details += [f"{name}-{seed}  {finding['signature']}  {finding.get('needs') or ''}  "
                        f"{' '.join(bugs)}" for finding, bugs in zip(findings, suspects)]
    print("", *details, sep="\n")


if __name__ == "__main__":
    main()
