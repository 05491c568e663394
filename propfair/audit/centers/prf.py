"""Proportionally representative fairness (Aziz, Lee, Morota Chu, Vollen).

A group of ℓn/k agents is owed ℓ centers, each as near to some member as the group's spread: its
diameter or, with candidates, the least distance within which all members share ℓ of those.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from propfair.audit.center_axiom import DENIED_SEATS, SiteOptions
from propfair.audit.center_result import CenterAudit, Witness
from propfair.audit.claims import Claims
from propfair.audit.searched_axiom import SearchedAxiom
from propfair.effort import UNLIMITED, Effort
from propfair.instances.arithmetic import Agents, Number, beyond
from propfair.instances.group import Group
from propfair.instances.merged import Merged
from propfair.instances.merged_placement import MergedPlacement
from propfair.instances.placement import Placement
from propfair.instances.seats import best_seats, group_served, padded, sorted_rows
from propfair.instances.sites import Sites
from propfair.models.linear import Program
from propfair.models.loss import Loss
from propfair.models.question import Question
from propfair.models.under_served import bounds
from propfair.models.under_served.cuts import Cuts
from propfair.models.under_served.farthest import farthest, most_shared
from propfair.models.under_served.guesses import UnderServedGuesser, avoided_centers, best_trade
from propfair.models.under_served.question import MAX_PAIRS, UnderServed
from propfair.models.under_served.shrinking import narrowest, rough_spans
from propfair.models.under_served.window import Window
from propfair.solvers.proof_steps import NoProof
from propfair.solvers.thresholds import Objective

MAX_PROOF_DISTANCES = 40_000_000  # from agents to sites, all of which the checker keeps


def audit_prf(X: Any, centers: Any = None, **options: Unpack[SiteOptions]) -> CenterAudit:
    """The largest, over groups S owed ℓ seats, of served_ℓ(S) over the spread of S.

    A group of ℓn/k agents is owed ℓ seats, and served_ℓ(S) is the distance within which S has ℓ
    centers. The spread is its diameter or, with candidates, the least distance within which all
    members share ℓ of those. PRF is due to Aziz, Lee, Morota Chu and Vollen.

    Parameters
    ----------
    X : array-like, DataFrame, graph or Instance
        The agents, as for `audit_core`.
    centers : array-like, Centers or estimator
        A row of coordinates for each center, a result of `sear`, or a fitted estimator.
    center_indices : sequence of int, optional
        The centers as positions among the candidates or else the agents, in place of `centers`.
    candidates : array-like or str, optional
        Where a center could stand: coordinates, "agents", "agents+centers", or "precomputed" if X
        has the distances from agents to candidates. With them the audit is of discrete PRF, and
        each center must be one of them.
    k : int, optional
        The number of centers asked for. By default that of a result or an estimator, or else the
        number given.
    weights : array-like or str, optional
        How many agents each row stands for, as for `audit_core`. With candidates at the agents, a
        row offers as many as it has agents.
    quota : {"hare", "droop"} or number, default "hare"
        What a group must weigh to be owed ℓ seats: ℓ/k of the population, more than ℓ/(k+1) of it,
        or ℓ times this number.
    alpha, metric, solver, time_limit, workers, scheduler, cross_check, presolve
        As for `audit_core`.

    Returns
    -------
    CenterAudit
        Proven bounds on the ratio, which is 1 if the axiom holds, and the group that attains the
        lower.

    Examples
    --------
    >>> import propfair as pf
    >>> audit = pf.audit_prf([0, 1, 10, 13], center_indices=[0, 1])
    >>> audit.ratio, audit.coalition
    (3.0, [2, 3])
    """
    return AXIOM.audit(X, centers, **options)


class Representation(Claims):
    def __init__(self, placement: Placement, effort: Effort = UNLIMITED) -> None:
        self.placement, self.effort = placement, effort
        self.sizes = placement.sizes.tolist() or [placement.quota.size]
        self.parts = len(self.sizes)
        self.floor = placement.instance.number(1)
        self.discrete = placement.candidates is not None
        self.spots = placement.candidates or Sites.at_agents(placement.instance, "longer")
        self.offered = np.flatnonzero(self.spots.supply_up_to(1))
        self.witnesses: dict[bytes, Witness] = {}

    def witness(self, group: Agents) -> Witness:
        """Kept, so that reporting a large group takes no time past the limit."""
        if (key := group.tobytes()) not in self.witnesses:
            self.witnesses[key] = self._measured(group)
        return self.witnesses[key]

    def _measured(self, group: Agents) -> Witness:
        served, spots = group_served(self.placement, group), self.spots
        if self.discrete:
            nearest, spans = most_shared(spots, group, len(served), self.effort)
            gain, seats = best_seats(self.placement.instance, served, spans)
            wanted = np.sort(nearest[:seats])
            return Witness(gain, group, seats, spots.farthest_of(wanted, group), wanted)
        spans = farthest(spots, group, group, self.effort)
        diameter = np.full(len(served), spans.max(), dtype=spans.dtype)
        gain, seats = best_seats(self.placement.instance, served, diameter)
        return Witness(gain, group, seats, spans)

    def trimmed(self, group: Agents, pool: Agents, seats: int) -> Agents:
        placement, spots = self.placement, self.spots
        avoided = avoided_centers(padded(placement.center_distances[group], placement.k), seats)
        radii = padded(placement.center_distances[pool], placement.k)[:, avoided].min(axis=1)
        instance, size = placement.instance, self.sizes[seats - 1]
        if not self.discrete:
            spreads = rough_spans(spots, pool, group, self.effort)
            traded = best_trade(instance, size, pool, radii, spreads)
            able = pool[radii >= radii[pool.searchsorted(traded)].min()]
            return narrowest(spots, able, size, self.effort)
        for _ in range(2):
            spreads = spots.farthest_of(most_shared(spots, group, seats, self.effort)[0], pool)
            group = best_trade(instance, size, pool, radii, spreads)
        return group

    def question(self, part: int, alpha: Number, plain: bool = False) -> UnderServed:
        everything = self.placement.instance.agents, np.arange(self.placement.k), self.offered
        places = self.reach, self.own_radii[part], self.spots, self.discrete
        whole = Window(0, math.inf, *everything)
        return UnderServed(*places, part + 1, self.sizes[part], alpha, [whole])

    def prepare(self, effort: Effort) -> None:
        self.reach = padded(self.placement.measure(effort), self.placement.k)
        self.own_radii = sorted_rows(self.reach, effort).T
        self.spots = self.spots.stored(effort)

    def ceilings(self, effort: Effort) -> Sequence[Number]:
        nearest = self._measure_extremes(effort)
        questions = [self._informed(part, self.floor) for part in range(self.parts)]
        ceilings = []
        for question in questions:
            ceilings.append(bounds.ceiling(question))
            effort.check()
        self.guesser = UnderServedGuesser(questions, ceilings, nearest)
        return ceilings

    def presolved_question(self, part: int, alpha: Number, earlier: Question | None) -> Question:
        if isinstance(earlier, UnderServed):
            return replace(earlier, alpha=alpha)
        return bounds.narrowed(self._informed(part, alpha))

    def guess(self, effort: Effort, start: Group | None) -> Iterator[Group]:
        if start is None:
            return map(Group, self.guesser.first(effort))
        seats = self.witness(start.agents).seats
        return map(Group, self.guesser.improved(start.agents, seats, effort))

    def _measure_extremes(self, effort: Effort) -> Agents:
        """What `_informed` builds on. Gives the agent nearest to each spot."""
        self.widest = bounds.widest(self.placement.instance, self.reach, self.sizes, effort)
        self.tightest, nearest = bounds.tightest(self.spots, self.sizes, effort)
        return nearest

    def _informed(self, part: int, alpha: Number) -> UnderServed:
        question = self.question(part, alpha)
        window = replace(question.windows[0], high=self.widest[part])
        return replace(question, windows=[window], tightest=self.tightest[part])


class _ProvenRepresentation(Representation):
    """The same, with the number by which the checker knows each spot."""

    def __init__(self, original: Placement, merged: MergedPlacement) -> None:
        super().__init__(merged.placement)
        self.listed = merged.rows.leaders  # where a certificate first lists each spot
        if original.candidates is not None:
            copies = original.candidates.supply_up_to(original.k)
            first = copies.cumsum() - copies
            self.listed = first if merged.candidates is None else first[merged.candidates]

    def proof(self, alpha: Number, names: Agents, effort: Effort) -> str:
        from propfair.solvers.engines.bnb.under_served_proof import Prover

        centers, instance = len(self.placement.centers), self.placement.instance
        if (centers + self.discrete * len(self.spots)) * instance.n > MAX_PROOF_DISTANCES:
            raise NoProof(f"a proof takes at most {MAX_PROOF_DISTANCES:,} distances to sites")
        self._measure_extremes(effort)
        prover = Prover(Cuts(self.reach, instance.exact), names, centers + self.listed, effort)
        for part in range(self.parts):
            effort.check()
            prover.refute(self._informed(part, alpha))
        return "".join(prover.steps)


class Prf(SearchedAxiom):
    name, title = "prf", "PRF"
    most_distances, most_streamed = MAX_PAIRS, 40_000_000_000
    centers_are_candidates = marks_discrete = True
    full_name = "proportionally representative fairness"
    asks = (
        "every group has its share of the centers nearby, and the closer together it is, the nearer"
    )
    measured_from = "nearest member"
    satisfied = (
        "Every group has the centers that its size entitles it to, as near as its own spread."
    )
    violated = DENIED_SEATS

    def objective(self, placement: Placement, effort: Effort) -> Claims:
        return Representation(placement, effort)

    def proof_task(self, subject: Placement, loss: Loss | None) -> tuple[Objective, Merged] | None:
        if not len(subject.sizes):  # nobody is entitled, as the checker sees for itself
            return None
        merged = MergedPlacement.of(subject)
        return _ProvenRepresentation(subject, merged), merged.rows

    def program(self, placement: Placement, alpha: Number) -> Program:
        _ = placement.chosen
        objective = Representation(placement)
        objective.prepare(UNLIMITED)
        return objective.question(0, beyond(alpha)).program(quota=placement.quota)


AXIOM = Prf()
