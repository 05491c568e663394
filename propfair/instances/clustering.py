"""Agents with a label each, and for a loss with centers a center for each label."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace

from propfair.instances.arithmetic import Agents
from propfair.instances.instance import Instance
from propfair.instances.merged import Merged
from propfair.instances.quota import Quota
from propfair.instances.sites import Sites


@dataclass(frozen=True, eq=False)
class Clustering:
    instance: Instance
    labels: Agents  # each agent's cluster, as a position in `names`
    names: Sequence[Hashable]
    quota: Quota
    k_inferred: bool = False
    centers: Sites | None = None  # one for each of `names`
    candidates: Sites | None = None  # from which a group that leaves picks its center

    def merged(self) -> tuple["Clustering", Merged]:
        """The same clustering with one row for all copies of an agent, and the way back."""
        merged = Merged.among(self.instance, self.centers, self.candidates, labels=self.labels)
        if merged.instance is self.instance:
            return self, merged
        fewer = self._in(merged.instance, merged.moved)
        return replace(fewer, labels=self.labels[merged.leaders]), merged

    def in_arithmetic(self, instance: Instance) -> "Clustering":
        """The same clustering of `instance`, which is its own or that in floats."""
        if instance is self.instance:
            return self
        return self._in(instance, lambda sites: sites.in_floats(instance))

    def _in(self, instance: Instance, move: Callable[[Sites], Sites]) -> "Clustering":
        centers, candidates = (x and move(x) for x in (self.centers, self.candidates))
        return replace(self, instance=instance, centers=centers, candidates=candidates)
