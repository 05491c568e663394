"""The one way to an engine."""

from dataclasses import replace

from propfair.effort import Effort
from propfair.errors import InputError
from propfair.models.question import Answer, Question, Run, Status, TooManyNearTies
from propfair.registry import ENGINES

_FIRST_CHOICES = {"bnb": "kernel", "cpsat": "has_program"}  # of `auto`, with what they need


def engine_for(question: Question, name: str, besides: str = "") -> str:
    """The engine that `name` stands for. It must be able to answer the question."""
    if name == "auto":
        able = [one for one, need in _FIRST_CHOICES.items() if getattr(question, need)]
        able = able[::-1] + ["milp"] * question.has_program if besides else able
        return next((one for one in able if one != besides), "brute")
    if not getattr(question, ENGINES.module(name).NEEDS):
        choice = engine_for(question, "auto")
        raise InputError(f"{name} cannot take this loss or axiom: use the solver auto or {choice}")
    return name


def ask(question: Question, effort: Effort, engines_used: set[str]) -> Run:
    """Presolve the question, then give what is left to the engine, and note which one that was."""
    name, status, proof = engine_for(question, effort.solver), Status.NONE, list[object]()
    stuck_at = None
    if not question.is_possible():
        return Answer(status, proof=("presolve",))
    engine = ENGINES.module(name)
    for piece in question.pieces() if engine.NEEDS == "has_program" else [question]:
        smaller = piece.presolved(effort) if effort.presolve else piece
        yield 2e-5 + (0 if smaller is piece else 3e-9 * len(piece.agents) ** 2)
        if smaller is None:
            proof.append("presolve")
            continue
        engines_used.add(name)
        try:
            answer = yield from engine.answer(smaller, effort)
        except TooManyNearTies:
            exact = replace(effort, solver="cpsat", workers=1)
            answer = yield from ask(smaller, exact, engines_used)
        if answer.status is Status.FOUND:
            return answer
        if answer.status is Status.UNKNOWN:
            status, stuck_at = Status.UNKNOWN, answer.group
        proof += answer.proof or [name]
    return Answer(status, stuck_at, tuple(proof))
