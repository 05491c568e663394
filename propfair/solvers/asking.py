"""The one way to an engine. An engine is a module here with `answer(question, effort) -> Run`."""

from dataclasses import replace
from importlib import import_module

from propfair.effort import Effort
from propfair.models.question import NONE, UNKNOWN, Question, Run, Status, TooManyNearTies

_NEED_PROGRAMS = ("cpsat", "milp")


def ask(question: Question, effort: Effort, engines_used: set[str]) -> Run:
    """Presolve the question, then give what is left to the engine, and note which one that was."""
    name = effort.solver
    if name == "auto":
        name = "brute" if question.kind == "predicate" else "bnb"
    verdict = NONE
    for piece in question.pieces() if name in _NEED_PROGRAMS else [question]:
        smaller = piece.presolved(effort) if effort.presolve else piece
        yield 2e-5 + (0 if smaller is piece else 3e-9 * len(piece.agents) ** 2)
        if smaller is None:
            continue
        engines_used.add(name)
        try:
            answer = yield from import_module(f"propfair.solvers.{name}").answer(smaller, effort)
        except TooManyNearTies:
            answer = yield from ask(
                smaller, replace(effort, solver="cpsat", workers=1), engines_used
            )
        if answer.status is Status.FOUND:
            return answer
        if answer.status is Status.UNKNOWN:
            verdict = UNKNOWN
    return verdict
