"""The tables of the comparison of guides, in Markdown."""

from statistics import geometric_mean, median
from typing import Iterable, Sequence

import ranks
from guidance_contest import DEEP_RUNS, Pair, Standing, interval, ratio

DEFAULT = "default"
SOONER_MIN, SLOWER_MAX, STATES_MIN = 10, 2, 2

Row = Sequence[object]


def table(headings: Row, rows: Iterable[Row]) -> str:
    lines = [list(map(str, line)) for line in (headings, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)


def p_value(pair: Pair) -> str:
    return f"{ranks.mann_whitney(*pair):.2g}"


def with_interval(pairs: Sequence[Pair]) -> str:
    if not pairs:
        return "-"
    low, high = interval(pairs)
    return f"{ratio(pairs):.2f} ({low:.2f} to {high:.2f})"


def bug_row(bug: Standing, label: str, first: bool) -> Row:
    seconds = bug.seconds(label)
    row = [bug.contest.bug if first else "", label, f"{bug.hits(label)}/{bug.seeds}",
           f"{geometric_mean(seconds):.2f}", f"{median(seconds):.2f}",
           f"{median(result.runs for result in bug.results[label]):,.0f}"]
    if not bug.contest.baselines:
        return row
    if label == bug.baseline:
        return [*row, "baseline", ""]
    pair = bug.against_baseline(label)
    return [*row, f"{ratio([pair]):.2f}", p_value(pair)]


def bugs_table(bugs: Sequence[Standing]) -> str:
    """A row for each bug and guide, and then one for each guide over all bugs."""
    compared = bool(bugs[0].contest.baselines)
    rows = [bug_row(bug, label, index == 0)
            for bug in bugs for index, label in enumerate(bug.results)]
    for index, label in enumerate(bugs[0].contest.guides):
        mean = geometric_mean([geometric_mean(bug.seconds(label)) for bug in bugs])
        rows.append(["" if index else "All", label,
                     f"{sum(bug.hits(label) for bug in bugs)}/{sum(bug.seeds for bug in bugs)}",
                     f"{mean:.2f}", "", "",
                     *([f"{ratio(pairs_of(bugs, label)):.2f}", ""] if compared else [])])
    return table(["Bug", "Guide", "Hits", "CPU s, geometric mean", "Median", "Median runs",
                  *(["Ratio", "p"] if compared else [])], rows)


def pairs_of(bugs: Iterable[Standing], label: str) -> list[Pair]:
    return [bug.against_baseline(label) for bug in bugs]


def worst(bugs: Sequence[Standing], label: str) -> tuple[float, str]:
    return min((ratio([bug.against_baseline(label)]), str(bug.contest.bug)) for bug in bugs)


def summary(bugs: Sequence[Standing], labels: Sequence[str]) -> list[str]:
    real = [bug for bug in bugs if bug.contest.bug and bug.contest.bug.real]
    planted = [bug for bug in bugs if bug not in real]
    cells = sum(bug.seeds for bug in bugs)
    rows = [[label, *(with_interval(pairs_of(some, label)) for some in (bugs, real, planted)),
             "{:.2f} ({})".format(*worst(bugs, label)),
             f"{cells - sum(bug.hits(label) for bug in bugs)}/{cells}"] for label in labels]
    return ["## Over all bugs",
            "A ratio is the baseline's CPU time over the guide's, so above 1 the guide is sooner. "
            "These are geometric means, with 95% bootstrap intervals.",
            table(["Guide", f"All ({len(bugs)})", f"Real ({len(real)})",
                   f"Planted ({len(planted)})", "Worst", "Censored"], rows),
            "A miss is censored: it counts as the budget, though it needed more. The baseline has "
            f"{cells - sum(bug.hits(bug.baseline) for bug in bugs)} such cells of {cells}."]


def depth(bugs: Sequence[Standing]) -> str:
    text = (f"The baseline's median was over {DEEP_RUNS:,} runs on "
            f"{sum(bug.is_deep() is True for bug in bugs)} of {len(bugs)} bugs.")
    for answer, words in ((False, "It was not on"), (None, "The budget was too short to tell on")):
        if names := [str(bug.contest.bug) for bug in bugs if bug.is_deep() is answer]:
            text += f" {words} {', '.join(names)}."
    return text


def ablation(bugs: Sequence[Standing], labels: Sequence[str]) -> list[str]:
    rows = [[label, f"{sum(bug.hits(label) for bug in bugs)}/{sum(bug.seeds for bug in bugs)}",
             with_interval([(bug.seconds(label), bug.seconds(DEFAULT)) for bug in bugs]),
             f"{ratio(pairs_of(bugs, label)):.2f}"] for label in labels]
    return ["## Ablation", "Above 1 in the third column, the default is sooner than the variant.",
            table(["Variant", "Hits", "CPU time over the default's", "Ratio to baseline"], rows)]


def bugs_sections(bugs: Sequence[Standing], variants: Sequence[str], deep: bool) -> list[str]:
    """`variants` are the labels that make up an ablation."""
    labels = list(bugs[0].contest.guides)
    ablated = [label for label in labels if label in variants] if DEFAULT in labels else []
    budgets = {bug.contest.target: bug.contest.budget for bug in bugs}
    return ["## Each bug", "The budgets in CPU seconds are "
            + ", ".join(f"{budget:g} on {target}" for target, budget in budgets.items())
            + ". p is Mann and Whitney's, exact and two-sided.", bugs_table(bugs),
            *([depth(bugs)] if deep else []),
            *summary(bugs, [label for label in labels if label not in ablated]),
            *(ablation(bugs, ablated) if ablated else [])]


def counts(target: Standing, label: str, what: str) -> list[int]:
    """Empty unless every trial counted them."""
    values = [getattr(result, what) for result in target.results[label]]
    return [] if None in values else values


def against_jepsen(target: Standing, label: str, what: str) -> Pair | None:
    """The first baseline counts the states, and the last the blocks."""
    if not target.contest.baselines:
        return None
    baseline = target.contest.baselines[0 if what == "states" else -1]
    pair = counts(target, label, what), counts(target, baseline, what)
    return pair if label not in target.contest.baselines and all(pair) and median(pair[1]) else None


def coverage_table(targets: Sequence[Standing]) -> str:
    def cells(target: Standing, label: str, what: str) -> list[str]:
        values, pair = counts(target, label, what), against_jepsen(target, label, what)
        versus = [f"{median(pair[0]) / median(pair[1]):.2f}", p_value(pair)] if pair else ["", ""]
        return [f"{median(values):,.0f} ({min(values):,} to {max(values):,})" if values else "-",
                *versus]

    return table(["Target", "CPU s", "Seeds", "Guide", "Median runs", "States", "Ratio", "p",
                  "Blocks", "Ratio", "p"],
                 ([target.contest.target, f"{target.contest.budget:g}", target.seeds, label,
                   f"{median(result.runs for result in results):,.0f}",
                   *cells(target, label, "states"), *cells(target, label, "blocks")]
                  for target in targets for label, results in target.results.items()))


def coverage_sections(targets: Sequence[Standing]) -> list[str]:
    return ["## Coverage in equal CPU time",
            "Counts are medians with their range, and a ratio is of the medians, to `jepsen`'s.",
            coverage_table(targets)]


def coverage_ratios(targets: Sequence[Standing], what: str) -> list[float]:
    """The default's on each target, or none unless all have one."""
    pairs = [against_jepsen(target, DEFAULT, what) for target in targets]
    return [median(pair[0]) / median(pair[1]) for pair in pairs if pair and all(pairs)]


def goals(bugs: Sequence[Standing], targets: Sequence[Standing], all_bugs: bool,
          all_targets: bool) -> list[str]:
    """The flags say that a part was measured whole, without which no goal is simply met."""
    def row(goal: str, value: float | None, met: bool, whole: bool) -> Row:
        if value is None:
            return [goal, "-", "not measured"]
        return [goal, f"{value:.2f}",
                ("met" if met else "not met") + ("" if whole else " in a partial experiment")]

    bugs = [bug for bug in bugs if DEFAULT in bug.results]
    targets = [target for target in targets if DEFAULT in target.results]
    sooner = ratio(pairs_of(bugs, DEFAULT)) if bugs else None
    lowest = worst(bugs, DEFAULT)[0] if bugs else None
    each = coverage_ratios(targets, "states")
    states = (geometric_mean(each) if all(each) else 0) if each else None
    blocks = min(coverage_ratios(targets, "blocks"), default=None)
    missed = [str(bug.contest.bug) for bug in bugs if 2 * bug.hits(DEFAULT) < bug.seeds]
    caveat = [f"It mostly missed {', '.join(missed)}, where it may be slower than its ratio says."]
    rows = [
        row(f"Finds bugs {SOONER_MIN} times sooner than the baseline (geometric mean)", sooner,
            (sooner or 0) >= SOONER_MIN, all_bugs),
        row(f"Is slower on no bug by more than {SLOWER_MAX} times (worst bug)", lowest,
            (lowest or 0) >= 1 / SLOWER_MAX, all_bugs),
        row(f"Reaches {STATES_MIN} times Jepsen's states (geometric mean)", states,
            (states or 0) >= STATES_MIN, all_targets),
        row("Reaches more blocks than Jepsen (worst target)", blocks, (blocks or 0) > 1,
            all_targets)]
    return ["## Goals of the default guide", *(caveat if missed else []),
            table(["Goal", "Ratio", "Verdict"], rows)]
