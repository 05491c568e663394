"""Tables that relate agents in pairs, whose rows must not be taken for points."""

import math
import re
from collections.abc import Hashable, Sequence
from itertools import chain

import numpy as np

from propfair.errors import InputError
from propfair.instances.arithmetic import Numbers
from propfair.instances.sparse_points import dense

_ENDS = re.compile(
    r"(?:from|source|src|origin)(\S*) (?:to|target|dst|dest|destination)\1 "
    r"|(id|node|var|item)_?1 \2_?2 (?!\2_?3)"
)
_PRECOMPUTED = 'metric="precomputed" (--metric precomputed)'
_OR_POINTS = 'or metric="euclidean" (--metric euclidean) if its rows are points'


def refuse_pair_table(
    values: Numbers,
    rows: Sequence[Hashable] | None = None,
    columns: Sequence[Hashable] | None = None,
) -> None:
    """For data without a metric: refuse a matrix of distances or similarities, or a pair list."""
    if values.ndim != 2 or values.shape[0] < 2:
        return
    refuse_pair_list(values, columns)
    if values.shape[0] != values.shape[1] or (table := _scaled(values)) is None:
        return
    if not (_same_names(rows, columns) or _relates_pairs(table)):
        return
    if abs(table.diagonal()).max() <= 1e-6 and table.min() >= -1e-6:
        raise InputError(
            f"the table looks like a distance matrix: give {_PRECOMPUTED}, {_OR_POINTS}"
        )
    raise InputError(
        "the table looks like a matrix of pairs, such as similarities or distances with gaps: "
        f"give {_PRECOMPUTED} once it holds distances, none negative and 0 from each agent to "
        f"itself, {_OR_POINTS}"
    )


def refuse_pair_list(values: Numbers, columns: Sequence[Hashable] | None) -> None:
    """The values may be text, since a list of pairs often names its agents."""
    if values.shape[0] > 1 and values.shape[1] == 3 and _lists_pairs(values, columns):
        raise InputError(
            f"the table looks like a list of pairs: give {_PRECOMPUTED} to read a file of three "
            f"such columns as distances (in Python, with load_dataset), {_OR_POINTS}. For pairs of "
            'an agent and a site, give candidates="precomputed" (--candidates precomputed)'
        )


def _scaled(values: Numbers) -> Numbers | None:
    """As floats of size 1 at most, so that one tolerance serves. None if they are not numbers."""
    try:
        table = values if values.dtype == object else values.astype(np.float64)
        size = abs(table).max()
        return (table / size).astype(np.float64, copy=False) if 0 < size < np.inf else None
    except (TypeError, ValueError):
        return None


def _same_names(rows: Sequence[Hashable] | None, columns: Sequence[Hashable] | None) -> bool:
    if rows is None or columns is None:
        return False
    names = [{str(name).casefold() for name in side} for side in (rows, columns)]
    return names[0] == names[1] != set(map(str, range(len(rows))))  # positions are no names


def _relates_pairs(table: Numbers) -> bool:
    """Symmetric, or level on the diagonal. The smaller the table, the more may be chance."""
    n, corner = table.shape[0], table[0, 0]
    if n < 3 or (table != 0).sum() == (table.diagonal() != 0).sum() or table.min() == table.max():
        return False  # one-hot rows, or copies of one point
    level = np.ptp(table.diagonal()) <= 1e-6
    if abs(table - table.T).max() <= 1e-6:
        return bool(level or n > 3)
    return bool(level and (n > 5 or (n > 3 and (abs(dense(table) - corner) <= 1e-6).sum() == n)))


def names_ends(columns: Sequence[Hashable]) -> bool:
    """Whether the first two names are such as from and to, and start no series of variables."""
    return bool(_ENDS.match(" ".join(map(str, columns)).lower()))


def _lists_pairs(values: Numbers, columns: Sequence[Hashable] | None) -> bool:
    """Whether the first two columns are named as ends, or run through nearly all pairs once."""
    ends = values[:, :2]
    if any(isinstance(end, float) and end % 1 for end in ends[:2000].ravel().tolist()):
        return False
    if (named := columns is not None and names_ends(columns)) or len(ends) < 6:
        return named
    is_text = ends.dtype.kind not in "biuf"
    head = ends[: 3 * math.isqrt(len(ends))]  # enough to show too many agents, or a pair twice
    pairs = {*map(tuple, (head.astype(str) if is_text else head).tolist())}
    if len(pairs) < len(head) or len({*chain(*pairs)}) ** 2 > 4 * len(ends):
        return False
    agents, codes = np.unique(ends.astype(str) if is_text else ends, return_inverse=True)
    n, (first, second) = len(agents), codes.reshape(-1, 2).T
    if n < 4 or len(ends) < 0.45 * n * (n - 1) or len(np.unique(first * n + second)) < len(ends):
        return False
    if (own := first == second).any():  # else a grid of points, with a height at each
        return bool(own.sum() == n and len(set(values[own, 2])) == 1 < len(set(values[:, 2])))
    one_way = is_text or (first < second).all() or (first > second).all()
    return bool(one_way or len(ends) >= 0.9 * n * (n - 1))
