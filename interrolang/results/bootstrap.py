"""Intervals that allow for the choice of both participants and items (Owen 2007)."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_DRAWS = 2000


@dataclass(frozen=True)
class Estimate:
    draws: NDArray[np.float64]
    """First the value in the data as they are, then one in each resample. NaN where there is none."""

    @property
    def value(self) -> float | None:
        return None if np.isnan(self.draws[0]) else float(self.draws[0])

    @property
    def interval(self) -> tuple[float, float] | None:
        """Covers 95%."""
        resampled = self.draws[1:][~np.isnan(self.draws[1:])]
        if not len(resampled):
            return None
        low, high = np.quantile(resampled, [0.025, 0.975])
        return float(low), float(high)

    def __sub__(self, other: Self) -> "Estimate":
        return Estimate(self.draws - other.draws)

    def halfway_to(self, other: Self) -> "Estimate":
        return Estimate((self.draws + other.draws) / 2)


class Bootstrap:
    """All estimates share the same resamples, so that a difference between two is paired."""

    def __init__(self, trials: pd.DataFrame, seed: int) -> None:
        chance = np.random.default_rng(abs(seed))
        self._people, self._items = pd.Index(trials.participant.unique()), pd.Index(trials.item.unique())
        self._weights = [
            np.vstack([np.ones(size), chance.multinomial(size, np.ones(size) / size, _DRAWS)])
            for size in (len(self._people), len(self._items))
        ]

    def mean(self, trials: pd.DataFrame, column: str = "correct") -> Estimate:
        with np.errstate(invalid="ignore"):
            draws = self._total(trials, trials[column].to_numpy(float)) / self._total(trials, 1)
        if trials.participant.nunique() < 2:
            draws[1:] = np.nan
        return Estimate(draws)

    def _total(self, trials: pd.DataFrame, values: Any) -> Any:
        cells = np.zeros((len(self._people), len(self._items)))
        np.add.at(cells, (self._people.get_indexer(trials.participant), self._items.get_indexer(trials.item)), values)
        by_person, by_item = self._weights
        return (by_person @ cells * by_item).sum(axis=1)
