"""The ceiling u, a polynomial upper bound on the core ratio for any distances."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from propfair.effort import Effort
from propfair.instances.arithmetic import OUTWARD, Agents, Floats, Numbers, float_above, gain
from propfair.reading.inputs import as_clustering
from propfair.instances.instance import Instance
from propfair.models.loss import checked_loss, current_losses
from propfair.instances.metrics import Metric


def core_ceiling(
    X: Any,
    labels: Any = None,
    *,
    clusters: Iterable[Iterable[int]] | None = None,
    loss: str = "average",
    k: int | None = None,
    metric: Metric | None = None,
    noise: str | None = None,
    time_limit: float | None = None,
) -> float:
    """u ≥ core ratio: a group's member with the least current loss can do no better than with
    its nearest agents among those who now lose as much. Under max loss on a metric, u ≤ 2 × ratio.
    """
    effort = Effort.start(time_limit=time_limit)
    clustering = as_clustering(X, labels, clusters=clusters, k=k, metric=metric, noise=noise)
    instance, quota = clustering.instance, clustering.quota
    current = current_losses(instance, clustering.labels, checked_loss(instance, loss), effort)
    ceiling = 1.0
    for agents, totals in _best_totals(instance, current, quota, loss, effort):
        for old, total in zip(current[agents].tolist(), totals.tolist(), strict=True):
            new = instance.number(total) / (quota if loss == "average" else 1)
            ceiling = max(ceiling, float_above(gain(old, new)))
    return ceiling


def anchor_ceilings(
    instance: Instance, stakes: Floats, size: int, loss: str, effort: Effort
) -> Floats:
    """For each agent, a bound on the groups in which it has the least stake; 0 for a copy."""
    bounds = np.zeros(instance.n)
    share = OUTWARD * (size if loss == "average" else 1)
    for agents, totals in _best_totals(instance, stakes, size, loss, effort):
        with np.errstate(all="ignore"):
            best = np.maximum(stakes[agents] / instance.floats_below(totals) * share, 1e-300)
        bounds[agents] = np.where(stakes[agents] > 0, best, 0.0)
    return bounds


def _best_totals(
    instance: Instance, current: Numbers, size: int, loss: str, effort: Effort
) -> Iterator[tuple[Agents, Numbers]]:
    """The sum or the largest of each agent's `size` least distances to those who lose as much.

    Agents with too few such others are skipped, and so are copies of an agent.
    """
    _, rank = np.unique(-current, return_inverse=True)
    order = np.argsort(rank, kind="stable")
    reach = np.searchsorted(rank[order], rank, side="right")
    _, distinct = np.unique(rank * instance.n + instance.locations, return_index=True)
    distinct = distinct[reach[distinct] >= size]
    height = max(1, 2**19 // instance.n)
    for start in range(0, len(distinct), height):
        effort.check()
        agents = distinct[start : start + height]
        pieces = instance.blocks(agents, order[: reach[agents[-1]]], effort)
        block = np.concatenate([piece for _, piece in pieces])
        block = np.where(np.arange(block.shape[1]) < reach[agents, None], block, np.inf)
        block.partition(size - 1, axis=1)
        yield agents, block[:, :size].sum(axis=1) if loss == "average" else block[:, size - 1]
