"""Replays each kept finding whose binaries are there, and fails if one no longer comes."""

import argparse
import fnmatch
import json
import os
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

RUN_SECONDS = 600
OFFSET = re.compile(r"([^:<]+)\+0x[0-9a-f]+")
SIGNATURE_LINE = re.compile(r"^signature +(.+)$", re.MULTILINE)
STAMP_LINE = re.compile(r"(signature|revision|origin) ")


@dataclass
class Folder:
    """The findings of one build of a system."""

    name: str  # The target's, and after a slash the version's if it has a folder of its own.
    target: Path
    path: Path
    settings: list[str] = field(default_factory=list)


@dataclass
class Outcome:
    word: str  # "ok", "skipped" or "FAILED".
    text: str
    notes: list[str] = field(default_factory=list)


def find_folders(targets: Path) -> dict[str, Folder]:
    folders = []
    for top in sorted(targets.glob("*/findings")):
        name = top.parent.name
        folders.append(Folder(name, top.parent, top))
        folders += [Folder(f"{name}/{version.name}", top.parent, version)
                    for version in sorted(top.iterdir()) if version.is_dir()]
    return {folder.name: folder for folder in folders}


def what_is_missing(folder: Folder, build: Path) -> str | None:
    """A folder for a build that Debian lacks has a README, whose first line says which."""
    readme = folder.path / "README"
    if folder.settings:
        return None
    if readme.exists():
        return f"{readme.read_text().splitlines()[0]} Give it as BUILDS='{folder.name}:KEY=PATH'."
    unpacked = build / "packages" / f".unpacked-{folder.name}"
    if (folder.target / "packages.txt").exists() and not unpacked.exists():
        return f"Its packages are not unpacked. Run `make target-{folder.name}`."
    return None


def is_same_on_rebuilt_library(kept: str, result: dict[str, Any]) -> bool:
    """An offset into a library holds for one build of it."""
    rebuilt = any(f"/{library} has changed" in change
                  for library in OFFSET.findall(kept) for change in result["changes"])
    return rebuilt and OFFSET.sub(r"\1", result["signature"] or "") == OFFSET.sub(r"\1", kept)


def quoted(word: str) -> str:
    return json.dumps(word, ensure_ascii=False) if re.search(r"[\s\"'#\\]", word) else word


def stamp(path: Path, result: dict[str, Any]) -> None:
    """Most of an origin holds for one host. Kept are the trace, and the libraries with offsets."""
    libraries = OFFSET.findall(result["signature"])
    new = [f"signature {quoted(result['signature'])}\n", f"revision {result['revision']}\n"]
    for line in result["origin"]:
        key = line.rpartition("=")[0]
        if key in ("trace", "steps") or (key.startswith("/") and Path(key).name in libraries):
            new.append(f"origin {quoted(line)}\n")
    lines = path.read_text().splitlines(keepends=True)
    first = next(i for i, line in enumerate(lines) if STAMP_LINE.match(line))
    rest = [line for line in lines[first:] if not STAMP_LINE.match(line)]
    path.write_text("".join(lines[:first] + new + rest))


def run(build: Path, folder: Folder, path: Path) -> dict[str, Any] | str:
    """Returns the result, or why there is none."""
    command = [str(build / "faultline"), "run", "--json", str(folder.target), str(path)]
    for setting in folder.settings:
        command += ["--set", setting]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=RUN_SECONDS)
    except subprocess.TimeoutExpired:
        return f"no result within {RUN_SECONDS} s"
    if not done.stdout:
        return done.stderr.strip() or f"faultline ended with status {done.returncode}"
    result: dict[str, Any] = json.loads(done.stdout)
    return result


def replay(build: Path, folder: Folder, path: Path, stamping: bool) -> Outcome:
    missing = what_is_missing(folder, build)
    if missing:
        return Outcome("skipped", missing)
    line = SIGNATURE_LINE.search(path.read_text())
    if not line:
        return Outcome("FAILED", "it has no signature")
    kept = json.loads(line[1]) if line[1].startswith('"') else line[1]
    result = run(build, folder, path)
    if isinstance(result, str):
        return Outcome("FAILED", result)
    notes = [f"Since it was kept, {change}." for change in result["changes"]]
    if not result["reproduced"] and not is_same_on_rebuilt_library(kept, result):
        now = result["signature"] or result["verdict"]
        return Outcome("FAILED", f"it was kept for {kept}, and gives {now}", notes)
    if "file_systems" in result:
        notes.append(result["file_systems"]["summary"])
    if stamping:
        stamp(path, result)
    return Outcome("ok", result["signature"], notes)


def read_arguments() -> tuple[argparse.Namespace, list[Folder]]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("builds", nargs="*", metavar="FOLDER:KEY=VALUE",
                        help="a setting for a folder, such as nats/2.15:binary=PATH")
    parser.add_argument("--build", type=Path, default=Path("build"), help="where faultline is")
    parser.add_argument("--targets", type=Path, default=Path("targets"))
    parser.add_argument("--only", default="*", help="a pattern for the folders to replay")
    parser.add_argument("--stamp", action="store_true",
                        help="write today's signature, revision and trace into those that come")
    arguments = parser.parse_intermixed_args()
    folders = find_folders(arguments.targets)
    for build in arguments.builds:
        name, _, setting = build.partition(":")
        if name not in folders or "=" not in setting:
            parser.error(f"'{build}' is not FOLDER:KEY=VALUE for one of {', '.join(folders)}")
        folders[name].settings.append(setting)
    return arguments, [folders[name] for name in fnmatch.filter(folders, arguments.only)]


def main() -> int:
    arguments, folders = read_arguments()
    counts: Counter[str] = Counter()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        replays = [(path, pool.submit(replay, arguments.build, folder, path, arguments.stamp))
                   for folder in folders for path in sorted(folder.path.glob("*.txt"))]
        for path, future in replays:
            outcome = future.result()
            counts[outcome.word] += 1
            print(f"{outcome.word:7} {path}: {outcome.text}", *outcome.notes,
                  sep="\n          ", flush=True)
    print(f"Findings: {counts['ok']} {'stamped' if arguments.stamp else 'reproduced'}, "
          f"{counts['FAILED']} failed, {counts['skipped']} skipped.")
    if not counts["ok"] and not counts["FAILED"]:
        print("error: nothing was replayed", file=sys.stderr)
    return 0 if counts["ok"] and not counts["FAILED"] else 1


if __name__ == "__main__":
    sys.exit(main())
