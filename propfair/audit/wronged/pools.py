"""The agents who may still be in an answer to one question, and what is asked of each."""

from dataclasses import dataclass, field, replace

import numpy as np

from propfair.effort import Effort
from propfair.instances.arithmetic import Agents
from propfair.instances.group import Group
from propfair.instances.instance import DENSE_LIMIT
from propfair.models.below_limits.question import LossQuestion
from propfair.models.clique.question import Clique
from propfair.models.membership.slivers import least_copies
from propfair.models.predicate import Predicate
from propfair.solvers.asking import engine_for


@dataclass(eq=False)
class Pool:
    """Every group that gains is an answer to the question of some pool, and every answer gains."""

    question: LossQuestion | Predicate
    turns: int = 0
    is_peeled: bool = False  # without a table, as far as that pays
    tries: dict[int, float] = field(default_factory=dict)  # by agent; infinite if none can help
    walked: set[int] = field(default_factory=set)  # those whom the local search has aimed at

    @property
    def agents(self) -> Agents:
        return self.question.agents

    def drop(self, agent: int) -> None:
        """It is in no answer, so no other agent can count on it."""
        question, kept = self.question, np.flatnonzero(self.agents != agent)
        if isinstance(question, Predicate):
            self.question = replace(question, agents=question.agents[kept])
        else:
            self.question = question.among(kept)

    def requiring(self, agent: int, effort: Effort) -> LossQuestion | Predicate | None:
        """Asks for an answer that has this agent. None if that is too large for an engine.

        An engine cannot both require an agent and share the least limit, so it gets a relaxation
        in which each has its own.
        """
        question = self.question
        if isinstance(question, Predicate):
            test = question.test
            return replace(question, test=lambda group: agent in group.agents and test(group))
        is_listed = engine_for(question, effort.solver) == "brute"
        least = least_copies(question.instance, question.loss, np.array([agent])).item()
        shared = question.shared and is_listed
        asked = question.among(slice(None), required=agent, least_required=least, shared=shared)
        if isinstance(asked, Clique) and effort.presolve:
            asked = asked.near_required()
        return None if len(asked.agents) > DENSE_LIMIT else asked

    @property
    def has_levels(self) -> bool:
        """Whether its groups differ in the limit that they share."""
        question = self.question
        if isinstance(question, Predicate) or not question.shared:
            return False
        return bool(question.stakes.min() < question.stakes.max())

    def halves(self) -> list["Pool"]:
        """The groups whose least stake is above the middle one, and the others."""
        question = self.question
        assert isinstance(question, LossQuestion)
        stakes = question.stakes
        below = np.unique(stakes)[:-1]
        middle = below[len(below) // 2 :][:1]
        high = question.among(np.flatnonzero(stakes > middle))
        return [Pool(high), Pool(question.among(slice(None), stakes=np.minimum(stakes, middle)))]


def unshared(question: LossQuestion, group: Group | None = None) -> LossQuestion:
    """Some of its answers, as a question in which each has its own limit: those that would do at
    the least stake of this group, or of anyone.
    """
    if not question.shared:
        return question
    stakes = question.stakes
    least = (stakes if group is None else stakes[np.isin(question.agents, group.agents)]).min()
    places = np.flatnonzero(stakes >= least)
    return question.among(places, stakes=np.full(len(places), least, stakes.dtype), shared=False)
