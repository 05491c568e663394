"""GreedyCohesiveClustering (Caragiannis, Micha and Shah 2024) with the exact subroutine."""

from typing import Any, Unpack

import numpy as np

from propfair.algorithms.greedy import GuaranteeLost, greedy_clustering, servable_quota
from propfair.audit.any_axiom import SolverOptions
from propfair.audit.cohesion import agents_under, exact_subroutine
from propfair.audit.labels.fjr import Fjr
from propfair.effort import Effort
from propfair.errors import Undecided
from propfair.instances.arithmetic import Agents
from propfair.instances.centers import Centers
from propfair.instances.clustering import Clustering
from propfair.instances.group import Group
from propfair.instances.metrics import Metric
from propfair.instances.quota import QuotaRule
from propfair.interrupts import stoppable
from propfair.models.loss import Loss, find_loss
from propfair.report.text import at_least


@stoppable
def greedy_cohesive(
    X: Any,
    k: int,
    *,
    loss: str | Loss = "average",
    candidates: Any = None,
    metric: Metric | None = None,
    weights: Any = None,
    quota: QuotaRule = "hare",
    **solving: Unpack[SolverOptions],
) -> Any:
    """Labels from taking the most cohesive cluster of the remaining agents, again and again.

    This is GreedyCohesiveClustering (Caragiannis, Micha and Shah 2024), and satisfies FJR under any
    loss. It may use fewer than k clusters, so pass `k` on to an audit.

    With weights a cluster takes whole rows. That costs nothing under max or semi-centroid loss.
    Under others it can break FJR, so the labels are audited, and refused unless they pass.

    Parameters
    ----------
    X : array-like, DataFrame, graph or Instance
        The agents, as for `audit_core`.
    k : int
        The most clusters. A group of ⌈n/k⌉ agents is entitled to one.
    loss : str or Loss, default "average"
        Any loss of `audit_core`.
    candidates : array-like, optional
        Under a `SemiCentroid` loss, where the centers may stand. By default at any agent. An audit
        must get the same.
    metric
        As for `audit_core`.
    weights, quota
        As for `greedy_capture`.
    solver, time_limit, workers, scheduler
        The engine, the seconds (60 by default) and the cores, as for `audit_core`.

    Returns
    -------
    ndarray of int or Centers
        Each agent's cluster, numbered from 0 in the order in which they were taken. Under a
        `SemiCentroid` loss, `Centers` with these labels, which an audit takes as its `labels`.

    Raises
    ------
    Undecided
        At the time limit, rather than lose the guarantee.
    InputError
        If whole rows break FJR.

    Examples
    --------
    >>> import propfair as pf
    >>> pf.greedy_cohesive([0, 1, 10, 13], 2).tolist()
    [0, 0, 1, 1]
    """
    effort = Effort.start(**solving)
    instance, sites = agents_under(loss, X, candidates, metric, weights)
    served, measure = servable_quota(instance, k, quota), find_loss(loss, instance, centers=True)
    subroutine, groups = exact_subroutine(instance, served.size, measure, effort, sites), []

    def cohesive_group(remaining: Agents) -> Group:
        groups.append(subroutine(remaining))
        return groups[-1]

    labels = greedy_clustering(instance, served.k, cohesive_group, effort)
    chosen = np.array([group.center for group in groups[: served.k]])
    centers = sites and sites.take(chosen)
    if instance.weighting is not None:
        clustering = Clustering(instance, labels, range(len(chosen)), served, False, centers, sites)
        _require_fjr(clustering, groups, measure, effort)
    if sites is None or centers is None:
        return labels
    return Centers(chosen, centers.coordinates, labels, served.k, sites.agents is None)


def _require_fjr(clustering: Clustering, groups: list[Group], loss: Loss, effort: Effort) -> None:
    """The usual proof stands if no cluster's largest loss is above that of the group that it was
    made from. Otherwise an audit decides.
    """
    fjr = Fjr().objective(clustering, loss)
    now = fjr.losses_now(effort)
    if all(now[x.agents].max() <= fjr.measured(x, effort).max() for x in groups):
        return
    audit = Fjr().solve(clustering, loss, effort, 1)
    if audit.verdict == "undecided":
        raise Undecided(
            "it is not known whether whole rows have cost the labels FJR: allow more time"
        )
    if audit.verdict == "violated":
        lost = GuaranteeLost(
            "GreedyCohesive keeps each weighted row whole, which here breaks FJR, by a ratio of at "
            f"least {at_least(audit.lower)} under {loss} loss: use max loss, or fairest_clustering "
            'with axiom="fjr" (--with fairest --axiom fjr)'
        )
        lost.labels = clustering.labels
        raise lost
