"""How many more runs `faultline fuzz -j N` does than `-j 1` in the same time."""

import sys
from concurrent.futures import ThreadPoolExecutor

import harness

EFFICIENCY_MIN = 0.9


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("targets", nargs="+")
    parser.add_argument("--time", type=harness.positive, default=120,
                        help="seconds for each of three campaigns")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=harness.positive, default=2)
    parser.add_argument("--guide", default="adaptive,code,states,orders")
    options = parser.parse_args()
    jobs = options.jobs

    def fuzz(target: str, name: str, workers: int) -> harness.Json:
        return harness.fuzz(target, harness.fresh_folder("bench", "jobs", target, name), "--time",
                            options.time, "--seed", options.seed, "-j", workers, "--guide",
                            options.guide, *options.set)

    table = harness.Table("Target", "Runs, -j 1", f"Runs, -j {jobs}", "Ratio",
                          "Ratio of new schedules", f"Ratio of {jobs} separate campaigns")
    all_within = True
    for target in options.targets:
        alone, together = fuzz(target, "alone", 1), fuzz(target, "together", jobs)
        # They share nothing but the machine, so this is what its cores can give.
        with ThreadPoolExecutor(jobs) as pool:
            apart = [pool.submit(fuzz, target, f"apart{index}", 1) for index in range(jobs)]
        runs = alone["executions"]
        ratio = together["executions"] / runs
        all_within &= ratio >= jobs * EFFICIENCY_MIN
        table.row(target, f"{runs:,}", f"{together['executions']:,}", f"{ratio:.2f}",
                  f"{together['new_schedules'] / alone['new_schedules']:.2f}",
                  f"{sum(each.result()['executions'] for each in apart) / runs:.2f}")
    sys.exit(0 if all_within else f"error: a ratio is below {jobs * EFFICIENCY_MIN:.1f}")


if __name__ == "__main__":
    main()
