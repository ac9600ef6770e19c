"""What becomes of the inputs of an afl-fuzz that is given no -t, and at most the mutator."""

import re
from pathlib import Path

import harness

# These only let afl-fuzz start on a busy or untuned machine.
ANY_MACHINE = {"AFL_NO_AFFINITY": "1", "AFL_SKIP_CPUFREQ": "1",
               "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES": "1"}


def statistic(worker: Path, name: str) -> str:
    return str(re.findall(rf"^{name} +: (.*)", (worker / "fuzzer_stats").read_text(), re.M)[0])


def measure(target: str, words: list[str], seconds: int, options: list[str],
            env: dict[str, str]) -> list[object]:
    folder = harness.fresh_folder("bench", "afl", target)
    harness.call(harness.FAULTLINE, "seeds", target, "-o", folder / "in", "-n", 4, *words)
    harness.call("afl-fuzz", *options, "-i", folder / "in", "-o", folder / "out", "-V", seconds,
                 "--", harness.FAULTLINE, "run", target, "@@", *words, env={**ANY_MACHINE, **env})
    status = harness.status(folder / "out")
    worker = next((folder / "out").glob("*/fuzzer_stats")).parent
    killed = sum(doubt["runs"] for doubt in status["inconclusive_reasons"]
                 if "timeout" in doubt["reason"])
    return [statistic(worker, "afl_version"), statistic(worker, "exec_timeout"),
            status["executions"], killed, statistic(worker, "saved_hangs"), status["rejected"]]


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("target")
    parser.add_argument("--time", type=harness.positive, default=15, help="seconds for each row")
    options = parser.parse_args()
    mutator = {"AFL_CUSTOM_MUTATOR_LIBRARY":
               str((harness.BUILD / "libfaultline-mutator.so").resolve())}
    starts: list[tuple[str, list[str], dict[str, str]]] = [
        ("mutator", [], mutator), ("and -M", ["-M", "main"], mutator), ("nothing", [], {})]
    table = harness.Table("Given", "AFL++", "Its timeout, ms", "Executions", "Killed", "Hangs",
                          "Rejected")
    for name, flags, env in starts:
        table.row(name, *measure(options.target, options.set, options.time, flags, env))


if __name__ == "__main__":
    main()
