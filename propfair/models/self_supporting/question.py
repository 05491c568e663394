"""Average loss: a group is an answer when each member's distances sum below size × limit."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from propfair.effort import UNLIMITED, Effort
from propfair.instances.arithmetic import OUTWARD, Agents, Floats, Number, Numbers
from propfair.models.below_limits.count_model import CountModel
from propfair.models.below_limits.least_limit import FLOAT_SCALE, share_average_limit
from propfair.models.below_limits.question import LossQuestion
from propfair.models.linear import MAX_TERMS, Program, Row, TooLarge
from propfair.models.self_supporting.tabu_moves import moves

_SUPPORT_RANK = 1.2  # a support row counts this many times `size` nearest agents; measured


class SelfSupporting(LossQuestion):
    kernel, has_program, averaged = "self_supporting", True, True
    moves = staticmethod(moves)

    def float_limits(self) -> Floats:
        """Limits in kernel units, which every answer stays below by a relative 1e-10."""
        limits = self.limits
        if self.instance.exact:
            # An average of s whole numbers that is below p/q is below it by 1/(qs) at least.
            # Taking that off keeps ties out, which can come by the billion.
            most = len(self.agents) + 1
            lowered = [
                Fraction(x.numerator * most - 1, x.denominator * most)
                if isinstance(x, Fraction) and x.numerator
                else x
                for x in limits.tolist()
            ]
            limits = self.instance.floats_above(np.array(lowered, dtype=object))
            if self.shared:  # the search relies on the limits being in the order of the stakes
                rising = np.argsort(self.stakes, kind="stable")
                limits[rising] = np.maximum.accumulate(limits[rising])
        return np.where(limits > 0, np.maximum(limits * OUTWARD, 1e-290), 0.0)

    def program(self, effort: Effort = UNLIMITED) -> Program:
        """x_c counts the members from class c, and y_c says that there are some.

        docs/models.md has the model in formulas.
        """
        if 2 * len(self.classes) ** 2 > MAX_TERMS:
            raise TooLarge
        model, size, total, exact = (
            CountModel(self),
            self.size,
            len(self.agents),
            self.instance.exact,
        )
        small, counts = model.leaders, model.counts
        excesses = {
            c: _excess(small.distances[c], limit, total, exact)
            for c, limit in enumerate(small.limits.tolist())
            if 0 < limit < math.inf
        }
        # The largest group that each agent can bear.
        reach = np.where(small.limits == math.inf, total, 0)
        for c, excess in excesses.items():
            reach[c] = np.count_nonzero(_ranked(excess, counts).cumsum() < 0)
        largest = int(np.count_nonzero(np.sort(reach.repeat(counts))[::-1] > np.arange(total)))
        able = (reach >= size) & (largest >= size)

        model.add_classes(counts * able)
        model.at_most(range(len(counts)), largest)
        switches = {c: model.switch_for(c) for c in excesses if able[c]}
        for c, switch in switches.items():
            for weights, extra, limit, implied in _loss_rows(excesses[c], counts, size, largest):
                places = np.flatnonzero(able & (weights != 0))
                terms = dict(zip(places.tolist(), weights[places].tolist(), strict=True))
                terms[switch] = terms.get(switch, 0) + extra
                row = Row(list(terms), list(terms.values()), limit, implied=implied or self.shared)
                model.rows.append(row)
        if self.shared and switches:
            share_average_limit(model, small, switches, largest)

        return Program(model, model.members, None if exact else model.exclude, within_tie=not exact)


def _excess(distances: Numbers, limit: Number, total: int, exact: bool) -> Numbers:
    """Whole numbers in proportion to distance − limit. An answer's sum of them is negative."""
    if not exact:
        with np.errstate(over="ignore"):
            shares = np.minimum(distances / limit, total + 1) - 1
        # Taking off 1 more covers the rounding of the quotient, and of the sums in `accepts`.
        return np.floor(shares * FLOAT_SCALE).astype(np.int64) - 1
    top, bottom = Fraction(limit).as_integer_ratio()
    excess = [int(distance) * bottom - top for distance in distances.tolist()]
    divisor = math.gcd(*excess)
    most = total * top // divisor  # no sum with such a term is negative
    narrow = most * total * 4 < 2**63
    return np.array([min(x // divisor, most) for x in excess], np.int64 if narrow else object)


def _ranked(excess: Numbers, counts: Agents) -> Numbers:
    """One entry for each agent, least first, in a type that holds their sum."""
    ranked = np.sort(excess.repeat(counts))
    return ranked if int(abs(ranked).max()) * len(ranked) < 2**61 else ranked.astype(object)


class _Switched(NamedTuple):
    """Σ weights · x + extra · y ≤ limit, where y says whether the row's own class takes part."""

    weights: Numbers
    extra: int
    limit: int
    implied: bool = False


def _loss_rows(excess: Numbers, counts: Agents, size: int, largest: int) -> Iterator[_Switched]:
    """Σ excess · x < 0 if y is 1, as a big-M row, and a row that tightens its relaxation."""
    ranked = _ranked(excess, counts)
    # With a term this large, the best `size` − 1 or more others cannot make the sum negative.
    clip = -int(np.append(0, ranked.cumsum())[size - 1 :].min())
    excess, ranked = np.minimum(excess, clip), np.minimum(ranked, clip)
    others = ranked[:0:-1]  # largest first, without the agent itself
    big = int(others.cumsum()[size - 1 : largest].max(initial=-1)) + 1
    yield _Switched(excess, big, big - 1)

    # For any level ≥ 0, the members fall short of it by more than level × size in all.
    level = int(ranked[min(len(ranked), int(_SUPPORT_RANK * size)) - 1])
    if level > 0:
        always = int(np.maximum(level - others[:size], 0).sum())
        lift = max(0, level * size + 1 - always)
        yield _Switched(np.minimum(excess - level, 0), lift, -always, implied=True)
