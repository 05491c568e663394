"""Points in nested boxes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from propfair.compiled import lean_kernel
from propfair.instances.arithmetic import Agents, Floats, Numbers
from propfair.instances.cells import Splits
from propfair.instances.norms import Norm

_LEAF = 16  # points


@dataclass(frozen=True, eq=False)
class BoxTree:
    """A node is a run of the points in the order of `splits`. Node 0 has them all."""

    norm: Norm
    splits: Splits
    links: Agents  # of each node: its start, its end, and the first of its two children or 0

    @classmethod
    def of(cls, norm: Norm, points: Floats) -> "BoxTree":
        splits, links = Splits.of(points), np.empty((2 * len(points), 3), np.intp)
        return cls(norm, splits, links[: _link(splits.widths, _LEAF, links)].copy())

    @cached_property
    def boxes(self) -> Floats:
        """The lowest and the highest corner of each node."""
        corners = (self.reduced(pick, self.splits.points) for pick in (np.minimum, np.maximum))
        return np.stack([*corners], axis=1)

    @cached_property
    def diagonals(self) -> Floats:
        return self.norm.of_gaps(self.boxes[:, 1] - self.boxes[:, 0])

    def reduced(self, combine: np.ufunc, values: Numbers) -> Numbers:
        """For each node, the combined values of its points. Those are in the order of `splits`."""
        nodes = np.empty((len(self.links), *values.shape[1:]), values.dtype)
        nodes[self._leaves] = combine.reduceat(values, self.links[self._leaves, 0])
        for parents, children in reversed(self._levels):
            nodes[parents] = combine(nodes[children][::2], nodes[children][1::2])
        return nodes

    @cached_property
    def _leaves(self) -> Agents:
        leaves = np.flatnonzero(self.links[:, 2] == 0)
        return leaves[self.links[leaves, 0].argsort()]

    @cached_property
    def _levels(self) -> list[tuple[Agents, slice]]:
        """From the root down: the nodes at one depth that have children, and those children."""
        levels, depth = [], slice(0, 1)
        while len(parents := depth.start + np.flatnonzero(self.links[depth, 2])):
            depth = slice(depth.stop, depth.stop + 2 * len(parents))
            levels.append((parents, depth))
        return levels

    @property
    def depth(self) -> int:
        return len(self._levels)


@lean_kernel
def _link(widths: Floats, leaf: int, links: Agents) -> int:
    """Cut each node where the widest box was cut, breadth first. Gives the number of nodes."""
    links[0, 0], links[0, 1], node, count = 0, len(widths), 0, 1
    while node < count:
        start, end, cut, widest = links[node, 0], links[node, 1], 0, 0.0
        for place in range(start + 1, end if end - start > leaf else 0):
            if widths[place] > widest:
                cut, widest = place, widths[place]
        links[node, 2] = count if cut else 0
        if cut:
            links[count, 0], links[count, 1] = start, cut
            links[count + 1, 0], links[count + 1, 1] = cut, end
            count += 2
        node += 1
    return count
