"""What an audit asks of an engine, and what it gets back."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from enum import Enum
from typing import ClassVar, TypeAlias

from propfair.effort import UNLIMITED, Effort
from propfair.errors import InputError
from propfair.instances.arithmetic import Agents
from propfair.instances.group import Group
from propfair.instances.instance import Instance
from propfair.models.linear import Program


class Question(ABC):
    """Is there a group of some kind? A question knows nothing about clustering."""

    kernel: ClassVar[str] = ""  # the module of the engine bnb that answers it, if there is one
    has_program: ClassVar[bool] = False
    size_suffices: ClassVar[bool] = False  # if any group is an answer, so is one of just `size`
    instance: Instance
    agents: Agents  # who may be in the group
    size: int  # the least weight it may have
    required: int | None = None  # an agent who must be in it

    @abstractmethod
    def accepts(self, group: Group) -> bool:
        """Whether a group of `agents` is an answer, decided without any relaxation."""

    def presolved(self, effort: Effort) -> "Question | None":
        """A smaller question that has an answer if this one has; None proves that it has not."""
        return self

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
    group: Group | None = None  # has passed `accepts`
    proof: tuple[object, ...] = ()  # of NONE, by piece: an engine's log, or else who refuted it


NONE = Answer(Status.NONE)
UNKNOWN = Answer(Status.UNKNOWN)

# An engine at work. Every few milliseconds it pauses by yielding the work it has done since the
# last pause, in rough seconds. The caller keeps the time limit, and stops an engine by closing it.
Run: TypeAlias = Generator[float, None, Answer]
