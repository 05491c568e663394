"""The axioms about centers that need an engine: PRF and its stronger forms."""

from abc import ABC, abstractmethod
from dataclasses import replace

from propfair.audit.center_axiom import CenterAxiom, Solved
from propfair.audit.center_result import Witness
from propfair.audit.claims import Claims
from propfair.effort import Effort
from propfair.instances.arithmetic import Number
from propfair.instances.interval import Interval
from propfair.instances.placement import Placement
from propfair.models.balls.queue import narrow_norm, norm_if_large
from propfair.solvers.thresholds import maximise

# Where the rows themselves may be searched too, cells first get this much.
_FEW_CELLS, _SHORT_SHARE = 800, 0.2
_MOST_CELLS = 5400  # of agents. With a third as many of candidates, each axiom takes the table


class SearchedAxiom(CenterAxiom, ABC):
    """A group may gain no less as it gets farther from centers, and nearer to what it shares."""

    most_distances: int  # from agents to candidates or agents, for a search of the rows themselves
    most_streamed = 0  # the same for its bounds by blocks, which take 400 s for these

    @abstractmethod
    def objective(self, placement: Placement, effort: Effort) -> Claims: ...

    def solve(self, placement: Placement, effort: Effort, target: Number | None) -> Solved:
        spots = placement.candidates or placement.agents
        distances = len(spots) * placement.instance.n
        is_small = distances <= self.most_distances
        fits = is_small or distances < self.most_streamed * min(effort.seconds_left / 400, 1)
        norm = norm_if_large(spots) if fits else narrow_norm(spots)
        if norm is None or not effort.presolve:
            return self._by_rows(placement, effort, target)
        from propfair.audit.coarse_centers import CellSearch

        short = effort.share(_SHORT_SHARE) if fits else effort
        claims = self.objective(placement, short)
        cells = CellSearch(placement, norm, self._by_rows, claims)
        first = cells.run(short, target, _FEW_CELLS if is_small else _MOST_CELLS)
        if not fits or (cells.is_settled(target) and not effort.second_engine):
            return first
        return _together(self._by_rows(placement, effort, target), first)

    def _by_rows(self, placement: Placement, effort: Effort, target: Number | None) -> Solved:
        objective = self.objective(placement, effort)
        found = maximise(objective, effort, target)
        group = found.group.agents
        return found, objective.witness(group) if len(group) else Witness(objective.floor)


def _together(main: Solved, other: Solved) -> Solved:
    """The better witness and the lower bound from above."""
    witness = other[1] if other[1].gain > main[1].gain else main[1]
    upper = max(witness.gain, min(main[0].interval.upper, other[0].interval.upper))
    return replace(main[0], interval=Interval(witness.gain, upper), group=witness.members), witness
