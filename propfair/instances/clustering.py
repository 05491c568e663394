"""Agents with a label each."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from propfair.instances.arithmetic import Agents
from propfair.instances.instance import Instance
from propfair.instances.quota import Quota


@dataclass(frozen=True, eq=False)
class Clustering:
    instance: Instance
    labels: Agents  # each agent's cluster, as a position in `names`
    names: Sequence[Hashable]
    quota: Quota
    k_inferred: bool = False
