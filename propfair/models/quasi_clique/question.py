"""Quantile loss: a group is an answer when each member has a share of it within its limit."""

import math
from fractions import Fraction
from functools import cached_property
from typing import Any, Protocol, cast

import numpy as np

from propfair.effort import UNLIMITED, Effort
from propfair.instances.arithmetic import Agents, Floats, float_below
from propfair.instances.group import Group
from propfair.instances.instance import Instance
from propfair.models.below_limits.kernel_view import KernelView
from propfair.models.below_limits.peeling import Peeler
from propfair.models.below_limits.support_model import support_program
from propfair.models.linear import Program
from propfair.models.quasi_clique.near_program import near_program
from propfair.models.quasi_clique.tabu_moves import moves
from propfair.models.self_supporting.question import SelfSupporting


class _HasShare(Protocol):
    def share_in(self, instance: Instance) -> Fraction: ...


class QuasiClique(SelfSupporting):
    """A self-supporting set, if a distance counts 0 within the member's limit and 1 from there on,
    and the mean may be up to 1 − `share`.
    """

    kernel, averaged = "quasi_clique", False
    moves = staticmethod(moves)  # type: ignore[assignment]

    @cached_property
    def share(self) -> Fraction:
        """The loss's, raised to the least that a group can have. That keeps near-ties out."""
        share = cast(_HasShare, self.loss).share_in(self.instance)
        return share if self.is_fluid else _raised(share, self.instance.population)

    def improve(self, *asked: Any) -> tuple[Agents, float]:  # type: ignore[override]
        return super().improve(*asked, float_below(self.share))

    def peeler(self, view: KernelView, size: int, effort: Effort) -> Peeler:
        return Peeler(view, size, math.ceil(self.share * size), self.averaged, effort)

    def rough_losses(self, columns: Floats) -> Floats:
        place = math.ceil(self.share * len(columns)) - 1
        return np.partition(columns, place, axis=0)[place]

    def excess(self, members: Agents, columns: Agents, limits: Floats) -> Floats:
        is_near = self.instance.block(members, columns) < self.limits_in(members)[:, None]
        return np.where(is_near, float_below(self.share - 1), float_below(self.share))

    def refutation(self, members: Agents, group: Group) -> list[Fraction]:
        """The checker's rows are those of `excess`, over 1 − `share`."""
        *multipliers, level = super().refutation(members, group)
        return [*multipliers, level and level / (1 - self.share)]

    def program(self, effort: Effort = UNLIMITED) -> Program:
        return support_program(self) if self.is_fluid else near_program(self, self.share, effort)


def _raised(share: Fraction, most: int) -> Fraction:
    """The least fraction from `share` up whose denominator is at most `most`."""
    if (nearest := share.limit_denominator(most)) >= share:
        return nearest
    top, bottom = nearest.as_integer_ratio()
    denominator = most - (most + pow(top, -1, bottom)) % bottom  # of its Farey successor
    return Fraction((1 + top * denominator) // bottom, denominator)
