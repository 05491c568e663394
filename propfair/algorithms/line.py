"""A clustering in the max-loss core, for agents on a line."""

from typing import Any

import numpy as np

from propfair.algorithms.greedy import greedy_clustering, servable_quota
from propfair.errors import InputError
from propfair.instances.arithmetic import Agents
from propfair.instances.group import Group
from propfair.instances.instance import Instance
from propfair.instances.quota import QuotaRule
from propfair.reading.inputs import as_instance


def is_line(instance: Instance) -> bool:
    space = instance.space
    return space is not None and space.coordinates.shape[1] == 1 and space.metric == "cityblock"


def line_clustering(X: Any, k: int, *, weights: Any = None, quota: QuotaRule = "hare") -> Agents:
    """A clustering in the max-loss core, for agents on a line.

    It keeps removing the ⌈n/k⌉ consecutive remaining agents of least diameter, leftmost first.
    With weights it removes whole rows, and is still in the core.

    Parameters
    ----------
    X : array-like, DataFrame or Instance
        Points with a single coordinate.
    k : int
        The most clusters. A group of ⌈n/k⌉ agents is entitled to one.
    weights, quota
        As for `greedy_capture`.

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
    instance = as_instance(X, weights=weights)
    served = servable_quota(instance, k, quota)
    if instance.space is None or not is_line(instance):
        raise InputError("the line algorithm needs points with a single coordinate")
    places = instance.space.coordinates[:, 0]
    run = instance.agents[np.argsort(places[instance.agents], kind="stable")]

    def narrowest(remaining: Agents) -> Group:
        nonlocal run  # the same agents, from left to right
        if not len(lasts := _lasts(instance, run, served.size)):
            return Group(remaining)
        along = places[run]
        first = int(np.argmin(along[lasts] - along[: len(lasts)]))
        taken = slice(first, lasts[first] + 1)
        group, run = Group(run[taken]), np.delete(run, taken)
        return group

    return greedy_clustering(instance, served.k, narrowest)


def _lasts(instance: Instance, run: Agents, size: int) -> Agents:
    """Where the stretch from each place in `run` comes to weigh `size`, for as long as it does."""
    if instance.weighting is None:
        return np.arange(size - 1, len(run))
    reached = instance.copies[run].cumsum()
    lasts = reached.searchsorted(reached - instance.copies[run] + size)
    return lasts[lasts < len(run)]
