"""What a loss is. The built-in ones are in `propfair/losses`."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from propfair.definition import Definition
from propfair.effort import UNLIMITED, Effort
from propfair.errors import InputError
from propfair.instances.arithmetic import Agents, Number, Numbers
from propfair.instances.group import Group
from propfair.instances.instance import Instance
from propfair.registry import LOSSES, plain_name

_ONE_PASS = 300  # agents; up to here one pass over the matrix beats a call per cluster


class Loss(Definition, own="meaning exact question values best_cases"):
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
    question: Any = None  # a compiled question that asks for losses of just this kind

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

    def values(self, instance: Instance, block: Numbers, sizes: Any) -> Numbers:
        """`value` for each row of a block, in the instance's units and arithmetic.

        A row has the distances to `sizes` members in any order, among zeros that fill it up.
        """
        rows = zip(np.sort(block), np.broadcast_to(sizes, len(block)), strict=True)
        return self._each(self.value, instance, (row[-size:] for row, size in rows))

    def best_cases(self, instance: Instance, nearest: Numbers, sizes: Any, /) -> Numbers:
        """The same for `best_case`."""
        best_case = self.best_case if self.declares("best_case") else partial(Loss.best_case, self)
        return self._each(best_case, instance, np.sort(nearest))

    def _each(self, method: Callable[..., Any], instance: Instance, rows: Iterable[Any]) -> Numbers:
        found = (method(instance.shown(row)) for row in rows)
        return instance.all_taken(found, f"a result of the loss {self}")

    def in_group(self, instance: Instance, group: Group, effort: Effort = UNLIMITED) -> Numbers:
        """The loss of each member of `group` in it. No solver code has a part in this."""
        blocks = instance.blocks(group.agents, group.agents, effort)
        return np.concatenate([self.values(instance, block, len(group)) for _, block in blocks])

    def in_clusters(self, instance: Instance, labels: Agents, effort: Effort) -> Numbers:
        """The loss of each agent in its own cluster. `labels` numbers the clusters from 0."""
        if instance.loss_function is None and instance.n <= _ONE_PASS:
            inside = np.where(labels[:, None] == labels, instance.built_matrix(effort), 0)
            return self.values(instance, inside, np.bincount(labels)[labels])
        losses = np.empty(instance.n, dtype=object if instance.exact else np.float64)
        order = np.argsort(labels, kind="stable")
        for cluster in np.split(order, np.flatnonzero(np.diff(labels[order])) + 1):
            effort.check()
            losses[cluster] = self.in_group(instance, Group(cluster), effort)
        return losses


class FunctionLoss(Loss):
    """The loss of an instance made by `Instance.from_losses`, which has no distances."""

    name, exact = "arbitrary", True

    def in_group(self, instance: Instance, group: Group, effort: Effort = UNLIMITED) -> Numbers:
        if (function := instance.loss_function) is None:
            raise InputError("arbitrary loss needs an instance made by Instance.from_losses")
        members = frozenset(agents := group.agents.tolist())
        return instance.all_taken((function(agent, members) for agent in agents), "a loss")


def find_loss(given: object, instance: Instance | None = None) -> Loss:
    """The loss that applies. An instance with its own loss function always uses it."""
    loss = FunctionLoss() if given == FunctionLoss.name else LOSSES.find(given, Loss)
    if instance is None or instance.loss_function is None:
        return loss
    if not loss.is_built_in:
        raise InputError(f"the loss {loss} needs distances, but the instance has a loss function")
    return FunctionLoss()


def find_losses(given: object, instance: Instance | None = None) -> list[Loss]:
    """The same, where "both" stands for average and max loss."""
    is_both = isinstance(given, str) and plain_name(given) == "both"
    found = [find_loss(one, instance) for one in (("average", "max") if is_both else [given])]
    return list({loss.name: loss for loss in found}.values())


def divided(instance: Instance, totals: Numbers, sizes: Any) -> Numbers:
    """Sums of distances over whole numbers, in the arithmetic of the instance."""
    if not instance.exact:
        return totals / sizes
    pairs = zip(totals.tolist(), np.broadcast_to(sizes, len(totals)).tolist(), strict=True)
    return np.fromiter((Fraction(int(total), size) for total, size in pairs), object, len(totals))
