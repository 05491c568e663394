"""What the columns of a table are for: ids, labels, features, or nothing."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from propfair.errors import InputError
from propfair.instances.arithmetic import Agents, Numbers
from propfair.reading.cells import as_names, holds_numbers, is_missing, is_vector, name_key

# Best first: where several columns could name the agents, the earliest pattern wins.
_ID_NAMES = [
    re.compile(r"ids?|identifier|uuid"),
    re.compile(r".+[ _.-]id|id[ _.-].+|(customer|user|agent|sample|patient|student|row)id"),
    re.compile(r"name|key|agent|.+[ _.-](name|no\.?|nr\.?|number|#)"),
    re.compile(r"|#|unnamed: 0(\.\d)?|index|idx|row|row ?num|no\.?|nr\.?|s\.? ?no\.?|serial|obs"),
]
_LABEL_NAME = re.compile(r"(.+[ _.-])?(cluster|label|segment)s?([ _.-]?(id|no|\d+))?|class|target")
# Names that say how many agents a row stands for. A bare weight or wt is as often a body's, and a
# count or a frequency is a usual feature.
_WEIGHTS_NAME = re.compile(
    r"(total|tot|resident|census|est)? ?(population|pop) ?(total|count|size|est|estimate)? ?\d*"
    r"|(number of |num |n )?(inhabitants|residents)|(number of|num|n) (people|persons)|head ?count"
    r"|(sample|sampling|survey|design|case|row|obs|instance|freq|frequency|population|pop|person"
    r"|household|hh) ?(weights?|wgt|wt)|weights|[afp]weight"
    r"|fnlwgt|fnlwt|perwt|p?wgtp|wtfinl|asecwt"
)
_DATE = re.compile(r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4})([ T].*)?")
_COORDINATE = re.compile(r"[xyzt]\d*|pos(ition)?|value|time")
_FRACTIONAL = re.compile(r"[.,]\d*[1-9]")
_TELLING_ROWS = 8  # rows; in fewer, a column may match a pattern by chance


@dataclass(frozen=True)
class Roles:
    ids: list[Hashable] | None
    features: list[int]  # positions of columns
    notes: tuple[str, ...]
    free: list[int]  # the columns whose role the user left open
    id_place: int | None = None  # of the column that the ids come from


class Labels(NamedTuple):
    codes: Agents  # each agent's cluster, as a position in `names`
    names: Sequence[Hashable]
    title: Hashable = None  # of the series that they came in
    verbatim: bool = False  # whether a program passed these very values, as it may a column's


def names_an_id(name: object) -> bool:
    return _id_rank(name) < len(_ID_NAMES)


def names_labels(name: object) -> bool:
    return bool(_LABEL_NAME.fullmatch(_key(name)))


def names_weights(name: object) -> bool:
    words = re.sub(r"[(\[].*|[\W_]+", " ", _key(name)).split()
    return bool(_WEIGHTS_NAME.fullmatch(" ".join(words)))


def names_a_role(name: object) -> bool:
    return names_an_id(name) or names_labels(name)


def _key(name: object) -> str:
    """A name's words, also from the levels of a MultiIndex and from CustomerID."""
    text = " ".join(map(str, name)) if isinstance(name, tuple) else str(name)
    return name_key(re.sub(r"(?<=[a-z])(?=I[dD]$)", " ", text.strip()))


def _id_rank(name: object) -> int:
    key = _key(name)
    return next((rank for rank, p in enumerate(_ID_NAMES) if p.fullmatch(key)), len(_ID_NAMES))


def find_column(names: Sequence[Hashable], wanted: Hashable) -> int:
    """The position of a column, whatever the letter case and spacing of its name."""
    matches = [place for place, name in enumerate(names) if name == wanted] or [
        place for place, name in enumerate(names) if name_key(name) == name_key(wanted)
    ]
    if len(matches) > 1:
        raise InputError(f"{len(matches)} columns are named {wanted!r}")
    if not matches:
        raise InputError(f"there is no column {wanted!r}: the columns are {listing(names)}")
    return matches[0]


def names_a_column(given: Any, titles: Sequence[Hashable]) -> bool:
    """Whether labels or weights are given by the name of their column."""
    if isinstance(given, tuple):  # a name in a MultiIndex, or else the values themselves
        return given in [title for title in titles if isinstance(title, tuple)]
    return isinstance(given, str | Integral) and not isinstance(given, bool)


def listing(names: Sequence[object], most: int = 12) -> str:
    shown = ", ".join(str(name) or "(unnamed)" for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")


def listed(column: Any) -> list[Any]:
    """The cells of a pandas column or index. Its own `tolist` is slow for text held by Arrow."""
    return (column.to_numpy(object) if column.dtype.name in ("str", "string") else column).tolist()


def texts_of(column: Any) -> list[str]:
    """A pandas column as text, in which a missing value is empty."""
    texts = [*map(str.strip, map(str, listed(column)))]
    for row in np.flatnonzero(column.isna()).tolist():
        texts[row] = ""
    return texts


def label_columns(values: Numbers, titles: Sequence[Hashable], labels: Labels) -> list[int]:
    """The features that are the labels once more, under the same names or as codes.

    A series' name alone does not tell, because `frame.x > 5` is still called x.
    """
    first = np.full(len(labels.names), len(values))
    np.minimum.at(first, labels.codes, np.arange(len(values)))
    levels = values[first]  # a row for each cluster
    level_within = (levels[labels.codes] == values).all(axis=0)
    if level_within.all() or len(levels) == 1:  # each cluster is one place, whatever is left out
        return []
    axes = [title for title in titles if _COORDINATE.fullmatch(_key(title))]
    found, telling = [], len(values) >= _TELLING_ROWS
    for place in np.flatnonzero(level_within).tolist():
        title, own = titles[place], levels[:, place]
        text, has_axes = isinstance(own[0], str), title in axes and len(axes) > 1
        whole = text or not (own % 1).any()
        equal = [*map(name_key, own)] == [*map(name_key, labels.names)]
        coded = equal or (whole and not (text or has_axes) and np.ptp(own) == len(own) - 1)
        named = _is_named(title)
        if len(set(own)) < len(own):
            continue
        # Two clusters often split on a real yes-or-no feature.
        sure = coded and (len(own) > 2 or (equal and labels.verbatim))
        if title == labels.title or (sure and telling and not has_axes):
            found.append(place)
        elif (coded and (telling or named)) or (whole and telling and named):
            raise InputError(
                f"the column {title} groups the rows as the labels do: pass labels={title!r} "
                "(--labels) if it holds them, or Instance.from_points(X) (--columns) if it is a "
                "feature"
            )
    return found


def weight_columns(values: Numbers, titles: Sequence[Hashable], weights: Numbers) -> list[int]:
    """The features that are the weights once more, in any unit."""
    found = []
    for place, (title, own) in enumerate(zip(titles, values.T, strict=True)):
        if len(titles) == 1 or isinstance(own[0], str) or not proportional(own, weights):
            continue
        telling = len(own) >= _TELLING_ROWS or (_is_named(title) and (own == weights).all())
        if names_weights(title) or (telling and own.min() < own.max()):
            found.append(place)
    return found if len(found) < len(titles) else []


def proportional(values: Numbers, weights: Numbers) -> bool:
    """Whether the weights are a positive multiple of the values, up to float32's rounding."""
    if not values.max() > 0 or not weights.max() > 0:
        return False
    ours, theirs = ((numbers / numbers.max()).astype(np.float64) for numbers in (values, weights))
    return np.allclose(ours, theirs, rtol=1e-6, atol=0)


def refuse_weights(titles: Sequence[Hashable]) -> None:
    """For features that the user did not choose."""
    for title in filter(names_weights, titles):
        raise InputError(
            f"the column {title} may say how many agents each row stands for: name it in --weights "
            "if it does, in --columns if it is a feature, or else in --ignore (in Python: "
            f"weights={title!r}, Instance.from_points(X[features]), or drop the column)"
        )


def _is_named(title: Hashable) -> bool:
    """Whether a column has more for a name than a number or the letter of an axis."""
    return not (_COORDINATE.fullmatch(_key(title)) or _key(title).isdecimal())


def assign_roles(
    frame: Any,
    *,
    id_column: Hashable | None = None,
    columns: Sequence[Hashable] | None = None,
    ignore: Sequence[Hashable] = (),
    indexed: bool = False,
    text: bool = False,
) -> Roles:
    """Find the ids and the features, which may be `text` if the metric takes that.

    With `indexed`, the frame's index already names the agents.
    """
    names = list(frame.columns)
    chosen = [find_column(names, name) for name in columns or ()]
    taken = {find_column(names, name) for name in ignore}
    given_id = None if id_column is None else find_column(names, id_column)
    for place in chosen:
        if place in taken or place == given_id or chosen.count(place) > 1:
            raise InputError(f"the column {names[place]!r} is named for two uses")
    free = [place for place in range(len(names)) if place not in {*chosen, *taken, given_id}]
    kinds = {place: _kind(names[place], frame.iloc[:, place], place) for place in free}
    for place in [p for p in free if kinds[p] == "text"] if text and not chosen else ():
        leads = place == free[0] and not (indexed or given_id or any(map(names_an_id, names)))
        kinds[place] = _text_kind(names[place], frame.iloc[:, place], leads)
    if not chosen and (stacked := [names[p] for p in free if kinds[p] == "vectors"]):
        raise InputError(
            f"the column {stacked[0]} holds vectors: pass np.stack of it, or drop it (--ignore)"
        )
    if not chosen and "feature" not in kinds.values():  # 1, 2, 3… alone are points on a line
        kinds |= {p: "feature" for p in free if kinds[p] == "row numbers"}
    id_place, ids = given_id, None
    if given_id is not None:
        ids = _ids(frame.iloc[:, given_id])
        if ids is None:
            raise InputError(_id_fault(names[given_id], frame.iloc[:, given_id]))
    else:
        able = [p for p in free if kinds[p] in ("id", "row numbers", "text")]
        for place in sorted(able, key=lambda p: (_id_rank(names[p]), kinds[p] == "row numbers")):
            if (not indexed or _id_rank(names[place]) < 2) and (ids := _ids(frame.iloc[:, place])):
                id_place = place
                break
    notes = []
    if id_place is not None and given_id is None:
        notes.append(f"The column {listing([names[id_place]])} names the agents.")
    for kind in () if chosen else ("text", "dates", "id", "row numbers", "labels", "empty"):
        if left := [names[p] for p in free if kinds[p] == kind and p != id_place]:
            notes.append(f"Left out as {'ids' if kind == 'id' else kind}: {listing(left)}.")
    features = chosen or [place for place in free if kinds[place] == "feature"]
    if not features:
        way_out = ". For text, give the metric gower or hamming" * ("text" in kinds.values())
        what = "features" if text else "numeric features"
        raise InputError(f"no column holds {what}: the columns are {listing(names)}{way_out}")
    return Roles(ids, features, tuple(notes), [] if chosen else free, id_place)


def _kind(name: Hashable, column: Any, place: int) -> str:
    whole: Any = None
    if column.dtype.kind in "biuf":
        values = column.to_numpy(dtype=np.float64, na_value=np.nan)
        if np.isnan(values).all():
            return "empty"
        if (np.isnan(values) | (values == np.floor(values))).all():
            whole = values
    elif column.dtype.kind != "O" or column.dtype.name == "category":
        return "text"
    elif all(isinstance(cell, Fraction) for cell in column):
        return "feature"
    elif any(map(is_vector, column.iloc[:100])):
        return "vectors"
    else:
        texts = texts_of(column)
        if all(map(is_missing, texts)):
            return "empty"
        if not holds_numbers(texts):
            return "text"
        if all(map(str.isdecimal, texts)):
            if any(x[0] == "0" and len(x) > 2 for x in texts):
                return "text"  # codes, such as 00501
            whole = np.fromiter(map(float, texts), np.float64, len(texts))
        elif not any(map(_FRACTIONAL.search, texts)):
            whole = np.array([float(text) if text.isdecimal() else np.nan for text in texts])
    unnamed = _key(name) in ("", "unnamed: 0")
    if (unnamed and place == 0) or (whole is not None and (unnamed or _key(name) == "index")):
        return "id"  # as pandas saves its index, which may have repeats
    if whole is None:
        return "feature"
    if names_labels(name):
        return "labels"
    distinct = len(np.unique(whole, equal_nan=False)) == len(whole)
    if _id_rank(name) < 2 or (names_an_id(name) and distinct):
        return "id"
    numbered = name == 0 or (isinstance(name, str) and name.isdecimal())
    coordinate = numbered or _COORDINATE.fullmatch(_key(name))
    counts = distinct and np.ptp(whole) == len(whole) - 1  # in any order, as rows get shuffled
    if counts and len(whole) >= _TELLING_ROWS and not coordinate:
        return "row numbers" if whole.min() in (0, 1) or whole.min() >= 100 else "feature"
    return "feature"


def holds_text(column: Any) -> bool:
    """Whether a pandas column has categories, rather than quantities."""
    return _kind("x", column, 1) == "text"


def describes_agents(name: Hashable, column: Any) -> bool:
    """Whether a pandas column says what agents are like: it holds no ids, labels or vectors."""
    if (kind := _kind(name, column, 1)) == "text":
        kind = _text_kind(name, column, leads=True)
    return kind in ("feature", "dates")


def _text_kind(name: Hashable, column: Any, leads: bool) -> str:
    """Text that differs in every row says nothing of who is near. In few rows that may be chance,
    unless the column `leads` a table that has no other ids.
    """
    texts = [text for text in texts_of(column) if text]
    if column.dtype.kind in "mM" or (texts and all(map(_DATE.fullmatch, texts))):
        return "dates"
    if names_labels(name):
        return "labels"
    distinct = len(set(texts))
    if _id_rank(name) < 2 or (names_an_id(name) and 2 * distinct > len(texts)):
        return "id"
    return "id" if distinct == len(texts) and (leads or distinct >= _TELLING_ROWS) else "feature"


def _ids(column: Any) -> list[Hashable] | None:
    """The column as ids, unless one is missing or repeated."""
    if column.dtype.kind in "iu":
        return column.tolist() if column.is_unique and not column.hasnans else None
    texts = texts_of(column)
    ids = as_names(texts)
    return ids if all(texts) and len(set(ids)) == len(ids) else None


def _id_fault(name: Hashable, column: Any) -> str:
    seen = {"": None}
    for row, text in zip(column.index, texts_of(column), strict=True):
        if name_key(text) in seen:
            cause = f"the id {text!r} is used twice" if text else "the id is missing"
            return f"row {row}, column {name}: {cause}"
        seen[name_key(text)] = None
    return f"the column {name} does not name each agent once"
