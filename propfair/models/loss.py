"""Each agent's loss in a group, straight from the definition. No solver code is used here."""

import math
from fractions import Fraction
from numbers import Rational, Real

import numpy as np

from propfair.effort import UNLIMITED, Effort
from propfair.errors import InputError
from propfair.instances.arithmetic import Agents, Number, Numbers
from propfair.instances.instance import Instance

LOSSES = ("average", "max")
_ONE_PASS = 300  # agents; up to here one pass over the matrix beats a call per cluster


def checked_loss(instance: Instance, loss: str) -> str:
    """The loss that applies. An instance with its own loss function always uses it."""
    if loss not in (*LOSSES, "arbitrary"):
        raise InputError(f"unknown loss {loss!r}: choose average or max")
    if instance.loss_function is not None:
        return "arbitrary"
    if loss == "arbitrary":
        raise InputError("arbitrary loss needs an instance made by Instance.from_losses")
    return loss


def group_losses(
    instance: Instance, group: Agents, loss: str, effort: Effort = UNLIMITED
) -> Numbers:
    """The loss of each member of `group` in it: floats, or fractions if the instance is exact."""
    if loss == "arbitrary":
        members = frozenset(group.tolist())
        losses = [_own_loss(instance, agent, members) for agent in group.tolist()]
        return np.array(losses, dtype=object if instance.exact else np.float64)
    totals = [
        block.max(axis=1) if loss == "max" else block.sum(axis=1)
        for _, block in instance.blocks(group, group, effort)
    ]
    return _divided(instance, np.concatenate(totals), 1 if loss == "max" else len(group))


def current_losses(
    instance: Instance, labels: Agents, loss: str, effort: Effort = UNLIMITED
) -> Numbers:
    """The loss of each agent in its own cluster. `labels` numbers the clusters from 0."""
    if loss != "arbitrary" and instance.n <= _ONE_PASS:
        inside = np.where(labels[:, None] == labels, instance.built_matrix(effort), 0)
        if loss == "max":
            return _divided(instance, inside.max(axis=1), 1)
        return _divided(instance, inside.sum(axis=1), np.bincount(labels)[labels])
    losses = np.empty(instance.n, dtype=object if instance.exact else np.float64)
    order = np.argsort(labels, kind="stable")
    for cluster in np.split(order, np.flatnonzero(np.diff(labels[order])) + 1):
        effort.check()
        losses[cluster] = group_losses(instance, cluster, loss, effort)
    return losses


def _divided(instance: Instance, totals: Numbers, sizes: int | Agents) -> Numbers:
    if not instance.exact:
        return totals / sizes
    pairs = zip(totals.tolist(), np.broadcast_to(sizes, len(totals)).tolist(), strict=True)
    return np.fromiter((Fraction(int(total), size) for total, size in pairs), object, len(totals))


def _own_loss(instance: Instance, agent: int, group: frozenset[int]) -> Number:
    assert instance.loss_function is not None
    value = instance.loss_function(agent, group)
    if not (isinstance(value, Real) and value >= 0):
        raise InputError(
            f"the loss of agent {agent} in {sorted(group)} is {value!r}, not a number from 0 up"
        )
    if value == math.inf or not instance.exact:
        return float(value)
    if isinstance(value, Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    return Fraction(float(value))
