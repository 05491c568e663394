"""Places where a center stands or may stand, and their distances to the agents."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from hashlib import sha256
from typing import Literal, TypeAlias

import numpy as np

from propfair.effort import UNLIMITED, Effort
from propfair.errors import InputError
from propfair.instances.arithmetic import Agents, Floats, Numbers
from propfair.instances.equal_rows import first_equal_dense
from propfair.instances.group import first_copies
from propfair.instances.instance import DENSE_LIMIT, Instance
from propfair.instances.metrics import Space
from propfair.instances.sparse_points import first_equal_rows
from propfair.instances.weights import MAX_POPULATION, Copies

# Of directed distances: an agent's way to a site, the way back from it, or the longer of the two.
Way: TypeAlias = Literal["to", "from", "longer"]

_BLOCK_ENTRIES = 1 << 17
_MOST_ENTRIES = 1 << 22  # of a block with several rows


@dataclass(frozen=True, eq=False, repr=False)
class Sites:
    """A multiset of places. Distances are in the units of `instance`, with a row per site."""

    instance: Instance
    places: Agents  # below n, an agent; from n up, a further point of `space` or row of `extra`
    points: Numbers | None = None  # of every place, as given
    space: Space | None = None
    extra: Numbers | None = None
    rows: Numbers | None = None  # all distances, once stored
    supply: Copies | None = None  # how often each may be chosen; by default once
    way: Way = "to"
    names: tuple[tuple[Agents, Sequence[Hashable]], ...] = ()  # of places, as the user gave them

    @classmethod
    def at_agents(cls, instance: Instance, way: Way = "to") -> "Sites":
        """A site for each row, which may be chosen once for each of its agents."""
        supply = None if instance.weighting is None else instance.copies
        supply = np.sign(instance.copies) * MAX_POPULATION if instance.divisible else supply
        rows = None if instance.directed and way != "from" else instance.table
        places = instance.everyone, instance.points, instance.space
        return cls(instance, *places, rows=rows, supply=supply, way=way)

    def __len__(self) -> int:
        return len(self.places)

    def at(self, places: Agents) -> "Sites":
        return replace(self, places=places, rows=None, supply=None)

    def take(self, sites: Agents) -> "Sites":
        supply = None if self.supply is None else self.supply[sites]
        return replace(self, places=self.places[sites], rows=None, supply=supply)

    def named(self, names: Sequence[Hashable] | None) -> "Sites":
        """The same sites with a name each. Mere positions are no names."""
        if (
            names is None
            or isinstance(names, range)
            or all(map(_is_position, names, range(len(self))))
        ):
            return self
        return replace(self, names=((self.places, names), *self.names))

    def name(self, site: int) -> Hashable:
        """What the user called it, or None."""
        for places, names in self.names:
            for position in np.flatnonzero(places == self.places[site])[:1].tolist():
                return names[position]
        return None

    def followed_by(self, more: "Sites") -> "Sites":
        """These sites, and then one at each of `more`."""
        wider = self if more.agents is not None else more  # which knows the further places too
        both = wider.at(np.concatenate([self.places, more.places]))
        both = replace(both, names=self.names + more.names)
        if self.supply is None:
            return both
        return replace(both, supply=np.concatenate([self.supply, np.ones(len(more), np.int64)]))

    def seen_by(self, fewer: Instance, rows: Agents) -> "Sites":
        """The same sites for the instance of just these rows."""
        further = np.setdiff1d(self.places, rows)
        old = np.concatenate([rows, further])
        order = old.argsort()
        places = order[old[order].searchsorted(self.places)]
        moved = replace(Sites.at_agents(fewer).at(places), supply=self.supply)
        if self.space is not None:
            space = replace(self.space, coordinates=self.space.coordinates[old])
            points = None if self.points is None else self.points[old]
            return replace(moved, points=points, space=space)
        if not len(further):
            return replace(moved, space=None)
        extra = self.at(further).block(np.arange(len(further)), rows)
        return replace(moved, space=None, extra=extra)

    def supply_up_to(self, most: int) -> Copies:
        """How often each site can be among `most` chosen ones."""
        return np.ones(len(self), np.int64) if self.supply is None else self.supply.clip(0, most)

    def first_choices(self, ranked: Agents, count: int) -> Agents:
        """The first `count` of these sites, where each comes as often as it may be chosen."""
        if self.supply is None:
            return ranked[:count]
        return ranked.repeat(first_copies(self.supply[ranked].clip(0, count), count))

    def stored(self, effort: Effort = UNLIMITED) -> "Sites":
        """The same sites with their distances at hand, if those take little memory."""
        size = len(self) * self.instance.n
        if self.rows is not None or size > (DENSE_LIMIT**2 if self.dtype != object else 10**6):
            return self
        return replace(self, rows=self.table(effort).T)

    @cached_property
    def every(self) -> Agents:
        return np.arange(len(self))

    @cached_property
    def agents(self) -> Agents | None:
        """The agent that each site is, if all of them are agents."""
        return self.places if self.places.max() < self.instance.n else None

    @property
    def coordinates(self) -> Numbers | None:
        return None if self.points is None else self.points[self.places]

    @property
    def dtype(self) -> np.dtype[np.generic]:
        if self.space is not None:
            return self.space.coordinates.dtype
        return (self.instance.unit_matrix if self.extra is None else self.extra).dtype

    @cached_property
    def locations(self) -> Agents:
        """For each site, the first site at the same location."""
        if self.space is not None:
            first = first_equal_rows if self.space.is_sparse else _first_equal_points
            return first(self.space.coordinates[self.places])
        return self.same_distances()

    def same_distances(self, effort: Effort = UNLIMITED) -> Agents:
        """For each site, the first site with the same distances to all agents."""
        blocks = self.blocks(self.every, self.instance.agents, effort)
        return first_equal(row for _, block in blocks for row in block)

    def table(self, effort: Effort = UNLIMITED) -> Numbers:
        """All distances, with a row per agent. Prefer `blocks`, which needs little memory."""
        if (rows := self.rows) is None:
            rows = np.empty((len(self), self.instance.n), dtype=self.dtype)
            for piece, block in self.blocks(self.every, self.instance.everyone, effort):
                rows[piece] = block
        return rows.T

    def block(self, sites: Agents, agents: Agents) -> Numbers:
        """The distances between `sites` and `agents`."""
        if self.rows is not None:
            if 8 * len(agents) + 300 < self.instance.n:  # too few to copy whole rows for
                return self.rows[sites[:, None], agents]
            rows = self.rows.take(sites, axis=0)
        elif self.space is not None:
            return self._one_way(self.space.block, self.places[sites], agents)
        else:
            rows = self._given_rows(self.places[sites])
        return rows if agents is self.instance.everyone else rows.take(agents, axis=1)

    def blocks(
        self, sites: Agents, agents: Agents, effort: Effort = UNLIMITED
    ) -> Iterator[tuple[slice, Numbers]]:
        """`block(sites, agents)` a few rows at a time, with the place of each piece in `sites`."""
        height = max(1, _BLOCK_ENTRIES // self.instance.n)
        if self.rows is None and self.space is not None:  # each block gathers all the coordinates
            height = max(16, _BLOCK_ENTRIES // len(agents))
            height = min(height, max(1, _MOST_ENTRIES // len(agents)))
        for start in range(0, len(sites), height):
            if start:
                effort.check()
            piece = slice(start, min(start + height, len(sites)))
            yield piece, self.block(sites[piece], agents)

    def farthest_of(self, sites: Agents, agents: Agents, effort: Effort = UNLIMITED) -> Numbers:
        """The distance from each of these agents to the farthest of these sites."""
        blocks = self.blocks(sites, agents, effort)
        return reduce(np.maximum, (block.max(axis=0) for _, block in blocks))

    def _given_rows(self, places: Agents) -> Numbers:
        if self.extra is None:
            return self._agent_rows(places)
        rows = self.extra[np.maximum(places - self.instance.n, 0)]
        if (own := places < self.instance.n).any():
            rows[own] = self._agent_rows(places[own])
        return rows

    def _agent_rows(self, places: Agents) -> Numbers:
        if not self.instance.directed:
            return self.instance.unit_matrix[places]
        return self._one_way(self.instance.block, places, self.instance.everyone)

    def _one_way(
        self, measure: Callable[[Agents, Agents], Numbers], places: Agents, agents: Agents
    ) -> Numbers:
        if self.way == "from" or not self.instance.directed:
            return measure(places, agents)
        there = measure(agents, places).T.copy()
        return there if self.way == "to" else np.maximum(there, measure(places, agents))

    def in_floats(self, instance: Instance) -> "Sites":
        """The same sites for `self.instance.in_floats()`."""
        if instance.space is not None:  # which keeps the units
            return replace(self, instance=instance)
        extra = self.extra
        if self.points is not None and len(self.points) > instance.n:
            extra = self.at(np.arange(instance.n, len(self.points))).table().T
        extra = None if extra is None else float_table(self.instance.as_given(extra))
        return replace(self, instance=instance, space=None, extra=extra, rows=None)


def _is_position(name: Hashable, site: int) -> bool:
    return isinstance(name, int) and name == site


def given_kinds(*sites: Sites | None) -> Agents | None:
    """For each row, the first with the same given distances to sites, if any were given.

    They can tell apart agents who are alike to all other agents.
    """
    kinds = [first_equal(x.table()) for x in sites if x and x.extra is not None]
    return first_equal(np.column_stack(kinds)) if kinds else None


def float_table(numbers: Numbers) -> Floats:
    try:
        return numbers.astype(np.float64, order="C")
    except OverflowError:
        raise InputError("these numbers are too large to be mixed with floats") from None


def first_equal(rows: Iterable[Numbers]) -> Agents:
    """For each row, the first row that equals it."""
    seen: dict[bytes, int] = {}
    return np.array([seen.setdefault(_key(row), place) for place, row in enumerate(rows)])


def _first_equal_points(points: Numbers) -> Agents:
    return first_equal(points) if points.dtype == object else first_equal_dense(points)


def _key(row: Numbers) -> bytes:
    """Long rows are hashed, so that they need not be kept."""
    if row.dtype == object:
        content = " ".join(map(hex, row.tolist())).encode()
    else:
        content = (row + 0).tobytes()  # -0.0 + 0 is 0.0
    return content if len(content) <= 256 else sha256(content).digest()
