"""GreedyCohesiveClustering (Caragiannis, Micha and Shah 2024) with the exact subroutine."""

import math
from fractions import Fraction
from typing import Any, NamedTuple, Unpack

import numpy as np

from propfair.algorithms.greedy import GuaranteeLost, greedy_clustering, servable_quota
from propfair.audit.any_axiom import SolverOptions
from propfair.audit.cohesion import agents_under, exact_subroutine
from propfair.audit.labels.fjr import Fjr
from propfair.effort import Effort
from propfair.errors import Undecided
from propfair.instances.arithmetic import Agents, Number, gain, most_of
from propfair.instances.centers import Centers
from propfair.instances.clustering import Clustering
from propfair.instances.group import Group, first_agents
from propfair.instances.instance import Instance
from propfair.instances.metrics import Metric
from propfair.instances.quota import Quota, QuotaRule
from propfair.interrupts import stoppable
from propfair.models.loss import Loss, find_losses
from propfair.report.text import at_least, number


class _Round(NamedTuple):
    cluster: Group
    most_cohesive: list[Group]  # of the agents who remained, under each loss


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

    With `loss="both"` it finds the most cohesive cluster under average and under max loss, and
    takes the one that is nearer to the best under the other. In a metric both FJR ratios are then
    at most √(2 − 2/τ) for a quota τ ≥ 2, the least factor that can always be met.

    With weights a cluster takes whole rows. That costs nothing under max or semi-centroid loss.
    Under others it can break the guarantee, as can distances that are no metric under "both". The
    labels are then audited, and refused unless they pass.

    Parameters
    ----------
    X : array-like, DataFrame, graph or Instance
        The agents, as for `audit_core`.
    k : int
        The most clusters. A group of ⌈n/k⌉ agents is entitled to one.
    loss : str or Loss, default "average"
        Any loss of `audit_core`, or "both" for average and max loss at once.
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
        If whole rows, or distances that are no metric, break the guarantee.

    Examples
    --------
    >>> import propfair as pf
    >>> pf.greedy_cohesive([0, 1, 10, 13], 2).tolist()
    [0, 0, 1, 1]
    >>> pf.greedy_cohesive([0, 4, 5, 6, 20, 30], 2, loss="both").tolist()
    [1, 0, 0, 0, 1, 1]
    """
    effort = Effort.start(**solving)
    first = find_losses(loss, centers=True)[0]
    instance, sites = agents_under(first, X, candidates, metric, weights)
    served, losses = servable_quota(instance, k, quota), find_losses(loss, instance, centers=True)
    subroutines = [exact_subroutine(instance, served.size, x, effort, sites) for x in losses]
    rounds: list[_Round] = []

    def cohesive_group(remaining: Agents) -> Group:
        best = [subroutine(remaining) for subroutine in subroutines]
        cluster = best[0] if len(best) == 1 else _compromise(instance, served, losses, best, effort)
        rounds.append(_Round(cluster, best))
        return cluster

    labels = greedy_clustering(instance, served.k, cohesive_group, effort)
    chosen = np.array([one.cluster.center for one in rounds[: served.k]])
    centers = sites and sites.take(chosen)
    if instance.weighting is not None or len(losses) > 1:
        clustering = Clustering(instance, labels, range(len(chosen)), served, False, centers, sites)
        _require_fjr(clustering, rounds, losses, effort)
    if sites is None or centers is None:
        return labels
    return Centers(chosen, centers.coordinates, labels, served.k, sites.agents is None)


def _compromise(
    instance: Instance, quota: Quota, losses: list[Loss], best: list[Group], effort: Effort
) -> Group:
    """Of the most cohesive groups under average and max loss, the one that is off by less."""

    def largest_losses(group: Group) -> list[Number]:
        return [max(loss.in_group(instance, group, effort).tolist()) for loss in losses]

    least = [largest_losses(group)[place] for place, group in enumerate(best)]
    by_average, by_max = (group.agents for group in best)
    # With no row to spare, no average loss is above (τ − 1)/τ of the diameter.
    heaviest_first = by_max[np.argsort(-instance.copies[by_max], kind="stable")]
    offers = Group(by_average), Group(first_agents(instance, heaviest_first, quota.size))
    return min(offers, key=lambda offer: max(map(gain, largest_losses(offer), least)))


def _factor_for_both(quota: Quota) -> Fraction:
    """√(2 − 2/τ), or √2 for divisible weights. It is exact if rational, and else rounded down."""
    square = Fraction(2) if quota.slack else max(2 - Fraction(2, quota.size), Fraction(1))
    scale = square.denominator * 10**15
    return Fraction(math.isqrt(int(square * scale**2)), scale)


def _require_fjr(
    clustering: Clustering, rounds: list[_Round], losses: list[Loss], effort: Effort
) -> None:
    """The usual proof stands if no cluster's largest loss is above the factor times the least that
    its round allowed. Otherwise an audit decides.
    """
    factor = _factor_for_both(clustering.quota) if len(losses) > 1 else Fraction(1)
    for place, loss in enumerate(losses):
        fjr = Fjr().objective(clustering, loss)
        now = fjr.losses_now(effort)
        if all(
            most_of(now[cluster.agents]) <= factor * most_of(fjr.measured(best[place], effort))
            for cluster, best in rounds
        ):
            continue
        audit = Fjr().solve(clustering, loss, effort, factor)
        if (holds := audit.decides(factor)) is None:
            raise Undecided(
                "it is not known whether the labels meet their FJR bound: allow more time"
            )
        if not holds:
            ratio = f"a ratio of at least {at_least(audit.lower)} under {loss} loss"
            lost = GuaranteeLost(_why_lost(clustering.instance, ratio, factor, len(losses) > 1))
            lost.labels = clustering.labels
            raise lost


def _why_lost(instance: Instance, ratio: str, factor: Fraction, is_both: bool) -> str:
    fairest = 'fairest_clustering with axiom="fjr" (--with fairest --axiom fjr)'
    if not is_both:
        return (
            f"GreedyCohesive keeps each weighted row whole, which here breaks FJR, by {ratio}: "
            f"use max loss, or {fairest}"
        )
    cause = "these distances are no metric"
    if instance.weighting is not None and not instance.directed:
        cause = f"it keeps each weighted row whole, or {cause}"
    return (
        f"GreedyCohesive breaks its FJR factor of {number(float(factor))} for both losses, with "
        f"{ratio}, because {cause}: use one loss, or {fairest}"
    )
