"""A campaign that goes on past other findings, until it has the one that the demo is about."""

import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

import harness

POLL_SECONDS = 0.5
SEED_COUNT = 8


@dataclass(frozen=True)
class Quarry:
    """`wanted` only decides when to stop. The fuzzer never sees it."""

    wanted: str = ""  # A pattern for the signature, a newline and the message.
    seed: int = 1
    settings: Sequence[str] = ()
    story: str = ""


QUARRIES = {
    "libraft": Quarry(
        wanted="(?s)SIGSEGV.*roll back membership",
        seed=110,
        settings=("--set=disk_errors=off",),  # Or else most runs end in other crashes.
        story="This is a real bug in Debian's unmodified libraft 0.15 (canonical/raft#250, fixed\n"
              "in 0.17.1). A leader accepts a membership change that never reaches a majority.\n"
              "Under the next leader it must roll that change back, but a snapshot has removed\n"
              "the previous configuration from its log."),
    "redis": Quarry(
        wanted="lost",
        story="Redis documents this. Replication is asynchronous, so a primary acknowledges\n"
              "writes that no replica has. Once the Sentinels promote a replica, they are gone."),
}


def quarry_of(target: str) -> Quarry:
    return QUARRIES.get(target, Quarry())


def write_passing_seeds(target: str, folder: Path, seed: int, settings: Sequence[str] = ()) -> int:
    """Gives the campaign random seeds, less those that do not pass, so that it is the fuzzer that
    finds the bug. Returns how many are left."""
    harness.call(harness.FAULTLINE, "seeds", target, "-o", folder / "seeds", "-n", SEED_COUNT,
                 "--seed", seed, *settings)
    for schedule in sorted((folder / "seeds").iterdir()):
        if harness.run(target, schedule)["verdict"] != "pass":
            schedule.unlink()
    left = len(list((folder / "seeds").iterdir()))
    if left == 0:
        sys.exit(f"error: none of {SEED_COUNT} random schedules passes on {target}")
    return left


def wanted_finding(folder: Path, wanted: str) -> harness.Json | None:
    if not (folder / "findings").exists():
        return None
    findings: list[harness.Json] = harness.status(folder)["findings"]
    return next((each for each in findings
                 if re.search(wanted, f"{each['signature']}\n{each['message']}")), None)


def hunt(command: Sequence[harness.Word], folder: Path, wanted: str,
         quiet: bool) -> harness.Json | None:
    """Runs a `faultline fuzz` command, and returns the finding, or None if its limit came first."""
    with subprocess.Popen([str(word) for word in command],
                          stdout=subprocess.DEVNULL if quiet else None) as campaign:
        try:
            while campaign.poll() is None and not wanted_finding(folder, wanted):
                time.sleep(POLL_SECONDS)
        finally:
            campaign.terminate()
    if campaign.returncode not in harness.VERDICT_STATUSES:
        sys.exit(2)
    return wanted_finding(folder, wanted)
