"""One campaign of the comparison of guides: it is watched until it has hit its bugs, or has spent
its budget of CPU time."""

import json
import shutil
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

import deep_bugs_replay
import harness
from deep_bugs import Bug
from meter import Meter

# The ledger is read after each hundredth of the CPU time so far, within these seconds.
PAUSE_MIN, PAUSE_MAX, PAUSE_SHARE = 0.02, 0.5, 0.01
READING_GAP_MAX = 2.0
# A campaign that gets less than this share of a core has stalled.
CORE_SHARE_MIN, STALL_SECONDS_MIN = 0.02, 300


class TrialFailed(Exception):
    """The campaign did not run to its end, so it is neither a hit nor a miss."""


@dataclass(frozen=True)
class Guide:
    text: str  # For --guide. Empty for the default.
    env: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Trial:
    target: str
    settings: tuple[str, ...]
    guide: Guide
    seed: int
    budget: float


@dataclass(frozen=True)
class Result:
    """For a bug that was hit, the seconds and runs up to then. Otherwise, those of the budget."""

    seconds: float
    runs: int
    hit: bool = False
    states: int | None = None  # These two are known only if no bug was sought.
    blocks: int | None = None
    unstable: bool = False  # A schedule of the campaign ran in two ways.


def needs_edges(guide: str) -> bool:
    return "edges" in guide.lower().split(",")


@dataclass(frozen=True)
class Failure:
    run: int
    signature: str
    message: str
    schedule: str  # Within the campaign.


class Ledger:
    """Follows a worker's ledger as it grows."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.offset = 0
        self.runs = 0

    def new_failures(self) -> list[Failure]:
        if not self.path.exists():
            return []
        with self.path.open("rb") as file:
            file.seek(self.offset)
            *lines, _unfinished = file.read().split(b"\n")
        self.offset += sum(len(line) + 1 for line in lines)
        failures = []
        for line in map(json.loads, lines):
            self.runs += "verdict" in line
            if line.get("verdict") == "finding":
                if "failure" not in line:
                    raise TrialFailed(f"{harness.FAULTLINE} ignores FAULTLINE_KEEP_FAILURES; "
                                      "build it again")
                failures.append(Failure(self.runs, line["signature"], line["failure"]["message"],
                                        line["failure"]["schedule"]))
        return failures


class Judge:
    """Replays failures in their order. It has a thread of its own, so that the time of the next
    failure is noted when that comes."""

    def __init__(self, bugs: Sequence[Bug], campaign: Path) -> None:
        self.hits: dict[Bug, tuple[Failure, float]] = {}
        self._bugs = bugs
        self._campaign = campaign
        self._replayed: set[str] = set()
        self._thread = ThreadPoolExecutor(1)
        self._jobs: list[Future[None]] = []

    def suspects(self, failure: Failure) -> list[Bug]:
        return [bug for bug in self._bugs if bug not in self.hits
                and deep_bugs_replay.matches(bug, failure.signature, failure.message)]

    def _replay(self, failure: Failure, seconds: float) -> None:
        bugs = self.suspects(failure)
        if bugs and failure.schedule not in self._replayed:
            self._replayed.add(failure.schedule)
            answers = deep_bugs_replay.objections(bugs, self._campaign / failure.schedule)
            self.hits.update({bug: (failure, seconds) for bug in bugs if not answers[bug]})

    def submit(self, failure: Failure, seconds: float) -> None:
        self._jobs.append(self._thread.submit(self._replay, failure, seconds))

    def is_busy(self) -> bool:
        """Raises what a replay raised."""
        while self._jobs and self._jobs[0].done():
            self._jobs.pop(0).result()
        return bool(self._jobs)

    def has_all(self) -> bool:
        return bool(self._bugs) and len(self.hits) == len(self._bugs)

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)


def pause(seconds: float, cancelled: threading.Event) -> None:
    if cancelled.wait(seconds):
        raise TrialFailed("it was cancelled")


def watch(meter: Meter, ledger: Ledger, judge: Judge, budget: float,
          cancelled: threading.Event) -> bool:
    """Returns whether the budget was spent. /proc is read only at a failure that may be a hit, and
    when the budget may be running out."""
    seconds = next_reading = 0.0
    while not judge.has_all():
        ended = meter.has_ended()
        failures = [failure for failure in ledger.new_failures() if judge.suspects(failure)]
        if failures or ended or time.monotonic() >= next_reading:
            seconds = meter.seconds()
            next_reading = time.monotonic() + min((budget - seconds) / 2, READING_GAP_MAX)
        if seconds >= budget:
            return True
        for failure in failures:
            judge.submit(failure, seconds)
        judge.is_busy()
        if ended:
            break
        gap = min(seconds * PAUSE_SHARE, PAUSE_MAX, next_reading - time.monotonic())
        pause(max(gap, PAUSE_MIN), cancelled)
    return False


def command(trial: Trial, campaign: Path) -> list[harness.Word]:
    return [harness.FAULTLINE, "fuzz", trial.target, "-o", campaign, "--no-shrink", "--no-explore",
            "--seed", trial.seed, "--time", STALL_SECONDS_MIN + int(trial.budget / CORE_SHARE_MIN),
            *(["--guide", trial.guide.text] if trial.guide.text else []),
            *(f"--set={setting}" for setting in trial.settings)]


def run(trial: Trial, bugs: Sequence[Bug], folder: Path,
        cancelled: threading.Event) -> list[tuple[Result, bytes]]:
    """Gives a result for each bug, with the schedule if it was hit. Without bugs, it gives one of
    coverage. `folder` is for this trial alone, and stays only after an error, which is TrialFailed
    or CannotRun. A trial always starts over, since a resumed campaign spends runs on its queue."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    campaign, log = folder / "campaign", folder / "log"
    ledger, judge = Ledger(campaign / "default" / "faultline.jsonl"), Judge(bugs, campaign)
    env = {**dict(trial.guide.env), "FAULTLINE_KEEP_FAILURES": "1"}
    try:
        meter = Meter(command(trial, campaign), env, log)
        try:
            spent = watch(meter, ledger, judge, trial.budget, cancelled)
        finally:
            status = meter.stop()
        while judge.is_busy():
            pause(PAUSE_MIN, cancelled)
    finally:
        judge.close()
    if not (spent or judge.has_all()) or status not in harness.VERDICT_STATUSES or not ledger.runs:
        raise TrialFailed(f"the campaign in {campaign} ended with status {status} after "
                          f"{ledger.runs} runs:\n{log.read_text(errors='replace')[-1500:]}")

    summary = harness.status(campaign)
    unstable = summary["mismatches"] > 0
    results = []
    for bug in bugs:
        if bug in judge.hits:
            failure, seconds = judge.hits[bug]
            results.append((Result(seconds, failure.run, True, unstable=unstable),
                            (campaign / failure.schedule).read_bytes()))
        else:
            results.append((Result(trial.budget, ledger.runs, unstable=unstable), b""))
    shutil.rmtree(folder)
    return results or [(Result(trial.budget, ledger.runs, states=summary["states"],
                               blocks=summary.get("blocks") or None, unstable=unstable), b"")]
