"""Without a metric, a table of pairs is refused and a table of points is not."""

import itertools
from fractions import Fraction

import numpy as np
import pytest

from propfair.errors import InputError
from propfair.reading.pair_tables import refuse_pair_table

LINE = np.array([0, 1, 3, 20, 22, 25])
DISTANCES = abs(LINE[:, None] - LINE)
PAIRS = np.array([[a, b, DISTANCES[a, b]] for a, b in itertools.combinations(range(6), 2)])
MELTED = np.array([[a, b, DISTANCES[a, b]] for a, b in np.ndindex(6, 6)])


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (DISTANCES, "a distance matrix"),
        (DISTANCES[:3, :3].astype(object) * Fraction(10**400, 3), "a distance matrix"),
        (np.triu(DISTANCES), "a distance matrix"),
        ((DISTANCES + np.triu(DISTANCES))[:4, :4], "a distance matrix"),
        (1 - DISTANCES / 25, "similarities"),
        (np.outer(LINE, LINE), "similarities"),
        (np.where(DISTANCES == 25, -1, DISTANCES), "gaps"),
        (PAIRS, "list of pairs"),
        (PAIRS[1:] * 1.0, "list of pairs"),
        (PAIRS.astype(str).astype(object), "list of pairs"),
        (MELTED, "list of pairs"),
    ],
)
def test_tables_of_pairs_are_refused(table, cause):
    with pytest.raises(InputError, match=f"{cause}.*--metric precomputed"):
        refuse_pair_table(table)


def test_names_tell_a_table_of_pairs():
    table = np.array([[5, 1, 2], [7, 3, 3], [2, 9, 4]])
    refuse_pair_table(table, range(3), range(3))
    with pytest.raises(InputError, match="matrix of pairs"):
        refuse_pair_table(table, ["a", "b", "c"], ["c", "a", "b"])
    with pytest.raises(InputError, match="list of pairs"):
        refuse_pair_table(table, None, ["Source", "Target", "km"])


def test_ordinary_points_pass():
    rng = np.random.default_rng(0)
    tables = [np.eye(3), np.eye(8), np.ones((4, 4)), np.array(list(np.ndindex(4, 4, 4)))]
    tables += [np.array([[x, y, x * y] for x, y in np.ndindex(5, 5)]), np.array([[0, 1], [1, 0]])]
    tables += [rng.integers(0, 10, (n, d)) for n in range(2, 13) for d in (3, n) for _ in range(20)]
    assert [refuse_pair_table(table) for table in tables] == [None] * len(tables)
