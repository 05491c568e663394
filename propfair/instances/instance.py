"""The agents of a problem, and the distances between them."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from propfair.effort import UNLIMITED, Effort
from propfair.errors import InputError
from propfair.instances.arithmetic import Agents, Floats, Number, Numbers, numeric_array
from propfair.instances.categories import mixed_array
from propfair.instances.equal_rows import first_equal_dense
from propfair.instances.gate import admitted, is_frame, is_graph, is_sparse
from propfair.instances.great_circle import ANGLE_UNITS, default_metric, longitude_first
from propfair.instances.matrices import condensed_size, distance_table, in_row_order
from propfair.instances.metrics import Metric, Space, metric_name, prepare, takes_sparse, takes_text
from propfair.instances.sparse_points import first_equal_rows, sparse_rows
from propfair.instances.units import Units
from propfair.instances.user_table import UserTable
from propfair.instances.weights import Copies, Weighting, by_id
from propfair.threads import strips

LossFunction: TypeAlias = Callable[[int, frozenset[int]], Number]

MAX_POINTS = 5_000_000
MAX_MATRIX = 15_000  # agents of a distance matrix or a graph
DENSE_LIMIT = 6_000  # no square table of distances is built for more agents than this
_BLOCK_ENTRIES = 1 << 19


@dataclass(frozen=True, eq=False, repr=False)
class Instance(Units):
    """Agents with ids, and their distances or losses. Build one with a `from_` method.

    Every function takes it as X, and it keeps its distances from one call to the next.

    Attributes
    ----------
    n : int
        The number of agents.
    ids : sequence
        The name of each agent. By default its position.
    metric : str
        The name of the distance.
    exact : bool
        Whether distances and losses are integers or fractions, so that nothing is rounded.
    matrix : ndarray
        All distances.
    points : ndarray, csr_array or None
        The coordinates as given, if there are any. Sparse ones stay sparse under Euclidean,
        squared Euclidean and cosine distance.
    columns : tuple of str
        The names of the coordinates, if they have any.
    weights : ndarray or None
        How many agents each row stands for, if `with_weights` has said so.
    directed : bool
        Whether the distance from i to j, which is how much i minds j, may differ from the way back.
    notes : tuple of str
        What reading the input left out or assumed.

    Examples
    --------
    >>> import propfair as pf
    >>> people = pf.Instance.from_points([0, 1, 10], ids=["ann", "bob", "cy"])
    >>> people
    Instance(n=3, metric='euclidean', exact=True)
    >>> people.subset([0, 2]).ids
    ['ann', 'cy']
    """

    ids: Sequence[Hashable]
    metric: str
    unit: Number  # a Fraction when the instance is exact
    points: Numbers | None = None  # as given
    columns: tuple[str, ...] = ()
    loss_function: LossFunction | None = None
    space: Space | None = None
    table: Numbers | None = None
    notes: tuple[str, ...] = ()  # what reading the input left out or assumed
    directed: bool = False
    weighting: Weighting | None = None  # None if every row is one agent
    scaling: tuple[Floats, Floats] | None = None  # the columns' former means and deviations
    user_table: UserTable | None = None  # None if there is no more to it than `points`
    kept: tuple[Agents, Numbers] | None = None  # each row's place in a table of a few, or -1

    @classmethod
    def from_points(
        cls,
        points: Any,
        *,
        metric: Metric | None = None,
        ids: Sequence[Hashable] | None = None,
        columns: Sequence[str] = (),
        directed: bool = False,
    ) -> "Instance":
        """One agent per row of coordinates.

        Parameters
        ----------
        points : array-like, sparse table or DataFrame
            A flat list is a line. Every column of a frame is a coordinate. Under "gower" and
            "hamming", a column may hold text or categories.
        metric : str or callable, optional
            "haversine", "gower", any SciPy metric, or a function of two points. The default is
            Euclidean, or great-circle if the `columns` are latitude and longitude.
        ids : sequence, optional
            A name for each agent. By default its position.
        columns : sequence of str, optional
            The names of the coordinates. By default those of a frame.
        directed : bool, default False
            Whether the function may be asymmetric. `metric(a, b)` is then how much a minds b.

        Returns
        -------
        Instance

        Examples
        --------
        >>> import propfair as pf
        >>> pf.Instance.from_points([[0, 0], [3, 4]]).matrix.tolist()
        [[0.0, 5.0], [5.0, 0.0]]
        """
        points = admitted(points, "the points", sparse=takes_sparse(metric))
        if is_sparse(points):
            _check_size(points.shape[0], MAX_POINTS, "points")  # before the rows are indexed
            array = sparse_rows(points, "the points")
        else:
            array = (mixed_array if takes_text(metric) else numeric_array)(points, "the points")
        if array.ndim == 1:
            array = array[:, None]
        if array.ndim != 2 or 0 in array.shape:
            raise InputError(f"the points must be a table with a row per agent, not {array.shape}")
        _check_size(n := array.shape[0], MAX_POINTS, "points")
        if not len(columns) and is_frame(points):
            columns = [str(name) for name in points.columns]
        columns = tuple(columns)
        metric = default_metric(columns) if metric is None else metric
        space = prepare(array.copy(), metric, n, columns, bool(directed))
        name = metric_name(metric)
        notes: tuple[str, ...] = ()
        if name in ANGLE_UNITS:
            first = "longitude" if longitude_first(columns) else "latitude"
            notes = (
                f"Distances are great-circle kilometres, from {ANGLE_UNITS[name]}, {first} first.",
            )
        ids = _checked_ids(ids, n)
        given = ids, name, space.unit, array.copy(), columns
        return cls(*given, space=space, notes=notes, directed=space.directed)

    @classmethod
    def from_distances(
        cls, distances: Any, *, ids: Sequence[Hashable] | None = None, directed: bool = False
    ) -> "Instance":
        """Agents known by their distances, which need not be a metric.

        Parameters
        ----------
        distances : array-like
            A symmetric, non-negative matrix with a zero diagonal, square or condensed by `pdist`.
            Integers and Fractions make the instance exact. A frame whose rows and columns have the
            same names is matched by them.
        ids : sequence, optional
            A name for each agent. By default those names, or else its position.
        directed : bool, default False
            Whether the matrix may be asymmetric. Row i then says how much i minds each agent.

        Returns
        -------
        Instance

        Examples
        --------
        >>> import propfair as pf
        >>> pf.Instance.from_distances([[0, 2], [2, 0]])
        Instance(n=2, metric='precomputed', exact=True)
        """
        distances = admitted(distances, "the distances", distances=True)
        if np.iterable(distances) and (n := len(distances)) > MAX_MATRIX:  # type: ignore[arg-type]
            flat = not is_frame(distances) and not np.iterable(next(iter(distances)))
            _check_size(condensed_size(n) if flat else n, MAX_MATRIX, "a distance matrix")
        distances, names = in_row_order(distances)
        table, unit = distance_table(distances, square=True, directed=directed)
        ids = _checked_ids(names if ids is None else ids, len(table))
        return cls(ids, "precomputed", unit, table=table, directed=bool(directed))

    @classmethod
    def from_graph(
        cls,
        graph: Any,
        *,
        weight: str | Callable[..., Any] | None = "weight",
        directed: bool = False,
    ) -> "Instance":
        """The nodes of a graph, with shortest-path distances. The nodes are the ids.

        Parameters
        ----------
        graph : networkx.Graph
            It must be connected: strongly, if it is directed.
        weight : str, callable or None, default "weight"
            As in NetworkX: an attribute of the edges, a function, or None to count hops.
        directed : bool, default False
            Whether the graph, or the function, may be directed. The path from i to j is then how
            much i minds j.

        Returns
        -------
        Instance

        Examples
        --------
        >>> import propfair as pf
        >>> import networkx as nx
        >>> pf.Instance.from_graph(nx.path_graph("abc")).matrix[0].tolist()
        [0.0, 1.0, 2.0]
        """
        if not is_graph(graph):
            raise InputError(f"from_graph takes a NetworkX graph, not a {type(graph).__name__}")
        from propfair.instances.graphs import path_lengths

        _check_size(len(graph), MAX_MATRIX, "a graph")
        lengths = path_lengths(graph, weight, bool(directed))
        instance = cls.from_distances(lengths, ids=list(graph), directed=directed)
        attributes = [dict(own) for _, own in graph.nodes(data=True)]
        table = UserTable(attributes) if any(attributes) else None
        return replace(instance, metric="shortest path", user_table=table)

    @classmethod
    def from_losses(
        cls, n: int, loss: LossFunction, *, ids: Sequence[Hashable] | None = None
    ) -> "Instance":
        """Agents with any losses, and no distances.

        Parameters
        ----------
        n : int
            The number of agents.
        loss : callable
            `loss(i, group)` is the loss of agent i in a frozenset of positions with i in it. The
            instance is exact unless the function gives finite floats.
        ids : sequence, optional
            A name for each agent. By default its position.

        Returns
        -------
        Instance

        Examples
        --------
        >>> import propfair as pf
        >>> loners = pf.Instance.from_losses(4, lambda i, group: len(group))
        >>> pf.audit_core(loners, [0, 0, 0, 0], k=2).ratio
        2.0
        """
        if not isinstance(n, Integral) or n < 1 or not callable(loss):
            raise InputError("from_losses takes the number of agents, then loss(agent, group)")
        _check_size(n, MAX_MATRIX, "a loss function")
        samples = [
            loss(i, frozenset(group))
            for i in range(min(n, 32))
            for group in ({i}, {i, (i + 1) % n}, range(n))
        ]
        inexact = any(isinstance(x, float | np.floating) and x != math.inf for x in samples)
        unit = 1.0 if inexact else Fraction(1)
        return cls(_checked_ids(ids, n), "arbitrary", unit, loss_function=loss)

    def __repr__(self) -> str:
        return f"Instance(n={self.n}, metric={self.metric!r}, exact={self.exact})"

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def n(self) -> int:
        """The number of agents."""
        return len(self.ids)

    def with_weights(self, weights: Any) -> "Instance":
        """The same rows, each standing for as many agents as its weight says.

        Parameters
        ----------
        weights : array-like
            A number from 0 up for each row. Whole numbers count identical agents. Any others make
            all the weights divisible, so that a group may take any part of a row. A pandas Series
            is matched to the ids, if there are any. A metric that is
            fitted to the agents, such as "gower", is fitted again.

        Returns
        -------
        Instance

        Examples
        --------
        >>> import propfair as pf
        >>> pf.Instance.from_points([0, 1, 10]).with_weights([2, 1, 3]).weights.tolist()
        [2, 1, 3]
        """
        if self.loss_function is not None:
            raise InputError("a loss function is about sets of rows, so it cannot take weights")
        weighting = Weighting.of(by_id(weights, self.ids), self.n)
        weighted = replace(self, weighting=None if (weighting.given == 1).all() else weighting)
        if self.space and (space := self.space.fitted_to(weighting.copies)) is not self.space:
            return replace(weighted, space=space)
        vars(weighted).update({x: vars(self)[x] for x in {"_matrix", "locations"} & {*vars(self)}})
        return weighted

    @property
    def weights(self) -> Numbers | None:
        """The weight of each row, or None if each is one agent."""
        return None if self.weighting is None else self.weighting.given

    @property
    def total_weight(self) -> float:
        """The sum of the weights, or n if there are none."""
        return (
            math.fsum(self.weighting.given)
            if self.weighting and self.divisible
            else self.population
        )

    @cached_property
    def copies(self) -> Copies:
        """The weight of each row, as a whole number of identical copies."""
        return np.ones(self.n, np.int64) if self.weighting is None else self.weighting.copies

    @property
    def divisible(self) -> bool:
        """Whether the weights are mass, of which a group may take any part."""
        return self.weighting is not None and self.weighting.divisible

    @cached_property
    def population(self) -> int:
        """The copies of all rows, which set the quota."""
        return self.weight(self.everyone)

    def weight(self, rows: Agents) -> int:
        """What whole rows count for against the quota, in copies."""
        return len(rows) if self.weighting is None else int(self.copies[rows].sum())

    def in_user_weights(self, copies: Any) -> Any:
        """A number of copies, or an array of them, as results report it."""
        return copies if self.weighting is None else self.weighting.in_user_units(copies)

    @cached_property
    def agents(self) -> Agents:
        """The rows that have any weight. It is `everyone` itself if all do."""
        everyone = self.weighting is None or self.copies.all()
        return self.everyone if everyone else np.flatnonzero(self.copies)

    def measured(self, points: Numbers, metric: Metric) -> "Instance":
        """The same agents and weights, at these points and under this metric."""
        directed = self.directed and callable(metric)
        new = Instance.from_points(points, metric=metric, columns=self.columns, directed=directed)
        space = new.space and self.weighting and new.space.fitted_to(self.copies)
        new = replace(new, ids=self.ids, weighting=self.weighting, space=space or new.space)
        if points is self.points:
            return replace(new, scaling=self.scaling, user_table=self.user_table)
        return replace(new, user_table=self.own_table)

    @property
    def own_table(self) -> UserTable | None:
        """The columns that the agents came with, before any scaling, if they have any."""
        if self.user_table is not None or self.points is None:
            return self.user_table
        return UserTable(self.points, self.columns)

    def measures_by(self, metric: Metric) -> bool:
        """Whether these distances are those of `metric`."""
        if callable(metric):  # two functions may share a name
            return self.space is not None and self.space.metric is metric
        return metric_name(metric) in (self.metric, self.table is not None and "precomputed")

    @cached_property
    def everyone(self) -> Agents:
        """The positions of all rows."""
        return np.arange(self.n)

    @cached_property
    def matrix(self) -> Numbers:
        """All distances, in the user's units. Exact ones that no float holds are Python numbers."""
        return self.as_given(self.unit_matrix)

    @property
    def unit_matrix(self) -> Numbers:
        """All distances, in units. Prefer `blocks`, which works for any number of agents."""
        return self.built_matrix(UNLIMITED)

    def built_matrix(self, effort: Effort, by_kernel: bool = False) -> Numbers:
        """`unit_matrix`, which the first call computes in strips so that it can be resumed.

        `by_kernel` is for a caller who loads kernels anyway: the first one takes long.
        """
        if (known := vars(self).get("_matrix", self.table)) is not None:
            return known
        if self.space is None:
            raise InputError("this needs distances, but the instance has only a loss function")
        _check_size(self.n, MAX_MATRIX, "a full table of distances")
        height = self._strip_height(self.n)
        if by_kernel and self.n <= height and self.space.is_narrow_euclidean:
            from propfair.instances.small_table import euclidean_table

            matrix = euclidean_table(self.space.coordinates)
        elif self.n <= height:
            matrix = self.space.block(self.everyone, self.everyone)
        else:
            empty = np.empty((self.n, self.n), self.space.coordinates.dtype)
            matrix, done = vars(self).get("_unfinished", (empty, 0))
            for start in range(done, self.n, height):
                vars(self)["_unfinished"] = matrix, start
                effort.check()
                strip, rows = slice(start, start + height), self.everyone[start : start + height]
                if self.directed:
                    matrix[strip] = self.space.block(rows, self.everyone)
                    continue
                matrix[strip, :start] = block = self.space.block(rows, self.everyone[:start])
                matrix[:start, strip], matrix[strip, strip] = block.T, self.space.block(rows, rows)
        vars(self)["_matrix"] = matrix
        return matrix

    @property
    def is_measured(self) -> bool:
        """Whether all distances are at hand."""
        return vars(self).get("_matrix", self.table) is not None

    def _strip_height(self, width: int) -> int:
        cost = 1 if self.space is None else self.space.cost
        # The kernel gathers the columns anew for each strip, so it gains from tall ones.
        entries = _BLOCK_ENTRIES * (4 if self.space and self.space.compiled else 1)
        return max(1, min(entries, 50_000_000 // cost) // max(1, width))

    @property
    def is_dense(self) -> bool:
        """Whether `unit_matrix` is cheap enough to build and keep."""
        if self.space is None:
            return True
        return self.n <= (500 if self.space.coordinates.dtype == object else DENSE_LIMIT)

    def block(self, rows: Agents, columns: Agents) -> Numbers:
        """The distances from `rows` to `columns`, in units. Do not write to the result."""
        if self.space is not None and not self.is_dense:
            if self.kept and min(self.kept[0][x].min(initial=0) for x in (rows, columns)) >= 0:
                return _taken(self.kept[1], self.kept[0][rows], self.kept[0][columns])
            return self.space.block(rows, columns)
        if len(rows) > 256 and columns is not self.everyone:
            return _taken(self.unit_matrix, rows, columns)
        block = self.unit_matrix if rows is self.everyone else self.unit_matrix.take(rows, axis=0)
        return block if columns is self.everyone else block.take(columns, axis=1)

    def blocks(
        self, rows: Agents, columns: Agents, effort: Effort = UNLIMITED
    ) -> Iterator[tuple[slice, Numbers]]:
        """`block(rows, columns)` a few rows at a time, with the place of each piece in `rows`."""
        pieces = self.strips(len(rows), len(columns), effort)
        if len(pieces) <= 1:
            yield slice(0, len(rows)), self.block(rows, columns)
            return
        for piece in pieces:
            effort.check()
            yield piece, self.block(rows[piece], columns)

    def strips(self, rows: int, columns: int, effort: Effort) -> list[slice]:
        """Runs of rows whose blocks are quick and small. It builds the table, if one is kept."""
        if self.space is not None and self.is_dense:
            self.built_matrix(effort)
        return strips(rows, self._strip_height(columns))

    def keeping(self, rows: Agents, effort: Effort) -> "Instance":
        """The same, with a table of the distances among these rows."""
        assert self.space is not None
        places = np.full(self.n, -1)
        table = np.empty((len(rows),) * 2, self.space.coordinates.dtype)
        places[rows] = np.arange(len(rows))
        for piece, block in self.blocks(rows, rows, effort):
            table[piece] = block
        keeping = replace(self, kept=(places, table))
        vars(keeping)["locations"] = self.locations
        return keeping

    def float_block(self, agents: Agents, effort: Effort) -> Floats:
        """The distances among these agents as kernels see them. Do not write to the result."""
        if self.is_dense and self.built_matrix(effort).dtype != object:
            return self.block(agents, agents)
        floats = np.empty((len(agents), len(agents)))
        for piece, block in self.blocks(agents, agents, effort):
            floats[piece] = self.floats_below(block)
        return floats

    @cached_property
    def locations(self) -> Agents:
        """For each agent, the first agent with the same coordinates or row of distances."""
        if self.loss_function is not None:
            return self.everyone
        rows = self.unit_matrix if self.space is None else self.space.coordinates
        if is_sparse(rows):
            return first_equal_rows(rows)
        if self.directed and self.space is None:  # others must mind them equally, too
            rows = np.ascontiguousarray(np.hstack([rows, rows.T]))
        if rows.dtype == object:
            seen: dict[Hashable, int] = {}
            return np.array([seen.setdefault(tuple(row), i) for i, row in enumerate(rows)])
        return first_equal_dense(rows)

    def ids_of(self, agents: Agents) -> list[Hashable]:
        """The ids at these positions."""
        if self.ids == range(self.n):
            return self.everyone[agents].tolist()
        return [*map(self.ids.__getitem__, agents.tolist())]

    def subset(self, agents: Sequence[int] | Agents) -> "Instance":
        """The instance of these agents alone, with the same ids, distances and unit."""
        chosen = np.asarray(agents, dtype=np.intp)
        weighting = self.weighting and self.weighting.of_rows(chosen)
        smaller = replace(self, ids=self.ids_of(chosen), table=None, kept=None, weighting=weighting)
        if self.user_table is not None:
            smaller = replace(smaller, user_table=self.user_table.of_rows(chosen))
        if (loss := self.loss_function) is not None:
            old = chosen.tolist()
            return replace(
                smaller,
                loss_function=lambda i, group: loss(old[i], frozenset(old[j] for j in group)),
            )
        points = None if self.points is None else self.points[chosen]
        if self.space is None:
            return replace(smaller, points=points, table=self.block(chosen, chosen))
        space = replace(self.space, coordinates=self.space.coordinates[chosen])
        smaller = replace(smaller, points=points, space=space)
        if self.kept and smaller.is_dense:
            vars(smaller)["_matrix"] = self.block(chosen, chosen)
        return smaller

    def in_floats(self) -> "Instance":
        """The same agents, with ties to a tolerance."""
        if not self.exact or self.loss_function is not None:
            return replace(self, unit=1.0) if self.exact else self
        rows = self.unit_matrix if self.space is None else self.space.coordinates
        if not 1e-150 < self.unit <= self.unit * max(1, int(abs(rows).max())) < 1e150:
            raise InputError("these distances are too large or too fine for floats: rescale them")
        if self.space is None or rows.dtype == object or self.unit % 1:
            floats = self.matrix.astype(np.float64)
            table, _ = distance_table(floats, square=True, directed=self.directed)
            return replace(self, unit=1.0, space=None, table=table)
        unit = float(self.unit)
        return replace(self, unit=unit, space=replace(self.space, unit=unit))

    @cached_property
    def shift(self) -> int:
        """A kernel unit is 2**shift units, so that integers of any size fit a float."""
        if self.loss_function is not None:
            return 0
        rows = self.unit_matrix if self.space is None else self.space.coordinates
        return max(0, int(abs(rows).max()).bit_length() - 900) if rows.dtype == object else 0


def _taken(table: Numbers, rows: Agents, columns: Agents) -> Numbers:
    """In strips that stay in the cache."""
    block = np.empty((len(rows), len(columns)), table.dtype)
    for strip in strips(len(rows), 16):
        block[strip] = table.take(rows[strip], axis=0).take(columns, axis=1)
    return block


def _check_size(n: int, limit: int, what: str) -> None:
    if n > limit:
        raise InputError(f"{n:,} agents is past the limit of {limit:,} for {what}: use a sample")


def _checked_ids(ids: Sequence[Hashable] | None, n: int) -> Sequence[Hashable]:
    if ids is None:
        return range(n)
    names = ids.tolist() if hasattr(ids, "tolist") else list(ids)
    if len(names) != n:
        raise InputError(f"there are {len(names)} ids for {n} agents")
    return names
