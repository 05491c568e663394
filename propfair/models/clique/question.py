"""Max loss: a group is an answer when every pair in it is close enough."""

from collections.abc import Sequence
from typing import Self, cast

import numpy as np
from numpy.typing import NDArray

from propfair.effort import UNLIMITED, Effort
from propfair.instances.arithmetic import Floats, Numbers
from propfair.instances.group import Group, first_agents
from propfair.instances.instance import DENSE_LIMIT
from propfair.models.below_limits.count_model import CountModel
from propfair.models.below_limits.kernel_view import KernelView
from propfair.models.below_limits.least_limit import share_max_limit
from propfair.models.below_limits.ordinal import ordinal_limits, within_limits
from propfair.models.below_limits.peeling import Peeler
from propfair.models.below_limits.question import LossQuestion
from propfair.models.below_limits.strains import inverse_stakes
from propfair.models.clique.conflicts import forbid_pairs
from propfair.models.clique.tabu_moves import moves
from propfair.models.linear import Program, TooLarge


class Clique(LossQuestion):
    kernel, has_program, size_suffices, averaged = "clique", True, True, False
    whole_rows = few_starts = True
    moves = staticmethod(moves)

    def adjacency(self, effort: Effort) -> NDArray[np.bool_]:
        """Who may be in a group with whom. The diagonal says who may be in any."""
        below = within_limits(self, effort)
        return below & below.T

    def float_limits(self, levels: Numbers | None) -> Floats:
        return ordinal_limits(self.instance, self.limits, levels)

    def peeled(self, effort: Effort) -> Self:
        """By strains, so that an agent counts only the neighbours who could bear it too."""
        view, stakes = KernelView.of(self.instance, self.agents, effort), self.float_stakes()
        peeler = Peeler(view, self.size, self.size, self.averaged, effort, inverse_stakes(stakes))
        order, bounds = peeler.peel(np.arange(len(stakes)), np.sign(stakes))
        return self.among(order, bounds=bounds)

    def presolved(self, effort: Effort) -> Self | None:
        if self.required is None or self.bounds is not None:
            return super().presolved(effort)
        return LossQuestion.presolved(self.near_required(), effort)

    def near_required(self) -> Self:
        """Without those who mind the required agent too much, or whom it does."""
        if not (own := self.agents == self.required).any():
            return self
        minded = self.instance.block(self.agents[own], self.agents)[0]
        minding = minded
        if self.instance.directed:
            minding = self.instance.block(self.agents, self.agents[own])[:, 0]
        return self.among(np.flatnonzero((minded < self.limits[own]) & (minding < self.limits)))

    def program(self, effort: Effort = UNLIMITED) -> Program:
        """x_c is 1 if class c is in the group. Its agents are adjacent, so all of them may come.

        docs/models.md has the model in formulas.
        """
        if len(self.classes) > DENSE_LIMIT:
            raise TooLarge
        model, size = CountModel(self), self.size
        adjacent = cast(Clique, model.leaders).adjacency(effort)
        able = adjacent.diagonal() & adjacent[model.required].all(axis=0)
        model.add_classes(able, np.minimum(model.counts, size).tolist())
        forbid_pairs(model, ~adjacent & able & able[:, None])
        if self.shared:
            share_max_limit(model, model.leaders, adjacent)

        def group(values: Sequence[int]) -> Group:
            taken = np.concatenate([model.classes[c] for c in np.flatnonzero(values[: len(able)])])
            ranked = taken[np.argsort(taken != self.required, kind="stable")]
            return Group(np.sort(first_agents(self.instance, ranked, size)))

        return Program(model, group)
