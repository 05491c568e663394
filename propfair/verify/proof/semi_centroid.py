"""The rule for the semi-centroid loss. Once the center is chosen, the rules for max loss apply."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any, ClassVar

from ..reading import INF, Number, require
from .conflicts import first_case
from .question import Question
from .steps import Case, natural


class Candidates(Case):
    """The groups that pick one of the `open` candidates, by their places in the file."""

    def __init__(self, question: Question, mix: Fraction) -> None:
        self.question, self.open = question, {*range(len(question.given.candidates))}
        self.mix, self.rest = (x if question.exact else float(x) for x in (mix, 1 - mix))

    def center(self, words: list[str]) -> list[Case]:
        """With one of these candidates, or another. Each agent may count the nearest of them."""
        question, mix, picked = self.question, self.mix, {*map(natural, words)}
        require(picked and picked <= self.open, "a candidate is not open")
        self.open -= picked
        sites = {question.given.candidates[place] for place in picked}
        homes = question.given.counted(question.homes, "agents")
        paid = [self.rest * question.in_units(min(x(a) for x in sites)) for a in homes]

        def reach(v: int, limit: Number) -> Number:
            return 0 if paid[v] >= limit else (limit - paid[v]) / mix if mix else INF

        return [first_case(question, reach), *[self] * bool(self.open)]

    rules: ClassVar[dict[str, Any]] = {"center": center}


def semi_centroid_loss_cases(question: Question, mix: Fraction) -> Iterable[Case]:
    return [Candidates(question, mix)]
