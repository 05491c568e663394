"""The gain of one given group, with no search."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from propfair.audit.labels.core import CoreObjective
from propfair.audit.deviation import Deviation
from propfair.audit.labels.fjr import FjrObjective
from propfair.effort import UNLIMITED
from propfair.errors import InputError
from propfair.instances.arithmetic import Number, beyond
from propfair.reading.inputs import as_clustering
from propfair.instances.metrics import Metric

OBJECTIVES: dict[str, type[Deviation]] = {"core": CoreObjective, "fjr": FjrObjective}


def coalition_gain(
    X: Any,
    labels: Any,
    members: Iterable[int],
    *,
    axiom: str = "core",
    loss: str = "average",
    metric: Metric | None = None,
    noise: str | None = None,
) -> Number:
    """The factor that the agents at these positions gain as a cluster of their own, or 1 if they
    gain nothing. It is a Fraction in exact arithmetic. The group's size is not checked.
    """
    if axiom not in OBJECTIVES:
        raise InputError(f"unknown axiom {axiom!r}: choose core or fjr")
    objective = OBJECTIVES[axiom].of(as_clustering(X, labels, metric=metric, noise=noise), loss)
    group, n = np.array(list(members)), objective.instance.n
    if group.ndim != 1 or group.dtype.kind not in "iu" or not 0 <= group.min() <= group.max() < n:
        raise InputError(f"members must be one or more positions from 0 to {n - 1}")
    if len(np.unique(group)) < len(group):
        raise InputError("members names an agent twice")
    objective.prepare(UNLIMITED)
    found = objective.gain(group.astype(np.intp))
    return found if found > beyond(objective.floor) else objective.floor
