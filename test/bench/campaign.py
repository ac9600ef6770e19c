"""Fuzzes each target for a bounded time, and reports afl-fuzz's stability and the runs done."""

import sys

import harness


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("targets", nargs="+")
    parser.add_argument("--time", type=int, default=300, help="seconds for each target")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()

    table = harness.Table("Target", "Seconds", "Runs", "Runs an hour", "Stability", "Corpus",
                          "States", "Inconclusive", "Signatures")
    summaries = {}
    for target in options.targets:
        folder = harness.fresh_folder("bench", "campaign", target)
        harness.call(harness.FAULTLINE, "fuzz", target, "-o", folder, "--time", options.time,
                     "--seed", options.seed, "-j", options.jobs, *options.set, statuses=(0, 1))
        summary = summaries[target] = harness.status(folder)
        stability = "none yet" if summary["stability"] is None else f"{summary['stability']:.2f}%"
        table.row(target, options.time, summary["runs"], summary["runs"] * 3600 // options.time,
                  stability, summary["corpus"], summary["states"], summary["inconclusive"],
                  len(summary["findings"]))
    for target, summary in summaries.items():
        for finding in summary["findings"]:
            print(f"\n{target}, run {finding['first_run']}: {finding['signature']}\n"
                  f"    {finding['schedule']}")
    sys.exit(0 if all(summary["stability"] == 100 for summary in summaries.values()) else 1)


if __name__ == "__main__":
    main()
