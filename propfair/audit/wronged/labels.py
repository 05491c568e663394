"""Who is wronged under an axiom about labels.

The groups that gain are split into pools. An agent is wronged once it is seen in an answer, and
safe once no pool has it. The pools take turns, so that a hard one holds up no other.
"""

import math
from collections import deque
from collections.abc import Iterator
from contextlib import closing

import numpy as np
from numpy.typing import NDArray

from propfair import clock
from propfair.audit.deviation import Deviation
from propfair.audit.wronged.pools import Pool, unshared
from propfair.effort import Effort
from propfair.instances.arithmetic import Agents, Number, beyond
from propfair.instances.group import Group, first_agents
from propfair.instances.instance import DENSE_LIMIT
from propfair.models.below_limits.question import LossQuestion
from propfair.models.membership.joining import groups_with, joiners
from propfair.models.membership.loads import Loads
from propfair.models.membership.slivers import firm_members
from propfair.models.membership.support import by_cells, by_support
from propfair.models.membership.walking import walk
from propfair.models.predicate import Predicate
from propfair.models.question import UNKNOWN, Answer, Question, Status
from propfair.solvers.asking import ask, engine_for

_SMALL = 300  # rows; up to here an engine finds a group about as soon as local search does
_LISTED = 18  # rows, whose groups are enumerated sooner than a search by swaps would end
_TURN = 0.5  # seconds for each kind of work in a pool's turn, at least
_FIRST_TRY, _LONGER = 0.02, 4  # an engine's work on an agent, and its growth from try to try
_KNOWN = 400  # groups that are kept as starts


class LabelSearch:
    """Every row has weight. It may be stopped anywhere, and `wronged` and `safe` stay proven."""

    def __init__(self, objective: Deviation, alpha: Number, effort: Effort) -> None:
        self.objective, self.alpha, self.effort = objective, beyond(alpha), effort
        self.wronged = np.zeros(objective.instance.n, np.bool_)
        self.pools, self.stuck = deque[Pool](), list[Pool]()
        self.is_listed = False  # whether every pool has been made
        self.known = deque[Agents](maxlen=_KNOWN)
        self.engines: set[str] = set()
        self.random = np.random.default_rng(0)

    @property
    def safe(self) -> NDArray[np.bool_]:
        safe = ~self.wronged & self.is_listed
        for pool in (*self.pools, *self.stuck):
            safe[pool.agents] = False
        return safe

    def run(self, example: Group | None) -> None:
        """`example` is a group that is known to gain."""
        self.objective.prepare(self.effort)
        for question in self._questions():
            assert isinstance(question, LossQuestion | Predicate)
            self.pools.appendleft(Pool(question))
            if example and np.isin(example.agents, question.agents).all():
                if question.accepts(example):
                    self._record(question, example)
                self.known.append(example.agents)
                example = None
            self._turn()
        self.is_listed = True
        while self.pools:
            self._turn()

    def _questions(self) -> Iterator[Question]:
        """One for each center that a group could pick, or else just one."""
        objective, effort = self.objective, self.effort
        if not (objective.loss.centered and effort.presolve):
            plain = effort.solver == "brute"
            yield from (objective.question(x, self.alpha, plain) for x in range(objective.parts))
            return
        for part, ceiling in enumerate(objective.ceilings(effort)):
            if ceiling > self.alpha and not self.wronged.all():
                yield objective.presolved_question(part, self.alpha, None)

    def _open(self, agents: Agents) -> Agents:
        """The positions of those who are not known to be wronged."""
        return np.flatnonzero(~self.wronged[agents])

    def _is_settled(self, pool: Pool) -> bool:
        is_light = pool.question.instance.weight(pool.agents) < pool.question.size
        return is_light or bool(self.wronged[pool.agents].all())

    def _turn(self) -> None:
        """The first pool stays in the queue until what is left of it has joined."""
        self.effort.check()
        self.pools.extend(self._left_of(self.pools[0]))
        self.pools.popleft()

    def _left_of(self, pool: Pool) -> list[Pool]:
        pool.turns += 1
        is_moving = False
        if self.effort.presolve:
            for step in self._peel, self._guess, self._peel_by_support:
                if self._is_settled(pool):
                    return []
                is_moving |= step(pool)
        if self._is_settled(pool):
            return []
        if pool.has_levels and pool.question.kernel and len(pool.agents) > _SMALL:
            return pool.halves()
        return self._ask_each(pool, is_moving)

    def _peel(self, pool: Pool) -> bool:
        """Afterwards the agents of a pool with a table stand from the strongest to the weakest."""
        question = pool.question
        if isinstance(question, Predicate):
            return False
        if len(pool.agents) > DENSE_LIMIT and question.kernel and pool.turns == 1:
            pool.question = question = by_cells(question, self.effort)
        if len(pool.agents) <= DENSE_LIMIT or not question.kernel:
            smaller = question.among(slice(None)).presolved(self.effort)
            pool.question = smaller or question.among(slice(0))
        return False

    def _peel_by_support(self, pool: Pool) -> bool:
        """Whether it dropped enough agents to be worth repeating."""
        question, count = pool.question, len(pool.agents)
        if isinstance(question, Predicate) or not question.kernel or count <= DENSE_LIMIT:
            return False
        if pool.is_peeled:
            return False
        for smaller in by_support(question, self._open(pool.agents), self.effort):
            pool.question, pool.tries = smaller, {}  # an engine may take it now
            if self._is_settled(pool):
                break
        pool.is_peeled = len(pool.agents) > 0.999 * count
        return not pool.is_peeled

    def _guess(self, pool: Pool) -> bool:
        """Walk towards open agents while that pays. Gives whether any are left to walk to."""
        question = pool.question
        if isinstance(question, Predicate) or not question.kernel:
            return self._guess_by_swaps(pool)
        if len(pool.agents) <= _SMALL:
            return False
        loads, misses = Loads(question := unshared(question), self.effort), 0
        patience = 2 if pool.has_levels else 4 + 8 * pool.turns
        targets = self._open(question.agents)
        lots = self.random.exponential(size=len(targets)) / loads.copies[targets]  # by weight
        for target in targets[lots.argsort()].tolist():
            if self.wronged[agent := int(question.agents[target])] or agent in pool.walked:
                continue
            pool.walked.add(agent)
            before = self.wronged.sum()
            if found := walk(loads, target, self._start(loads, target), self.random):
                copies = found[1] if question.instance.weighting else None
                if question.accepts(group := Group(question.agents[found[0]], copies).sorted()):
                    self._record(question, group)
            misses = 0 if self.wronged.sum() > before + len(pool.agents) // 2000 else misses + 1
            if misses >= patience:
                return True
        return False

    def _guess_by_swaps(self, pool: Pool) -> bool:
        """The audit's own local search, from the nearest of one open agent after another."""
        question, instance, end = pool.question, pool.question.instance, clock.now() + _TURN
        if len(pool.agents) <= _LISTED or instance.loss_function is not None:
            return False
        for agent in self.random.permutation(pool.agents).tolist():
            if self.wronged[agent] or agent in pool.walked:
                continue
            pool.walked.add(agent)
            ranked = pool.agents[instance.block(np.array([agent]), pool.agents)[0].argsort()]
            ball = Group(first_agents(instance, ranked, question.size))
            for group in self.objective.guess(self.effort, ball):
                is_news = not self.wronged[group.agents].all()
                if is_news and np.isin(group.agents, pool.agents).all() and question.accepts(group):
                    self._record(question, group)
            if clock.now() > end:
                return True
        return False

    def _start(self, loads: Loads, target: int) -> Agents:
        """The known group that the target minds least; or nobody, for a fresh start near it."""
        question = loads.question
        if not self.known or self.random.random() < (0.7 if loads.is_clique else 0.1):
            return np.empty(0, np.intp)
        samples = np.array([x[np.linspace(0, len(x) - 1, 32).astype(int)] for x in self.known])
        away = question.instance.block(question.agents[[target]], samples.ravel())
        nearest = question.instance.floats_below(away).reshape(samples.shape).sum(axis=1).argmin()
        return np.flatnonzero(np.isin(question.agents, self.known[nearest]))

    def _ask_each(self, pool: Pool, is_moving: bool) -> list[Pool]:
        """The weakest come first: their groups settle most, and so does dropping them."""
        waiting = pool.agents[self._open(pool.agents)][::-1].tolist()
        waiting.sort(key=lambda agent: pool.tries.get(agent, 0))
        if pool.tries.get(waiting[0]) == math.inf:
            if is_moving:
                return [pool]
            self.stuck.append(pool)
            return []
        end, fewest = clock.now() + _TURN * pool.turns, pool.tries.get(waiting[0], 0)
        for agent in waiting:
            if (tries := pool.tries.get(agent, 0)) > fewest:
                break
            if self.wronged[agent]:
                continue
            self.effort.check()
            answer = self._answer(pool.requiring(agent, self.effort), _FIRST_TRY * _LONGER**tries)
            if answer is None or answer.status is Status.UNKNOWN:
                pool.tries[agent] = tries + 1 if answer is None else math.inf
            elif answer.group is None:
                pool.drop(agent)
            elif pool.has_levels and not pool.question.accepts(answer.group):
                return pool.halves()
            else:
                self._record(pool.question, answer.group)
            if self._is_settled(pool):
                return []
            if clock.now() > end:
                break
        return [pool]

    def _answer(self, question: Question | None, work: float) -> Answer | None:
        """None if it takes more work. Only bnb is quick to start again, so no other is stopped."""
        if question is None:
            return UNKNOWN
        work = work if engine_for(question, self.effort.solver) == "bnb" else math.inf
        with closing(ask(question, self.effort, self.engines)) as run:
            try:
                while work > 0:
                    self.effort.check()
                    work -= next(run)
            except StopIteration as end:
                return end.value
        return None

    def _record(self, question: LossQuestion | Predicate, group: Group) -> None:
        """An answer settles its members, and whoever could join it."""
        self.wronged[firm_members(self.objective.instance, self.objective.loss, group)] = True
        self.known.append(group.agents)
        if self.effort.presolve:
            self._extend(question, group)

    def _extend(self, question: LossQuestion | Predicate, group: Group) -> None:
        if isinstance(question, Predicate) or not question.kernel:
            self._extend_by_trial(question, group)
            return
        question = unshared(question, group)
        order = question.agents.argsort()
        members = order[question.agents[order].searchsorted(group.agents)]
        outsiders = np.setdiff1d(self._open(question.agents), members, assume_unique=True)
        asked = members, group.copies_in(question.instance), outsiders
        for places in joiners(Loads(question, self.effort), *asked):
            self.wronged[question.agents[places]] = True

    def _extend_by_trial(self, question: LossQuestion | Predicate, first: Group) -> None:
        """Each new group is extended in turn, for a loss or an axiom without a kernel."""
        groups = [first]
        for group in groups:
            for agent in question.agents[self._open(question.agents)].tolist():
                self.effort.check()
                tried = groups_with(question.instance, group, agent)
                if found := next(filter(question.accepts, tried), None):
                    self.wronged[agent] = True
                    groups.append(found)
