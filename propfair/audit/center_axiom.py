"""What an axiom about centers is. The built-in ones are in `audit/centers`."""

from typing import Any, Unpack

from propfair.audit.any_axiom import AnyAxiom, AuditOptions, started
from propfair.audit.center_result import CenterAudit, Witness
from propfair.effort import Effort
from propfair.errors import InputError
from propfair.instances.arithmetic import Number, as_target
from propfair.instances.group import NOBODY
from propfair.instances.interval import Interval
from propfair.instances.merged_placement import MergedPlacement
from propfair.instances.placement import Placement
from propfair.interrupts import stoppable
from propfair.models.linear import Program
from propfair.reading.centers import as_placement
from propfair.solvers.thresholds import Maximum

Solved = tuple[Maximum, Witness]

DENIED_SEATS = (
    "A group of {group} is owed {seats} within distance {radius}, but has {serving} that near. "
    "{reach}"
)


class CenterOptions(AuditOptions, total=False):
    center_indices: Any


class SiteOptions(CenterOptions, total=False):
    candidates: Any


class CenterAxiom(AnyAxiom):
    candidates: str | None = None  # by default
    takes_candidates = True
    sums_distances = False  # then divisible weights, which are rounded, rule out exact arithmetic

    def solve(self, placement: Placement, effort: Effort, target: Number | None) -> Solved:
        """Bounds on the ratio, narrowed until they close or fall to one side of `target`.

        Every row has weight, every candidate may be chosen, and the population is owed a seat.
        """
        raise NotImplementedError

    def program(self, placement: Placement, alpha: Number) -> Program:
        """One integer model that is feasible exactly when the ratio is above `alpha`."""
        raise InputError(f"{self} is checked in polynomial time, and has no integer model")

    def refuse_loss(self, loss: object) -> None:
        if loss is not None:
            raise InputError(f"{self.heading} is about distances to centers, so it takes no loss")

    @stoppable
    def audit(self, X: Any, centers: Any = None, **options: Unpack[SiteOptions]) -> CenterAudit:
        known = SiteOptions if self.takes_candidates else CenterOptions
        effort, alpha, given = started(options, known.__annotations__)
        given.setdefault("candidates", self.candidates)
        return self.audit_placement(as_placement(X, centers, **given), effort, alpha)

    def audit_placement(
        self, placement: Placement, effort: Effort, alpha: Number | None
    ) -> CenterAudit:
        """`audit`, for input that has been read."""
        if self.centers_are_candidates:
            _ = placement.chosen
        if self.sums_distances and placement.instance.divisible:
            placement = placement.in_floats()
        target, fair = as_target(alpha, placement.instance.exact), placement.instance.number(1)
        if placement.quota.size > placement.quota.population:
            nothing = Maximum(Interval(fair, fair), NOBODY)
            return CenterAudit.of(self, placement, nothing, Witness(fair))
        merged = MergedPlacement.of(placement)
        best, witness = self.solve(merged.placement, effort, target)
        return CenterAudit.of(self, placement, best, witness.spread(merged))
