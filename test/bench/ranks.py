"""Statistics that compare two samples by rank, so that a miss only has to count as the worst."""

from collections import Counter
from typing import Sequence


def doubled_ranks(values: Sequence[float]) -> list[int]:
    """Equal values share the mean of their ranks, which doubling keeps whole."""
    return [2 * sum(other < value for other in values) + values.count(value) + 1
            for value in values]


def mann_whitney(first: Sequence[float], second: Sequence[float]) -> float:
    """The two-sided p: of all ways to deal the values into samples of these sizes, the share whose
    rank sum is as far from its mean. The normal approximation fails on so few values, and on the
    many ties that misses make."""
    ranks = doubled_ranks([*first, *second])
    size = len(first)
    ways = [Counter([] if taken else [0]) for taken in range(size + 1)]
    for rank in ranks:
        for taken in reversed(range(size)):
            for total, count in ways[taken].items():
                ways[taken + 1][total + rank] += count
    mean = size * (len(ranks) + 1)
    distance = abs(sum(ranks[:size]) - mean)
    as_far = sum(count for total, count in ways[size].items() if abs(total - mean) >= distance)
    return as_far / ways[size].total()
