"""Greedy Capture with centers, of Chen, Fain, Lyu and Munagala: the baseline for SEAR."""

import math
from functools import partial
from typing import Any

import numpy as np

from propfair.algorithms.growing import GrowingBalls
from propfair.effort import Effort
from propfair.errors import UnservedQuota
from propfair.instances.arithmetic import Numbers
from propfair.instances.centers import Centers
from propfair.instances.metrics import Metric
from propfair.instances.quota import Quota, QuotaRule
from propfair.instances.weights import Copies
from propfair.reading.centers import as_candidates


def greedy_capture_centers(
    X: Any,
    k: int,
    *,
    candidates: Any = None,
    weights: Any = None,
    quota: QuotaRule = "hare",
    metric: Metric | None = None,
    time_limit: float | None = None,
) -> Centers:
    """At most k centers, with a PF ratio of at most 1+√2 on a metric. They may violate UP.

    This is Greedy Capture (Chen, Fain, Lyu and Munagala). Balls grow around the candidates. One
    opens when it holds ⌈n/k⌉ uncaptured agents, and goes on growing. At each radius open balls
    capture first, then balls open in index order.

    Parameters
    ----------
    X : array-like, DataFrame, graph or Instance
        The agents, as for `audit_core`.
    k : int
        The most centers.
    candidates : array-like or str, optional
        Where a center may stand: coordinates, or "precomputed" if X has the distances from agents
        to candidates. By default at the agents.
    weights, metric
        As for `audit_core`.
    quota : {"hare", "droop"} or number, default "hare"
        The quota at which the PF ratio is bounded. A number must be above 1/(k+1) of everyone.
    time_limit : float, optional
        Seconds, after which it raises Undecided. By default it runs to the end.

    Returns
    -------
    Centers
        The centers in the order in which they opened.

    Examples
    --------
    >>> import propfair as pf
    >>> pf.greedy_capture_centers([0, 1, 10, 13], 2).indices.tolist()
    [0, 2]
    """
    effort = Effort.start(time_limit=time_limit)
    sites = as_candidates(X, candidates, metric, weights)
    instance, seats = sites.instance, Quota.of(sites.instance, k, quota)
    size = min(seats.size, Quota.of(instance, k).size)  # a bound at one quota holds at any higher
    if (seats.k + 1) * size <= instance.population:
        raise UnservedQuota(
            f"at a quota of {seats.in_user_units:,}, more than k = {seats.k} balls could open: "
            'choose "droop" or a higher number'
        )
    agents, balls, opened = instance.agents, GrowingBalls(sites, 1, effort), []
    captured_at = np.full(instance.n, math.inf, dtype=sites.dtype)
    while instance.weight(agents) >= size:
        copies = None if instance.weighting is None else instance.copies[agents]
        filling = partial(_opening_radii, captured_at[agents], copies, size)
        radius, full = balls.next_full(agents, filling, instance.copies[agents], size, captured_at)
        if not len(full):
            break
        opened.append(int(full[0]))
        balls.open(opened[-1])
        captured_at = np.minimum(captured_at, sites.block(full[:1], instance.everyone)[0])
        agents = agents[captured_at[agents] > radius]
    return Centers.among(sites, opened, seats.k)


def _opening_radii(
    captured_at: Numbers, copies: Copies | None, size: int, block: Numbers
) -> Numbers:
    """An agent counts from its distance until its capture: find where `size` of them overlap."""
    counts = block < captured_at
    radii = np.full(len(block), math.inf, dtype=block.dtype)
    if copies is not None:
        rows = np.flatnonzero(counts @ copies >= size)
        events = np.hstack([np.tile(captured_at, (len(rows), 1)), block[rows]])
        order = np.argsort(events, kind="stable")  # on a tie, captures come first
        changes = np.hstack([counts[rows] * -copies, counts[rows] * copies])
        full = np.take_along_axis(changes, order, 1).cumsum(axis=1) >= size
        radii[rows] = np.where(full, np.take_along_axis(events, order, 1), math.inf).min(axis=1)
        return radii
    rows = np.flatnonzero(np.count_nonzero(counts, axis=1) >= size)
    starts = np.sort(np.where(counts[rows], block[rows], math.inf), axis=1)[:, size - 1 :]
    ends = np.sort(np.where(counts[rows], captured_at, math.inf), axis=1)[:, : starts.shape[1]]
    radii[rows] = np.where(starts < ends, starts, math.inf).min(axis=1)
    return radii
