"""Branch and bound in Numba, with one module for each kind of question."""

from importlib import import_module

from propfair.effort import Effort
from propfair.models.question import Question, Run

NEEDS = "kernel"


def answer(question: Question, effort: Effort) -> Run:
    return import_module(f"{__name__}.{question.kernel}").answer(question, effort)
