"""The spaces in which a search may move, and how free lengths become distances there."""

from typing import NamedTuple

import numpy as np

from propfair.compiled import inlined_step, lean_kernel, lean_step
from propfair.instances.arithmetic import Floats

DIMENSIONS = {"metric": 0, "line": 1, "plane": 2, "symmetric": 0, "directed": 0, "dual": 0}
WITHOUT_TRIANGLES = ("symmetric", "directed")


class Layout(NamedTuple):
    """What binds a table of distances. Its first rows are locations, and the rest candidates."""

    places: int
    triangles: bool = True
    directed: bool = False  # between locations
    dual: bool = False  # distances to candidates owe nothing to those between locations
    to_sites_only: bool = False  # nothing reads those between locations


@inlined_step
def is_free(layout: Layout, one: int, other: int) -> bool:
    """Whether a length is the search's to choose. Any other is that of the shortest path."""
    if one < layout.places and other < layout.places:
        return not layout.to_sites_only
    return one < layout.places or other < layout.places


@inlined_step
def _shorten(distances: Floats, size: int) -> None:
    for via in range(size):
        for one in range(size):
            leg = distances[one, via]
            for other in range(size):
                distances[one, other] = min(distances[one, other], leg + distances[via, other])


@lean_step
def _copy_free(lengths: Floats, layout: Layout, distances: Floats, size: int) -> None:
    missing = np.inf if layout.triangles else 0.0
    for one in range(size):
        for other in range(size):
            is_given = one == other or is_free(layout, one, other)
            distances[one, other] = lengths[one, other] if is_given else missing


@lean_kernel
def close(lengths: Floats, layout: Layout, distances: Floats) -> None:
    """Fill `distances` with the longest that the layout allows within these lengths."""
    places, size = layout.places, len(lengths)
    to_sites = Layout(places, True, False, False, True)
    _copy_free(lengths, to_sites if layout.dual else layout, distances, size)
    if layout.triangles:
        _shorten(distances, size)
    if layout.dual:
        _copy_free(lengths, layout, distances, places)
        _shorten(distances, places)


def closed(lengths: Floats, layout: Layout) -> Floats:
    distances = np.empty(lengths.shape)
    close(np.ascontiguousarray(lengths, dtype=np.float64), layout, distances)
    return distances
