"""The samples on which `compare` runs the algorithms."""

from dataclasses import dataclass, replace

import numpy as np

from propfair.errors import InputError
from propfair.instances.counts import checked_count
from propfair.instances.instance import Instance
from propfair.instances.pair_limit import check_paired

_WHOLE_UP_TO, _SAMPLE_SIZE = 500, 100


@dataclass(frozen=True, eq=False)
class Sampler:
    instance: Instance
    size: int  # in copies, if the sample is the whole instance
    by_rows: bool  # whether the weights are only each row's chance to be drawn

    @classmethod
    def of(cls, instance: Instance, size: int | None, by_rows: bool) -> "Sampler":
        most = instance.n if by_rows else instance.population
        if size is None:
            size = most if instance.n <= _WHOLE_UP_TO and not by_rows else min(most, _SAMPLE_SIZE)
        size = checked_count(size, most, "the sample size")
        check_paired(instance.n if size == most else size, "a comparison")
        if by_rows and len(instance.agents) < size:
            raise InputError(f"fewer than {size} rows have a chance above 0")
        return cls(instance, size, by_rows)

    @property
    def is_whole(self) -> bool:
        return self.size == (self.instance.n if self.by_rows else self.instance.population)

    def drawn(self, random: np.random.Generator) -> Instance:
        """Agents, drawn without replacement. A row that stands for several may come again."""
        instance, weights = self.instance, self.instance.weights
        if self.by_rows:
            chances = None if weights is None else weights / weights.sum()
            rows = random.choice(instance.n, self.size, False, chances)
        elif self.is_whole and weights is not None:
            return instance
        else:
            copies = random.choice(instance.population, self.size, False)
            rows = instance.copies.cumsum().searchsorted(copies, side="right")
        return replace(instance.subset(np.sort(rows)), weighting=None)
