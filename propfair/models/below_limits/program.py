"""The integer models of the clique and self-supporting-set questions, as docs/models.md has them.

Interchangeable agents share one variable, so that groups which differ only in the copies they
take are one solution. Variable c belongs to class c, and is named after its first agent.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from propfair.effort import Effort
from propfair.instances.arithmetic import Agents, Number, Numbers
from propfair.instances.instance import DENSE_LIMIT
from propfair.models.clique.conflicts import forbid_pairs
from propfair.models.below_limits.least_limit import FLOAT_SCALE, share_average_limit, share_max_limit
from propfair.models.linear import MAX_TERMS, LinearModel, Program, Row, TooLarge

if TYPE_CHECKING:
    from propfair.models.clique.question import Clique
    from propfair.models.below_limits.question import LossQuestion

_SUPPORT_RANK = 1.2  # a support row counts this many times `size` nearest agents; measured


def clique_program(question: "Clique", effort: Effort) -> Program:
    """x_c is 1 if class c is in the group. Its agents are adjacent, so all of them may come."""
    if len(question.classes) > DENSE_LIMIT:
        raise TooLarge
    classes, leaders, required = _classes(question)
    small = question.among(leaders)
    adjacent = small.adjacency(effort)
    able = adjacent.diagonal() & (True if required is None else adjacent[required])
    size = max(1, question.size)

    model = LinearModel()
    for members, possible in zip(classes, able.tolist(), strict=True):
        model.variable(f"x{members[0]}", 0, possible)
    _demand(model, size, [min(len(members), size) for members in classes], required)
    forbid_pairs(model, ~adjacent & able & able[:, None])
    if question.shared:
        share_max_limit(model, small.distances, small.limits.tolist(), adjacent)

    def group(values: Sequence[int]) -> Agents:
        taken = _members(classes, [len(c) * x for c, x in zip(classes, values, strict=False)])
        return np.sort(sorted(taken, key=lambda agent: agent != question.required)[:size])

    return Program(model, group)


def self_supporting_program(question: "LossQuestion") -> Program:
    """x_c counts the members from class c, and y_c says that there are some."""
    if 2 * len(question.classes) ** 2 > MAX_TERMS:
        raise TooLarge
    classes, leaders, required = _classes(question)
    counts = np.array([len(members) for members in classes], dtype=np.intp)
    size, total, exact = max(1, question.size), len(question.agents), question.instance.exact
    small = question.among(leaders)
    excesses = {
        c: _excess(small.distances[c], limit, total, exact)
        for c, limit in enumerate(small.limits.tolist())
        if 0 < limit < math.inf
    }
    reach = np.where(small.limits == math.inf, total, 0)  # the largest group that an agent can bear
    for c, excess in excesses.items():
        reach[c] = np.count_nonzero(_ranked(excess, counts).cumsum() < 0)
    largest = int(np.count_nonzero(np.sort(reach.repeat(counts))[::-1] > np.arange(total)))
    able = (reach >= size) & (largest >= size)

    model = LinearModel()
    for members, possible in zip(classes, able.tolist(), strict=True):
        model.variable(f"x{members[0]}", 0, len(members) * possible)
    _demand(model, size, [1] * len(classes), required)
    model.at_most(range(len(classes)), largest)
    switches = {c: _switch(model, c) for c in excesses if able[c]}
    for c, switch in switches.items():
        for weights, extra, limit, implied in _loss_rows(excesses[c], counts, size, largest):
            places = np.flatnonzero(able & (weights != 0))
            terms = dict(zip(places.tolist(), weights[places].tolist(), strict=True))
            terms[switch] = terms.get(switch, 0) + extra
            row = Row(list(terms), list(terms.values()), limit, implied=implied or question.shared)
            model.rows.append(row)
    if question.shared and switches:
        share_average_limit(model, small.distances, small.limits.tolist(), switches, largest, exact)

    return Program(
        model,
        group=partial(_members, classes),
        cut_off=None if exact else partial(_exclude_counts, model, len(classes)),
        within_tie=not exact,
    )


def _classes(question: "LossQuestion") -> tuple[list[Agents], Agents, int | None]:
    """Each class's agents, the position of its first agent, and the class that is required."""
    classes = [question.agents[places] for places in question.classes]
    leaders = np.array([places[0] for places in question.classes], dtype=np.intp)
    required = [c for c, members in enumerate(classes) if members[0] == question.required]
    return classes, leaders, required[0] if required else None


def _members(classes: list[Agents], values: Sequence[int]) -> Agents:
    return np.sort(np.concatenate([c[:count] for c, count in zip(classes, values, strict=False)]))


def _demand(model: LinearModel, size: int, weights: list[int], required: int | None) -> None:
    model.rows.append(Row(range(len(weights)), [-weight for weight in weights], -size, guide=True))
    if required is not None:
        model.at_least([required], 1)


def _switch(model: LinearModel, count: int) -> int:
    """A 0/1 variable that is 1 when `count` is positive."""
    variable = model.variables[count]
    if variable.high == 1:
        return count
    switch = model.variable("y" + variable.name.removeprefix("x"))
    model.at_most([count, switch], 0, [1, -variable.high])
    model.at_most([switch, count], 0, [1, -1])
    return switch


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


def _exclude_counts(model: LinearModel, classes: int, values: Sequence[int]) -> None:
    """Some class must give another number of members. Only rounding brings a model here."""
    changes = []
    for c, variable in enumerate(model.variables[:classes]):
        for sign, bound in (1, variable.low), (-1, variable.high):
            if values[c] != bound:
                changes.append(model.variable(f"change{len(model.variables)}"))
                model.at_most([c], sign * values[c] - 1, [sign], when=changes[-1])
    model.at_least(changes, 1)
