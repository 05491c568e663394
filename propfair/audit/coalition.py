"""The gain of one given group, with no search."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from propfair.audit.label_axiom import Axiom, clustering_under, find_axiom
from propfair.effort import UNLIMITED
from propfair.errors import InputError
from propfair.instances.arithmetic import Agents, Number, beyond, numeric_array
from propfair.instances.group import Group
from propfair.instances.instance import Instance
from propfair.instances.metrics import Metric
from propfair.instances.pair_limit import check_clusters_paired, check_paired
from propfair.models.loss import Loss, find_loss


def coalition_gain(
    X: Any,
    labels: Any,
    members: Iterable[int],
    *,
    axiom: str | Axiom = "core",
    loss: str | Loss = "average",
    metric: Metric | None = None,
    noise: str | None = None,
    weights: Any = None,
    member_weights: Iterable[float] | None = None,
    centers: Any = None,
    center_indices: Any = None,
    candidates: Any = None,
) -> Number:
    """The factor that these agents gain as a cluster of their own, or 1 if they gain nothing.

    Parameters
    ----------
    X, labels, metric, noise, weights
        The agents and their clustering, as for `audit_core`.
    members : iterable of int
        The positions of the group. Its size is not checked against the quota.
    member_weights : iterable of float, optional
        How much of each of those rows the group takes. By default all.
    axiom : str or Axiom, default "core"
        "core", "fjr", or an `Axiom` of your own.
    loss : str or Loss, default "average"
        A name or a `Loss`, as for `audit_core`.
    centers, center_indices, candidates
        Under a `SemiCentroid` loss, as for `audit_core`. The group picks its best candidate.

    Returns
    -------
    float or Fraction
        The gain. It is a Fraction in exact arithmetic.

    Examples
    --------
    >>> import propfair as pf
    >>> pf.coalition_gain([0, 1, 10, 13], [0, 1, 0, 1], [2, 3], loss="max")
    Fraction(10, 3)
    """
    loss = find_loss(loss, centers=True)
    sites = {"centers": centers, "center_indices": center_indices, "candidates": candidates}
    clustering = clustering_under(
        loss, X, labels, metric=metric, noise=noise, weights=weights, **sites
    )
    check_clusters_paired(clustering, "the gain of a given group")
    objective = find_axiom(axiom).objective(clustering, loss)
    group, n = np.array(list(members)), objective.instance.n
    if group.ndim != 1 or group.dtype.kind not in "iu" or not 0 <= group.min() <= group.max() < n:
        raise InputError(f"members must be one or more positions from 0 to {n - 1}")
    check_paired(len(group), "the gain of a given group")
    if len(np.unique(group)) < len(group):
        raise InputError("members names an agent twice")
    objective.prepare(UNLIMITED)
    found = objective.gain(_taking(objective.instance, group.astype(np.intp), member_weights))
    return found if found > beyond(objective.floor) else objective.floor


def _taking(instance: Instance, rows: Agents, amounts: Iterable[float] | None) -> Group:
    most = taken = instance.copies[rows]
    if amounts is not None:
        wanted = numeric_array(list(amounts), "member_weights") / instance.in_user_weights(1)
        taken = np.ceil(wanted.astype(np.float64))
        is_whole = instance.divisible or (taken == wanted).all()
        if not (
            is_whole
            and taken.shape == most.shape
            and ((taken >= 0) & (taken <= most + instance.divisible)).all()
        ):
            kind = "a number" if instance.divisible else "a whole number"
            raise InputError(f"member_weights needs {kind} from 0 to its weight for each member")
        taken = np.minimum(taken, most).astype(np.int64)
    if not taken.any():
        raise InputError("the members have no weight")
    return Group(rows[taken > 0], taken[taken > 0])
