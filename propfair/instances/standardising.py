"""Columns scaled to mean 0 and variance 1."""

from dataclasses import replace

import numpy as np

from propfair.errors import InputError
from propfair.instances.arithmetic import Floats
from propfair.instances.great_circle import ANGLE_UNITS
from propfair.instances.instance import Instance


def standardised(instance: Instance) -> tuple[Instance, Floats, Floats]:
    """The scaled instance, with each column's former mean and deviation."""
    if instance.points is None or instance.space is None:
        raise InputError("--standardize applies to points, not to distances")
    if instance.metric in ANGLE_UNITS:
        raise InputError("--standardize would move the places: drop it, or give --metric euclidean")
    points = instance.points.astype(np.float64)
    size = np.exp2(np.frexp(abs(points).max(axis=0))[1] - 1.0)  # so that no square overflows
    mean, deviation = (points / size).mean(axis=0) * size, (points / size).std(axis=0) * size
    deviation[np.ptp(points, axis=0) == 0] = 1
    metric = instance.space.metric if callable(instance.space.metric) else instance.metric
    new = Instance.from_points((points - mean) / deviation, metric=metric, columns=instance.columns)
    notes = (*instance.notes, "The columns are standardised.")
    return replace(new, ids=instance.ids, notes=notes), mean, deviation
