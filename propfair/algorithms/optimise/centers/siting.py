"""The question that the optimisers of centers share: agents, candidates, an axiom, and costs."""

import math
from fractions import Fraction
from functools import cached_property

import numpy as np

from propfair.algorithms.optimise.centers.slots import Plan, Slots
from propfair.audit.center_axiom import CenterAxiom
from propfair.effort import Effort
from propfair.errors import InputError
from propfair.instances.arithmetic import TOLERANCE, Floats, Number, Numbers, float_below
from propfair.instances.placement import Placement, check_enough
from propfair.instances.scaled_comparison import as_integers
from propfair.reading.plan_request import PlanRequest
from propfair.reading.site_arrays import is_known_by_candidates

MAX_DISTANCES = 40_000_000  # agents times candidates
_MAX_COST = 1e300  # so that no sum in a search overflows
_ABOUT_NEAREST_CENTERS = ("pf", "transferable-core", "individual-fairness")


class Siting:
    """Costs are in the units of the instance: whole numbers if they are exact, and else floats."""

    def __init__(self, request: PlanRequest, axiom: CenterAxiom, effort: Effort) -> None:
        offer = request.offer
        if axiom.sums_distances and offer.instance.divisible:
            offer = offer.in_floats()
        assert offer.candidates is not None
        self.request, self.axiom, self.candidates = request, axiom, offer.candidates
        self.instance, self.quota = offer.instance, offer.quota
        self.exact_costs = self.instance.exact and not self.instance.divisible
        self.discrete = axiom.takes_candidates and (request.discrete or bool(axiom.candidates))
        self._check()
        repeats = not self.is_under(*_ABOUT_NEAREST_CENTERS)
        self.slots = Slots.of(self.candidates, offer.k, request.keep, request.current, repeats)
        # A row per site, and a column per row of the data.
        self.distances = (
            self.candidates.take(self.slots.candidate[self.slots.first]).table(effort).T
        )
        self._offered = self.candidates.stored(effort) if self.discrete else None
        if float(self.rough(self.distances).max()) * float(self.weights.sum()) > _MAX_COST:
            raise InputError(
                f"the greatest distance times the total weight must be at most {_MAX_COST:g}: give "
                "a site that cannot be reached a smaller distance"
            )

    def _check(self) -> None:
        instance, offered = self.instance, len(self.candidates)
        check_enough(self.candidates, self.quota.k)
        if instance.n * offered > MAX_DISTANCES:
            raise InputError(
                f"{instance.n:,} agents with {offered:,} candidates is past the limit of "
                f"{MAX_DISTANCES:,} distances: give fewer candidates, or merge agents into weights"
            )
        if not self.discrete and is_known_by_candidates(instance):
            raise InputError(
                f"{self.axiom} needs the distances between agents, but only those to the "
                "candidates were given"
            )

    def is_under(self, *axioms: str) -> bool:
        """Whether the axiom is one of these. A user's own never is, whatever its name."""
        return self.axiom.is_built_in and self.axiom.name in axioms

    def placement(self, indices: list[int]) -> Placement:
        """What an audit of centers at these candidates is about."""
        centers = self.candidates.at(self.candidates.places[indices])
        names = [self.request.names[candidate] for candidate in indices]
        return Placement(self.instance, centers, self._offered, self.quota, False, names)

    def losses(self, plan: Plan) -> Numbers:
        """Each row's distance to its nearest center."""
        return self.distances[self.slots.site[list(plan)]].min(axis=0)

    def cost(self, plan: Plan) -> Number:
        return self.total(self.losses(plan))

    @cached_property
    def least_cost(self) -> Number:
        """The cost with every site open."""
        return self.total(self.distances.min(axis=0))

    def total(self, losses: Numbers) -> Number:
        agents = self.instance.agents
        if self.exact_costs:
            return Fraction(
                as_integers(losses[agents]) @ self.instance.copies[agents].astype(object)
            )
        return float(self.rough(losses[agents]) @ self.weights) * self._rough_unit

    def in_user_units(self, cost: Number) -> Number:
        return cost if cost in (0, math.inf) else cost * self.instance.unit

    # Searches work in rough costs: floats, scaled so that no sum of them overflows.

    @cached_property
    def weights(self) -> Floats:
        """Of the rows that are agents."""
        given = self.instance.weights if self.instance.divisible else self.instance.copies
        assert given is not None
        return given[self.instance.agents].astype(np.float64)

    @cached_property
    def _rough_unit(self) -> int:
        is_huge = self.distances.dtype == object
        return 2 ** max(0, int(self.distances.max()).bit_length() - 200) if is_huge else 1

    def rough(self, distances: Numbers) -> Floats:
        if distances.dtype == object:
            return (distances / self._rough_unit).astype(np.float64)
        return distances

    @cached_property
    def rough_costs(self) -> Floats:
        """What each agent, in a column, costs at each site."""
        return (
            np.ascontiguousarray(self.rough(self.distances)[:, self.instance.agents]) * self.weights
        )

    @cached_property
    def worst_costs(self) -> Floats:
        return self.rough_costs.max(axis=0)

    def to_beat(self, cost: Number) -> float:
        """A rough bound above this rules out any cost that is lower by more than a tie."""
        if self.exact_costs:
            return -float_below((1 - cost) / self._rough_unit)
        return math.nextafter(cost / self._rough_unit / (1 + TOLERANCE), -math.inf)

    def proven_by(self, bound: float) -> Number:
        """The least cost that a rough bound allows."""
        if self.exact_costs:
            return Fraction(math.ceil(Fraction(bound) * self._rough_unit))
        return bound * self._rough_unit
