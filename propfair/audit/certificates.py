"""Certificates: JSON files that hold an instance and a claim, for `propfair verify`."""

import itertools
import json
import math
import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from numbers import Rational
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from scipy.spatial import KDTree

from propfair.atomic import write_text
from propfair.errors import InputError
from propfair.instances.arithmetic import Number, Numbers, numeric_array
from propfair.instances.instance import MAX_MATRIX, MAX_POINTS, Instance
from propfair.models.loss import group_losses
from propfair.instances.metrics import Space

if TYPE_CHECKING:
    from propfair.reading.centers import Outcome
    from propfair.instances.sites import Sites

Certificate: TypeAlias = dict[str, Any]

FORMAT = 1
FULL_MATRIX = 500  # for more agents, an audit saves only the rows of its coalition
FULL_TABLE = 12  # for more agents, an audit saves only the losses of its clusters and coalition
_POINT_METRICS = ("euclidean", "sqeuclidean", "cityblock", "chebyshev")  # those `verify` knows


def instance_certificate(
    instance: Instance,
    *,
    k: int,
    axiom: str | None = None,
    losses: Sequence[str] = (),
    value: Number | None = None,
) -> Certificate:
    """The claim that an instance has this value or, without an axiom, just the instance."""
    head: Certificate = {"format": FORMAT, "claim": "instance", "k": int(k)}
    if axiom is not None:
        head |= {"claim": "instance-value", "axiom": axiom, "losses": list(losses)}
        head["value"] = _ratio(value)
    if instance.loss_function is not None:
        if instance.n > FULL_TABLE:
            raise InputError(f"a loss function can be saved for at most {FULL_TABLE} agents")
        return head | _loss_table(instance, [])
    fields = _geometry(instance, None)
    starts = np.flatnonzero(np.diff(instance.locations, prepend=-1)).tolist()
    if "points" in fields:
        fields["points"] = [fields["points"][a] for a in starts]
    else:
        fields["distances"] = [[fields["distances"][a][b] for b in starts] for a in starts]
    return head | fields | {"counts": np.diff([*starts, instance.n]).tolist()}


def clustering_certificate(
    instance: Instance,
    *,
    k: int,
    axiom: str,
    losses: Sequence[str],
    labels: Sequence[int],
    coalition: Sequence[int],
    lower: Number,
    upper: Number,
) -> Certificate:
    """The claim that a clustering's ratio is within bounds, and a coalition attains the lower."""
    head = {"format": FORMAT, "claim": "clustering-ratio", "k": int(k), "axiom": axiom}
    head |= {"losses": list(losses), **_witness(coalition, lower, upper)}
    head["labels"] = np.asarray(labels).tolist()
    if instance.loss_function is None:
        return head | _geometry(instance, coalition)
    clusters = [np.flatnonzero(np.equal(labels, label)).tolist() for label in np.unique(labels)]
    return head | _loss_table(instance, [*clusters, sorted(coalition)])


def centers_certificate(
    outcome: "Outcome", *, axiom: str, coalition: Sequence[int], lower: Number, upper: Number
) -> Certificate:
    """The same claim about centers."""
    head = {"format": FORMAT, "claim": "centers-ratio", "k": int(outcome.k), "axiom": axiom}
    spaces = [sites.space for sites in (outcome.centers, outcome.candidates) if sites is not None]
    # Which candidates are unchosen depends on every agent's distances.
    fields = _geometry(outcome.instance, None if "mpjr" in axiom else coalition, *spaces)
    for name, sites in (("centers", outcome.centers), ("candidates", outcome.candidates)):
        if sites is not None:
            head[name] = _sites(sites, "points" in fields)
    return head | _witness(coalition, lower, upper) | fields


def _witness(coalition: Sequence[int], lower: Number, upper: Number) -> Certificate:
    return {"lower": _ratio(lower), "upper": _ratio(upper), "coalition": [*map(int, coalition)]}


def _ratio(ratio: Any) -> str | float:
    return str(ratio) if isinstance(ratio, Rational) or ratio == math.inf else float(ratio)


def _entry(number: Any) -> int | str | float:
    if isinstance(number, Rational) and number.denominator == 1:
        return int(number.numerator)
    return _ratio(number)


def _distances(instance: Instance, block: Numbers) -> list[Any]:
    """Rows of distances in the user's units."""
    if not instance.exact:
        return (block * instance.unit).tolist()
    unit = int(instance.unit) if instance.unit % 1 == 0 else instance.unit
    return [[_entry(int(entry) * unit) for entry in row] for row in block.tolist()]


def _coordinates(instance: Instance, points: Numbers, space: Space) -> Numbers:
    """The points as given, unless the arithmetic needed them moved, as cosine does."""
    return points if instance.exact or space.unit == 1 else space.coordinates


def _is_portable(space: Space | None) -> bool:
    """Whether `verify` gets the same distances from the points. It rounds no noise to zero."""
    if space is None or space.metric not in _POINT_METRICS:
        return False
    if not space.noise:
        return True
    distinct = np.unique(space.coordinates, axis=0)
    gaps = KDTree(distinct).query(distinct, 2, distance_upper_bound=2 * space.noise**0.5)[0]
    return bool(np.isinf(gaps[:, 1]).all())


def _geometry(instance: Instance, needed: Sequence[int] | None, *more: Space | None) -> Certificate:
    points, space = instance.points, instance.space
    if points is not None and space is not None and all(map(_is_portable, (space, *more))):
        rows = _coordinates(instance, points, space).tolist()
        return {"metric": space.metric, "points": [[*map(_entry, row)] for row in rows]}
    if needed is None or instance.n <= FULL_MATRIX:
        return {"distances": _distances(instance, instance.unit_matrix)}
    block = instance.block(np.array(needed, dtype=np.intp), instance.everyone)
    known = dict(zip(needed, _distances(instance, block), strict=True))
    return {"distances": [known.get(agent) for agent in range(instance.n)]}


def _sites(sites: "Sites", as_points: bool) -> list[Any]:
    """A site is an agent's position, or else its coordinates or its distance to each agent."""
    instance, listed = sites.instance, sites.places.tolist()
    apart = np.flatnonzero(sites.places >= instance.n)
    if not len(apart):
        return listed
    if as_points:
        assert sites.points is not None and sites.space is not None
        points = _coordinates(instance, sites.points, sites.space)[sites.places[apart]]
        rows = [[*map(_entry, row)] for row in points.tolist()]
    else:
        rows = _distances(instance, sites.block(apart, instance.everyone))
    for site, row in zip(apart.tolist(), rows, strict=True):
        listed[site] = row
    return listed


def _loss_table(instance: Instance, needed: Iterable[Sequence[int]]) -> Certificate:
    if instance.n <= FULL_TABLE:
        sizes = range(1, instance.n + 1)
        needed = (g for size in sizes for g in itertools.combinations(range(instance.n), size))
    table = {
        _key(group): [*map(_entry, group_losses(instance, np.array(group), "arbitrary").tolist())]
        for group in needed
        if group
    }
    return {"counts": [1] * instance.n, "table": table}


def _key(group: Iterable[int]) -> str:
    return ",".join(map(str, sorted(group)))


def write_certificate(path: str | os.PathLike[str], certificate: Certificate) -> None:
    """Write strict JSON, a field or a row to a line. The file is either whole or untouched."""
    fields = []
    for name, value in certificate.items():
        text = json.dumps(value, allow_nan=False)
        if name in ("distances", "points"):
            text = text.replace("[[", "[\n    [").replace("], ", "],\n    ").replace("]]", "]\n  ]")
        fields.append(f"  {json.dumps(name)}: {text}")
    write_text(path, "{\n" + ",\n".join(fields) + "\n}\n")


@dataclass(frozen=True, eq=False)
class Saved:
    instance: Instance
    k: int | None
    labels: list[Any] | None
    fields: Certificate


def read_fields(path: str | os.PathLike[str]) -> Certificate:
    try:
        fields = json.loads(Path(path).read_bytes(), object_pairs_hook=_object, parse_float=_float)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON: {error}") from None
    if not isinstance(fields, dict) or "format" not in fields:
        raise InputError(f'{path} is not a certificate: it has no "format"')
    if fields["format"] != FORMAT:
        raise InputError(f"{path} has format {fields['format']!r}, which needs a later propfair")
    return fields


def _object(pairs: list[tuple[str, Any]]) -> Certificate:
    if len(fields := dict(pairs)) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InputError(f"the key {key!r} is repeated: keep one")
    return fields


def _float(text: str) -> float:
    number = float(text)
    if math.isinf(number) or (number == 0 and re.match(r"[-0.]*[1-9]", text)):
        raise InputError(f"the number {text[:40]} is past the range of floats: rescale the data")
    return number


def read_certificate(path: str | os.PathLike[str]) -> Saved:
    """The instance in a file, with one agent for each count. Its claim is not checked."""
    fields = read_fields(path)
    try:
        instance = _instance(fields)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        raise InputError(f"{path} is malformed: {error}") from None
    return Saved(instance, fields.get("k"), fields.get("labels"), fields)


def _number(entry: Any) -> Any:
    if isinstance(entry, list):
        return [*map(_number, entry)]
    if not isinstance(entry, str):
        return entry
    if re.search(r"[eE][-+]?[\d_]{4}", entry):  # Fraction would write out every digit
        raise InputError(f"the exponent of {entry[:40]!r} is past the limit of 999")
    return math.inf if entry == "inf" else Fraction(entry)


def _instance(fields: Certificate) -> Instance:
    if "table" in fields:
        n, losses = len(fields["counts"]), {g: _number(row) for g, row in fields["table"].items()}
        if len(losses) != 2**n - 1:
            raise InputError("it holds the losses of only some groups")
        return Instance.from_losses(n, lambda i, group: losses[_key(group)][sorted(group).index(i)])
    is_points = "points" in fields
    rows = _number(fields.get("points" if is_points else "distances"))
    if not isinstance(rows, list):
        raise InputError('it has no "distances" and no "points"')
    if None in rows:
        raise InputError("it holds only the distances of a coalition")
    counts = fields.get("counts", [1] * len(rows))
    if len(counts) != len(rows) or any(type(count) is not int or count < 0 for count in counts):
        raise InputError('"counts" must be a whole number for each row')
    if sum(counts) > (MAX_POINTS if is_points else MAX_MATRIX):
        raise InputError(f"{sum(counts):,} agents are too many")
    table, homes = numeric_array(rows, "its rows"), np.repeat(np.arange(len(rows)), counts)
    if is_points:
        if len(homes) * table[0].size > MAX_MATRIX**2:
            raise InputError(f"{len(homes):,} agents are too many for {table[0].size:,} columns")
        return Instance.from_points(table[homes], metric=fields.get("metric", "euclidean"))
    if table.shape != (len(rows), len(rows)):
        raise InputError("the distances must be a square matrix")
    return Instance.from_distances(table[np.ix_(homes, homes)])
