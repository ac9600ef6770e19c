"""Which cells are compared with each other, and the statistics of that comparison."""

import math
import random
from dataclasses import dataclass
from statistics import fmean, geometric_mean, median
from typing import Mapping, Sequence

from deep_bugs import Bug
from guidance_store import Cell
from guidance_trial import Guide, Result, Trial

DEEP_RUNS = 1000
RESAMPLES = 1000

# The CPU seconds of two searches for one bug, a value for each seed.
Pair = tuple[Sequence[float], Sequence[float]]


@dataclass(frozen=True)
class Contest:
    """The guides and the baselines on one bug, or without a bug, on a target's coverage."""

    target: str
    bug: Bug | None
    budget: float
    guides: Mapping[str, Guide]  # By label.
    baselines: Sequence[str]

    def cells(self, seed: int) -> dict[str, Cell]:
        """By label. A baseline's is its text."""
        settings = self.bug.settings if self.bug else ()
        guides = {**self.guides, **{text: Guide(text) for text in self.baselines}}
        return {label: Cell(Trial(self.target, settings, guide, seed, self.budget), self.bug)
                for label, guide in guides.items()}


@dataclass(frozen=True)
class Standing:
    """A contest so far. Each label has a result for each of the same seeds."""

    contest: Contest
    results: Mapping[str, Sequence[Result]]

    @property
    def seeds(self) -> int:
        return len(next(iter(self.results.values())))

    def seconds(self, label: str) -> list[float]:
        return [result.seconds for result in self.results[label]]

    def hits(self, label: str) -> int:
        return sum(result.hit for result in self.results[label])

    @property
    def baseline(self) -> str:
        """The one that found the bug soonest."""
        return min(self.contest.baselines, key=lambda label: geometric_mean(self.seconds(label)))

    def against_baseline(self, label: str) -> Pair:
        return self.seconds(self.baseline), self.seconds(label)

    def is_deep(self) -> bool | None:
        """None if the budget was too short to tell, since a miss needs more runs than it had."""
        results = self.results[self.baseline]
        if median(result.runs for result in results) > DEEP_RUNS:
            return True
        at_most = median(result.runs if result.hit else math.inf for result in results)
        return False if at_most <= DEEP_RUNS else None


def standings(contests: Sequence[Contest], seeds: Sequence[int],
              done: Mapping[Cell, Result]) -> list[Standing]:
    """A seed counts only when every guide has it: quick trials end first, so a part of it would
    favour whichever guide was lucky."""
    found = []
    for contest in contests:
        whole = [cells for cells in map(contest.cells, seeds)
                 if all(cell in done for cell in cells.values())]
        if whole:
            found.append(Standing(contest, {label: [done[cells[label]] for cells in whole]
                                            for label in whole[0]}))
    return found


def ratio(pairs: Sequence[Pair]) -> float:
    """How many times the first search takes as long as the second, as a geometric mean."""
    return geometric_mean([geometric_mean(first) / geometric_mean(second)
                           for first, second in pairs])


def interval(pairs: Sequence[Pair]) -> tuple[float, float]:
    """The middle 95% of `ratio`, when the bugs are resampled, and within each the trials."""
    draw = random.Random(0)
    logs = [[list(map(math.log, side)) for side in pair] for pair in pairs]

    def resampled(values: Sequence[float]) -> float:
        return fmean(draw.choices(values, k=len(values)))

    means = sorted(fmean(resampled(first) - resampled(second)
                         for first, second in draw.choices(logs, k=len(logs)))
                   for _ in range(RESAMPLES))
    return math.exp(means[RESAMPLES // 40]), math.exp(means[-1 - RESAMPLES // 40])
