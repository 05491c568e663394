"""The master problem: is there a plan that meets all the known cuts? CP-SAT decides."""

import numpy as np

from propfair.algorithms.optimise.centers.cuts import Cut, Cuts
from propfair.algorithms.optimise.centers.slots import Plan, Slots
from propfair.effort import Effort, OutOfTime
from propfair.models.linear import LinearModel
from propfair.models.question import Status
from propfair.solvers.integer import finished

_TUNING = {"cp_model_presolve": False, "symmetry_level": 0, "linearization_level": 2}


class Master:
    """Variable s says whether slot s is open."""

    def __init__(self, slots: Slots, cuts: Cuts) -> None:
        self.slots, self.cuts, self.model, self._added = slots, cuts, LinearModel(), 0
        every = [self.model.variable(f"open_{s}", kept) for s, kept in enumerate(slots.kept)]
        self.model.at_most(every, slots.k)
        self.model.at_least(every, slots.k)
        for slot in np.flatnonzero(slots.rank).tolist():
            self.model.at_most([slot, slot - 1], 0, [1, -1])

    def propose(self, effort: Effort) -> Plan | None:
        """None proves that there is no such plan."""
        from propfair.solvers.engines import cpsat

        for cut in self.cuts.listed[self._added :]:
            effort.check()
            self._add(cut)
            self._added += 1
        solution = finished(cpsat.solve(self.model, effort, _TUNING), effort)
        if solution.status is Status.NONE:
            return None
        if solution.values is None:
            raise OutOfTime
        return tuple(np.flatnonzero(solution.values[: len(self.slots)]).tolist())

    def _add(self, cut: Cut) -> None:
        model = self.model
        self._at_least(cut.rows.max(axis=0).tolist(), cut.need)
        if len(cut.rows) > 1:
            ways = [model.variable(f"way_{len(model.variables)}") for _ in cut.rows]
            model.at_least(ways, 1)
            for way, row in zip(ways, cut.rows.tolist(), strict=True):
                self._at_least(row, cut.need, way)

    def _at_least(self, credits: list[int], need: int, when: int | None = None) -> None:
        slots = [slot for slot, credit in enumerate(credits) if credit]
        self.model.at_least(slots, need, [credits[slot] for slot in slots], when)
