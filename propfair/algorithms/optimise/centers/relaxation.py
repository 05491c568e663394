"""A Lagrangian bound on the cost of the plans that meet the cuts.

Give each agent i a price λᵢ and each cut r a toll μᵣ ≥ 0. With cᵢₛ the cost of i at the first slot
s of a site, and aᵣₛ the credit of s in cut r as a share of its need, the *value* of a slot is

    vₛ = Σᵢ min(0, cᵢₛ − λᵢ) − Σᵣ μᵣ aᵣₛ,

without the first sum for a site's later slots. Every plan that meets the cuts then costs at least
Σλ + Σμ + the values of its slots, whatever the prices and tolls are.
"""

import math
from typing import NamedTuple

import numpy as np

from propfair.algorithms.optimise.centers.ascent_kernel import ascend
from propfair.algorithms.optimise.centers.cuts import Cuts
from propfair.algorithms.optimise.centers.siting import Siting
from propfair.algorithms.optimise.centers.slots import Marks, Plan
from propfair.effort import Effort
from propfair.instances.arithmetic import Floats

_WORK = 20_000_000  # terms between two looks at the clock
_BLOCK_ENTRIES = 1 << 17
_TOLL_SCALE = 0.2  # how fast a toll moves, beside the prices of one center's agents


class Multipliers(NamedTuple):
    prices: Floats
    tolls: Floats  # of the cuts that were known then


class Relaxed(NamedTuple):
    """All bounds are rough costs, less their worst rounding error."""

    bound: float
    if_open: Floats  # the bound with each free slot open
    if_closed: Floats
    shares: Floats  # how far each slot is open in the linear relaxation, roughly
    multipliers: Multipliers


class Relaxation:
    def __init__(self, siting: Siting, cuts: Cuts, typical: Plan) -> None:
        self.slots, self.costs, self.cuts = siting.slots, siting.rough_costs, cuts
        own = self.costs[self.slots.site[list(typical)]].min(axis=0)
        self.start = Multipliers(own, np.zeros(0))
        total = own.sum() or self.costs.max() or 1.0
        self.scales = (own + total * siting.weights / siting.weights.sum()) / 2
        self.toll_scale = _TOLL_SCALE * total / self.slots.k

    def solve(
        self,
        opened: Marks,
        free: Marks,
        start: Multipliers,
        enough: float,
        steps: int,
        effort: Effort,
    ) -> Relaxed:
        """For plans with the `opened` slots and some, but not all, of the `free` ones."""
        slots, cuts, n = self.slots, self.cuts, len(self.scales)
        live, more = np.flatnonzero(opened | free), slots.k - int(opened.sum())
        sites = np.where(slots.rank[live] == 0, slots.site[live], -1)
        unmet = np.flatnonzero(cuts.lines[:, opened].sum(axis=1) < cuts.needs)
        lines = np.ascontiguousarray(cuts.lines[unmet][:, live].T / cuts.needs[unmet])
        tolls = np.zeros(len(cuts))
        tolls[: len(start.tolls)] = start.tolls
        vectors, by_slot = np.zeros((4, n + len(unmet))), np.zeros((2, len(live)))
        vectors[0, :n], vectors[0, n:] = start.prices, tolls[unmet]
        one_center = np.maximum(lines.max(axis=0), 1 / slots.k)  # the share of a cut that it meets
        vectors[1, :n], vectors[1, n:] = self.scales, self.toll_scale / one_center**2
        state, held = np.array([-math.inf, 0.1, 0.0]), opened[live]
        arrays = self.costs, sites, lines, held, more, vectors, by_slot, held.copy(), state
        turn = max(1, _WORK // (len(live) * (len(unmet) + more) + n * int((sites >= 0).sum())))
        for done in range(0, steps, turn):
            ascend(*arrays, enough * (1 + 1e-7), min(turn, steps - done))
            if state[0] > enough or not effort.seconds_left:
                break
        prices, tolls[:], tolls[unmet] = vectors[0, :n].copy(), 0, vectors[0, n:]
        values, shares = np.zeros(len(slots)), np.zeros(len(slots))
        values[live], shares[live] = -(lines @ tolls[unmet]), by_slot[0]
        values[live[sites >= 0]] += self._savings(sites[sites >= 0], prices)
        total = float(vectors[0].sum())
        # No value is larger than the total, as no credit is above its need.
        rounding = 2**-51 * (vectors.shape[1] + slots.k + 8) * (slots.k + 3) * total
        rising = np.sort(values[free])
        bound = total + values[opened].sum() + rising[:more].sum() - rounding
        if_open = bound + np.maximum(values - rising[more - 1], 0)
        if_closed = bound + np.maximum(rising[more] - values, 0)
        return Relaxed(float(bound), if_open, if_closed, shares, Multipliers(prices, tolls))

    def _savings(self, sites: np.ndarray, prices: Floats) -> Floats:
        pieces = np.array_split(sites, 1 + len(sites) * len(prices) // _BLOCK_ENTRIES)
        return np.concatenate([np.minimum(self.costs[x] - prices, 0).sum(axis=1) for x in pieces])
