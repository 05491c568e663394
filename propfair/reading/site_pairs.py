"""Distances as routing tools write them: a row for each pair of an agent and a site."""

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from propfair.errors import InputError
from propfair.instances.arithmetic import Agents, Numbers
from propfair.instances.gate import is_pandas
from propfair.reading.alignment import has_ids
from propfair.reading.cells import (
    as_names,
    category_key,
    holds_numbers,
    is_missing,
    name_key,
    parse_numbers,
)
from propfair.reading.column_roles import (
    find_column,
    listing,
    names_an_id,
    names_weights,
    refuse_weights,
    texts_of,
)

_ID = r"(?:id|name|no|code|key|index|zone|oid|fid)?"
# For the agents and then the sites: the words that say which they are, and those for a way's ends.
_ROLES = [
    re.compile(rf"(?:{words}){_ID}")
    for words in ("agent|demand|demandpoint|incident", "site|candidate|facility|center|centre")
]
_ENDS = [
    re.compile(rf"(?:{words}){_ID}")
    for words in (
        "from|origin|orig|source|src|start|input|in",
        "to|destination|dest|dst|target|end|near",
    )
]
_NO_DISTANCE = re.compile(
    r".*rank|o(?:bject)?id|fid|.*(?:lat|latitude|lon|lng|longitude)|"
    r"(?:from|to|origin|destination|near)?[xy]"
)
_EVERY_PAIR = (
    "A ratio can depend on any distance, so list every pair: route without a cutoff, and give a "
    "site that cannot be reached a distance above all real ones"
)


NAME_THE_ENDS = (
    'pass pd.DataFrame(pairs, columns=["agent", "site", "distance"]) as X, with '
    'candidates="precomputed"'
)


def _word(name: object) -> str:
    return re.sub(r"[\W_]+", "", name_key(name))


def _headed(names: Sequence[Hashable], *patterns: re.Pattern[str]) -> int | None:
    words = [*map(_word, names)]
    return next((c for p in patterns for c, word in enumerate(words) if p.fullmatch(word)), None)


def named_ends(names: Sequence[Hashable]) -> tuple[int, int] | None:
    """The columns of the agents and of the sites, if their names say so."""
    agents, sites = (_headed(names, *patterns) for patterns in zip(_ROLES, _ENDS, strict=True))
    return None if agents is None or sites is None or len(names) < 3 else (agents, sites)


def pair_ends(frame: Any) -> tuple[int, int] | None:
    """The same if the rows bear it out, or else two first columns that can only be the ends."""
    if named := named_ends(list(frame.columns)):
        agents, sites = (frame.iloc[:, end] for end in named)
        return None if agents.is_unique and sites.nunique() > 1 else named
    if frame.shape[1] < 3 or frame.iloc[:, 0].is_unique or frame.iloc[:, 1].is_unique:
        return None
    first, second, third = (holds_numbers(texts_of(frame.iloc[:200, c])) for c in range(3))
    agents, sites = (_headed(frame.columns[:2], role) for role in _ROLES)
    is_plain = frame.shape[1] == 3 and third and not (first and second)
    is_told = not (first or second) or (agents, sites) != (None, None)
    if is_plain or (is_told and _is_grid(frame.iloc[:, :2])):
        return (1, 0) if agents == 1 or sites == 0 else (0, 1)
    return None


def _is_grid(ends: Any) -> bool:
    """Whether two columns hold most pairs of their values, and none twice."""
    return _fills_grid(*(ends.iloc[:, c].factorize(use_na_sentinel=False)[0] for c in (0, 1)))


def _fills_grid(first: Agents, second: Agents) -> bool:
    """The same for two columns of codes, which count from 0."""
    height, width = (int(codes.max(initial=0)) + 1 for codes in (first, second))
    is_full = min(height, width) > 1 and len(first) >= 0.7 * height * width
    return is_full and np.bincount(first * width + second).max() == 1


def numbered_ends(values: Any) -> tuple[int, int] | None:
    """How many there are at each end, if a bare table reads as agent, site and distance."""
    table = np.asarray(values, dtype=object) if isinstance(values, list | tuple) else values
    if not isinstance(table, np.ndarray) or table.shape[1:] != (3,) or len(table) < 6:
        return None
    try:
        ends = np.asarray(table[:, :2], dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        return None
    if (ends != ends.round()).any():
        return None
    codes = [np.unique(end, return_inverse=True)[1] for end in ends.T]
    # A few small distances can fill a grid by chance, but hardly in the order of a list.
    keys = codes if len(table) >= 12 else [a * len(table) + b for a, b in (codes, codes[::-1])]
    is_ordered = any((np.diff(key) >= 0).all() for key in keys)
    if (is_ordered or len(table) >= 30) and _fills_grid(*codes):
        return int(codes[0].max()) + 1, int(codes[1].max()) + 1
    return None


def refuse_unnamed_pairs(frame: Any) -> None:
    """For a table of distances, whose first two columns may be numbered ends instead."""
    is_telling = frame.shape[1] >= 3 and len(frame) >= (6 if frame.shape[1] == 3 else 12)
    if is_telling and _is_grid(frame.iloc[:, :2]):
        raise InputError(
            "the table looks like a list of pairs: name its first two columns agent and site or, "
            "if each column is a candidate, add a first column of ids"
        )


@dataclass(frozen=True, eq=False)
class SitePairs:
    """Agents and sites are in the order of their first rows or, if they are numbered, of that."""

    frame: Any
    ends: tuple[int, int]
    agents: list[Hashable]
    sites: list[Hashable]
    rows: Agents  # of the frame, for each agent and site

    @classmethod
    def of(cls, frame: Any, ends: tuple[int, int]) -> "SitePairs":
        for key in str, category_key:  # spellings merge only where that can complete the list
            (agents, down), (sites, across) = (_ids(frame.iloc[:, end], key) for end in ends)
            if len(agents) * len(sites) <= len(frame):
                break
        pairs = down * len(sites) + across
        listed, first = np.unique(pairs, return_index=True)
        if len(listed) < len(pairs):
            row = np.setdiff1d(np.arange(len(pairs)), first)[0]
            pair = f"{agents[down[row]]}, {sites[across[row]]}"
            raise InputError(f"row {frame.index[row]}: the pair {pair} is repeated")
        if lacking := len(agents) * len(sites) - len(listed):
            gap = int(np.append(listed != np.arange(len(listed)), True).argmax())
            pair = f"from {agents[gap // len(sites)]} to {sites[gap % len(sites)]}"
            more = f", and {lacking - 1:,} more" * (lacking > 1)
            raise InputError(f"the list lacks the distance {pair}{more}. {_EVERY_PAIR}")
        return cls(frame, ends, agents, sites, first.reshape(len(agents), len(sites)))

    def distance_column(self, ignore: Sequence[Hashable] = ()) -> int:
        """The one column of numbers that is left."""
        names = list(self.frame.columns)
        taken = {*self.ends, *(find_column(names, name) for name in ignore)}
        able = [c for c in range(len(names)) if c not in taken]
        if len(able) > 1:
            able = [c for c in able if _may_be_distance(names[c], self.frame.iloc[:, c])]
        if len(able) != 1:
            shown = listing([names[c] for c in able] or names)
            raise InputError(
                f"cannot tell which column holds the distances ({shown}): keep just one, or give "
                "the list as DATA, with --candidates precomputed and --columns"
            )
        return able[0]

    def table(self, column: int, parse: Callable[..., Numbers] = parse_numbers) -> Numbers:
        """A row per agent and a column per site. `parse` reads text, as `parse_numbers` does."""
        cells, title = self.frame.iloc[:, column], self.frame.columns[column]

        def place(row: int, _: int = 0) -> str:
            return f"row {self.frame.index[row]}, column {title}"

        if cells.dtype.kind in "iuf":
            values = cells.to_numpy(na_value=np.nan) if cells.hasnans else cells.to_numpy()
            gaps = np.flatnonzero(~np.isfinite(values)).tolist()
        else:
            texts = texts_of(cells)
            gaps = [row for row, text in enumerate(texts) if is_missing(text)]
            values = None if gaps else parse([texts], place)[:, 0]
        if gaps:
            raise InputError(f"{place(gaps[0])}: the distance is missing. {_EVERY_PAIR}")
        for row in np.flatnonzero(values < 0).tolist():
            raise InputError(f"{place(row)}: the distance {values[row]} is negative. {_EVERY_PAIR}")
        return values[self.rows]

    def by_agent(self, column: int) -> Any:
        """A column that repeats one value for each agent, such as its weight."""
        cells = self.frame.iloc[:, column]
        codes = cells.factorize()[0][self.rows]
        for agent in np.flatnonzero((codes != codes[:, :1]).any(axis=1)).tolist():
            raise InputError(f"the column {cells.name} has several values for {self.agents[agent]}")
        return cells.iloc[self.rows[:, 0]]


def _ids(column: Any, key: Callable[[str], str]) -> tuple[list[Hashable], Agents]:
    """The distinct ids, and each row's place among them."""
    codes, distinct = column.factorize()
    texts = [str(name).strip() for name in distinct.tolist()]
    if (blank := (codes < 0) | np.isin(codes, [c for c, x in enumerate(texts) if not x])).any():
        raise InputError(f"row {column.index[blank.argmax()]}: the {column.name} is missing")
    spelling: dict[str, str] = {}
    ids: list[Any] = as_names([spelling.setdefault(key(text), text) for text in texts])
    ordered = sorted({*ids}) if isinstance(ids[0], int) else [*dict.fromkeys(ids)]
    places = {name: place for place, name in enumerate(ordered)}
    return ordered, np.array([places[name] for name in ids])[codes]


def _may_be_distance(name: Hashable, column: Any) -> bool:
    word = _word(name)
    is_end = any(pattern.fullmatch(word) for pattern in _ROLES + _ENDS)
    is_other = is_end or names_an_id(name) or names_weights(name) or _NO_DISTANCE.fullmatch(word)
    return not is_other and holds_numbers(texts_of(column.iloc[:200]))


def _has_keys(weights: Any) -> bool:
    return isinstance(weights, Mapping) or (is_pandas(weights) and has_ids(weights.index))


def pivoted(frame: Any, weights: Any = None) -> tuple[Any, Any] | None:
    """A frame of pairs as one with a row per agent, and the weights if they were a column of it.

    None if it is no list of pairs.
    """
    import pandas as pd

    if frame.index.nlevels == 2 and (frame.shape[1] == 1 or named_ends([*frame.index.names, ""])):
        flat = frame.reset_index(allow_duplicates=True)  # the ends may be its index
        frame = flat if pair_ends(flat) or _is_grid(flat.iloc[:, :2]) else frame
    if (ends := pair_ends(frame)) is None:
        refuse_unnamed_pairs(frame)
        return None
    pairs, in_column = SitePairs.of(frame, ends), isinstance(weights, str)
    table = pairs.table(pairs.distance_column([weights] * in_column))
    if in_column:
        weights = pairs.by_agent(find_column(list(frame.columns), weights)).to_numpy()
    elif weights is None:
        refuse_weights(list(frame.columns))
    elif not (isinstance(pairs.agents[0], int) or _has_keys(weights)):
        raise InputError(
            "a list of pairs gives its agents no order: pass the weights as a dict or a Series by "
            "id, or as a column of the list"
        )
    index = pd.Index(pairs.agents, name=frame.columns[ends[0]])
    return pd.DataFrame(table, index, pairs.sites), weights
