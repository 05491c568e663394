"""Quantile loss: the least distance within which a member has a share q of the members."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from propfair.errors import InputError
from propfair.instances.arithmetic import Number, Numbers, as_typed, typed_fraction
from propfair.instances.cells import Splits
from propfair.instances.instance import Instance
from propfair.instances.weights import Copies
from propfair.losses.max import LOSS as MAX_LOSS
from propfair.models.clique.question import Clique
from propfair.models.crowd import Bounds, Crowd
from propfair.models.loss import Loss, divided
from propfair.models.quasi_clique.question import QuasiClique

_NEARLY = 1 - Fraction(1, 10**9)  # this much of q counts as q, where weights are divisible


@dataclass(init=False, repr=False, unsafe_hash=True)
class Quantile(Loss):
    """A member's loss in a group S is the ⌈q·|S|⌉-th smallest of its distances to the members, its
    own 0 included.

    By name it is "quantile:0.9", or "median" for q = 1/2. At q = 1 it is max loss. With divisible
    weights it is the least distance within which a share q of the group's weight lies, where a
    share within a relative 1e-9 of q counts.

    Parameters
    ----------
    q : float or Fraction
        Above 0 and at most 1. A float means the decimal or the simple fraction that was typed.

    Examples
    --------
    >>> import propfair as pf
    >>> line, labels = [0, 1, 3, 7, 30, 50, 70, 90], [0, 1, 0, 1, 0, 1, 0, 1]
    >>> audit = pf.audit_core(line, labels, loss=pf.Quantile(0.75))
    >>> audit.ratio, audit.coalition
    (7.166666666666667, [0, 1, 2, 3])
    """

    q: Fraction
    exact = True

    def __init__(self, q: Number) -> None:
        if isinstance(q, bool) or not (isinstance(q, Real) and 0 < q <= 1):
            raise InputError(f"a quantile is a share above 0 and at most 1, such as 0.9, not {q}")
        self.q = typed_fraction(q)

    def value(self, distances: Numbers) -> Number:
        return distances[math.ceil(self.q * len(distances)) - 1]

    def share_in(self, instance: Instance) -> Fraction:
        """The least share of a group that counts as q."""
        return self.q * _NEARLY if instance.divisible and self.q < 1 else self.q

    def values(self, instance: Instance, block: Numbers, copies: Copies | None) -> Numbers:
        if (share := self.share_in(instance)) == 1:  # which needs no sorting
            return MAX_LOSS.values(instance, block, copies)
        if copies is None:
            place = math.ceil(share * block.shape[1]) - 1
            return divided(instance, np.partition(block, place)[:, place], 1)
        rows, order = np.arange(len(block)), block.argsort(axis=1)
        within = np.broadcast_to(copies, block.shape)[rows[:, None], order].cumsum(axis=1)
        sizes, size_of = np.unique(within[:, -1], return_inverse=True)
        needs = np.array([math.ceil(share * size) for size in sizes.tolist()])[size_of]
        if instance.divisible and self.q < 1:  # each row is rounded up, which a light cluster feels
            rounded = np.count_nonzero(np.broadcast_to(copies, block.shape), axis=1)
            needs = np.maximum(needs - rounded, 1)
        places = (within >= needs[:, None]).argmax(axis=1)
        return divided(instance, block[rows, order[rows, places]], 1)

    def in_crowd(self, crowd: Crowd, agents: Splits) -> Bounds:
        if self.q == 1:
            return crowd.farthest(agents)
        return crowd.rising(partial(self.values, crowd.instance), agents)

    best_case, best_cases = value, values  # an agent does best with its nearest

    @property
    def question(self) -> Any:
        """The question that it asks of the engines."""
        return Clique if self.q == 1 else QuasiClique

    @property
    def name(self) -> str:  # type: ignore[override]
        """As `loss=` and saved files take it."""
        return "median" if self.q == 0.5 else f"quantile:{as_typed(self.q)}"

    @property
    def meaning(self) -> str:  # type: ignore[override]
        """Completes "each member's …" in reports."""
        rank = "median" if self.q == 0.5 else f"{as_typed(self.q)}-quantile"
        return f"{rank} distance to its cluster"

    def __repr__(self) -> str:
        return f"Quantile({as_typed(self.q)})"


LOSS = Quantile
