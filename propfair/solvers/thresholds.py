"""The search over thresholds that every exact audit runs."""

import math
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TypeAlias

from propfair.effort import Effort, until_stopped
from propfair.errors import ProofError
from propfair.instances.arithmetic import Agents, Number, beyond, nearest_float
from propfair.instances.group import NOBODY, Group
from propfair.instances.interval import Interval
from propfair.models.question import Answer, Question, Status
from propfair.solvers.asking import ask, engine_for
from propfair.solvers.integer import finished

_Work: TypeAlias = Generator[float, None, None]

_WIDE = 1.03  # to narrow an interval to this factor matters more than a proof that may not end
_PERCENTS = 50, 25, 15, 10, 7, 5, 4, 3, 2, 1.5, 1, 0.5, 0.2


class Objective(ABC):
    """A gain to maximise over groups. The groups are split into parts, each with its own bound."""

    floor: Number  # the gain that goes without a witness; a Fraction in exact arithmetic
    parts: int = 1
    is_relaxed = False  # whether an answer to its question may gain less than was asked

    @abstractmethod
    def gain(self, group: Group) -> Number:
        """The true gain of an entitled group, from the definition."""

    @abstractmethod
    def question(self, part: int, alpha: Number, plain: bool = False) -> Question:
        """Asks for a group of this part that gains over `alpha`. `plain` bars users' claims."""

    def presolved_question(self, part: int, alpha: Number, earlier: Question | None) -> Question:
        """The same, free to build on the ceilings and on `earlier`, asked at a lower alpha."""
        return self.question(part, alpha)

    def prepare(self, effort: Effort) -> None:  # noqa: B027
        """Any set-up that is slow enough to fall under the time limit."""

    def ceilings(self, effort: Effort) -> Sequence[Number]:
        """For each part, a proven bound on its gain."""
        return [math.inf] * self.parts

    def falling_ceilings(self, effort: Effort, goal: Number) -> Iterable[Sequence[Number]]:
        """Ever lower `ceilings`, where they take long. They need not go below the goal."""
        return [self.ceilings(effort)]

    def first_guess(self, effort: Effort) -> Iterable[Group]:
        """Groups that are worth having before there is any ceiling."""
        return ()

    def around(self, hint: Group) -> Iterable[Group]:
        """Entitled groups where an engine got stuck. The hint itself may have any weight."""
        return ()

    def sharpened(self, best: Group, gap: float) -> Iterable[Group]:
        """Where gains are only bounded: tighten what blurs an interval of this factor, and give
        the best group again if it may now be shown to gain more.
        """
        return ()

    def proof(self, alpha: Number, names: Agents, effort: Effort) -> str:
        """Steps by which the checker sees that no group gains over `alpha`. Raises Undecided.

        `names` has the checker's number for each row.
        """
        raise NotImplementedError

    def guess(self, effort: Effort, start: Group | None) -> Iterable[Group]:
        """Entitled groups with a high gain, by local search: from `start`, if there is one."""
        return ()


@dataclass(frozen=True, eq=False)
class Maximum:
    """What is known of the best gain. `group` attains the lower bound, unless that is the floor."""

    interval: Interval
    group: Group
    engines: tuple[str, ...] = ()  # those that were reached; none if the presolve was enough
    confirmed_by: str | None = None
    proof: tuple[object, ...] = ()  # of the upper bound, where it is below the ceilings


def maximise(objective: Objective, effort: Effort, target: Number | None = None) -> Maximum:
    """Narrow the interval until it closes, falls to one side of `target`, or time is up."""
    search = _ThresholdSearch(objective, effort, target)
    with until_stopped():
        search.run()
    lower, group = search.best
    engines = tuple(sorted(search.engines))
    proof = sum(search.proofs.values(), ())
    return Maximum(Interval(lower, search.upper()), group, engines, search.confirmed_by, proof)


def _gap(lower: Number, upper: Number) -> float:
    if lower == 0 or upper == math.inf:
        return math.inf
    if isinstance(lower, float) and isinstance(upper, float):
        return upper / lower
    return nearest_float(Fraction(upper) / Fraction(lower))


def _probe_allowance(proof_work: float, wide: bool) -> float:
    """The longer the proof has taken, the less likely it is to end, and the more probes get.
    They get far more while the interval is wide.
    """
    share = min(0.2 + proof_work / 2, 8) if wide else min(0.05 + proof_work / 200, 1)
    return (proof_work - 0.15) * share


def _next_gap(gap: float) -> float | None:
    """The factor to which the next probe would narrow the interval. A small one is round."""
    if gap > 2.25:
        return float(min(gap, 1e3) ** 0.4)
    return next((1 + 0.999 * x / 100 for x in _PERCENTS if 1 + x / 100 < gap**0.8), None)


class _ThresholdSearch:
    def __init__(self, objective: Objective, effort: Effort, target: Number | None) -> None:
        self.objective, self.effort, self.target = objective, effort, target
        # One attribute, so that Ctrl-C cannot part a gain from its witness.
        self.best: tuple[Number, Group] = objective.floor, NOBODY
        self.ceilings: list[Number] = [math.inf] * objective.parts
        self.proofs: dict[int, tuple[object, ...]] = {}  # of each part's last refutation
        self.engines: set[str] = set()
        self.confirmed_by: str | None = None

    @property
    def lower(self) -> Number:
        return self.best[0]

    @property
    def goal(self) -> Number:
        """The search is over when no part can gain more than this."""
        if self.target is None:
            return self.lower
        return math.inf if self.lower > beyond(self.target) else max(self.lower, self.target)

    def upper(self) -> Number:
        return max(self.lower, *self.ceilings)

    def run(self) -> None:
        self.objective.prepare(self.effort)
        engine, second = self.effort.solver, self.effort.second_engine
        if engine != "auto" or second:  # refuse an unfit engine, even if it would not be reached
            sample = self.objective.question(0, self.objective.floor)
            engine = engine_for(sample, engine)
            second = second and engine_for(sample, second, besides=engine)
        if self.effort.presolve:
            self._offer(self.objective.first_guess(self.effort))
            for ceilings in self.objective.falling_ceilings(self.effort, self.goal):
                self.ceilings = list(ceilings)
            if self.upper() > self.goal:
                self._offer(self.objective.guess(self.effort, None))
        self._alternate()
        if second and self.upper() <= self.goal:
            self._cross_check(second)

    def _alternate(self) -> None:
        """Share the work between the proof and the probes, by counts that repeat in every run."""
        with closing(self._sweep(self.objective.floor)) as proof, closing(self._probe()) as probes:
            runs, spent, active = (proof, probes), [0.0, 0.0], {0, 1}
            while active and (upper := self.upper()) > self.goal:
                is_hopeless = (
                    self.objective.is_relaxed and self.target is None and len(self.best[1]) > 0
                )
                wide = is_hopeless or _gap(self.goal, upper) > _WIDE
                turn = max(active) if spent[1] < _probe_allowance(spent[0], wide) else min(active)
                for work in runs[turn]:
                    self.effort.check()
                    spent[turn] += work
                    if len(active) > 1 and (turn or spent[1] < _probe_allowance(spent[0], wide)):
                        break
                else:
                    active.remove(turn)

    def _sweep(self, level: Number) -> _Work:
        """Bring each part's ceiling down to `level`, or to the goal where that is higher."""
        for part in range(self.objective.parts):
            yield from self._settle(part, level)

    def _settle(self, part: int, level: Number) -> _Work:
        question = None
        while self.ceilings[part] > (alpha := max(level, self.goal)):
            if question is not None and (resumed := question.resumed(beyond(alpha))):
                question = resumed
            elif self.effort.presolve:
                question = self.objective.presolved_question(part, beyond(alpha), question)
            else:
                question = self.objective.question(
                    part, beyond(alpha), self.effort.solver == "brute"
                )
            with closing(ask(question, self.effort, self.engines)) as run:
                try:
                    while self.goal <= alpha:  # else the other sweep has made this question stale
                        yield next(run)
                    continue
                except StopIteration as end:
                    answer = end.value
            if answer.status is Status.NONE:
                self.ceilings[part] = min(self.ceilings[part], alpha)
                self.proofs[part] = answer.proof
            elif answer.group is None:
                return
            else:
                self._take(answer, alpha)
                is_hint = answer.status is Status.UNKNOWN
                if self.lower <= alpha and not (is_hint and question.resumed(beyond(alpha))):
                    return
            yield 2e-5

    def _take(self, answer: Answer, alpha: Number) -> None:
        """An engine's group, or its hint."""
        assert answer.group is not None
        if answer.status is Status.FOUND:
            gain = self.objective.gain(answer.group)
            if not (gain > alpha or self.objective.is_relaxed):
                raise ProofError(f"an engine's group gains {gain}, which is not above {alpha}")
            if gain > self.lower:
                self._record(gain, answer.group)
            if self.effort.presolve:
                self._offer(self.objective.guess(self.effort, answer.group))
        else:
            self._offer(self.objective.around(answer.group))

    def _offer(self, groups: Iterable[Group]) -> None:
        for group in groups:
            if (gain := self.objective.gain(group)) > beyond(self.lower):
                self._record(gain, group)

    def _record(self, gain: Number, group: Group) -> None:
        if gain > beyond(beyond(upper := self.upper())):
            raise ProofError(
                f"the group {group.agents.tolist()} gains {gain}, above the bound {upper}"
            )
        self.best = gain, group

    def _probe(self) -> _Work:
        """Prove easier bounds above the incumbent, so that a search cut short has a tight one."""
        out_of_reach = self.objective.floor
        while True:
            self._offer(self.objective.sharpened(self.best[1], _gap(self.lower, self.upper())))
            if not 0 < (low := max(self.goal, out_of_reach)) < math.inf:
                return
            gap = _gap(low, self.upper())
            if (factor := _next_gap(gap)) is None:
                return
            level = low * (Fraction(factor) if isinstance(low, Fraction) else factor)
            yield from self._sweep(level)
            yield 1e-4
            if self.upper() > max(level, self.goal):
                out_of_reach = level
                if gap == math.inf:
                    return

    def _cross_check(self, engine: str) -> None:
        effort = replace(self.effort, solver=engine, presolve=False)
        upper = self.upper()
        bound = upper if upper == math.inf else type(self.objective.floor)(upper)
        for part in range(self.objective.parts if bound < math.inf else 0):
            question = self.objective.question(part, beyond(bound), engine == "brute")
            if question.is_fluid:  # its answers may fall short of alpha by half a tie
                question = self.objective.question(part, beyond(beyond(bound)))
            answer = finished(ask(question, effort, set()), effort)
            if answer.status is Status.UNKNOWN:  # its group is only a hint
                return
            if answer.group is not None:
                members = answer.group.agents.tolist()
                raise ProofError(f"{engine} refutes the bound {bound} with the group {members}")
        self.confirmed_by = engine
