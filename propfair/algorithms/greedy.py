"""What the greedy rules about labels share: take a cohesive group as a cluster, and repeat."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from propfair.effort import UNLIMITED, Effort
from propfair.errors import InputError, UnservedQuota
from propfair.instances.arithmetic import Agents
from propfair.instances.group import Group
from propfair.instances.instance import Instance
from propfair.instances.quota import Quota, QuotaRule

Subroutine: TypeAlias = Callable[[Agents], Group]  # from the agents who remain, in order


class GuaranteeLost(InputError):
    """The input has cost a rule its guarantee. Its labels can still be audited or compared."""

    labels: Agents


def servable_quota(instance: Instance, k: object, rule: QuotaRule | None = None) -> Quota:
    """A quota at which k clusters hold everyone."""
    quota, hare = Quota.of(instance, k, rule), Quota.of(instance, k)
    if quota.size + quota.slack < hare.size:
        raise UnservedQuota(
            f"a greedy rule cannot serve a quota of {quota.in_user_units:,}, which is below Hare's "
            f"{hare.in_user_units:,}: k = {quota.k:,} such clusters leave agents over. Use "
            "fairest_clustering (--with fairest), or Hare's quota"
        )
    return quota


def greedy_clustering(
    instance: Instance, k: int, cohesive_group: Subroutine, effort: Effort = UNLIMITED
) -> Agents:
    """Make the whole rows of each group the next cluster, until no agent remains."""
    labels, cluster, remaining = np.full(instance.n, -1, dtype=np.intp), 0, instance.agents
    while len(remaining):
        # Only weight within rounding of nothing can be left after k clusters.
        labels[cohesive_group(remaining).agents] = min(cluster, k - 1)
        cluster, remaining = cluster + 1, remaining[labels[remaining] < 0]
    return labels[nearest_agents(instance, effort)]


def nearest_agents(instance: Instance, effort: Effort) -> Agents:
    """Whose label each row takes: its own or, if it has no weight, that of its nearest agent."""
    nearest = instance.everyone.copy()
    if len(weightless := np.flatnonzero(instance.copies == 0)):
        for piece, block in instance.blocks(weightless, instance.agents, effort):
            nearest[weightless[piece]] = instance.agents[block.argmin(axis=1)]
    return nearest
