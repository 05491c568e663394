"""The public function."""

from collections.abc import Iterable
from dataclasses import replace
from numbers import Real
from typing import Any, Unpack

import numpy as np

from propfair.algorithms.costs import kmeans_cost, user_mass
from propfair.algorithms.optimise.centers.best_centers import PlanOptions, started
from propfair.algorithms.optimise.centers.planner import Planner
from propfair.algorithms.optimise.cheapest.pricing import Pricing
from propfair.algorithms.optimise.frontier.result import Frontier, Own
from propfair.algorithms.optimise.frontier.sweep import Solve, Sweep
from propfair.algorithms.optimise.judge import Judge
from propfair.algorithms.optimise.targets import checked_target
from propfair.audit.center_axiom import CenterAxiom
from propfair.audit.label_axiom import Axiom
from propfair.audit.ratio import Ratio
from propfair.effort import Effort
from propfair.errors import InputError
from propfair.instances.arithmetic import Number
from propfair.instances.counts import checked_seed
from propfair.instances.quota import Quota
from propfair.interrupts import stoppable
from propfair.models.loss import Loss
from propfair.reading.centers import as_placement
from propfair.reading.inputs import as_clustering, as_instance
from propfair.reading.new_rows import NewRows
from propfair.reading.plan_request import PlanRequest
from propfair.registry import CENTER_AXIOMS, plain_name
from propfair.report.setting import Setting

_OWN_SHARE = 0.08  # of the time, for the ratio of the user's outcome
_ABOUT_CENTERS = ("centers", "center_indices", "candidates", "keep", "names")
_ABOUT_LABELS = ("labels", "loss", "noise")


@stoppable
def frontier(
    X: Any,
    k: int | None = None,
    *,
    axiom: str | Axiom | CenterAxiom | None = None,
    targets: Iterable[Number] | None = None,
    labels: Any = None,
    loss: str | Loss | None = None,
    noise: str | None = None,
    centers: Any = None,
    center_indices: Any = None,
    seed: int = 0,
    **options: Unpack[PlanOptions],
) -> Frontier:
    """The least cost at each of several target ratios: the price of fairness.

    The axiom says whether this is about labels, as `cheapest_clustering` is, or about centers, as
    `cheapest_centers` is. The searches share what they find.

    Parameters
    ----------
    X, metric, weights, quota
        The agents, as for `audit_core`.
    k : int, optional
        The number of clusters or centers. By default that of your own outcome.
    axiom : str, Axiom or CenterAxiom, optional
        By default "core", or "pf" if there are centers, candidates or sites to keep.
    targets : iterable of numbers, optional
        By default about ten, from 1 to the ratio of the cheapest outcome, and a few more where the
        cost is steepest.
    labels, noise, centers, center_indices
        Your own outcome, as for `audit_core` or `audit_pf`, to be shown beside the others.
    loss, seed
        For labels, as for `cheapest_clustering`.
    candidates, keep, names
        For centers, as for `cheapest_centers`.
    solver, time_limit, workers, scheduler
        The audits' engine, the seconds in all (60 by default) and the cores, as for `audit_core`.

    Returns
    -------
    Frontier
        At each target an audited outcome and a proven bound on the cost, even when time runs out.

    Examples
    --------
    >>> import propfair as pf
    >>> X = [0, 1, 2, 10, 11, 50]
    >>> found = pf.frontier(X, labels=[0, 0, 0, 0, 0, 1], loss="max")
    >>> found.own.audited.ratio, found.at(1).labels.tolist()
    (4.5, [0, 0, 0, 1, 1, 1])
    """
    effort, reading = started(options)
    own = {"labels": labels, "loss": loss, "noise": noise}
    own |= {"centers": centers, "center_indices": center_indices}
    given = {name: value for name, value in {**own, **reading}.items() if value is not None}
    if axiom is None:
        axiom = "core" if given.keys().isdisjoint(_ABOUT_CENTERS) else "pf"
    named = isinstance(axiom, str) and plain_name(axiom) in CENTER_AXIOMS
    of_centers = named or isinstance(axiom, CenterAxiom)
    for name in given.keys() & (_ABOUT_LABELS if of_centers else _ABOUT_CENTERS):
        kind, other = ("centers", "core") if of_centers else ("labels", "pf")
        raise InputError(
            f"the axiom {axiom} is about {kind}, so it takes no {name}: leave that out, or choose "
            f"an axiom such as {other}"
        )
    if k is None and given.keys().isdisjoint(("labels", "centers", "center_indices")):
        raise InputError("give k, or your own labels or centers")
    if targets is not None:
        listed: Any = [targets] if isinstance(targets, Real | str) else targets
        targets = [*map(checked_target, listed)]
    seed = checked_seed(seed)
    solve, marked = (
        _of_centers(X, k, axiom, given, effort)
        if of_centers
        else _of_labels(X, k, axiom, given, effort, seed)
    )
    outcomes: Any = Sweep(solve, effort).run(targets)
    last = outcomes[-1]
    return Frontier(
        outcomes=outcomes,
        own=marked,
        setting=Setting(last.instance, last.audit.subject.quota, k is None),
        ratio_name=last.audit.definition.ratio_name() if of_centers else last.ratio_name,
        cost_name="total distance to the nearest center" if of_centers else "k-means cost",
    )


def _of_labels(
    X: Any, k: int | None, axiom: Any, given: dict[str, Any], effort: Effort, seed: int
) -> tuple[Solve, Own | None]:
    loss, labels = given.pop("loss", "average"), given.pop("labels", None)
    if labels is None:
        if "noise" in given:
            raise InputError("noise says how to read labels, but none were given")
        instance = as_instance(X, given.get("metric"), weights=given.get("weights"))
        judge = Judge(instance, Quota.of(instance, k, given.get("quota")), axiom, loss, effort)
        return Pricing(judge, seed).cheapest, None
    clustering = as_clustering(X, labels, k=k, **given)
    instance = clustering.instance
    judge = Judge(instance, clustering.quota, axiom, loss, effort)
    judge.new_rows, pricing = NewRows.like(instance, X, labels), Pricing(judge, seed)
    used = np.unique(clustering.labels[instance.agents], return_inverse=True)[1]
    pricing.offer(audited := judge.audit(used, share=_OWN_SHARE))
    return pricing.cheapest, Own(
        kmeans_cost(judge.instance, used), Ratio(judge.given, audited.ratio)
    )


def _of_centers(X: Any, k: Any, axiom: Any, given: Any, effort: Effort) -> tuple[Solve, Own | None]:
    placed = {name: given.pop(name) for name in ("centers", "center_indices") if name in given}
    if not placed:
        return Planner(PlanRequest.for_new(X, k, given), axiom, effort).cheapest, None
    found = CENTER_AXIOMS.find(axiom, CenterAxiom)
    reading = {name: x for name, x in given.items() if name not in ("keep", "names")}
    placement = as_placement(X, **placed, k=k, **{"candidates": found.candidates} | reading)
    if not found.takes_candidates:
        placement = replace(placement, candidates=None)
    audit, instance = (
        found.audit_placement(placement, effort.share(_OWN_SHARE), None),
        placement.instance,
    )
    cost = float(user_mass(instance) @ instance.all_in_user_units(placement.current_loss))
    planner = Planner(PlanRequest.for_new(X, placement.k, given), axiom, effort)
    return planner.cheapest, Own(cost, audit)
