"""The public functions."""

from collections.abc import Mapping
from typing import Any, Unpack, cast

from propfair.algorithms.optimise.centers.planner import Planner
from propfair.algorithms.optimise.centers.results import (
    CheapestCenters,
    FairestCenters,
    RepairedCenters,
)
from propfair.audit.any_axiom import SolverOptions
from propfair.audit.center_axiom import CenterAxiom
from propfair.effort import Effort
from propfair.instances.arithmetic import Number
from propfair.interrupts import stoppable
from propfair.reading.plan_request import PlanRequest, RequestOptions


class PlanOptions(RequestOptions, SolverOptions, total=False):
    pass


def started(options: Mapping[str, Any]) -> tuple[Effort, RequestOptions]:
    """The effort, and the options that describe the input."""
    for name in options.keys() - PlanOptions.__annotations__:
        raise TypeError(f"this function got an unexpected keyword argument {name!r}")
    given = dict(options)
    solving = {name: given.pop(name) for name in options.keys() & SolverOptions.__annotations__}
    return Effort.start(**solving), cast(RequestOptions, given)


@stoppable
def cheapest_centers(
    X: Any,
    k: int,
    *,
    axiom: str | CenterAxiom = "pf",
    target: Number = 1,
    **options: Unpack[PlanOptions],
) -> CheapestCenters:
    """The k candidates with the least cost among those whose ratio is at most `target`.

    The cost is the total distance from the agents to their nearest centers, by weight. A candidate
    opens at most once, and a weighted row that is its own candidate once for each of its agents.

    Parameters
    ----------
    X : array-like, DataFrame, graph or Instance
        The agents, as for `audit_core`.
    k : int
        The number of centers.
    axiom : str or CenterAxiom, default "pf"
        Any axiom about centers, such as "pf", "prf" or "mpjr+".
    target : float or Fraction, default 1
        The ratio to reach. With infinity, this solves the k-median problem.
    candidates : array-like or str, optional
        Where a center may stand: coordinates, "agents", or "precomputed" if X has the distances
        from agents to candidates, as a table or a list of pairs. By default centers stand at the
        agents, and PRF and UP are unconstrained, as in their audits.
    keep : sequence of int or str, optional
        Candidates that must be open: whole numbers are positions, and texts are names. A number
        that is also the name of another candidate is refused.
    names : sequence, optional
        A name for each candidate. By default those of a DataFrame, or the agents' ids.
    metric, weights, quota
        As for `audit_prf`.
    solver, time_limit, workers, scheduler
        The audits' engine, the seconds in all (60 by default) and the cores, as for `audit_core`.

    Returns
    -------
    CheapestCenters
        An audited plan and a proven bound on the least cost, even when time runs out. `reached` is
        false if no plan was found to meet the target, and `impossible` true if there is none.

    Examples
    --------
    >>> import propfair as pf
    >>> X = [0, 1, 2, 3, 4, 5, 40, 60, 90]
    >>> plan = pf.cheapest_centers(X, 3, axiom="prf")
    >>> plan.indices.tolist(), plan.cost, plan.optimal
    ([1, 4, 7], 54.0, True)
    """
    effort, given = started(options)
    return Planner(PlanRequest.for_new(X, k, given), axiom, effort).cheapest(target, effort)


@stoppable
def fairest_centers(
    X: Any, k: int, *, axiom: str | CenterAxiom = "pf", **options: Unpack[PlanOptions]
) -> FairestCenters:
    """The least ratio of any k candidates, and centers that attain it.

    A ratio above 1 means that no plan satisfies the axiom. `cheapest_centers` with this ratio as
    its target finds the cheapest of the fairest.

    Parameters
    ----------
    X, k, axiom, candidates, keep, names, metric, weights, quota
        As for `cheapest_centers`.
    solver, time_limit, workers, scheduler
        The audits' engine, the seconds in all (60 by default) and the cores, as for `audit_core`.

    Returns
    -------
    FairestCenters
        When time runs out, it holds the proven interval and the fairest centers found.

    Examples
    --------
    >>> import propfair as pf
    >>> to_candidates = [[1, 2, 4], [4, 1, 2], [2, 4, 1]]
    >>> pf.fairest_centers(to_candidates, 1, candidates="precomputed", quota="droop").ratio
    2.0
    """
    effort, given = started(options)
    return Planner(PlanRequest.for_new(X, k, given), axiom, effort).fairest(effort)


@stoppable
def repair_centers(
    X: Any,
    centers: Any = None,
    *,
    center_indices: Any = None,
    k: int | None = None,
    axiom: str | CenterAxiom = "pf",
    target: Number = 1,
    **options: Unpack[PlanOptions],
) -> RepairedCenters:
    """Replace the fewest centers so that the ratio is at most `target`, at the least cost.

    Parameters
    ----------
    X, centers, center_indices
        The agents and their present centers, as for `audit_prf`. Each center must be a candidate.
        `center_indices` may also be the candidates' names, as text.
    k : int, optional
        The number of centers afterwards. By default as many as now. With more, each added center
        counts as a change.
    axiom, target, candidates, keep, names, metric, weights, quota
        As for `cheapest_centers`. The candidates may also be "agents+centers".
    solver, time_limit, workers, scheduler
        The audits' engine, the seconds in all (60 by default) and the cores, as for `audit_core`.

    Returns
    -------
    RepairedCenters
        An audited plan, with proven bounds on the changes and on the cost.

    Examples
    --------
    >>> import propfair as pf
    >>> X = [0, 1, 2, 3, 4, 5, 40, 60, 90]
    >>> repaired = pf.repair_centers(X, center_indices=[1, 7, 8], axiom="prf")
    >>> repaired.closed, repaired.opened, repaired.optimal
    ([8], [4], True)
    """
    effort, given = started(options)
    placed = {"centers": centers, "center_indices": center_indices, "k": k}
    return Planner(PlanRequest.for_repair(X, placed, given), axiom, effort).repaired(target, effort)
