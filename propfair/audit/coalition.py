"""The gain of one given group, with no search."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from propfair.audit.label_axiom import Axiom, find_axiom
from propfair.effort import UNLIMITED
from propfair.errors import InputError
from propfair.instances.arithmetic import Number, beyond
from propfair.instances.group import Group
from propfair.instances.metrics import Metric
from propfair.models.loss import Loss
from propfair.reading.inputs import as_clustering


def coalition_gain(
    X: Any,
    labels: Any,
    members: Iterable[int],
    *,
    axiom: str | Axiom = "core",
    loss: str | Loss = "average",
    metric: Metric | None = None,
    noise: str | None = None,
) -> Number:
    """The factor that these agents gain as a cluster of their own, or 1 if they gain nothing.

    Parameters
    ----------
    X, labels, metric, noise
        The agents and their clustering, as for `audit_core`.
    members : iterable of int
        The positions of the group. Its size is not checked against the quota.
    axiom : str or Axiom, default "core"
        "core", "fjr", or an `Axiom` of your own.
    loss : str or Loss, default "average"
        "average", "max", or a `Loss` of your own.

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
    clustering = as_clustering(X, labels, metric=metric, noise=noise)
    objective = find_axiom(axiom).objective(clustering, loss)
    group, n = np.array(list(members)), objective.instance.n
    if group.ndim != 1 or group.dtype.kind not in "iu" or not 0 <= group.min() <= group.max() < n:
        raise InputError(f"members must be one or more positions from 0 to {n - 1}")
    if len(np.unique(group)) < len(group):
        raise InputError("members names an agent twice")
    objective.prepare(UNLIMITED)
    found = objective.gain(Group(group.astype(np.intp)))
    return found if found > beyond(objective.floor) else objective.floor
