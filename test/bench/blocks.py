"""What it costs to record the blocks that a run reaches, and whether that changes any trace."""

import os
import shutil
import sys

import harness
import processes
from forkserver import Forkserver, median


def cpu_seconds(server: Forkserver) -> float:
    return sum(processes.cpu_seconds(pid) for pid in processes.tree(server.process.pid))


def measure(target: str, words: list[str], count: int, seed: int) -> list[object]:
    folder = harness.fresh_folder("bench", "blocks", target)
    harness.call(harness.FAULTLINE, "seeds", target, "-o", folder / "in", "--count", count,
                 "--seed", seed, *words)
    schedules = sorted((folder / "in").iterdir())
    current = folder / "current"
    shutil.copy(schedules[0], current)
    results = []
    with Forkserver(target, current, [*words, "--guide=random"]) as plain, \
            Forkserver(target, current, [*words, "--guide=random,code"]) as covered:
        before = cpu_seconds(plain), cpu_seconds(covered)
        # In turns, so that a change in the machine's speed meets both.
        for schedule in schedules:
            shutil.copy(schedule, current)
            expected = plain.judge()
            results.append(covered.judge())
            if any(results[-1][key] != expected[key] for key in ("trace_hash", "signature")):
                sys.exit(f"error: recording blocks changed the run of {schedule}")
        without, with_blocks = cpu_seconds(plain) - before[0], cpu_seconds(covered) - before[1]
    return [len(results), f"{median(results, 'blocks'):,.0f}",
            f"{without / len(results) * 1000:.1f}", f"{with_blocks / len(results) * 1000:.1f}",
            f"{with_blocks / without - 1:.1%}"]


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("targets", nargs="+")
    parser.add_argument("--count", type=harness.positive, default=100, help="random schedules")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    table = harness.Table("Target", "Schedules", "Blocks a run", "CPU ms without", "CPU ms with",
                          "Cost")
    for target in options.targets:
        table.row(target, *measure(target, options.set, options.count, options.seed))


if __name__ == "__main__":
    main()
