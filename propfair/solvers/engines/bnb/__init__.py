"""Branch and bound in Numba, with one module for each kind of question."""

from functools import cache
from importlib import import_module
from typing import Any

from propfair.effort import Effort
from propfair.instances.arithmetic import Agents
from propfair.instances.instance import DENSE_LIMIT
from propfair.models.below_limits.question import LossQuestion
from propfair.models.question import Question, Run

NEEDS = "kernel"


def answer(question: Question, effort: Effort) -> Run:
    is_large = len(question.agents) > DENSE_LIMIT and isinstance(question, LossQuestion)
    return _module("large" if is_large else question.kernel).answer(question, effort)


def proof(question: Question, names: Agents, effort: Effort) -> str:
    """Steps that refute a question. `names` has the checker's number for each row."""
    return _module(question.kernel).proof(question, names, effort)


@cache
def _module(name: str) -> Any:
    return import_module(f"{__name__}.{name}")
