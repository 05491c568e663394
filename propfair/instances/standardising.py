"""Columns scaled to mean 0 and variance 1."""

from dataclasses import replace

import numpy as np

from propfair.errors import InputError
from propfair.instances.arithmetic import Floats
from propfair.instances.categories import has_text
from propfair.instances.great_circle import ANGLE_UNITS
from propfair.instances.instance import Instance
from propfair.instances.metrics import moments


def standardised(instance: Instance) -> tuple[Instance, Floats, Floats]:
    """The scaled instance, with each column's former mean and deviation."""
    if instance.points is None or instance.space is None:
        raise InputError("--standardize applies to points, not to distances")
    if instance.metric in ANGLE_UNITS:
        raise InputError("--standardize would move the places: drop it, or give --metric euclidean")
    if instance.metric == "gower" or has_text(instance.points):
        raise InputError(f"{instance.metric} distance needs no --standardize: drop it")
    if instance.space.is_sparse:
        raise InputError(
            "standardising would fill in the zeros of a sparse table: scale it first with "
            "StandardScaler(with_mean=False), or pass X.toarray()"
        )
    points = instance.points.astype(np.float64)
    counted = points if instance.agents is instance.everyone else points[instance.agents]
    size = np.exp2(np.frexp(abs(counted).max(axis=0))[1] - 1.0)  # so that no square overflows
    weights = None if instance.weighting is None else instance.copies[instance.agents]
    mean, variance = moments(counted / size, weights)
    mean, deviation = mean * size, np.sqrt(variance) * size
    deviation[np.ptp(counted, axis=0) == 0] = 1
    metric = instance.space.metric if callable(instance.space.metric) else instance.metric
    new = instance.measured((points - mean) / deviation, metric)
    notes = (*instance.notes, "The columns are standardised.")
    return replace(new, notes=notes, scaling=(mean, deviation)), mean, deviation
