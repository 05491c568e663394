"""What a loss is. The built-in ones are in `propfair/losses`."""

import math
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any

import numpy as np

from propfair.definition import Definition
from propfair.effort import UNLIMITED, Effort
from propfair.errors import InputError
from propfair.instances.arithmetic import Agents, Number, Numbers
from propfair.instances.cells import Splits
from propfair.instances.clustering import Clustering
from propfair.instances.group import Group, first_copies
from propfair.instances.instance import Instance
from propfair.instances.scaled_comparison import as_integers
from propfair.instances.weights import Copies
from propfair.models.crowd import Bounds, Crowd
from propfair.registry import LOSSES, plain_name

_MOST_LISTED = 10**6
_ONE_PASS = 300  # agents; up to here one pass over the matrix beats a call per cluster


class Loss(Definition, own="meaning exact centered question values best_cases"):
    """How much an agent minds being in a group. Subclass it, and pass an object as `loss=`.

    Only `value` is needed. Groups are then enumerated, or searched locally if they are too many.
    `best_case` adds upper bounds at any size, and `row` adds the engines cpsat and milp. They and
    `exact` count only in the class that declares them, never in a subclass.

    Attributes
    ----------
    name : str
        For results and reports. By default the name of the class.
    meaning : str
        Completes "each member's …" in reports.
    exact : bool
        Whether the methods take and give Fractions where the distances are exact. By default
        they get floats, and gains within a relative 1e-9 are ties.

    Examples
    --------
    >>> import propfair as pf
    >>> class Total(pf.Loss):
    ...     def value(self, distances):
    ...         return distances.sum()
    >>> pf.audit_core([0, 1, 10, 13], [0, 1, 0, 1], loss=Total()).ratio
    10.0
    """

    meaning = "loss"
    exact = False
    centered = False  # whether it is a `CenteredLoss`, under which every group has a center
    question: Any = None  # a compiled question that asks for losses of just this kind

    @property
    def has_proofs(self) -> bool:
        """Whether the checker has rules by which to confirm an upper bound under this loss."""
        return self.is_built_in and self.question is not None

    def value(self, distances: Numbers, /) -> Number:
        """A member's loss, from its distances to all members in rising order, its own 0 first."""
        raise InputError(f"the loss {self} needs a method value(self, distances)")

    def best_case(self, nearest: Numbers, /) -> Number:
        """At most the agent's loss in any group of `len(nearest)` or more members, if its
        distances to the agents who could join begin with `nearest`.
        """
        return 0

    def row(self, distances: Numbers, limit: Number, /) -> tuple[Numbers, Number]:
        """A weight for the agent at each distance, and a bound: whenever a member's loss is
        below `limit`, the weights of all members sum to less than the bound.
        """
        raise NotImplementedError

    def values(self, instance: Instance, block: Numbers, copies: Copies | None) -> Numbers:
        """`value` for each row of a block of distances, in the instance's units and arithmetic.

        `copies` says how many members are at each distance: for all rows or for each, and one
        each if it is None.
        """
        return self._each(self.value, instance, block, copies)

    def best_cases(self, instance: Instance, nearest: Numbers, copies: Copies | None, /) -> Numbers:
        """The same for `best_case`."""
        best_case = self.best_case if self.declares("best_case") else partial(Loss.best_case, self)
        return self._each(best_case, instance, nearest, copies)

    def with_nearest(
        self, instance: Instance, block: Numbers, columns: Agents, size: int
    ) -> Numbers:
        """The best case of each row of a block, with the nearest of `columns` who weigh `size`."""
        if instance.weighting is None:
            return self.best_cases(instance, np.partition(block, size - 1)[:, :size], None)
        order = block.argsort(axis=1)
        taken = first_copies(instance.copies[columns][order], size)
        used = slice(np.count_nonzero(taken.any(axis=0)))
        nearest = np.where(taken[:, used], np.take_along_axis(block, order[:, used], axis=1), 0)
        return self.best_cases(instance, nearest, taken[:, used])

    def _each(
        self, method: Callable[..., Any], instance: Instance, block: Numbers, copies: Copies | None
    ) -> Numbers:
        rows: Iterable[Numbers] = block
        if copies is not None:
            check_countable(instance, f"the loss {self}")
            rows = map(np.repeat, block, np.broadcast_to(copies, block.shape))
        found = (method(instance.shown(np.sort(row))) for row in rows)
        return instance.all_taken(found, f"a result of the loss {self}")

    def of_member(self, instance: Instance) -> Callable[[int, frozenset[int]], Any]:
        """`value` for one member of a group of equal agents, in the user's units, unchecked."""

        @lru_cache(maxsize=256)
        def row(agent: int) -> Numbers:
            return instance.shown(instance.block(np.array([agent]), instance.everyone)[0])

        return lambda agent, members: self.value(np.sort(row(agent).take([*members])))

    def in_group(self, instance: Instance, group: Group, effort: Effort = UNLIMITED) -> Numbers:
        """The loss of each member of `group` in it. No solver code has a part in this."""
        return self.with_group(instance, group.agents, group, effort)

    def with_group(
        self, instance: Instance, agents: Agents, group: Group, effort: Effort
    ) -> Numbers:
        """The same for some of the members."""
        copies = None if instance.weighting is None else group.copies_in(instance)
        blocks = instance.blocks(agents, group.agents, effort)
        return np.concatenate([self.values(instance, block, copies) for _, block in blocks])

    def in_crowd(self, crowd: Crowd, agents: Splits) -> Bounds:
        """Proven bounds on the loss of each agent with a very large group, if it is declared."""
        raise NotImplementedError

    def in_clustering(self, clustering: Clustering, effort: Effort) -> Numbers:
        """`in_clusters`, for any loss: one with centers finds them in the clustering."""
        return self.in_clusters(clustering.instance, clustering.labels, effort)

    def in_clusters(self, instance: Instance, labels: Agents, effort: Effort) -> Numbers:
        """The loss of each agent in its own cluster, and 0 for a row with no weight."""
        agents = instance.agents
        if instance.loss_function is None and len(agents) == instance.n <= _ONE_PASS:
            inside = (labels == np.arange(labels.max() + 1)[:, None]).take(labels, axis=0)
            copies = inside if instance.weighting is None else inside * instance.copies
            return self.values(instance, instance.built_matrix(effort), copies)
        losses = np.full(instance.n, instance.number(0))
        for cluster in clusters_of(instance, labels):
            effort.check()
            losses[cluster] = self.in_group(instance, Group(cluster), effort)
        return losses


class FunctionLoss(Loss):
    """The loss of an instance made by `Instance.from_losses`, which has no distances."""

    name, exact = "arbitrary", True

    def of_member(self, instance: Instance) -> Callable[[int, frozenset[int]], Any]:
        if instance.loss_function is None:
            raise InputError("arbitrary loss needs an instance made by Instance.from_losses")
        return instance.loss_function

    def in_group(self, instance: Instance, group: Group, effort: Effort = UNLIMITED) -> Numbers:
        function, members = self.of_member(instance), frozenset(agents := group.agents.tolist())
        return instance.all_taken((function(agent, members) for agent in agents), "a loss")


def find_loss(given: object, instance: Instance | None = None, *, centers: bool = False) -> Loss:
    """The loss that applies. An instance with its own loss function always uses it.

    `centers` says whether the caller can give each group a center.
    """
    loss = FunctionLoss() if given == FunctionLoss.name else LOSSES.find(given, Loss)
    if loss.centered and not centers:
        raise InputError(
            f"the loss {loss} needs a center for each cluster, and this works on labels alone: "
            "the audits, the most cohesive cluster and GreedyCohesive take it"
        )
    if instance is None or instance.loss_function is None:
        return loss
    if not loss.is_built_in:
        raise InputError(f"the loss {loss} needs distances, but the instance has a loss function")
    return FunctionLoss()


def find_losses(
    given: object, instance: Instance | None = None, *, centers: bool = False
) -> list[Loss]:
    """The same, where "both" stands for average and max loss."""
    is_both = isinstance(given, str) and plain_name(given) == "both"
    found = [
        find_loss(x, instance, centers=centers)
        for x in (("average", "max") if is_both else [given])
    ]
    return list({loss.name: loss for loss in found}.values())


def refuse_centers(loss: Loss, **options: Any) -> None:
    """These options are for a centered loss, and no other may ignore them."""
    for name in (name for name, value in options.items() if value is not None):
        raise InputError(
            f"{loss} loss has no centers, so it takes no {name}: leave that out, or choose a loss "
            'such as "semi-centroid:0.5"'
        )


def clusters_of(instance: Instance, labels: Agents) -> list[Agents]:
    """The members of each cluster that has any."""
    order = instance.agents[np.argsort(labels[instance.agents], kind="stable")]
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)


def check_countable(instance: Instance, what: str) -> None:
    """A user's definition gets one entry for each member, so the members must be countable."""
    if instance.divisible or instance.population > _MOST_LISTED:
        raise InputError(
            f"{what} takes each member in turn, so it needs whole weights that sum to "
            f"{_MOST_LISTED:,} at most"
        )


def totals(instance: Instance, block: Numbers, copies: Copies | None) -> Numbers:
    """The sum of each row over the members. Exact distances lose no digit."""
    if copies is None:
        return block.sum(axis=1)
    if instance.weighting is not None and block.dtype != object:
        most = float(block.max()) * instance.population
        if instance.exact and most >= 2**53:
            block = as_integers(block)
        elif most == math.inf:
            raise InputError("these distances times their weights overflow a float: rescale them")
    return (block * copies).sum(axis=1)


def divided(instance: Instance, sums: Numbers, sizes: Any) -> Numbers:
    """Sums of distances over whole numbers, in the arithmetic of the instance."""
    if not instance.exact:
        return sums / sizes
    pairs = zip(sums.tolist(), np.broadcast_to(sizes, len(sums)).tolist(), strict=True)
    return np.fromiter((Fraction(int(total), size) for total, size in pairs), object, len(sums))
