"""Deals the deep bugs into two halves, and writes `half` into the entries that lack it."""

import hashlib
import re
import sys
import tomllib
from pathlib import Path
from typing import Iterable, Sequence

import deep_bugs
from deep_bugs import HALVES, BadSuite, Bug


def deal(bugs: Iterable[Bug]) -> dict[Bug, str]:
    """In this order, each half gets its share of the real bugs and of each target's."""
    order = sorted(bugs, key=lambda bug: (not bug.real, bug.target,
                                          hashlib.sha256(bug.name.encode()).digest()))
    return {bug: HALVES[index % 2] for index, bug in enumerate(order)}


def with_halves(path: Path, halves: Sequence[str]) -> str:
    """The file's text, in which the entries without a half have that of their place."""
    text = path.read_text()
    wanted = tomllib.loads(text)
    top, *entries = re.split(r"^(?=[ \t]*\[\[ *bug *\]\])", text, flags=re.MULTILINE)
    for index, (entry, half) in enumerate(zip(wanted["bug"], halves, strict=True)):
        if "half" not in entry and index < len(entries):
            entries[index] = entries[index].replace("\n", f'\nhalf = "{half}"\n', 1)
        entry.setdefault("half", half)
    text = "".join([top, *entries])
    if tomllib.loads(text) != wanted:
        raise BadSuite(f"{path}: cannot add `half`; begin each bug with a line [[bug]]")
    return text


def draw(targets: Path = deep_bugs.TARGETS) -> dict[Bug, str]:
    """Returns what it wrote."""
    bugs = deep_bugs.load(targets).bugs
    lot = deal(bugs)
    new = {bug: half for bug, half in lot.items() if not bug.half}
    paths = {bug.target: targets / bug.target / deep_bugs.FILE_NAME for bug in new}
    texts = {path: with_halves(path, [lot[bug] for bug in bugs if bug.target == target])
             for target, path in paths.items()}
    for path, text in texts.items():
        path.write_text(text)
    return new


def main() -> None:
    try:
        lines = [f"{half:9} {bug}" for bug, half in draw().items()]
    except BadSuite as error:
        sys.exit(f"error: {error}")
    print("\n".join(lines) or "No bug lacks its half.")


if __name__ == "__main__":
    main()
