"""A clustering in the max-loss core, for agents on a line."""

from typing import Any

import numpy as np

from propfair.errors import InputError
from propfair.instances.arithmetic import Agents
from propfair.instances.instance import Instance
from propfair.instances.quota import Quota
from propfair.reading.inputs import as_instance


def is_line(instance: Instance) -> bool:
    space = instance.space
    return space is not None and space.coordinates.shape[1] == 1 and space.metric == "cityblock"


def line_clustering(X: Any, k: int) -> Agents:
    """A clustering in the max-loss core, for agents on a line.

    It keeps removing the ⌈n/k⌉ consecutive remaining agents of least diameter, leftmost first.

    Parameters
    ----------
    X : array-like, DataFrame or Instance
        Points with a single coordinate.
    k : int
        The most clusters. A group of ⌈n/k⌉ agents is entitled to one.

    Returns
    -------
    ndarray of int
        Each agent's cluster, numbered from 0 in the order in which they were taken.

    Examples
    --------
    >>> import propfair as pf
    >>> pf.line_clustering([0, 1, 10, 13], 2).tolist()
    [0, 0, 1, 1]
    """
    instance = as_instance(X)
    size = Quota.of(instance, k).size
    if instance.space is None or not is_line(instance):
        raise InputError("the line algorithm needs points with a single coordinate")
    remaining = np.argsort(instance.space.coordinates[:, 0], kind="stable")
    labels = np.empty(instance.n, dtype=np.intp)
    label = 0
    while len(remaining) > size:
        places = instance.space.coordinates[remaining, 0]
        start = int(np.argmin(places[size - 1 :] - places[: len(places) - size + 1]))
        labels[remaining[start : start + size]] = label
        remaining = np.delete(remaining, slice(start, start + size))
        label += 1
    labels[remaining] = label
    return labels
