"""The agents of a question, dealt out like cards. Each hand is a *layer*: a small, even sample."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from propfair.instances.arithmetic import Agents
from propfair.instances.weights import Copies
from propfair.models.below_limits.question import LossQuestion


class Layer(NamedTuple):
    rows: Agents  # in the whole instance
    question: LossQuestion  # on an instance of those rows alone


class Deck:
    """Each copy of a row is in just one of the layers of a deal. A heavy row may reach all."""

    def __init__(self, question: LossQuestion, places: Agents) -> None:
        """`places` are positions in `question.agents`, best with near ones together."""
        self.question, self.places = question, places
        copies = question.instance.copies[question.agents[places]]
        self.ends = np.append(0, copies.cumsum())
        self.card = max(1, int(self.ends[-1]) // len(places))  # copies

    def layer(self, hand: int, hands: int) -> Layer:
        """It asks for its share of the size. So a group of the whole size is at least that large
        in some layer, even where some are halves of the layers of a smaller deal.
        """
        assert self.question.required is None  # it would be in one layer only
        question, (places, copies) = self.question, self._dealt(hand, hands)
        instance = question.instance.subset(rows := question.agents[places])
        if instance.weighting is not None:
            instance = replace(instance, weighting=instance.weighting.with_copies(copies))
        size = (question.size - 1) // hands + 1
        return Layer(
            rows,
            replace(question.among(places, size=size), instance=instance, agents=instance.everyone),
        )

    def count(self, hand: int, hands: int) -> int:
        """The rows of a layer."""
        return len(self._dealt(hand, hands)[0])

    def _dealt(self, hand: int, hands: int) -> tuple[Agents, Copies]:
        if self.question.instance.weighting is None:
            places = self.places[hand::hands]
            return places, np.ones(len(places), np.int64)
        rounds, rest = np.divmod(self.ends, self.card * hands)
        copies = np.diff(rounds * self.card + (rest - hand * self.card).clip(0, self.card))
        return self.places[copies > 0], copies[copies > 0]
