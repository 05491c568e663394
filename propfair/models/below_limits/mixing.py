"""Divisible weights: how much of each of its rows a group should take, by a linear program.

Engines choose only the rows. The solver of the program is not trusted: its amounts are checked
against the definition, and its multipliers against the rows.
"""

import math
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from propfair.instances.arithmetic import Agents, Floats, beyond, gain
from propfair.instances.group import Group, first_copies
from propfair.models.below_limits.question import LossQuestion
from propfair.models.question import NONE, UNKNOWN, Answer, Status

_MOST_ROUNDS = 20
_STEEPEST = 1e9  # a lower entry only relaxes its row, and the solver refuses huge ones
_TOLERANCES = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}


class Mix(NamedTuple):
    shares: Floats  # of the quota, for each row
    multipliers: Floats  # one for each member's row
    level: float  # the multiplier of the quota


class MixedQuestion(LossQuestion):
    """A question in which each member has a linear row, so that it can take divisible weights."""

    @abstractmethod
    def excess(self, members: Agents, columns: Agents, limits: Floats) -> Floats:
        """A row for each member. In an answer, its sum over the group's amounts is at most 0. If
        `size_suffices`, that need only hold for answers of just that size.
        """

    def settled(self, group: Group) -> Answer:
        if not self.is_fluid:
            return super().settled(group)
        members = group.agents
        lacks_required = self.required is not None and self.required not in members
        if lacks_required or self.instance.weight(members) < self.size:
            return NONE
        if not self.limits_in(members).all():
            return NONE
        if (mix := self.best_mix(members)) is None:
            return UNKNOWN
        margins = self._margins(members, members, mix.multipliers, mix.level)
        best = np.where(margins > 0, self.shares(members), self._least_shares(members))
        if margins @ best < mix.level:
            return NONE
        found = self._in_copies(members, mix.shares)
        return Answer(Status.FOUND, found) if self.accepts(found) else UNKNOWN

    def remixed(self, group: Group) -> Iterator[Group]:
        plain = replace(self, alpha=self.instance.number(1))  # its limits are the stakes
        for _ in range(_MOST_ROUNDS):
            losses = self.loss.in_group(self.instance, group)
            alpha = min(map(gain, plain.limits_in(group.agents).tolist(), losses.tolist()))
            if not 0 < alpha < math.inf:
                return
            stricter = replace(self, alpha=beyond(alpha))
            if (mix := stricter.best_mix(group.agents)) is None:
                return
            if not stricter.accepts(group := stricter._in_copies(group.agents, mix.shares)):
                return
            yield group

    def rows(self, members: Agents, columns: Agents) -> Floats:
        limits = self.instance.floats_above(self.limits_in(members))
        return np.minimum(self.excess(members, columns, limits), _STEEPEST)

    def shares(self, rows: Agents) -> Floats:
        """The most of each row that a group can use, as a share of the quota."""
        shares = self.instance.copies[rows] / self.size
        return np.minimum(shares, 1) if self.size_suffices else shares

    def _least_shares(self, rows: Agents) -> Floats:
        """One copy is too little for the program to see, and is added afterwards."""
        return (rows == self.required) * ((self.least_required - 1) / self.size)

    def best_mix(self, members: Agents) -> Mix | None:
        """The amounts that make the largest row sum least."""
        from scipy.optimize import linprog

        m = len(members)
        left = np.block([[self.rows(members, members), -np.ones((m, 1))], [-np.ones(m), 0]])
        bounds = [
            *zip(self._least_shares(members), self.shares(members), strict=True),
            (None, None),
        ]
        last = np.append(np.zeros(m), 1)
        rows = {"A_ub": left, "b_ub": -last}
        if self.size_suffices:
            rows = {"A_ub": left[:m], "b_ub": last[:m], "A_eq": left[m:], "b_eq": -last[m:]}
        solved = linprog(last, **rows, bounds=bounds, method="highs-ds", options=_TOLERANCES)
        if not solved.success:
            return None
        multipliers = -np.append(solved.ineqlin.marginals, solved.eqlin.marginals)
        level = multipliers[m] if self.size_suffices else max(multipliers[m], 0)
        return Mix(solved.x[:m], np.maximum(multipliers[:m], 0), level)

    def offers(self, members: Agents, columns: Agents, multipliers: Floats, level: float) -> Floats:
        """An answer with these members has columns whose offers, rounded up, sum to `level`.

        Its rows, times the multipliers, sum to 0 at most, and its shares to 1 at least.
        """
        return self._margins(members, columns, multipliers, level).clip(0) * self.shares(columns)

    def _margins(
        self, members: Agents, columns: Agents, multipliers: Floats, level: float
    ) -> Floats:
        """What a whole quota of each column would offer, rounded up."""
        rows = self.rows(members, columns)
        rounding = (
            1e-15 * (len(members) + len(columns)) * (multipliers @ (abs(rows) + 1) + abs(level))
        )
        return level - multipliers @ rows + rounding

    def _in_copies(self, members: Agents, shares: Floats) -> Group:
        """Whole copies, which make up the quota even if the solver has fallen a little short."""
        least, most = (
            (members == self.required) * self.least_required,
            self.instance.copies[members],
        )
        taken = np.rint(shares * self.size).astype(np.int64).clip(least, most)
        order = np.argsort(-taken, kind="stable")
        taken[order] += first_copies((most - taken)[order], self.size - taken.sum())
        return Group(members[taken > 0], taken[taken > 0])
