"""SEAR, the Spatial Expanding Approval Rule of Aziz, Lee, Morota Chu and Vollen."""

from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from propfair.algorithms.budgets import SPLITS, Budgets
from propfair.algorithms.growing import GrowingBalls
from propfair.effort import Effort
from propfair.errors import InputError, UnservedQuota, checked_choice
from propfair.instances.centers import Centers
from propfair.instances.metrics import Metric
from propfair.instances.placement import check_enough
from propfair.instances.quota import Quota, QuotaRule
from propfair.reading.centers import as_candidates

MAX_CENTERS = 200_000  # each takes a round of its own


def sear(
    X: Any,
    k: int,
    *,
    candidates: Any = None,
    split: str = "nearest",
    weights: Any = None,
    quota: QuotaRule = "hare",
    metric: Metric | None = None,
    time_limit: float | None = None,
) -> Centers:
    """k centers that satisfy PRF, for any distances (Aziz, Lee, Morota Chu and Vollen).

    Each row starts with its weight. Balls grow around the candidates, and the first that holds a
    quota of weight is chosen: the heaviest on ties, then the lowest index. Its agents pay the
    quota. Payments are exact.

    Parameters
    ----------
    X : array-like, DataFrame, graph or Instance
        The agents, as for `audit_core`.
    k : int
        The number of centers.
    candidates : array-like or str, optional
        Where a center may stand: coordinates, or "precomputed" if X has the distances from agents
        to candidates. By default at the agents, so that a weighted row may be chosen several times.
    split : {"nearest", "equal", "proportional"}, default "nearest"
        Who in a ball pays: the nearest first (the lowest index on ties), all in equal shares, or
        all in proportion to their distances. Nobody pays more than they have.
    quota : {"hare", "droop"} or number, default "hare"
        The quota at which PRF is to hold. A number must be above 1/(k+1) of the population.
    weights, metric
        As for `audit_core`. An audit of the result needs the weights and the quota again.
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
    pay = SPLITS[checked_choice("split", split, SPLITS)]
    effort = Effort.start(time_limit=time_limit)
    sites = as_candidates(X, candidates, metric, weights)
    seats = Quota.of(sites.instance, k, quota)
    check_enough(sites, k := seats.k)
    if k > MAX_CENTERS:
        raise InputError(f"k = {k:,} is past the limit of {MAX_CENTERS:,} centers")
    budgets = Budgets(sites.instance, _price(seats))
    balls, chosen = GrowingBalls(sites, k, effort), []
    for _ in range(k):
        radius, full = balls.next_full(budgets.agents, budgets.affordable_radii, *budgets.rough)
        held = [
            budgets.weights[inside].sum()
            for _, block in sites.blocks(full, budgets.agents, effort)
            for inside in block <= radius
        ]
        heaviest = full[held.index(max(held)), None]
        distances = sites.block(heaviest, budgets.agents)[0]
        ball = np.flatnonzero(distances <= radius)
        pay(budgets, ball, distances[ball])
        chosen.append(heaviest.item())
        balls.open(chosen[-1])
    return Centers.among(sites, chosen, k)


def _price(quota: Quota) -> Fraction:
    """The population must be able to pay for k centers, and for no more."""
    if not isinstance(quota.rule, str) and (quota.k + 1) * quota.price <= quota.population:
        raise UnservedQuota(
            f"at a quota of {float(quota.rule):g}, more than k = {quota.k} separate groups can "
            'each be owed a center, so SEAR cannot serve it: choose "droop" or a higher number'
        )
    return min(quota.price, replace(quota, rule="hare").price)
