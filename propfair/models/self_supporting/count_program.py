"""The integer model of a self-supporting set. docs/models.md has it in formulas."""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from propfair.instances.arithmetic import Number, Numbers
from propfair.instances.group import first_copies
from propfair.instances.weights import Copies
from propfair.models.below_limits.count_model import CountModel
from propfair.models.below_limits.least_limit import FLOAT_SCALE, share_average_limit
from propfair.models.below_limits.question import LossQuestion
from propfair.models.linear import MAX_TERMS, Program, Row, TooLarge

_SUPPORT_RANK = 1.2  # a support row counts this many times `size` nearest agents; measured


def count_program(question: LossQuestion, as_means: Callable[[Numbers], Numbers]) -> Program:
    """x_c counts the members from class c, and y_c says that there are some."""
    if 2 * len(question.classes) ** 2 > MAX_TERMS:
        raise TooLarge
    model, size, exact = CountModel(question), question.size, question.instance.exact
    small, counts, total = model.leaders, model.counts, int(model.counts.sum())
    limits = as_means(small.limits).tolist()
    excesses = {
        c: _excess(small.distances[c], limit, total, exact)
        for c, limit in enumerate(limits)
        if 0 < limit < math.inf
    }
    reach = np.where(small.limits == math.inf, total, 0)
    for c, excess in excesses.items():
        reach[c] = _bearable(excess, counts)
    falling = np.argsort(-reach)
    largest = int(np.minimum(reach[falling], counts[falling].cumsum()).max())
    largest = min(largest, size) if question.size_suffices else largest
    able = (reach >= size) & (largest >= size)

    model.add_classes(np.minimum(counts, largest) * able)
    model.at_most(range(len(counts)), largest)
    switches = {c: model.switch_for(c) for c in excesses if able[c]}
    for c, switch in switches.items():
        for weights, extra, limit, implied in _loss_rows(excesses[c], counts, size, largest):
            places = np.flatnonzero(able & (weights != 0))
            terms = dict(zip(places.tolist(), weights[places].tolist(), strict=True))
            terms[switch] = terms.get(switch, 0) + extra
            row = Row(list(terms), list(terms.values()), limit, implied=implied or question.shared)
            model.rows.append(row)
    if question.shared and switches:
        share_average_limit(model, small, limits, switches, largest)
    return Program(model, model.members, None if exact else model.exclude, within_tie=not exact)


def _excess(distances: Numbers, limit: Number, total: int, exact: bool) -> Numbers:
    """Whole numbers in proportion to distance − limit, in a type that holds a sum of `total` of
    them. An answer's sum is negative.
    """
    if exact:
        top, bottom = Fraction(limit).as_integer_ratio()
        excess = [int(distance) * bottom - top for distance in distances.tolist()]
        divisor = math.gcd(*excess)
        most = total * top // divisor  # no sum with such a term is negative
        excess = [min(x // divisor, most) for x in excess]
    else:
        with np.errstate(over="ignore"):
            shares = np.minimum(distances / limit, total + 1) - 1
        # Taking off 1 more covers the rounding of the quotient, and of the sums in `accepts`.
        excess = [math.floor(x) - 1 for x in (shares * FLOAT_SCALE).tolist()]
    narrow = max(map(abs, excess)) * total < 2**61
    return np.array(excess, np.int64 if narrow else object)


def _bearable(excess: Numbers, counts: Copies) -> int:
    """The largest group in which the row's sum can be negative."""
    order = np.argsort(excess)
    excess, counts = excess[order], counts[order]
    sums = np.append(0, (excess * counts).cumsum())
    whole = np.count_nonzero(sums < 0)  # the classes that fit in full
    part = 0 if whole == len(counts) else (-int(sums[whole]) - 1) // int(excess[whole])
    return int(counts[:whole].sum()) + part


class _Switched(NamedTuple):
    """Σ weights · x + extra · y ≤ limit, where y says whether the row's own class takes part."""

    weights: Numbers
    extra: int
    limit: int
    implied: bool = False


def _loss_rows(excess: Numbers, counts: Copies, size: int, largest: int) -> Iterator[_Switched]:
    """Σ excess · x < 0 if y is 1, as a big-M row, and a row that tightens its relaxation."""
    order = np.argsort(excess)
    ranked, counts = excess[order], counts[order]
    # With a term this large, the best `size` − 1 or more others cannot make the sum negative.
    clip = -int(ranked @ first_copies(counts, max(size - 1, counts[ranked < 0].sum())))
    excess, ranked = np.minimum(excess, clip), np.minimum(ranked, clip)
    # Largest first, and without the agent itself.
    falling, others = ranked[::-1], first_copies(counts[::-1], counts.sum() - 1)
    worst = first_copies(others, min(max(others[falling > 0].sum(), size), largest))
    big = max(int(falling @ worst) + 1, 0)
    yield _Switched(excess, big, big - 1)

    # For any level ≥ 0, the members fall short of it by more than level × size in all.
    level = int(ranked[first_copies(counts, int(_SUPPORT_RANK * size)) > 0][-1])
    if level > 0:
        always = int(np.maximum(level - falling, 0) @ first_copies(others, size))
        lift = max(0, level * size + 1 - always)
        yield _Switched(np.minimum(excess - level, 0), lift, -always, implied=True)
