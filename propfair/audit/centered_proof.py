"""The proof under a centered loss. It refutes as many centers at a time as it easily can."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from propfair.audit.deviation import refutation
from propfair.effort import Effort
from propfair.instances.arithmetic import Agents, Number, float_below
from propfair.models.centered.bundles import halves
from propfair.models.centered.offers import Offers
from propfair.models.question import Status, within
from propfair.solvers.engines import bnb
from propfair.solvers.integer import finished
from propfair.solvers.proof_steps import check_length, step

_TRY = 1e-3  # rough seconds of search on a bundle, for each of its centers that would need one


@dataclass
class CenteredProver:
    offers: Offers
    places: list[Agents]  # for each center, the candidates in the file that it stands for
    alpha: Number
    names: Agents
    effort: Effort

    def proof(self) -> str:
        self._needs_search = self.offers.measure() > float_below(self.alpha)
        pieces, length = [], 0
        for piece in self._pieces(self.offers.sites.every):
            pieces.append(piece)
            check_length(length := length + len(piece))
        return "".join(pieces)

    def _pieces(self, centers: Agents) -> Iterator[str]:
        if (steps := self._steps(centers)) is not None:
            yield step("center", np.concatenate([self.places[x] for x in centers]).tolist()) + steps
            return
        for half in halves(self.offers.sites, centers):
            self.effort.check()
            yield from self._pieces(half)

    def _steps(self, centers: Agents) -> str | None:
        """None if there are several, and together they offer too much, or take too long."""
        question, unable, is_hopeless = self.offers.together(centers, self.alpha)
        dropped = step("drop", self.names[unable].tolist())
        if not question.is_possible():
            return dropped + step("few")
        budget = _TRY * np.count_nonzero(self._needs_search[centers])
        is_sure = is_hopeless or len(centers) == 1
        if not (is_sure or budget):
            return None
        peeled = question.peeled(self.effort)
        if not is_sure and (left := peeled.above(self.alpha)).is_possible():
            answer = finished(within(bnb.answer(left, self.effort), budget), self.effort)
            if answer.status is not Status.NONE:
                return None
        return dropped + refutation(peeled, self.alpha, self.names, self.effort)
