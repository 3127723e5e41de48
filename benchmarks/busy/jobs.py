"""Jobs that fit the three clusters in InternLM/AcmeTrace's data/cluster_summary.csv."""

import math
from dataclasses import dataclass
from functools import cached_property

# Up to eight whole nodes.
SIZES = (1, 2, 4, 8, 16, 32, 64)


def _solve(rising, target, low, high):
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if rising(middle) < target else (low, middle)
    return low


@dataclass(frozen=True)
class Trace:
    """A job's length has a Weibull distribution, and its size is drawn apart from that.

    From the median and the mean alone, it predicts the longest job of Helios and of Philly to within a quarter.
    A log-normal one would be 8 to 17 times too high.
    """

    median_seconds: float
    mean_seconds: float
    mean_cards: float

    @cached_property
    def _power(self):
        """One over the distribution's shape."""
        return _solve(
            lambda power: math.gamma(1 + power) / math.log(2) ** power, self.mean_seconds / self.median_seconds, 1, 9
        )

    @cached_property
    def _size_weights(self):
        """Each size is rarer than half of it, by one factor."""

        def weights(factor):
            return [factor**step for step in range(len(SIZES))]

        def mean(factor):
            return math.sumprod(SIZES, weights(factor)) / sum(weights(factor))

        return weights(_solve(mean, self.mean_cards, 0, 1))

    def cards(self, random):
        return random.choices(SIZES, self._size_weights)[0]

    def seconds(self, random, running=False):
        """A job that is `running` at a given moment is likelier to be a long one."""
        scale = self.median_seconds / math.log(2) ** self._power
        return scale * random.gammavariate(1 + running * self._power, 1) ** self._power


CLUSTERS = {"Seren": Trace(122, 1414, 5.7), "Helios": Trace(206, 6652, 3.7), "Philly": Trace(874, 18006, 1.9)}
