"""What an audit asks of an engine, and what it gets back."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from enum import Enum
from typing import Any, ClassVar, TypeAlias

from propfair.effort import UNLIMITED, Effort
from propfair.errors import InputError
from propfair.instances.arithmetic import Agents, Number
from propfair.instances.group import Group
from propfair.instances.instance import Instance
from propfair.models.linear import Program


class Question(ABC):
    """Is there a group of some kind? A question knows nothing about clustering."""

    kernel: ClassVar[str] = ""  # the module of the engine bnb that answers it, if there is one
    has_program: ClassVar[bool] = False
    size_suffices: ClassVar[bool] = False  # if any group is an answer, so is one of just `size`
    whole_rows: ClassVar[bool] = True  # whether a group never needs to take part of a weighted row
    instance: Instance
    agents: Agents  # who may be in the group
    size: int  # the least weight it may have
    progress: dict[str, Any] | None = None  # an engine's, if it can be `resumed`
    required: int | None = None  # an agent who must be in it

    @abstractmethod
    def accepts(self, group: Group) -> bool:
        """Whether a group of `agents` is an answer, decided without any relaxation."""

    def settled(self, group: Group) -> "Answer":
        """The verdict on a group that an engine offers. If `is_fluid`, only its rows count."""
        return Answer(Status.FOUND, group) if self.accepts(group) else NONE

    @property
    def is_fluid(self) -> bool:
        """Whether a group may take any real amount of a row, so that it cannot be enumerated."""
        return not self.whole_rows and self.instance.divisible

    def is_possible(self) -> bool:
        """False if even a glance shows that there is no answer."""
        return True

    def eligible(self) -> list[int]:
        """For enumeration: who could be in an answer."""
        return self.agents.tolist()

    def screen(self) -> Callable[[tuple[int, ...]], bool] | None:
        """A quick test that every answer passes, with its members in the order of `eligible`."""
        return None

    def presolved(self, effort: Effort) -> "Question | None":
        """A smaller question that has an answer if this one has; None proves that it has not."""
        return self

    def resumed(self, alpha: Number) -> "Question | None":
        """The same question at a higher alpha, if an engine has work on it to carry on."""
        return None

    def pieces(self) -> Iterator["Question"]:
        """Questions that each have a program, and together have the same answers as this one."""
        yield self

    def program(self, effort: Effort = UNLIMITED) -> Program:
        """The integer linear model, which may be a relaxation but loses no answer."""
        raise InputError("this loss or axiom has no integer model: it can only be enumerated")


class TooManyNearTies(Exception):
    """Under `auto`, an engine that works in floats hands over to one that can add exact rows."""


class Status(Enum):
    FOUND = "found"
    NONE = "none"  # a proof that no group is an answer
    UNKNOWN = "unknown"  # too large, an invalid model, or a solver that failed


@dataclass(frozen=True)
class Answer:
    status: Status
    group: Group | None = None  # if FOUND it has passed `accepts`; if UNKNOWN it is a hint
    proof: tuple[object, ...] = ()  # of NONE, by piece: an engine's log, or else who refuted it


NONE = Answer(Status.NONE)
UNKNOWN = Answer(Status.UNKNOWN)

# An engine at work. Every few milliseconds it pauses by yielding the work it has done since the
# last pause, in rough seconds. The caller keeps the time limit, and stops an engine by closing it.
Run: TypeAlias = Generator[float, None, Answer]


def within(run: Run, budget: float) -> Run:
    """The same run, which gives up after this much work."""
    with closing(run):
        try:
            while budget > 0:
                yield (work := next(run))
                budget -= work
        except StopIteration as end:
            return end.value
    return UNKNOWN
