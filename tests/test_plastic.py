"""The two closed forms in docs/max-loss-core.md have the values ρ and √φ, and no more.

An instance is a table of levels: -1 from an agent to itself, and the highest for the far agent.
"""

import json
from fractions import Fraction
from importlib.resources import files
from itertools import combinations, pairwise, permutations

import numpy as np
import pytest


def twelve_agents():
    levels = np.full((12, 12), 4)
    for i in range(6):
        levels[i, :6] = np.roll([-1, 3, 2, 0, 2, 3], i)
        levels[i, 6:9] = levels[6:9, i] = np.roll([0, 2, 1], i)
    levels[6:9, 6:9] = 0
    levels[:6, 9:11] = levels[9:11, :6] = 2
    levels[6:11, 9:11] = levels[9:11, 6:11] = 3
    np.fill_diagonal(levels, -1)
    return levels


def nine_agents():
    rows = ["-3030321", "3-301032", "03-32103", "303-3210"]
    rows += ["0123-343", "30123-34", "230143-3", "1230343-"]
    near = [[-1 if level == "-" else int(level) for level in row] for row in rows]
    levels = np.pad(near, (0, 1), constant_values=5)
    levels[8, 8] = -1
    return levels


# The levels, their record, the levels of the one tight triangle, and a clustering for each step.
FORMS = [
    (
        twelve_agents(),
        "core-max-12-plastic.json",
        (0, 1, 3),
        ["010121220110", "001212011220", "000111122110"],
    ),
    (
        nine_agents(),
        "core-max-9-golden.json",
        (0, 2, 4),
        ["012102110", "121200120", "010111220", "012101210"],
    ),
]
each_form = pytest.mark.parametrize("levels, name, tight, clusterings", FORMS, ids=["ρ", "√φ"])


@each_form
def test_the_record_has_the_order_of_the_closed_form(levels, name, tight, clusterings):
    """test_records.py confirms that the record's core is empty, which depends only on the order."""
    path = files("propfair.instances").joinpath("records", name)
    record = json.loads(path.read_text(encoding="utf-8"))
    ranks = np.searchsorted(np.unique(record["distances"]), record["distances"]) - 1
    assert (ranks == levels).all()
    assert (record["k"], record["counts"]) == (3, [1] * len(levels))
    assert Fraction(record["value"]) > 1


@each_form
def test_powers_of_the_root_are_a_metric_with_one_tight_triangle(levels, name, tight, clusterings):
    short, middle, long = tight
    polynomial = np.zeros(long + 1)
    polynomial[[short, middle, long]] = 1, 1, -1
    root = max(np.roots(polynomial[::-1]).real)
    near = range(len(levels) - 1)
    triangles = {
        (*sorted([levels[i, j], levels[j, m]]), levels[i, m]) for i, j, m in permutations(near, 3)
    }
    assert tight in triangles
    assert all(root**a + root**b > root**c + 0.01 for a, b, c in triangles - {tight})


@each_form
def test_each_step_between_levels_bounds_the_value(levels, name, tight, clusterings):
    """In its clustering, every group that gains has a member who gains that step and no more."""
    n = len(levels)
    groups = np.array(list(combinations(range(n), n // 3)))
    inside = levels[groups[:, :, None], groups[:, None, :]].max(axis=2)
    for (low, high), text in zip(pairwise(range(levels.max())), clusterings, strict=True):
        labels = np.array(list(text))
        before = np.where(labels[:, None] == labels, levels, -1).max(axis=1)[groups]
        gaining = (before > inside).all(axis=1)
        assert len(set(text)) == 3 and gaining.any()
        assert ((before == high) & (inside == low)).any(axis=1)[gaining].all()
