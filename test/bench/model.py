"""Compares `faultline model` with what TLC recorded in a checkout of tlaplus/Examples."""

import argparse
import json
import re
import resource
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Iterator

from harness import FAULTLINE, Json, positive

WANTED_SHARE = 0.9
WANTED_RATE = 200_000
TIMED_MODEL = "lamport_mutex/MCLamportMutex"
SECONDS_MAX = 600


def recorded_models(checkout: Path) -> Iterator[tuple[Path, Json]]:
    """The exhaustive searches that have a count or a broken invariant, each with its module."""
    for manifest in sorted(checkout.glob("specifications/*/manifest.json")):
        for module in json.loads(manifest.read_text())["modules"]:
            for model in module["models"]:
                if model["mode"] == "exhaustive search" and (
                        "distinctStates" in model or model["result"] == "safety failure"):
                    yield checkout / module["path"], model


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def explore(spec: Path, config: Path) -> tuple[Json, float]:
    """A refusal has the verdict "error"."""
    start = cpu_seconds()
    done = subprocess.run(
        [FAULTLINE, "model", "--json", spec, "--config", config], capture_output=True, text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (SECONDS_MAX, SECONDS_MAX)))
    if done.stdout:
        report = json.loads(done.stdout)
    else:
        report = {"verdict": "error" if done.returncode == 2 else "died",
                  "message": done.stderr.strip() or f"status {done.returncode}"}
    return report, cpu_seconds() - start


def judge(model: Json, report: Json) -> tuple[str, str]:
    """The outcome, and its details."""
    verdict, message = report["verdict"], report["message"]
    if verdict == "inconclusive" and message.startswith("nothing was found"):
        verdict = "pass"  # But for what `not_checked` lists; the states were all counted.
    missing = re.search(r"the module (\w+) is not built in", message)
    if missing:
        return "other modules", missing[1]
    if verdict in ("error", "inconclusive"):
        return "refused", message
    if "distinctStates" not in model:
        if verdict == "pass" and report["not_checked"]:
            return "not checked", ", ".join(report["not_checked"])
        return "same finding" if verdict == "finding" else "WRONG", report.get("signature") or ""
    if verdict != "pass" or report["distinct_states"] != model["distinctStates"]:
        return "WRONG", (f"{verdict} with {report.get('distinct_states')} states, where TLC has "
                         f"{model['distinctStates']}. {message}")
    details = f"{report['distinct_states']:,} states"
    if report["generated_states"] != model["totalStates"]:
        details += f"; generated {report['generated_states']:,}, TLC {model['totalStates']:,}"
    return "same count", details


def compare(checkout: Path, only: str, most: int) -> bool:
    outcomes: Counter[str] = Counter()
    qualifying = 0
    for spec, model in recorded_models(checkout):
        if not re.search(only, model["path"]) or model.get("distinctStates", 0) > most:
            continue
        report, seconds = explore(spec, checkout / model["path"])
        outcome, details = judge(model, report)
        outcomes[outcome] += 1
        qualifying += "distinctStates" in model and outcome != "other modules"
        name = model["path"].removeprefix("specifications/")
        print(f"{outcome:13} {seconds:6.2f} s  {name}: {details}")
    print(", ".join(f"{outcome}: {count}" for outcome, count in outcomes.most_common()))
    print(f"TLC's count of distinct states on {outcomes['same count']} of {qualifying} models")
    return not outcomes["WRONG"] and outcomes["same count"] >= WANTED_SHARE * qualifying > 0


def measure(checkout: Path) -> bool:
    stem = checkout / "specifications" / TIMED_MODEL
    report, seconds = explore(stem.with_suffix(".tla"), stem.with_suffix(".cfg"))
    if report["verdict"] != "pass":
        sys.exit(f"{stem}: {report['message']}")
    rate: float = report["generated_states"] / seconds
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024
    print(f"{stem.name}: {report['distinct_states']:,} distinct and "
          f"{report['generated_states']:,} generated states in {seconds:.1f} s of CPU and "
          f"{peak} MiB: {rate:,.0f} a second")
    return rate >= WANTED_RATE


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("checkout", type=Path)
    options.add_argument("--speed", action="store_true", help=f"time {TIMED_MODEL} instead")
    options.add_argument("--only", default="", help="a pattern for the paths of configurations")
    options.add_argument("--states", type=positive, default=1_000_000, help="skip larger models")
    arguments = options.parse_args()
    if not any(recorded_models(arguments.checkout)):
        sys.exit(f"{arguments.checkout} is no checkout of tlaplus/Examples: it has no manifests")
    passed = (measure(arguments.checkout) if arguments.speed
              else compare(arguments.checkout, arguments.only, arguments.states))
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
