"""Agents with a label each."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

from propfair.instances.arithmetic import Agents
from propfair.instances.instance import Instance
from propfair.instances.merged import Merged
from propfair.instances.quota import Quota


@dataclass(frozen=True, eq=False)
class Clustering:
    instance: Instance
    labels: Agents  # each agent's cluster, as a position in `names`
    names: Sequence[Hashable]
    quota: Quota
    k_inferred: bool = False

    def merged(self) -> tuple["Clustering", Merged]:
        """The same clustering with one row for all copies of an agent, and the way back."""
        merged = Merged.of(self.instance, self.labels)
        if merged.instance is self.instance:
            return self, merged
        return replace(self, instance=merged.instance, labels=self.labels[merged.leaders]), merged
