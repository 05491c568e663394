"""Branch and bound in Numba, with one module for each kind of question."""

from importlib import import_module
from typing import Any

from propfair.effort import Effort
from propfair.instances.arithmetic import Agents
from propfair.instances.instance import DENSE_LIMIT
from propfair.models.below_limits.question import LossQuestion
from propfair.models.question import Question, Run

NEEDS = "kernel"


def answer(question: Question, effort: Effort) -> Run:
    if isinstance(question, LossQuestion) and len(question.agents) > DENSE_LIMIT:
        return import_module(f"{__name__}.large").answer(question, effort)
    return _module(question).answer(question, effort)


def proof(question: Question, names: Agents, effort: Effort) -> str:
    """Steps that refute a question. `names` has the checker's number for each row."""
    return _module(question).proof(question, names, effort)


def _module(question: Question) -> Any:
    return import_module(f"{__name__}.{question.kernel}")
