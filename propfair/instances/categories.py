"""Points with columns of text, of which Gower and Hamming distance ask only what is equal.

Such points are an array of objects, in which each column is all floats or all strings.
"""

import math
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from propfair.errors import InputError
from propfair.instances.arithmetic import Floats, Numbers, numeric_array
from propfair.instances.gate import admitted, is_frame, is_pandas

TEXT_METRICS = ("gower", "hamming")


def is_gap(cell: object) -> bool:
    """Whether a cell is missing. The texts cover pandas' NA and NaT, without an import."""
    if isinstance(cell, str):
        return not cell.strip()
    if isinstance(cell, float):
        return math.isnan(cell)
    return cell is None or str(cell) in ("nan", "<NA>", "NaT")


def mixed_array(values: Any, what: str, text: Any = None) -> Numbers:
    """`numeric_array` for a table that may have text. `text` marks its columns, if known."""
    values = admitted(values, what)
    if isinstance(values, np.ndarray) and values.dtype.kind not in "OUT" and text is None:
        return numeric_array(values, what)
    table = values.astype(object) if is_pandas(values) else values  # a column at a time
    cells = np.array(table, dtype=object)
    cells = cells[:, None] if cells.ndim == 1 else cells
    if cells.ndim != 2 or cells.size == 0 or (text is not None and len(text) != cells.shape[1]):
        width = "" if text is None else f" of {len(text)} columns"
        raise InputError(f"{what} must be a full table{width}, but their shape is {cells.shape}")
    for row, column in np.argwhere(np.frompyfunc(is_gap, 1, 1)(cells))[:1]:
        raise InputError(
            f"{what} contain a missing value at row {row}, column {column} (counting from 0)"
        )
    is_text = np.frompyfunc(lambda cell: isinstance(cell, str), 1, 1)(cells).astype(bool)
    if text is None:
        types = values.dtypes if is_frame(values) else [getattr(values, "dtype", None)]
        text = is_text[0] | np.array([str(kind) == "category" for kind in types])
        for column in np.flatnonzero((is_text != is_text[0]).any(axis=0))[:1]:
            raise InputError(f"{what} mix text and numbers in column {column} (counting from 0)")
    if not text.any():
        return numeric_array(values, what)
    if any(isinstance(cell, Integral) and abs(int(cell)) > 2**53 for cell in cells[:, ~text].flat):
        raise InputError(f"floats cannot hold all the digits of {what}: write codes as text")
    mixed = numeric_array(np.where(text, 0.0, cells), what).astype(np.float64).astype(object)
    mixed[:, text] = np.frompyfunc(str, 1, 1)(cells[:, text])
    return mixed


def text_columns(points: Numbers) -> NDArray[np.bool_]:
    return np.array([isinstance(cell, str) for cell in points[0]])


def has_text(points: Numbers | None) -> bool:
    return points is not None and points.dtype == object and bool(text_columns(points).any())


def encoded(points: Numbers) -> Floats:
    """The points with a number for each category, in the order in which they first appear."""
    coded = points.copy()
    for column in np.flatnonzero(text_columns(points)):
        codes: dict[str, int] = {}
        coded[:, column] = [codes.setdefault(cell, len(codes)) for cell in points[:, column]]
    return coded.astype(np.float64)


def gower(left: Floats, right: Floats, text: NDArray[np.bool_], ranges: Floats) -> Floats:
    """The mean over the columns of each gap over its column's range, and of 1 for other text."""
    varies = ~text & (ranges > 0)
    total = np.zeros((len(left), len(right)))
    if varies.any():
        total += cdist(left[:, varies], right[:, varies], "cityblock", w=1 / ranges[varies])
    if text.any():
        total += cdist(left[:, text], right[:, text], "hamming") * text.sum()
    return total / len(text)
