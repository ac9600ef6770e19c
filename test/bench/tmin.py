"""How far afl-tmin shrinks the findings of random schedules."""

import re
import sys
import time
from pathlib import Path

import harness


def count_steps(schedule: Path) -> int:
    return len(re.findall(r"^\d|^seed ", harness.call(harness.FAULTLINE, "show", schedule), re.M))


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("target")
    parser.add_argument("--runs", type=harness.positive, default=150, help="of the campaign")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=harness.positive, help="findings at most")
    options = parser.parse_args()
    folder = harness.fresh_folder("bench", "tmin", options.target)
    status = harness.fuzz(options.target, folder / "out", "--guide", "random", "--runs",
                          options.runs, "--seed", options.seed, *options.set)
    if not status["findings"]:
        sys.exit(f"error: {options.runs} random schedules gave no finding")
    table = harness.Table("Steps before", "Steps after", "Seconds", "Signature")
    for number, finding in enumerate(status["findings"][:options.count]):
        schedule, smallest, start = Path(finding["schedule"]), folder / str(number), time.time()
        harness.call("afl-tmin", "-i", schedule, "-o", smallest, "--", harness.FAULTLINE, "run",
                     options.target, "@@", env={"AFL_TMIN_EXACT": "1"})
        seconds = time.time() - start
        if harness.run(options.target, smallest)["signature"] != finding["signature"]:
            sys.exit(f"error: {smallest} does not give the signature of {schedule}")
        table.row(count_steps(schedule), count_steps(smallest), f"{seconds:.0f}",
                  finding["signature"])


if __name__ == "__main__":
    main()
