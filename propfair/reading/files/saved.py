"""What a program saved: an array in a .npy file, or the instance in a certificate.

docs/certificates.md has the format of certificates.
"""

import json
import math
import os
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from propfair.errors import InputError
from propfair.instances.arithmetic import Numbers, numeric_array
from propfair.instances.instance import MAX_MATRIX, MAX_POINTS, Instance
from propfair.instances.quota import QuotaRule, checked_rule

Certificate: TypeAlias = dict[str, Any]

FORMAT = 2
_SETTING = ("weights", "quota", "directed")  # format 1 has none of these
_MALFORMED = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


def read_array(path: Path) -> Numbers:
    try:
        return np.asarray(np.lib.format.open_memmap(path, mode="r"))  # no pickle is ever loaded
    except (ValueError, EOFError) as error:
        raise InputError(f"{path.name} is not a readable .npy array: {error}") from None


def group_key(group: Iterable[int]) -> str:
    return ",".join(map(str, sorted(group)))


@dataclass(frozen=True, eq=False)
class Saved:
    instance: Instance
    k: int | None
    quota: QuotaRule | None  # None if the file names none
    labels: list[Any] | None
    fields: Certificate

    def sites(self, key: str = "candidates") -> Numbers | None:
        """The "candidates" or the "centers" as an audit takes them: a row of coordinates for each
        if the file has points, or else a table of distances with a row for each agent.
        """
        fields, is_points = self.fields, "points" in self.fields
        if not fields.get(key):
            return None
        try:
            rows = fields["points" if is_points else "distances"]
            table = numeric_array(_number(listed_sites(fields, key, rows)), f"its {key}")
            return table if is_points else np.repeat(table.T, fields.get("counts", 1), axis=0)
        except InputError:
            raise
        except _MALFORMED as error:
            raise InputError(f"the {key} are malformed: {error}") from None


def listed_sites(fields: Certificate, key: str, rows: list[Any]) -> list[list[Any]]:
    """For each site, its coordinates or its distance from each row, as they are written."""
    ends = np.cumsum(fields.get("counts", [1] * len(rows)))

    def at_agent(agent: Any) -> list[Any]:
        if type(agent) is not int or not 0 <= agent < ends[-1]:
            raise InputError(f"one of the {key} is at {agent!r}, which is no agent's number")
        home = int(ends.searchsorted(agent, side="right"))
        if "points" not in fields:
            return [row[home] for row in rows]
        return rows[home] if isinstance(rows[home], list) else [rows[home]]

    return [x if isinstance(x, list) else at_agent(x) for x in fields.get(key) or []]


def read_fields(path: str | os.PathLike[str]) -> Certificate:
    try:
        fields = json.loads(Path(path).read_bytes(), object_pairs_hook=_object, parse_float=_float)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON: {error}") from None
    if not isinstance(fields, dict) or "format" not in fields:
        raise InputError(f'{path} is not a certificate: it has no "format"')
    if fields["format"] not in (1, FORMAT):
        raise InputError(f"{path} has format {fields['format']!r}, which needs a later propfair")
    if fields["format"] == 1 and (later := [key for key in _SETTING if key in fields]):
        raise InputError(f"{path}: the key {later[0]!r} needs format 2")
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
    """The instance in a file, with a row for each count or weight. Its claim is not checked."""
    return saved_of(read_fields(path), path)


def saved_of(fields: Certificate, path: object) -> Saved:
    """The same from its fields. Errors name the `path`."""
    try:
        instance, quota = _weighted(_instance(fields), fields), _quota(fields)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except _MALFORMED as error:
        raise InputError(f"{path} is malformed: {error}") from None
    return Saved(instance, fields.get("k"), quota, fields.get("labels"), fields)


def _number(entry: Any) -> Any:
    if isinstance(entry, list):
        return entry if {*map(type, entry)} <= {int, float} else [*map(_number, entry)]
    if not isinstance(entry, str):
        return entry
    if re.search(r"[eE][-+]?[\d_]{4}", entry):  # Fraction would write out every digit
        raise InputError(f"the exponent of {entry[:40]!r} is past the limit of 999")
    return math.inf if entry == "inf" else Fraction(entry)


def _quota(fields: Certificate) -> QuotaRule | None:
    if "quota" not in fields:
        return None
    rule = fields["quota"]
    with suppress(ValueError):  # or else it is a name
        rule = _number(repr(rule) if isinstance(rule, float) else rule)
    return checked_rule(rule)


def _weighted(instance: Instance, fields: Certificate) -> Instance:
    if "weights" not in fields:
        return instance
    if "counts" in fields:
        raise InputError('give "counts" or "weights", not both')
    return instance.with_weights(_number(fields["weights"]))


def _instance(fields: Certificate) -> Instance:
    if not isinstance(directed := fields.get("directed", False), bool):
        raise InputError(f'"directed" is true or false, not {directed!r}')
    if directed and "distances" not in fields:
        raise InputError('only "distances" can be directed')
    if "table" in fields:
        n, losses = len(fields["counts"]), {g: _number(row) for g, row in fields["table"].items()}
        if len(losses) != 2**n - 1:
            raise InputError("it holds the losses of only some groups")
        return Instance.from_losses(
            n, lambda i, group: losses[group_key(group)][sorted(group).index(i)]
        )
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
    return Instance.from_distances(table[np.ix_(homes, homes)], directed=directed)
