"""The proof for a claim about losses: which rules each loss has."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any

from ..losses import LossSubmission
from ..reading import Number, require
from .conflicts import max_loss_cases
from .counts import average_loss_cases, sum_loss_cases
from .quantile import quantile_loss_cases
from .question import Question
from .semi_centroid import semi_centroid_loss_cases
from .steps import Case, Steps

FIRST_CASES: dict[str, Callable[..., Iterable[Case]]] = {
    "max": max_loss_cases,
    "average": average_loss_cases,
    "sum": sum_loss_cases,
    "median": quantile_loss_cases,
    "quantile": quantile_loss_cases,
    "semi-centroid": semi_centroid_loss_cases,
}


def replay(
    given: LossSubmission, proof: Any, limit_of: Callable[[int], Number], shared: bool = False
) -> None:
    """Confirm that no entitled group has each loss below the limit of its entry in the file."""
    name, *others = given.losses
    family, _, parameter = name.partition(":")
    require(family in FIRST_CASES and not others, f"there are no rules for a proof {given.under}")
    steps = Steps(given, proof)
    question = Question(given, steps, limit_of, shared)
    cases = FIRST_CASES[family](question, *[Fraction(parameter)] if parameter else [])
    steps.refute(cases, len(question.limits))
