"""Certificates: JSON files that hold an instance and a claim, for `propfair verify`."""

import itertools
import json
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from numbers import Rational
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from propfair.atomic import replacing
from propfair.audit.any_axiom import AnyAxiom
from propfair.errors import InputError
from propfair.instances.arithmetic import Number, Numbers
from propfair.instances.clustering import Clustering
from propfair.instances.equal_rows import first_equal_dense
from propfair.instances.group import Group
from propfair.instances.instance import Instance
from propfair.instances.interval import Interval
from propfair.instances.metrics import Space
from propfair.instances.placement import Placement
from propfair.instances.quota import QuotaRule
from propfair.instances.sites import Sites
from propfair.models.loss import FunctionLoss, Loss
from propfair.reading.files.saved import FORMAT, Certificate, group_key

FULL_MATRIX = 500  # for more agents, an audit with no proof saves only the rows of its coalition
FULL_TABLE = 12  # for more agents, an audit saves only the losses of its clusters and coalition
# In one table. More take gigabytes to write, and make a file that the checker does not read.
MAX_FLOATS, MAX_EXACT = 25_000_000, 60_000_000
_MAX_PAIRS = 10**10  # within the groups of a table of losses
_ROWS_AT_ONCE = 10_000
_POINT_METRICS = ("euclidean", "sqeuclidean", "cityblock", "chebyshev")  # those `verify` knows


def instance_certificate(
    instance: Instance,
    *,
    k: int,
    quota: QuotaRule = "hare",
    axiom: str | None = None,
    losses: Sequence[str] = (),
    value: Number | None = None,
) -> Certificate:
    """The claim that an instance has this value or, without an axiom, just the instance."""
    head: Certificate = {"format": FORMAT, "claim": "instance", "k": int(k), **quota_field(quota)}
    if axiom is not None:
        head |= {"claim": "instance-value", "axiom": axiom, "losses": list(losses)}
        head["value"] = _ratio(value)
    if instance.loss_function is not None:
        if instance.n > FULL_TABLE:
            raise InputError(f"a loss function can be saved for at most {FULL_TABLE} agents")
        return head | loss_table(instance, FunctionLoss(), [])
    fields = _geometry(instance, None)
    if instance.weighting is not None:
        return head | fields
    starts = np.flatnonzero(np.diff(instance.locations, prepend=-1)).tolist()
    if "points" in fields:
        fields["points"] = [fields["points"][a] for a in starts]
    else:
        fields["distances"] = [[fields["distances"][a][b] for b in starts] for a in starts]
    return head | fields | {"counts": np.diff([*starts, instance.n]).tolist()}


def audit_certificate(
    subject: Clustering | Placement,
    axiom: AnyAxiom,
    loss: Loss | None,
    group: Group,
    bounds: Interval,
    steps: list[str],
) -> Certificate:
    """The claim that a ratio is within bounds, and that a coalition attains the lower.

    `steps`, if there are any, prove the upper bound.
    """
    kind = "centers-ratio" if isinstance(subject, Placement) else "clustering-ratio"
    instance, quota, members = subject.instance, subject.quota, group.agents.tolist()
    head: Certificate = {"format": FORMAT, "claim": kind, "k": quota.k, **quota_field(quota.rule)}
    head |= {"axiom": axiom.name} | _bounds(instance, bounds, group)
    if isinstance(subject, Placement):
        return head | _placement(subject, axiom, None if steps else members) | _proof(steps)
    assert loss is not None
    labels = subject.labels
    if subject.candidates is not None:
        name, data = loss.name, _centered(subject.centers, subject.candidates, group)
    elif _is_known(instance, loss):
        name, data = loss.name, _geometry(instance, None if steps else members)
    else:
        clusters = [np.flatnonzero(labels == label).tolist() for label in np.unique(labels)]
        name, data = FunctionLoss.name, loss_table(instance, loss, [*clusters, sorted(members)])
    return head | {"losses": [name], "labels": labels.tolist()} | data | _proof(steps)


def fairest_certificate(audits: Sequence[Certificate], lower: Number) -> Certificate:
    """The claim that no clustering of whole rows is below `lower`, and that one has the ratio
    which its `audits` claim at most. There is one of those for each loss.
    """
    upper = max((x["upper"] for x in audits), key=lambda x: math.inf if x == "inf" else Fraction(x))
    own = {"claim": "fairest", "losses": [x["losses"][0] for x in audits], "lower": _ratio(lower)}
    data = max(audits, key=lambda x: "proof" in x)  # which has every row
    left_out = "proof", "coalition", "coalition_weights"
    fields = {key: entry for key, entry in data.items() if key not in left_out} | own
    proofs = {"proofs": [x["proof"] for x in audits]} if all("proof" in x for x in audits) else {}
    return fields | {"upper": upper} | proofs


def cohesion_certificate(
    instance: Instance,
    size: float,
    loss: Loss,
    group: Group,
    bounds: Interval,
    steps: list[str],
    candidates: Sites | None,
) -> Certificate:
    """The claim that the least largest loss in a weight of `size` or more is within bounds, and
    that a group attains the upper. `steps`, if there are any, prove the lower.
    """
    head: Certificate = {"format": FORMAT, "claim": "cohesion"}
    head |= {"size": _entry(size)} | _bounds(instance, bounds, group)
    members, space = group.agents.tolist(), instance.space
    # Rescaled points keep ratios, but no losses.
    as_points = space is None or not _is_rescaled(instance, space)
    if candidates is not None:
        name, data = loss.name, _centered(None, candidates, group, as_points)
    elif _is_known(instance, loss):
        name, data = loss.name, _geometry(instance, None if steps else members, as_points=as_points)
    else:
        name, data = FunctionLoss.name, loss_table(instance, loss, [sorted(members)])
    return head | {"losses": [name]} | data | _proof(steps)


def _proof(steps: list[str]) -> Certificate:
    return {"proof": steps} if steps else {}


def quota_field(rule: QuotaRule) -> Certificate:
    return {} if rule == "hare" else {"quota": rule if isinstance(rule, str) else _entry(rule)}


def _bounds(instance: Instance, bounds: Interval, group: Group) -> Certificate:
    """The bounds, and the coalition that attains one of them."""
    fields: Certificate = {"lower": _ratio(bounds.lower), "upper": _ratio(bounds.upper)}
    fields["coalition"] = group.agents.tolist()
    if (weighting := instance.weighting) is not None:
        rows, copies = weighting.of_rows(group.agents), group.copies_in(instance)
        # The copies of a whole row can miss its weight by a rounding.
        taken = np.where(copies == rows.copies, rows.given, weighting.in_user_units(copies))
        fields["coalition_weights"] = taken.tolist()
    return fields


def _is_known(instance: Instance, loss: Loss) -> bool:
    """Whether `verify` can compute the loss. Otherwise it needs a table of its values."""
    return loss.is_built_in and instance.loss_function is None


def _placement(placement: Placement, axiom: AnyAxiom, members: list[int] | None) -> Certificate:
    candidates, needed = placement.candidates, None if axiom.needs_all_distances else members
    if candidates is not None:  # a weighted row is listed as often as the axiom can choose it
        most = placement.k if axiom.centers_are_candidates else 1
        candidates = candidates.take(candidates.every.repeat(candidates.supply_up_to(most)))
    return _with_sites(placement.instance, needed, placement.centers, candidates)


def _centered(
    centers: Sites | None, candidates: Sites, group: Group, as_points: bool = True
) -> Certificate:
    """The agents and the sites under a loss with centers, and the center that the group picks."""
    offered, members = np.flatnonzero(candidates.supply_up_to(1)), group.agents.tolist()
    fields = _with_sites(candidates.instance, members, centers, candidates.take(offered), as_points)
    if group.center is None:
        return fields
    return {"coalition_center": int(offered.searchsorted(group.center))} | fields


def _with_sites(
    instance: Instance,
    needed: Sequence[int] | None,
    centers: Sites | None,
    candidates: Sites | None,
    as_points: bool = True,
) -> Certificate:
    given = {"centers": centers, "candidates": candidates}
    listed = {name: sites for name, sites in given.items() if sites is not None}
    fields = _geometry(instance, needed, *(x.space for x in listed.values()), as_points=as_points)
    return {name: _sites(sites, "points" in fields) for name, sites in listed.items()} | fields


def _ratio(ratio: Any) -> str | float:
    return str(ratio) if isinstance(ratio, Rational) or ratio == math.inf else float(ratio)


def _entry(number: Any) -> int | str | float:
    if isinstance(number, Rational) and number.denominator == 1:
        return int(number.numerator)
    return _ratio(number)


def _distances(instance: Instance, block: Numbers) -> list[Any]:
    """Rows of distances in the user's units."""
    given = instance.as_given(block)
    return _rows(given.astype(np.int64) if instance.exact and given.dtype != object else given)


def _coordinates(instance: Instance, points: Numbers, space: Space) -> Numbers:
    """The points as given, unless the arithmetic needed them moved, as cosine does."""
    return space.coordinates if _is_rescaled(instance, space) else points


def _is_rescaled(instance: Instance, space: Space) -> bool:
    return not instance.exact and space.unit != 1


def _is_portable(space: Space | None) -> bool:
    """Whether `verify` gets the same distances from the points. It rounds no noise to zero."""
    if space is None or space.is_sparse or space.metric not in _POINT_METRICS:
        return False
    if not space.noise:
        return True
    first = first_equal_dense(space.coordinates)
    distinct = space.coordinates[first == np.arange(len(first))]
    gaps = KDTree(distinct).query(distinct, 2, distance_upper_bound=2 * space.noise**0.5)[0]
    return bool(np.isinf(gaps[:, 1]).all())


def _geometry(
    instance: Instance, needed: Sequence[int] | None, *more: Space | None, as_points: bool = True
) -> Certificate:
    """The agents: their weights, and their coordinates or else their distances."""
    points, space, fields = instance.points, instance.space, _weights(instance)
    if as_points and points is not None and space and all(map(_is_portable, (space, *more))):
        rows = _coordinates(instance, points, space)
        _check_size(rows.size, rows.dtype.kind != "f", "coordinates")
        return fields | {"metric": space.metric, "points": _rows(rows)}
    return fields | _matrix(instance, needed)


def _rows(table: Numbers) -> list[Any]:
    rows = table.tolist()
    is_plain = table.dtype.kind in "iuf" and table.itemsize <= 8
    return rows if is_plain else [[*map(_entry, row)] for row in rows]


def _check_size(count: int, exact: bool, what: str) -> None:
    if count > (most := MAX_EXACT if exact else MAX_FLOATS):
        raise InputError(
            f"a certificate would hold {count:,} {what}, which is past the limit of {most:,}: "
            "keep to_dict() (--json) instead"
        )


def _weights(instance: Instance) -> Certificate:
    return {} if instance.weights is None else {"weights": instance.weights.tolist()}


def _matrix(instance: Instance, needed: Sequence[int] | None) -> Certificate:
    fields: Certificate = {"directed": True} if instance.directed else {}
    _check_size(
        instance.n * len(instance if needed is None else needed), instance.exact, "distances"
    )
    if needed is None or instance.n <= FULL_MATRIX:
        return fields | {"distances": _distances(instance, instance.unit_matrix)}
    block = instance.block(np.array(needed, dtype=np.intp), instance.everyone)
    known = dict(zip(needed, _distances(instance, block), strict=True))
    return fields | {"distances": [known.get(agent) for agent in range(instance.n)]}


def _sites(sites: Sites, as_points: bool) -> list[Any]:
    """A site is an agent's position, or else its coordinates or its distance to each agent."""
    instance, listed = sites.instance, sites.places.tolist()
    apart = np.flatnonzero(sites.places >= instance.n)
    if not len(apart):
        return listed
    if as_points:
        assert sites.points is not None and sites.space is not None
        points = _coordinates(instance, sites.points, sites.space)[sites.places[apart]]
        rows = _rows(points)
    else:
        _check_size(len(apart) * instance.n, instance.exact, "distances")
        rows = _distances(instance, sites.block(apart, instance.everyone))
    for site, row in zip(apart.tolist(), rows, strict=True):
        listed[site] = row
    return listed


def loss_table(instance: Instance, loss: Loss, needed: Iterable[Sequence[int]]) -> Certificate:
    if instance.weighting is not None:
        raise InputError(
            f"the checker does not know the loss {loss}, and a table of its values cannot hold "
            "weights: save to_dict()"
        )
    if instance.n <= FULL_TABLE:
        sizes = range(1, instance.n + 1)
        needed = (g for size in sizes for g in itertools.combinations(range(instance.n), size))
    table, groups = {}, [*filter(None, needed)]
    if sum(len(group) ** 2 for group in groups) > _MAX_PAIRS:
        raise InputError(
            f"the checker does not know the loss {loss}, and the groups are too large for a table "
            "of its values: save to_dict()"
        )
    for group in groups:
        losses = instance.shown(loss.in_group(instance, Group(np.array(group))))
        table[group_key(group)] = [*map(_entry, losses.tolist())]
    return {"counts": [1] * instance.n, "table": table}


def write_certificate(path: str | os.PathLike[str], certificate: Certificate) -> None:
    """Write strict JSON, a field or a row to a line. The file is either whole or untouched."""
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        for place, (name, value) in enumerate(certificate.items()):
            file.write(f"{',' if place else '{'}\n  {json.dumps(name)}: ")
            file.writelines(_field(name, value))
        file.write("\n}\n")


def _field(name: str, value: Any) -> Iterator[str]:
    """Its JSON, in pieces that take little memory."""
    if name in ("variables", "reasons"):
        yield json.dumps(value, indent=2, allow_nan=False).replace("\n", "\n  ")
    elif name in ("distances", "points", "clusterings", "proof") and value:
        end = '"' if name == "proof" else "]"
        for start in range(0, len(value), _ROWS_AT_ONCE):
            rows = json.dumps(value[start : start + _ROWS_AT_ONCE], allow_nan=False)[1:-1]
            yield f"{',' if start else '['}\n    " + rows.replace(f"{end}, ", f"{end},\n    ")
        yield "\n  ]"
    else:
        yield json.dumps(value, allow_nan=False)
