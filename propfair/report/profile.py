"""Who a group is, in the user's own columns: what sets it apart, and a rule that describes it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from propfair.instances.arithmetic import Agents, Floats, Numbers
from propfair.instances.gate import is_frame, is_sparse
from propfair.instances.great_circle import names_a_longitude
from propfair.instances.instance import Instance
from propfair.instances.sparse_points import narrowed
from propfair.reading.user_columns import Column, UserColumns
from propfair.report.conditions import Condition, Mask, Range, value_text
from propfair.report.escaping import json_ready
from propfair.report.rule_search import RuleSearch
from propfair.report.text import indented, paragraph, percent, rough, table

_MOST_FEATURES = 5
_SAMPLED_ROWS = 10_000  # of the group, and of the rest, on which the rule is sought
_MOST_COLUMNS = 100  # of an array; of more, those whose means differ most
_NO_COLUMNS = "The data have only distances or losses, so there are no columns to describe them by."
_ONLY_IDS = "No column of the data can describe them. Ids, labels and weights do not count."


class Clause(NamedTuple):
    """A condition on a column: in words, and as data."""

    column: str
    words: str  # such as "is 23 to 47"
    terms: dict[str, Any]

    def __str__(self) -> str:
        return f"{self.column} {self.words}"

    def to_dict(self) -> dict[str, Any]:
        return {"column": self.column, "text": str(self), **self.terms}


class Feature(NamedTuple):
    """The shares of the group and of everyone else that meet a clause, and their means."""

    clause: Clause
    share: float
    others_share: float
    mean: float | str | None  # text for dates, and None for categories
    others_mean: float | str | None


@dataclass(frozen=True, eq=False)
class Profile:
    """A group in the user's own columns and units. Every share is by weight, and of all rows.

    Attributes
    ----------
    rule : str or None
        Up to four conditions that together describe the group, if any do.
    coverage, precision, rule_share : float or None
        The share of the group that fits the rule, the share of all who fit it that is in the
        group, and the share of the population that fits it.
    share : float
        The group's share of the population.
    features : list
        Up to five columns that set the group apart, most telling first. Each has a `clause`, the
        `share` and `others_share` that meet it, and the column's `mean` and `others_mean`.
    remark : str
        Why there is no rule, or what to know about the columns.

    Examples
    --------
    >>> import pandas as pd
    >>> import propfair as pf
    >>> people = pd.DataFrame({"age": [20, 21, 50, 63], "town": ["Ayr", "Ayr", "Ayr", "Ely"]})
    >>> profile = pf.audit_core(people, [0, 1, 0, 1]).profile
    >>> profile.rule, profile.coverage, profile.precision
    ('age is at most 21', 1.0, 1.0)
    """

    share: float
    remark: str = ""
    clauses: list[Clause] = field(default_factory=list)
    coverage: float | None = None
    precision: float | None = None
    rule_share: float | None = None
    features: list[Feature] = field(default_factory=list)

    @property
    def rule(self) -> str | None:
        """Up to four conditions that together describe the group, if any do."""
        return " and ".join(map(str, self.clauses)) or None

    @property
    def lead(self) -> str:
        """Who the group is, in one sentence."""
        if self.coverage is None or self.precision is None:
            return self.remark
        loose = self.coverage < 0.6
        *others, last = map(str, self.clauses)
        rule = f"{', '.join(others)}, and {last}" if len(others) > 1 else self.rule
        if self.coverage == self.precision == 1:
            return f"Those for whom {rule}."
        return f"{'Loosely' if loose else 'Typically'}, {rule}."

    @property
    def fit(self) -> str:
        """How well the rule fits, in words."""
        if self.coverage is None or self.precision is None or self.rule_share is None:
            return ""
        fit = (
            f"That fits {percent(self.coverage)} of them and {percent(self.rule_share)} of the "
            f"whole population. They are {percent(self.precision)} of all who fit it."
        )
        exact = self.coverage == self.precision == 1
        return f"{'That fits all of them and nobody else.' if exact else fit} {self.remark}".strip()

    @property
    def grid(self) -> tuple[list[str], list[list[str]]]:
        """The features as a header and rows of text."""
        header = ["what sets them apart", "of them", "of the rest", "their mean", "the rest's"]
        header = header[: 5 if any(x.mean is not None for x in self.features) else 3]
        rows = [
            [str(x.clause), *map(percent, x[1:3]), *map(_mean_text, x[3:])][: len(header)]
            for x in self.features
        ]
        return header, rows

    def to_dict(self) -> dict[str, Any]:
        """The profile in JSON's types."""
        features = [
            x.clause.to_dict() | dict(zip(x._fields[1:], x[1:], strict=True)) for x in self.features
        ]
        about = {"rule": self.rule, "conditions": [x.to_dict() for x in self.clauses]}
        fit = {x: getattr(self, x) for x in ("coverage", "precision", "rule_share", "share")}
        return json_ready(about | fit | {"features": features, "remark": self.remark or None})

    def text(self, indent: str = "", who: str = "Who") -> str:
        """The lines of a report."""
        lines = [paragraph(f"{who}: {self.lead} {self.fit}", indent)]
        if self.features:
            lines.append(indented(table(*self.grid, right=range(1, 5)), f"{indent}  "))
        return "\n".join(lines)

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"<Profile: {self.lead!r}>"


def profile_of(instance: Instance, rows: Agents, parts: Numbers | None = None) -> Profile:
    """Of these distinct rows. `parts` is how much of each is in, in the user's weights.

    The rule is sought on a sample of a large table, but its fit is counted on all rows.
    """
    weights = (instance.copies if instance.weights is None else instance.weights).astype(float)
    inside = np.zeros(instance.n)
    inside[rows] = weights[rows] if parts is None else parts
    outside, total = (weights - inside).clip(0), weights.sum()
    share, columns = float(inside.sum() / total), UserColumns(instance)
    if not inside.any() or not outside.any():
        return Profile(share, "They are the whole population." if share else "There is nobody.")
    (members, their), (others, rest) = _sample(inside), _sample(outside)
    sample = np.r_[members, others]
    sides = np.r_[their, 0 * rest] / total, np.r_[0 * their, rest] / total
    places = filter(columns.describes, _worth_reading(columns, sample, *sides))
    read = columns.sampled(places, sample)
    if not read:
        return Profile(share, _ONLY_IDS if columns.width else _NO_COLUMNS)
    search = RuleSearch([*read.values()], *sides, 1 / np.square(weights / total).sum())
    if not (rule := search.as_it_is() if len(members) == 1 else search.rule()):
        return Profile(share, "No short rule in the data's columns tells them from the rest.")
    apart = [x for x in search.ranked if x in rule or search.alone[x].strength >= search.notable]
    spare = [x for x in apart if x not in rule][_MOST_FEATURES - len(rule) :]
    whole: dict[int, Any] = {x: columns.column([*read][x]) for x in apart if x not in spare}
    alone = {x: search.alone[x].condition for x in whole if search.alone[x].strength > 0}
    features = [_feature(whole[x], (alone | rule)[x], inside, outside) for x in whole]
    met = np.logical_and.reduce([rule[x].met_by(whole[x]) for x in rule])
    clauses = [_clause(whole[x], rule[x], weights > 0) for x in rule]
    fitting, strangers = inside @ met, outside @ met
    fit = _share(inside, met), float(fitting / (fitting + strangers)), _share(weights, met)
    return Profile(share, _remark(columns), clauses, *fit, features)


def _sample(weights: Floats) -> tuple[Agents, Floats]:
    """The rows with weight, or else some drawn by weight, and what each stands for."""
    if np.count_nonzero(weights) <= _SAMPLED_ROWS:
        return np.flatnonzero(weights), weights[weights > 0]
    held = weights.cumsum()
    draws = np.arange(_SAMPLED_ROWS) + np.random.default_rng(0).uniform(0.001, 0.999, _SAMPLED_ROWS)
    rows, times = np.unique(held.searchsorted(draws / _SAMPLED_ROWS * held[-1]), return_counts=True)
    return rows, times / _SAMPLED_ROWS * held[-1]


def _worth_reading(
    columns: UserColumns, sample: Agents, inside: Floats, outside: Floats
) -> Iterable[int]:
    cells = columns.cells
    if columns.width <= _MOST_COLUMNS or is_frame(cells) or cells.dtype.kind not in "biuf":
        return range(columns.width)
    thinned = slice(None, None, 1 if is_sparse(cells) else len(sample) * columns.width // 10**7 + 1)
    block, places = narrowed(columns.block(sample[thinned]).astype(float))
    block, sides = block / (abs(block).max() or 1), np.array([inside, outside])[:, thinned]
    sides /= sides.sum(axis=1, keepdims=True).clip(1e-300)
    means, squares = sides @ block, sides @ (block * block)
    spread = (squares.mean(axis=0) - means.mean(axis=0) ** 2).clip(1e-300)
    gaps = (means[0] - means[1]) ** 2 / spread
    return sorted(places[np.argsort(-gaps, kind="stable")[:_MOST_COLUMNS]].tolist())


def _remark(columns: UserColumns) -> str:
    if columns.table.transformed:
        return "These are the columns that the last step saw, since X is no table."
    unnamed = not columns.titles
    return "The columns have no names, and count from 0." if unnamed and columns.width > 1 else ""


def _share(weights: Floats, met: Mask) -> float:
    """Exactly 1 if all weight meets it."""
    within = weights @ met
    return float(within / (within + weights @ ~met))


def _clause(column: Column, condition: Condition, counted: Mask) -> Clause:
    """A range that holds one value, as of a column of 0 and 1, is said as that value, unless
    that is too long to read.
    """
    if isinstance(condition, Range):
        values = column.values[condition.met_by(column) & counted]
        if len(values) and values.min() == values.max() and math.isfinite(values[0]):
            condition = Range.only(values[0])
        if column.kind == "number":
            condition = condition.shortened(column)
    return Clause(column.name, condition.words(column), condition.to_dict(column))


def _feature(column: Column, condition: Condition, inside: Floats, outside: Floats) -> Feature:
    met, clause = condition.met_by(column), _clause(column, condition, inside + outside > 0)
    means = _means(column, (inside, outside))
    return Feature(clause, _share(inside, met), _share(outside, met), *means)


def _means(column: Column, sides: Sequence[Floats]) -> list[Any]:
    """None for categories, and for longitudes that may lie across the date line."""
    if column.kind == "category":
        return [None] * len(sides)
    known = np.isfinite(column.values)
    values = np.where(known, column.values, 0).astype(np.float64, copy=False)
    if names_a_longitude(column.name) and np.ptp(values) > 180 and abs(values).max() <= 360:
        return [None] * len(sides)
    means = [float(x / total @ values) if (total := x @ known) else None for x in sides]
    if column.kind == "date":
        return [None if x is None else value_text(x // 86400 * 86400, column) for x in means]
    return means


def _mean_text(mean: float | str | None) -> str:
    return rough(mean) if isinstance(mean, float) else mean or ""
