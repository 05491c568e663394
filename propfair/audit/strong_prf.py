"""What PRF-II and PRF-III share. They differ in when a group counts as having a center."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from propfair.audit.center_result import Witness
from propfair.audit.claims import Claims
from propfair.audit.searched_axiom import SearchedAxiom
from propfair.effort import UNLIMITED, Effort
from propfair.errors import InputError
from propfair.instances.arithmetic import Agents, Number, Numbers, beyond
from propfair.instances.group import Group
from propfair.instances.placement import Placement
from propfair.instances.scaled_comparison import rough_gains
from propfair.instances.seats import best_seats, entry_gain, padded, radii_holding
from propfair.models.linear import Program
from propfair.models.question import Question
from propfair.models.sharing.guesses import improved
from propfair.models.sharing.offer import Offer
from propfair.models.sharing.peeling import Branch
from propfair.models.sharing.question import Sharing, any_of
from propfair.models.sharing.service import Service

MAX_DISTANCES = 10_000_000  # agents times candidates


class StrongPrf(SearchedAxiom, ABC):
    most_distances = MAX_DISTANCES
    candidates, centers_are_candidates = "agents", True
    service: type[Service]  # the definition again, in the form that the solvers take

    @abstractmethod
    def served(self, members: Numbers) -> Numbers:
        """The distance within which a group has 1, 2, … centers, from each member's to each."""

    @abstractmethod
    def reach(self, members: Numbers, seats: int) -> Numbers:
        """How far each center is from a group that claims these seats, for its report."""

    def objective(self, placement: Placement, effort: Effort) -> Claims:
        return StrongRepresentation(self, placement, effort)

    def program(self, placement: Placement, alpha: Number) -> Program:
        _ = placement.chosen
        objective = StrongRepresentation(self, placement)
        objective.prepare(UNLIMITED)
        return any_of([objective.question(p, beyond(alpha)) for p in range(objective.parts)])


class StrongRepresentation(Claims):
    def __init__(self, axiom: StrongPrf, placement: Placement, effort: Effort = UNLIMITED) -> None:
        self.axiom, self.placement, self.instance = axiom, placement, placement.instance
        if placement.candidates is None:
            raise InputError('this axiom needs candidates: give some, or say "agents"')
        self.candidates, self.effort = placement.candidates, effort
        self.floor = self.instance.number(1)
        self.parts = max(len(placement.sizes), 1)  # an exported model may entitle nobody

    def witness(self, group: Agents) -> Witness:
        members = padded(self.placement.center_distances[group], self.placement.k)
        owed = int(self.placement.quota.seats(self.instance.weight(group)))
        nearest, spans = self._most_shared(group, owed)
        gain, seats = best_seats(self.instance, self.axiom.served(members)[:owed], spans)
        wanted = np.sort(nearest[:seats])
        after = self.candidates.farthest_of(wanted, group)
        opened = self.axiom.reach(members, seats)[: len(self.placement.centers)]
        return Witness(gain, group, seats, after, wanted, reach=opened)

    def _most_shared(self, group: Agents, count: int) -> tuple[Agents, Numbers]:
        if hasattr(self, "offer"):
            return self.offer.most_shared(group, count)
        from propfair.models.under_served.farthest import most_shared

        return most_shared(self.candidates, group, count, self.effort)

    def trimmed(self, group: Agents, pool: Agents, seats: int) -> Agents:
        reach = padded(self.placement.center_distances, self.placement.k)
        service = self.axiom.service(
            self.instance, reach, seats, int(self.placement.sizes[seats - 1])
        )
        spans = np.zeros(self.instance.n)
        spans[pool] = self.candidates.farthest_of(self._most_shared(group, seats)[0], pool)
        return service.best_group(spans, pool)

    def prepare(self, effort: Effort) -> None:
        if self.instance.n * len(self.candidates) > MAX_DISTANCES:
            raise InputError(
                f"{self.instance.n:,} agents with {len(self.candidates):,} candidates is past the "
                f"limit of {MAX_DISTANCES:,} distances for {self.axiom.title}: "
                "give fewer candidates"
            )
        quota = self.placement.quota
        reach = padded(self.placement.measure(effort), quota.k)
        table = self.candidates.table(effort).T
        self.candidates = replace(self.candidates, rows=table)
        self.offer = Offer(self.candidates, table, quota.k)
        self.services = [
            self.axiom.service(self.instance, reach, seats, quota.size_for(seats))
            for seats in range(1, self.parts + 1)
        ]

    def question(self, part: int, alpha: Number, plain: bool = False) -> Sharing:
        whole = Branch(0, math.inf, self.instance.agents, self.candidates.every)
        return Sharing(self.services[part], self.offer, alpha, [whole])

    def presolved_question(self, part: int, alpha: Number, earlier: Question | None) -> Question:
        if isinstance(earlier, Sharing):
            return replace(earlier, alpha=alpha)
        return self.question(part, alpha)

    def ceilings(self, effort: Effort) -> Sequence[Number]:
        """The largest radius, over the least distance within which ℓ candidates have the weight."""
        pieces, sizes = [], self.placement.sizes
        for _, block in self.candidates.blocks(
            self.candidates.every, self.instance.everyone, effort
        ):
            pieces.append(radii_holding(self.instance, block, sizes))
        self.tightest, ceilings = np.concatenate(pieces).T, []
        for service, spans in zip(self.services, self.tightest, strict=True):
            effort.check()
            spread = self.offer.least(spans, service.seats)[1][-1]
            ceilings.append(entry_gain(self.instance, service.widest(), spread))
        return ceilings

    def guess(self, effort: Effort, start: Group | None) -> Iterator[Group]:
        """Without a start, begin around the candidate that looks worst served."""
        if start is not None:
            service = self.services[self.witness(start.agents).seats - 1]
            yield Group(improved(service, self.offer, start.agents, effort))
            return
        table = self.offer.table
        radii = np.sort(self.services[0].reach[table.argmin(axis=1)], axis=1).T
        for service, own, spans in zip(self.services, radii, self.tightest, strict=False):
            group = service.best_group(table[rough_gains(own, spans).argmax()])
            yield Group(improved(service, self.offer, group, effort))
