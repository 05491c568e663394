"""From the options of `find_counterexample` to a goal, or to the reason why they make no sense."""

import math
from dataclasses import replace
from numbers import Real
from typing import Any

from propfair.algorithms.registry import find_algorithm
from propfair.audit.any_axiom import AnyAxiom
from propfair.audit.center_axiom import CenterAxiom
from propfair.errors import InputError, checked_choice
from propfair.instances.counts import check_whole, checked_count, checked_seed
from propfair.instances.quota import QuotaRule, checked_rule
from propfair.models.loss import find_losses
from propfair.registry import AXIOMS
from propfair.search.center_milp import request as milp
from propfair.search.drafting import MAX_WORKLOAD
from propfair.search.goal import MISREPORT, Goal
from propfair.search.scorer import workload
from propfair.search.spaces import DIMENSIONS
from propfair.search.theorems import impossibility

MAX_AGENTS, MAX_CANDIDATES = 200, 30


def checked_goal(
    algorithm: Any,
    *,
    axiom: Any,
    loss: Any,
    n: int,
    k: int,
    quota: QuotaRule,
    candidates: Any,
    space: str,
    exceeds: Any,
    far: bool | None,
    seed: int,
    by_milp: bool,
) -> Goal:
    """The goal as it was asked for, now with plain numbers and an algorithm that can be called."""
    axiom, losses = _definitions(axiom, loss)
    checked_choice("space", space, list(DIMENSIONS))
    most = (milp.MAX_AGENTS, milp.MAX_CANDIDATES) if by_milp else (MAX_AGENTS, MAX_CANDIDATES)
    check_whole("n", n, 2, 64 if axiom == MISREPORT else most[0])
    if candidates is not None:
        check_whole("the number of candidates", candidates, 1, most[1])
    checked_seed(seed)
    if exceeds is not None and not (isinstance(exceeds, Real) and 1 <= float(exceeds) < math.inf):
        raise InputError(f"exceeds must be a finite number from 1 up, not {exceeds!r}")
    limit, rule = math.inf if exceeds is None else float(exceeds), checked_rule(quota)
    sizes = int(n), checked_count(k, n)
    goal = Goal(axiom, losses, *sizes, space, algorithm, limit, far, rule, int(candidates or 0))
    _check_sites(goal)
    if by_milp:
        return _for_milp(goal)
    if goal.is_misreport:
        _check_misreport(goal)
        return replace(goal, algorithm=None)
    if algorithm is not None:
        told: dict[str, Any] = (
            {} if goal.is_about_centers else {"loss": loss or "max", "axiom": axiom}
        )
        told |= {"quota": rule, "centers": goal.has_centers, "seed": seed, "workers": 1}
        goal = replace(goal, algorithm=find_algorithm(algorithm, **told))
    if not impossibility(goal) and workload(goal, [n // 2, (n - 1) // 2, 1]) > MAX_WORKLOAD:
        among = f" and {candidates} candidates" * bool(candidates)
        outcomes = "choices of centers" if goal.is_about_centers else "clusterings"
        raise InputError(f"n = {n} with k = {goal.k}{among} has too many {outcomes} to enumerate")
    return goal


def _definitions(axiom: Any, loss: Any) -> tuple[Any, tuple[Any, ...]]:
    """The axiom and the losses: by their usual names if they are built in, or else as given."""
    found = None if axiom == MISREPORT else AXIOMS.find(axiom, AnyAxiom)
    if isinstance(found, CenterAxiom):
        found.refuse_loss(loss)
    losses = find_losses("max" if loss is None else loss, centers=True)
    if found is None:
        return MISREPORT, ()
    for definition in (found, *losses):
        definition.check_shortcuts()
    named = found.name if found.is_built_in else axiom
    if isinstance(found, CenterAxiom):
        return named, ()
    return named, tuple(one.name if one.is_built_in else loss for one in losses)


def _for_milp(goal: Goal) -> Goal:
    if goal.algorithm is not None or goal.space != "metric" or goal.far:
        raise InputError(
            "the MILP method seeks the value of a general metric, so it takes no algorithm, no "
            "other space and no far agent"
        )
    milp.Request.checked(goal.axiom_name, goal.n, goal.k, goal.rule, goal.candidates or None)
    return goal


def _check_misreport(goal: Goal) -> None:
    if goal.algorithm not in (None, "sear"):
        raise InputError("a misreport can be sought only under sear")
    if goal.rule != "hare":
        raise InputError("a misreport can be sought only under Hare's quota")
    if goal.space not in ("metric", "line", "plane"):
        raise InputError("a misreport can be sought only in a metric, on a line or in the plane")


def _check_sites(goal: Goal) -> None:
    if goal.candidates and not goal.has_centers:
        raise InputError(
            "candidates are for axioms about centers, such as pf, and for the semi-centroid loss"
        )
    if goal.is_about_centers and goal.candidates:
        if not goal.definition.takes_candidates:
            raise InputError(f"{goal.definition.heading} takes no candidates")
        if goal.candidates < goal.k:
            raise InputError(f"there are fewer candidates ({goal.candidates}) than k = {goal.k}")
    if goal.space == "dual" and (goal.is_about_centers or not goal.has_centers):
        raise InputError('the space "dual" is for the semi-centroid loss only')
    if goal.space == "dual" and not goal.candidates:
        raise InputError('the space "dual" needs a number of candidates, for its second metric')
