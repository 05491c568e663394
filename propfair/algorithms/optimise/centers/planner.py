"""From a request to results, each with the audit of its plan."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from propfair.algorithms.optimise.centers.results import (
    CheapestCenters,
    FairestCenters,
    RepairedCenters,
)
from propfair.algorithms.optimise.centers.search import Best, PlanSearch
from propfair.algorithms.optimise.centers.siting import Siting
from propfair.algorithms.optimise.centers.slots import Plan
from propfair.audit.center_axiom import CenterAxiom
from propfair.effort import Effort
from propfair.errors import InputError
from propfair.instances.arithmetic import Number, as_threshold, nearest_float
from propfair.instances.interval import Interval
from propfair.reading.plan_request import PlanRequest
from propfair.registry import CENTER_AXIOMS, LABEL_AXIOMS, plain_name

_SEARCH_SHARE = 0.93  # the rest of the time is for the exact ratio of the plan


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
        self.search, self.instance = PlanSearch(self.siting, effort), self.siting.instance

    def fairest(self, effort: Effort) -> FairestCenters:
        plan, ratio = self.search.fairest(effort)
        assert plan is not None
        return FairestCenters(self.instance, ratio, **self._described(plan, effort))

    def cheapest(self, target: Number, effort: Effort) -> CheapestCenters:
        target = as_threshold(target, self.instance.exact)
        best = self.search.cheapest(target, effort.share(_SEARCH_SHARE))
        costs = Interval(*map(self.siting.in_user_units, best.bounds))
        return CheapestCenters(
            self.instance, costs, costs=costs, **self._aimed(best, target, effort)
        )

    def repaired(self, target: Number, effort: Effort) -> RepairedCenters:
        siting, current, names = self.siting, self.request.current, self.request.names
        target = as_threshold(target, self.instance.exact)
        given = replace(siting.placement(current), k_inferred=self.request.offer.k_inferred)
        before = siting.axiom.audit_placement(given, effort.share(0.1), None)
        best, costs = self.search.fewest_changes(target, effort.share(_SEARCH_SHARE))
        fields = self._aimed(best, target, effort)
        old, new = Counter(current), Counter(fields["indices"].tolist())
        opened, closed = sorted((new - old).elements()), sorted((old - new).elements())
        return RepairedCenters(
            self.instance,
            best.bounds,
            costs=Interval(*map(siting.in_user_units, costs)),
            before=before,
            cost_before=nearest_float(siting.in_user_units(siting.total(given.current_loss))),
            opened=opened,
            closed=closed,
            opened_names=[names[candidate] for candidate in opened],
            closed_names=[names[candidate] for candidate in closed],
            **fields,
        )

    def _aimed(self, best: Best, target: Number, effort: Effort) -> dict[str, Any]:
        """Where no plan meets the target, the fairest stands in."""
        plan = best.plan or self.search.fairest(effort.share(0.25)).plan
        assert plan is not None
        fields = self._described(plan, effort)
        return fields | {"target": nearest_float(target), "reached": best.plan is not None}

    def _described(self, plan: Plan, effort: Effort) -> dict[str, Any]:
        return {
            "audit": self.search.findings.audit(plan, effort),
            "indices": np.array(self.siting.slots.indices(plan), dtype=np.intp),
            "keep": self.request.keep,
            "total": self.siting.in_user_units(self.siting.cost(plan)),
        }
