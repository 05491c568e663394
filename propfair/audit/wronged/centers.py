"""Who is wronged under PF. All who gain by one candidate make one group, so a scan is exact."""

import numpy as np
from numpy.typing import NDArray

from propfair.effort import Effort
from propfair.instances.arithmetic import Number, beyond
from propfair.instances.placement import Placement
from propfair.instances.scaled_comparison import weighed
from propfair.instances.seats import marked_weight


class CenterSearch:
    """Every row has weight, and every candidate may be chosen. It may be stopped anywhere."""

    def __init__(self, placement: Placement, alpha: Number, effort: Effort) -> None:
        self.placement, self.alpha, self.effort = placement, beyond(alpha), effort
        self.wronged: NDArray[np.bool_] = np.zeros(placement.instance.n, np.bool_)
        self.safe: NDArray[np.bool_] = self.wronged.copy()

    def run(self) -> None:
        placement, candidates = self.placement, self.placement.candidates
        assert candidates is not None
        placement.measure(self.effort)
        instance, current = placement.instance, placement.current_loss
        self.safe = current == 0
        hopeful = np.flatnonzero(~self.safe)
        # In this order a scan that is cut short has looked everywhere.
        order = np.random.default_rng(0).permutation(len(candidates))
        for _, block in candidates.blocks(order, instance.everyone, self.effort):
            gains = np.greater(*weighed(current, block, self.alpha))
            self.wronged |= gains[marked_weight(instance, gains) >= placement.quota.size].any(
                axis=0
            )
            if self.wronged[hopeful].all():
                break
        self.safe = ~self.wronged
