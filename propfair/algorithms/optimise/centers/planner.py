"""From a request to results, each with the audit of its plan."""

import math
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from propfair.algorithms.optimise.centers.branching import Tree
from propfair.algorithms.optimise.centers.fewest_changes import FewestChanges
from propfair.algorithms.optimise.centers.finder import Finder
from propfair.algorithms.optimise.centers.goal import Goal
from propfair.algorithms.optimise.centers.least_ratio import LeastRatio
from propfair.algorithms.optimise.centers.level import Level
from propfair.algorithms.optimise.centers.results import (
    CheapestCenters,
    FairestCenters,
    RepairedCenters,
)
from propfair.algorithms.optimise.centers.siting import Siting
from propfair.algorithms.optimise.centers.slots import Plan
from propfair.algorithms.optimise.targets import checked_target
from propfair.audit.center_axiom import CenterAxiom
from propfair.effort import Effort, until_stopped
from propfair.errors import InputError
from propfair.instances.arithmetic import Number, nearest_float
from propfair.instances.interval import Interval
from propfair.reading.plan_request import PlanRequest
from propfair.registry import CENTER_AXIOMS, LABEL_AXIOMS, plain_name

_SEARCH_SHARE = 0.95  # the rest of the time is for the exact ratio of the plan


class Planner:
    """Its calls share all cuts and plans. For several targets, begin with the highest: its bound
    on the cost then holds for the others.
    """

    def __init__(self, request: PlanRequest, axiom: str | CenterAxiom, effort: Effort) -> None:
        if isinstance(axiom, str) and plain_name(axiom) in LABEL_AXIOMS:
            choices = ", ".join(CENTER_AXIOMS)
            raise InputError(f"{axiom} is an axiom about labels: for centers, choose {choices}")
        self.request = request
        self.siting = Siting(request, CENTER_AXIOMS.find(axiom, CenterAxiom), effort)
        self.instance, self.finder = self.siting.instance, Finder(self.siting, effort)
        self.findings, self.least_ratio = self.finder.findings, LeastRatio(self.finder)
        self._floors: dict[Number, Number] = {}  # proven bounds on the cost, by target

    def fairest(self, effort: Effort) -> FairestCenters:
        ratio = self.least_ratio.run(effort)
        self.findings.audit(self.findings.fairest, effort)
        return FairestCenters(self.instance, ratio, **self._described(self.findings.fairest))

    def cheapest(self, target: Number, effort: Effort) -> CheapestCenters:
        level = Level(checked_target(target, self.instance.exact))
        searching, goal = effort.share(_SEARCH_SHARE), Goal(self.findings, level)
        lower = max((x for alpha, x in self._floors.items() if alpha >= level.alpha), default=0)
        if lower < goal.cost:
            lower = max(lower, self._least_cost(goal, self.finder.cheap, searching))
        self._floors[level.alpha] = lower
        if goal.best is None:
            self._come_close(level, lower == math.inf, searching)
            self.findings.audit(self.findings.fairest, effort)  # which may yet prove the target
            goal = Goal(self.findings, level)
        fields = self._aimed(goal, lower, effort)
        return CheapestCenters(self.instance, fields["costs"], **fields)

    def repaired(self, target: Number, effort: Effort) -> RepairedCenters:
        siting, current, names = self.siting, self.request.current, self.request.names
        level, k = Level(checked_target(target, self.instance.exact)), siting.quota.k
        given = replace(siting.placement(current), k_inferred=self.request.offer.k_inferred)
        before = siting.axiom.audit_placement(given, effort.share(0.1), None)
        searching = effort.share(_SEARCH_SHARE)
        fewest = FewestChanges(self.finder, level, searching)
        fewest.run(searching.share(0.75))
        lower = math.inf if fewest.lower > k else siting.least_cost
        if fewest.upper > k:
            self._come_close(level, fewest.lower > k, searching)
            self.findings.audit(self.findings.fairest, effort)  # which may yet prove the target
        if fewest.upper <= k:
            lower = self._least_cost(fewest.within(fewest.upper), fewest.start, searching)
        fields = self._aimed(fewest.within(min(fewest.upper, k)), lower, effort)
        old, new = Counter(current), Counter(fields["indices"].tolist())
        opened, closed = sorted((new - old).elements()), sorted((old - new).elements())
        return RepairedCenters(
            self.instance,
            fewest.bounds,
            before=before,
            cost_before=nearest_float(siting.in_user_units(siting.total(given.current_loss))),
            opened=opened,
            closed=closed,
            opened_names=[names[candidate] for candidate in opened],
            closed_names=[names[candidate] for candidate in closed],
            closed_sites=given.centers.take(np.array([*map(current.index, closed)], np.intp)),
            **fields,
        )

    def _least_cost(self, goal: Goal, start: Plan, effort: Effort) -> Number:
        """Make the goal's best plan as cheap as can be, and give a bound on that."""
        if not self.finder.make_cheap(goal, start, effort):
            return math.inf
        tree = Tree(goal, goal.best or start)
        with until_stopped():
            tree.run(effort.share(0.75))
        if goal.best is not None:  # else the rest goes to a plan that comes close
            with until_stopped():
                tree.run(effort)
        return tree.lower

    def _come_close(self, level: Level, impossible: bool, effort: Effort) -> None:
        """No plan was found to meet the level, so the fairest stands in."""
        if impossible:
            self.least_ratio.lower = max(self.least_ratio.lower, level.alpha)
        self.least_ratio.run(effort.share(0.25 if impossible else 1))

    def _aimed(self, goal: Goal, lower: Number, effort: Effort) -> dict[str, Any]:
        costs = Interval(*map(self.siting.in_user_units, (min(lower, goal.cost), goal.cost)))
        aim = {"target": nearest_float(goal.level.alpha), "reached": goal.best is not None}
        if goal.best is not None:
            self.findings.audit(goal.best, effort)  # for its exact ratio
        return self._described(goal.best or self.findings.fairest) | aim | {"costs": costs}

    def _described(self, plan: Plan) -> dict[str, Any]:
        return {
            "audit": self.findings.audits[plan],
            "indices": np.array(self.siting.slots.indices(plan), dtype=np.intp),
            "keep": self.request.keep,
            "total": self.siting.in_user_units(self.siting.cost(plan)),
        }
