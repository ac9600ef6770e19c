"""Compares guides with blind baselines through afl-fuzz, in CPU time: how soon they find the deep
bugs, and how much they cover. It goes on from the trials that its folder already has.
docs/guidance.md has the method."""

import argparse
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from typing import Mapping, Sequence

import deep_bugs
import guidance_report
import guidance_store
import guidance_trial
import harness
from deep_bugs import BadSuite, Bug, Suite
from deep_bugs_replay import CannotRun
from guidance_contest import Contest, Standing, standings
from guidance_report import DEFAULT
from guidance_store import Cell
from guidance_trial import Guide, Result, Trial, TrialFailed

FIRST_SEED = 1000  # Tuning keeps to the seeds below.
SEED_COUNT = 10
ABLATION = {
    "no-checkpoints": Guide("", (("FAULTLINE_CHECKPOINT_MIB", "0"),)),
    "no-branches": Guide("branches=0"),
    "no-code": Guide("adaptive,states,orders"),
    "no-states": Guide("adaptive,code,orders"),
    "no-orders": Guide("adaptive,code,states"),
    "no-signals": Guide("adaptive"),
    "no-learner": Guide("uniform,code,states,orders"),
}
EASY_TARGET = "raftkv"
EASY_BASELINES = ("random", "jepsen,interval=200ms")
# With the interval that gave `jepsen` the most states.
COVERAGE_BASELINES = {"raftkv": "jepsen,interval=600ms", "libraft": "jepsen", "dqlite": "jepsen"}
COUNTS_BLOCKS = "code"


class BadChoice(Exception):
    """The options name no experiment."""


@dataclass(frozen=True)
class Experiment:
    bugs: Sequence[Contest]
    coverage: Sequence[Contest]
    to_run: Sequence[Contest]  # Of the others, only kept results are reported.
    seeds: range


def planted_bugs(target: str) -> list[str]:
    path = deep_bugs.TARGETS / target / "bugs.txt"
    return path.read_text().split() if path.exists() else []


def bugs_of(half: str, suite: Suite) -> list[Bug]:
    if half == "easy":
        deep = [bug for bug in suite.bugs if bug.target == EASY_TARGET]
        return [Bug(EASY_TARGET, name, False, (f"bug={name}",),
                    deep_bugs.TARGETS / EASY_TARGET / "findings" / f"{name}.txt", ".",
                    EASY_BASELINES, without=("bug=none",))
                for name in planted_bugs(EASY_TARGET) if all(bug.name != name for bug in deep)]
    return [bug for bug in suite.bugs if bug.half == half]


def choose_bugs(options: argparse.Namespace, suite: Suite) -> list[Bug]:
    if options.half != "easy" and (undealt := [bug for bug in suite.bugs if not bug.half]):
        raise BadChoice(f"{undealt[0]} is in neither half yet; run `make deep-bugs-lot`")
    half = bugs_of(options.half, suite)
    bugs = [bug for bug in half if not options.targets or bug.target in options.targets]
    if not bugs:
        raise BadChoice(f"HALF={options.half} has no bug on "
                        f"{' or '.join(options.targets) or 'any target'}; its targets are: "
                        f"{' '.join(sorted({bug.target for bug in half})) or 'none'}")
    for name in options.bugs:
        if all(bug.name != name for bug in bugs):
            raise BadChoice(f"HALF={options.half} has no bug '{name}' there; choose from: "
                            f"{' '.join(bug.name for bug in bugs)}")
    return [bug for bug in bugs if not options.bugs or bug.name in options.bugs]


def choose_seeds(options: argparse.Namespace) -> range:
    usual = 1 if options.half == "tuning" else FIRST_SEED
    first = usual if options.seed is None else options.seed
    seeds = range(first, first + options.count)
    if options.half == "tuning" and seeds[-1] >= FIRST_SEED:
        raise BadChoice(f"tuning keeps to seeds below {FIRST_SEED}; lower SEED or COUNT")
    if options.half == "reported" and first < FIRST_SEED:
        raise BadChoice(f"seeds below {FIRST_SEED} are for tuning; raise SEED, or give HALF=tuning")
    return seeds


def guides_of(labels: Sequence[str]) -> dict[str, Guide]:
    named = {DEFAULT: Guide(""), **ABLATION}
    return {label: named.get(label, Guide(label)) for label in labels}


def plan(options: argparse.Namespace, suite: Suite) -> Experiment:
    """The reported half has both parts, and PART says which of them runs."""
    compared, reported = options.baselines != "off", options.half == "reported"
    labels = [*options.guides, *([DEFAULT, *ABLATION] if options.ablation else [])]
    bugs: list[Bug] = []
    if options.part != "coverage":
        bugs = choose_bugs(options, suite)
    elif reported and compared and not options.targets:
        bugs = bugs_of(options.half, suite)
    on_bugs = [Contest(bug.target, bug, options.time or suite.budget(bug.target), guides_of(labels),
                       bug.baselines if compared else ()) for bug in bugs]

    targets = [target for target in COVERAGE_BASELINES if reported and compared
               and not options.bugs and target in (options.targets or COVERAGE_BASELINES)]
    if options.part == "coverage":
        targets = options.targets or list(COVERAGE_BASELINES)
    on_coverage = []
    for target in targets:
        jepsen = COVERAGE_BASELINES.get(target, "jepsen")
        on_coverage.append(Contest(
            target, None, options.time or suite.budget(target),
            guides_of(labels if options.part == "coverage" else options.guides),
            (jepsen, f"{jepsen},{COUNTS_BLOCKS}") if compared else ()))
    to_run = [*(on_bugs if options.part != "coverage" else ()),
              *(on_coverage if options.part != "bugs" else ())]
    return Experiment(on_bugs, on_coverage, [] if options.report else to_run, choose_seeds(options))


def load_kept(experiment: Experiment, folder: Path,
              keeps_baselines: bool) -> tuple[dict[Cell, Result], set[Cell]]:
    """The results that count, and those of them that another build gave."""
    contests = (*experiment.bugs, *experiment.coverage)
    builds = {target: guidance_store.build_of(target) for target in {c.target for c in contests}}
    done, stale = {}, set()
    for contest in contests:
        for seed in experiment.seeds:
            for label, cell in contest.cells(seed).items():
                if not (kept := guidance_store.load(folder, cell)):
                    continue
                if kept[1] != builds[contest.target]:
                    if contest in experiment.to_run and not (keeps_baselines
                                                             and label in contest.baselines):
                        continue
                    stale.add(cell)
                done[cell] = kept[0]
    return done, stale


def pending(experiment: Experiment, done: Mapping[Cell, Result]) -> list[list[Cell]]:
    """The cells of each trial that is still to run. A seed goes through every contest before the
    next starts, so that whatever has been done is a smaller, balanced experiment."""
    trials: dict[tuple[Trial, bool], list[Cell]] = {}
    for seed in experiment.seeds:
        for contest in experiment.to_run:
            for cell in dict.fromkeys(contest.cells(seed).values()):
                if cell not in done:
                    trials.setdefault((cell.trial, cell.bug is None), []).append(cell)
    return list(trials.values())


def describe(cell: Cell, result: Result) -> str:
    outcome = ("hit" if result.hit else "missed") if cell.bug else f"{result.states} states"
    guide = " ".join([cell.trial.guide.text or DEFAULT, *map("=".join, cell.trial.guide.env)])
    return (f"seed {cell.trial.seed}, {cell.bug or cell.trial.target}, {guide}: {outcome} after "
            f"{result.seconds:.1f} s and {result.runs:,} runs")


def run_all(trials: Sequence[Sequence[Cell]], done: dict[Cell, Result], folder: Path, jobs: int,
            quiet: bool) -> None:
    """The first error or interruption cancels the other trials."""
    cancelled = threading.Event()
    builds = {target: guidance_store.build_of(target)
              for target in {cells[0].trial.target for cells in trials}}

    def run(cells: Sequence[Cell]) -> Sequence[Cell]:
        trial, build = cells[0].trial, builds[cells[0].trial.target]
        results = guidance_trial.run(trial, [cell.bug for cell in cells if cell.bug],
                                     folder / "running" / cells[0].name, cancelled)
        if guidance_store.build_of(trial.target) != build:
            raise TrialFailed("faultline or the target changed meanwhile; give the command again")
        for cell, (result, schedule) in zip(cells, results, strict=True):
            guidance_store.save(folder, cell, result, build, schedule)
            done[cell] = result
        return cells

    pool = ThreadPoolExecutor(jobs)
    try:
        futures = [pool.submit(run, cells) for cells in trials]
        for count, future in enumerate(as_completed(futures), 1):
            for cell in future.result():
                if not quiet:
                    print(f"{count}/{len(trials)} {describe(cell, done[cell])}", file=sys.stderr)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        cancelled.set()
        pool.shutdown()


def report(options: argparse.Namespace, suite: Suite, experiment: Experiment,
           done: Mapping[Cell, Result], stale: set[Cell]) -> str:
    bugs = standings(experiment.bugs, experiment.seeds, done)
    coverage = standings(experiment.coverage, experiment.seeds, done)
    notes = [f"**{len(stale)} results come from another build.**"] if stale else []
    if unstable := sum(result.unstable for result in done.values()):
        notes.append(f"**{unstable} results come from campaigns in which a schedule ran in two "
                     "ways.**")
    if not bugs and not coverage:
        notes.append("No seed has been finished by every guide.")
    if options.baselines == "off":
        return "\n\n".join([*notes, *([guidance_report.bugs_table(bugs)] if bugs else []),
                            *([guidance_report.coverage_table(coverage)] if coverage else [])])

    def is_whole(some: Sequence[Standing], count: int) -> bool:
        return len(some) == count and all(
            each.seeds >= SEED_COUNT and each.contest.budget >= suite.budget(each.contest.target)
            for each in some)

    parts = [f"# Guidance: the {options.half} bugs",
             f"The seeds are {experiment.seeds[0]} to {experiment.seeds[-1]}.", *notes]
    if bugs:
        parts += guidance_report.bugs_sections(bugs, list(ABLATION), options.half != "easy")
    if coverage:
        parts += guidance_report.coverage_sections(coverage)
    if options.half == "reported":
        usual = [each for each in coverage if each.contest.target in COVERAGE_BASELINES]
        parts += guidance_report.goals(bugs, usual, is_whole(bugs, len(bugs_of("reported", suite))),
                                       is_whole(usual, len(COVERAGE_BASELINES)))
    return "\n\n".join(parts)


def read_options(words: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*")
    parser.add_argument("--half", choices=(*deep_bugs.HALVES, "easy"), default="reported")
    parser.add_argument("--part", choices=("bugs", "coverage"))
    parser.add_argument("--bugs", nargs="+", default=[])
    parser.add_argument("--guides", nargs="+", default=[DEFAULT])
    parser.add_argument("--ablation", action="store_true")
    parser.add_argument("--baselines", choices=("on", "keep", "off"), default="on")
    parser.add_argument("--count", type=harness.positive, default=SEED_COUNT, help="of seeds")
    parser.add_argument("--seed", type=int, help="the first")
    parser.add_argument("--time", type=lambda text: float(harness.positive(text)),
                        help="CPU seconds for a trial")
    parser.add_argument("--jobs", type=harness.positive, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--report", action="store_true", help="run nothing")
    parser.add_argument("--folder", type=Path, default=harness.BUILD / "bench" / "guidance")
    parser.add_argument("--list-targets", action="store_true", help="those that it would run")
    return parser.parse_args(words)


def main() -> None:
    options = read_options(sys.argv[1:])
    try:
        suite = deep_bugs.load()
        experiment = plan(options, suite)
    except (BadSuite, BadChoice) as error:
        sys.exit(f"error: {error}")
    if options.list_targets:
        print(*sorted({contest.target for contest in experiment.to_run}))
        return
    done, stale = load_kept(experiment, options.folder, options.baselines == "keep")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    problem = None
    try:
        run_all(pending(experiment, done), done, options.folder, options.jobs,
                quiet=options.baselines == "off" and not sys.stderr.isatty())
    except KeyboardInterrupt:
        problem = "Interrupted. The same command goes on from here."
    except (TrialFailed, CannotRun) as error:
        problem = f"error: {error}"
    text = report(options, suite, experiment, done, stale)
    print(text)
    if options.baselines != "off":
        path = options.folder / f"{options.half}.md"
        options.folder.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n")
        print(f"\nThis report is in {path}.", file=sys.stderr)
    sys.exit(problem)


if __name__ == "__main__":
    main()
