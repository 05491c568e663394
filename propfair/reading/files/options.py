"""The options for reading a file, and the columns or further files that they name."""

import os
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from propfair.errors import prefixed
from propfair.reading.cells import name_key
from propfair.reading.column_roles import find_column


@dataclass(frozen=True)
class Reading:
    """How to read a file, as `load_dataset` documents it."""

    id_column: str | None = None
    columns: str | Sequence[str] | None = None
    ignore: str | Sequence[str] | None = None
    metric: str | None = None
    header: bool | None = None
    decimal: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    weights: str | None = None
    directed: bool = False


def is_file(name: str | Path) -> bool:
    return os.path.exists(name) and not os.path.isdir(name)


def in_column(name: str | None, names: Sequence[Hashable]) -> bool:
    """Whether labels or weights are to be found among these columns, and not in a file."""
    return name is not None and (not is_file(name) or name_key(name) in map(name_key, names))


def named_column(names: Sequence[Hashable], name: Any, what: str) -> int:
    with prefixed(f"the {what} {name!r} are not a file, and "):
        return find_column(names, name)


def column_list(given: str | Sequence[str] | None, known: Sequence[Hashable] = ()) -> list[str]:
    """A list of columns. A name that has a comma in it is not split."""
    if given is None or not isinstance(given, str):
        return list(given or ())
    names: list[str] = []
    pieces, keys = given.split(","), {name_key(name) for name in known}
    while pieces:
        spans = (n for n in range(len(pieces), 1, -1) if name_key(",".join(pieces[:n])) in keys)
        span = next(spans, 1)
        names.append(",".join(pieces[:span]).strip())
        del pieces[:span]
    return [name for name in names if name]
