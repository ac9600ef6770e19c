"""How much faster than real time each target runs its reference.txt through the forkserver."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

import harness

ROUNDS = 5


def milliseconds_per_run(command: list[str], reference: Path, count: int) -> float:
    """Times afl-showmap over `count` copies. Boot, feedback and oracles are all in that time."""
    inputs = harness.fresh_folder("bench", "speed", "inputs")
    maps = harness.fresh_folder("bench", "speed", "maps")
    for index in range(count):
        shutil.copy(reference, inputs / str(index))
    start = time.perf_counter()
    harness.call("afl-showmap", "-q", *harness.AFL_TIMEOUT, "-i", inputs, "-o", maps, "--",
                 *command, "@@")
    elapsed = time.perf_counter() - start
    if sum(len(cells.read_text().split()) > 1 for cells in maps.iterdir()) != count:
        sys.exit(f"error: {reference} did not pass every time under afl-showmap")
    return elapsed * 1000 / count


def largest_process_mib(command: list[str]) -> float:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        kibibytes: int = os.wait4(process.pid, 0)[2].ru_maxrss
    return kibibytes / 1024


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("targets", nargs="+")
    parser.add_argument("--count", type=int, default=10, help=f"runs in each of {ROUNDS} rounds")
    options = parser.parse_args()

    table = harness.Table("Target", "Simulated s", "Operations ok", "Wall ms", "Fastest-slowest",
                          "Times real time", "Stops", "Largest process MiB")
    for target in options.targets:
        reference = Path("targets", target, "reference.txt")
        outcome = harness.run(target, reference, *options.set)
        if outcome["verdict"] != "pass":
            sys.exit(f"error: {reference} does not pass: {outcome['message']}")
        command = [harness.FAULTLINE, "run", target, *options.set]
        rounds = [milliseconds_per_run(command, reference, options.count) for _ in range(ROUNDS)]
        wall = statistics.median(rounds)
        table.row(target, f"{outcome['virtual_ms'] / 1000:.1f}", outcome["ops_ok"], f"{wall:.0f}",
                  f"{min(rounds):.0f}-{max(rounds):.0f}", f"{outcome['virtual_ms'] / wall:.1f}",
                  outcome["stops"], f"{largest_process_mib([*command, str(reference)]):.0f}")


if __name__ == "__main__":
    main()
