"""The folder that keeps the results of trials, with a file for each bug that a trial sought."""

import hashlib
import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from urllib.parse import quote

import deep_bugs
import harness
from deep_bugs import Bug
from guidance_trial import Result, Trial


@dataclass(frozen=True)
class Cell:
    """What one trial shows of one bug, or without a bug, of coverage."""

    trial: Trial
    bug: Bug | None

    @property
    def name(self) -> str:
        """It changes with all that defines the cell, and not with its bug's half or baseline."""
        trial, bug = self.trial, self.bug
        definition = repr((trial, bug and (bug.match, bug.logs, bug.without)))
        words = (trial.target, bug.name if bug else "coverage", trial.guide.text[:80] or "default",
                 trial.seed, hashlib.sha256(definition.encode()).hexdigest()[:10])
        return "_".join(quote(str(word), safe=",=") for word in words)


def build_of(target: str) -> str:
    """A hash of faultline, the mutator, target.yaml, and the variables that faultline reads."""
    digest = hashlib.sha256(repr(sorted(
        (key, value) for key, value in os.environ.items()
        if key.startswith("FAULTLINE_") and key != "FAULTLINE_BUILD")).encode())
    for path in (Path(harness.FAULTLINE), harness.BUILD / "libfaultline-mutator.so",
                 deep_bugs.TARGETS / target / "target.yaml"):
        digest.update(path.read_bytes() if path.exists() else b"")
    return digest.hexdigest()[:12]


def load(folder: Path, cell: Cell) -> tuple[Result, str] | None:
    """The result, and the build that gave it."""
    path = folder / "trials" / f"{cell.name}.json"
    if not path.exists():
        return None
    kept = json.loads(path.read_text())
    return Result(**kept["result"]), kept["build"]


def save(folder: Path, cell: Cell, result: Result, build: str, schedule: bytes) -> None:
    for name in ("trials", "hits"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    if schedule:
        (folder / "hits" / cell.name).write_bytes(schedule)
    else:
        (folder / "hits" / cell.name).unlink(missing_ok=True)
    part = folder / "trials" / f"{cell.name}.part"
    part.write_text(json.dumps({"trial": asdict(cell.trial), "bug": cell.bug and cell.bug.name,
                                "build": build, "result": asdict(result)}) + "\n")
    part.replace(part.with_suffix(".json"))
