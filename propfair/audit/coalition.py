"""The gain of one given group, with no search."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from propfair.audit.label_axiom import Axiom, find_axiom
from propfair.effort import UNLIMITED
from propfair.errors import InputError
from propfair.instances.arithmetic import Number, beyond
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
    """The factor that the agents at these positions gain as a cluster of their own, or 1 if they
    gain nothing. It is a Fraction in exact arithmetic. The group's size is not checked.
    """
    clustering = as_clustering(X, labels, metric=metric, noise=noise)
    objective = find_axiom(axiom).objective(clustering, loss)
    group, n = np.array(list(members)), objective.instance.n
    if group.ndim != 1 or group.dtype.kind not in "iu" or not 0 <= group.min() <= group.max() < n:
        raise InputError(f"members must be one or more positions from 0 to {n - 1}")
    if len(np.unique(group)) < len(group):
        raise InputError("members names an agent twice")
    objective.prepare(UNLIMITED)
    found = objective.gain(group.astype(np.intp))
    return found if found > beyond(objective.floor) else objective.floor
