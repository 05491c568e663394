"""SEAR, the Spatial Expanding Approval Rule of Aziz, Lee, Morota Chu and Vollen."""

import math
from typing import Any

import numpy as np

from propfair.algorithms.growing import GrowingBalls
from propfair.effort import Effort
from propfair.errors import InputError
from propfair.instances.arithmetic import Agents, Numbers
from propfair.instances.centers import Centers
from propfair.instances.metrics import Metric
from propfair.instances.placement import check_enough
from propfair.instances.quota import Quota
from propfair.reading.centers import as_candidates

SPLITS = ("nearest", "equal")


def sear(
    X: Any,
    k: int,
    *,
    candidates: Any = None,
    split: str = "nearest",
    metric: Metric | None = None,
    time_limit: float | None = None,
) -> Centers:
    """k centers that satisfy PRF, for any distances (Aziz, Lee, Morota Chu and Vollen).

    Each agent has weight 1. Balls grow around the candidates, and the first that holds weight n/k
    is chosen: the heaviest on ties, then the lowest index. Its agents pay n/k. Weights are exact.

    Parameters
    ----------
    X : array-like, DataFrame, graph or Instance
        The agents, as for `audit_core`.
    k : int
        The number of centers.
    candidates : array-like or str, optional
        Where a center may stand: coordinates, or "precomputed" if X has the distances from agents
        to candidates. By default at the agents.
    split : {"nearest", "equal"}, default "nearest"
        Who in a ball pays: the nearest first (the lowest index on ties), or all in equal shares.
    metric
        As for `audit_core`.
    time_limit : float, optional
        Seconds, after which it raises Undecided. By default it runs to the end.

    Returns
    -------
    Centers
        The centers in the order in which they were chosen.

    Examples
    --------
    >>> import propfair as pf
    >>> centers = pf.sear([0, 1, 10, 13], 2)
    >>> centers.indices.tolist(), pf.audit_prf([0, 1, 10, 13], centers).ratio
    ([0, 2], 1.0)
    """
    if split not in SPLITS:
        raise InputError(f"unknown split {split!r}: choose {' or '.join(SPLITS)}")
    effort, sites = Effort.start(time_limit=time_limit), as_candidates(X, candidates, metric)
    quota = Quota.of(sites.instance, k)
    check_enough(sites, k := quota.k)
    balls, chosen = GrowingBalls(sites, effort), []
    budget = _Budget(sites.instance.everyone, quota)
    for _ in range(k):
        radius, full = balls.next_full(budget.agents, budget.affordable_radii)
        held = [
            budget.weights[inside].sum()
            for _, block in sites.blocks(full, budget.agents, effort)
            for inside in block <= radius
        ]
        heaviest = full[held.index(max(held)), None]
        distances = sites.block(heaviest, budget.agents)[0]
        ball = np.flatnonzero(distances <= radius)
        if split == "nearest":
            budget.pay_in_turn(ball[np.argsort(distances[ball], kind="stable")])
        else:
            budget.pay_equally(ball)
        chosen.append(heaviest.item())
        balls.open(chosen[-1])
    return Centers.among(sites, chosen, k)


class _Budget:
    """The agents with weight left. Weights and the price are whole multiples of one unit."""

    def __init__(self, agents: Agents, quota: Quota) -> None:
        self.agents, (self.price, each) = agents, quota.price.as_integer_ratio()
        self._keep(np.full(len(agents), each, dtype=np.int64))

    def _keep(self, weights: Numbers) -> None:
        left = weights > 0
        self.weights = weights[left]
        if not left.all():
            self.agents = self.agents[left]
        # Any this many agents can pay, so no ball needs a look at more.
        self.enough = int(np.searchsorted(np.cumsum(np.sort(self.weights)), self.price)) + 1
        self.uniform = len(self.weights) == 0 or self.weights.min() == self.weights.max()

    def affordable_radii(self, block: Numbers) -> Numbers:
        """For each row of distances, the least radius within which the weight meets the price."""
        if self.uniform:
            return np.partition(block, self.enough - 1, axis=1)[:, self.enough - 1]
        rows = np.arange(len(block))
        nearest = np.argpartition(block, self.enough - 1, axis=1)[:, : self.enough]
        nearest = nearest[rows[:, None], np.argsort(block[rows[:, None], nearest], axis=1)]
        last = (np.cumsum(self.weights[nearest], axis=1) >= self.price).argmax(axis=1)
        return block[rows, nearest[rows, last]]

    def pay_in_turn(self, payers: Agents) -> None:
        own = self.weights[payers]
        self.weights[payers] = np.clip(np.cumsum(own) - self.price, 0, own)
        self._keep(self.weights)

    def pay_equally(self, payers: Agents) -> None:
        """Each pays the same share, or all it has if that is less."""
        owed, sharing = self.price, len(payers)
        for weight in np.sort(self.weights[payers]).tolist():
            if weight * sharing >= owed:
                break
            owed, sharing = owed - weight, sharing - 1
        weights = self.weights.astype(object) * sharing  # the new unit makes the share whole
        weights[payers] = np.maximum(weights[payers] - owed, 0)
        common = math.gcd(self.price * sharing, *weights)
        weights, self.price = weights // common, self.price * sharing // common
        self._keep(weights.astype(np.int64) if weights.sum() < 2**62 else weights)
