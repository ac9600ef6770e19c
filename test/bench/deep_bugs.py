"""Reads the suite of deep bugs from targets/*/deep-bugs.toml. docs/guidance.md has the format."""

import math
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

TARGETS = Path("targets")
FILE_NAME = "deep-bugs.toml"
HALVES = ("reported", "tuning")
BLIND_GUIDES = ("random", "jepsen")
DEFAULT_BUDGET = 300.0  # CPU seconds.


class BadSuite(Exception):
    """Its text has the file, the place and the remedy."""


@dataclass(frozen=True)
class Bug:
    target: str
    name: str
    real: bool
    settings: tuple[str, ...]  # Sorted.
    schedule: Path
    match: str
    baselines: tuple[str, ...]  # A guide is compared with the best of them.
    logs: tuple[str, ...] = ()
    without: tuple[str, ...] = ()
    half: str = ""  # Empty until the lot is drawn.

    def __str__(self) -> str:
        return f"{self.target}/{self.name}"


@dataclass(frozen=True)
class Suite:
    bugs: tuple[Bug, ...]
    budgets: dict[str, float]  # Of the targets that state one.

    def budget(self, target: str) -> float:
        return self.budgets.get(target, DEFAULT_BUDGET)


Test = Callable[[Any], bool]


def text_like(pattern: str) -> Test:
    return lambda value: isinstance(value, str) and bool(re.fullmatch(pattern, value))


def list_of(test: Test) -> Test:
    return lambda value: isinstance(value, list) and all(map(test, value))


def is_regex(value: Any) -> bool:
    try:
        return isinstance(value, str) and bool(re.compile(value).pattern)
    except re.error:
        return False


def is_calibration(value: Any) -> bool:
    return isinstance(value, dict) and bool(value) and all(
        list_of(lambda count: type(count) is int)(counts) and len(counts) == 2
        and 0 <= counts[0] <= counts[1] for counts in value.values())


ARE_SETTINGS = (list_of(text_like(r"[^=]+=.*")), 'a list such as ["KEY=VALUE"]')
REQUIRED: dict[str, tuple[Test, str]] = {
    "name": (text_like(r"\w[\w.-]*"), "a word of letters, digits, dots and hyphens"),
    "real": (lambda value: isinstance(value, bool), "true or false"),
    "settings": ARE_SETTINGS,
    "schedule": (text_like(".+"), "a path from the target's folder"),
    "match": (is_regex, "a Python regex"),
    "baseline": (text_like(rf"({'|'.join(BLIND_GUIDES)})(,\w+=[^,]+)*"),
                 'random or jepsen with its settings, such as "random,interval=300ms"'),
    "calibration": (is_calibration, 'a table such as { "random" = [HITS, RUNS] }'),
}
KEYS: dict[str, tuple[Test, str]] = {
    **REQUIRED,
    "logs": (list_of(is_regex), "a list of Python regexes"),
    "without": ARE_SETTINGS,
    "half": (lambda value: value in HALVES, " or ".join(HALVES)),
}


def read_bug(path: Path, number: int, entry: dict[str, Any]) -> Bug:
    place = f"{path}: bug {number}" + (f" ({entry['name']})" if "name" in entry else "")
    for key, value in entry.items():
        if key not in KEYS:
            raise BadSuite(f"{place}: `{key}` is unknown; the keys are {', '.join(KEYS)}")
        if not KEYS[key][0](value):
            raise BadSuite(f"{place}: `{key}` must be {KEYS[key][1]}, not {value!r}")
    for key, (_, wanted) in REQUIRED.items():
        if key not in entry:
            raise BadSuite(f"{place}: `{key}` is missing; give {wanted}")
    schedule = path.parent / entry["schedule"]
    if not schedule.is_file():
        raise BadSuite(f"{place}: there is no file {schedule}; `schedule` must be "
                       f"{KEYS['schedule'][1]}")
    return Bug(path.parent.name, entry["name"], entry["real"], tuple(sorted(entry["settings"])),
               schedule, entry["match"], (entry["baseline"],), tuple(entry.get("logs", ())),
               tuple(entry.get("without", ())), entry.get("half", ""))


def read_file(path: Path) -> Suite:
    try:
        top = tomllib.loads(path.read_text())
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise BadSuite(f"{path}: this is not TOML: {error}") from error
    entries, budget = top.pop("bug", []), top.pop("budget", None)
    if top:
        raise BadSuite(f"{path}: `{next(iter(top))}` is unknown; the top level has only `budget` "
                       "and [[bug]]")
    if not list_of(lambda entry: isinstance(entry, dict))(entries):
        raise BadSuite(f"{path}: begin each bug with a line [[bug]]")
    if budget is not None and not (type(budget) in (int, float) and 0 < budget < math.inf):
        raise BadSuite(f"{path}: `budget` must be a positive number of CPU seconds, not {budget!r}")
    bugs = tuple(read_bug(path, number, entry) for number, entry in enumerate(entries, 1))
    for number, bug in enumerate(bugs, 1):
        if any(earlier.name == bug.name for earlier in bugs[:number - 1]):
            raise BadSuite(f"{path}: bug {number} ({bug.name}): an earlier bug has that name; "
                           "choose another")
    return Suite(bugs, {path.parent.name: float(budget)} if budget else {})


def load(targets: Path = TARGETS) -> Suite:
    """Raises BadSuite."""
    parts = [read_file(path) for path in sorted(targets.glob(f"*/{FILE_NAME}"))]
    return Suite(tuple(bug for part in parts for bug in part.bugs),
                 {target: budget for part in parts for target, budget in part.budgets.items()})
