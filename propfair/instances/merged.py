"""An instance with one weighted row for all the copies of an agent, and the way back."""

from dataclasses import dataclass, replace

import numpy as np

from propfair.instances.arithmetic import Agents
from propfair.instances.equal_rows import first_equal_dense
from propfair.instances.group import Group, copies_before
from propfair.instances.instance import Instance
from propfair.instances.sites import Sites, given_kinds
from propfair.instances.weights import Weighting

_FEW = 300  # rows; up to here the kernels for equal weights are quicker than a merge
_WORTHWHILE = 0.8  # the share of the rows that a merge may leave at most


@dataclass(frozen=True, eq=False)
class Merged:
    """`instance` has no row of weight 0. It is `original` itself where merging would not pay."""

    original: Instance
    instance: Instance
    leaders: Agents  # for each row of `instance`, the first original row in it
    homes: Agents  # for each original row, its row in `instance`, or -1 if it has no weight

    @classmethod
    def of(cls, original: Instance, labels: Agents | None = None) -> "Merged":
        """Rows merge if they have the same location and, where there are labels, the same label."""
        everyone, equal = original.everyone, original.weighting is None
        if equal and (original.n <= _FEW or original.loss_function is not None):
            return cls(original, original, everyone, everyone)
        agents, first = original.agents, original.locations
        if agents is not everyone or (labels is not None and (first != everyone).any()):
            keys = first + (0 if labels is None else labels * original.n)
            first = first_equal_dense(keys[agents, None])
        leads = first == everyone[: len(agents)]
        if leads.sum() > (_WORTHWHILE * original.n if equal else original.n - 1):
            return cls(original, original, everyone, everyone)
        leaders, homes = agents[leads], np.full(original.n, -1)
        homes[agents] = (leads.cumsum() - 1)[first]
        copies = np.bincount(homes[agents], original.copies[agents]).astype(np.int64)
        weighting = (original.weighting or Weighting(copies, copies)).with_copies(copies)
        return cls(original, replace(original.subset(leaders), weighting=weighting), leaders, homes)

    @classmethod
    def among(
        cls, original: Instance, *sites: Sites | None, labels: Agents | None = None
    ) -> "Merged":
        """The same where there are sites, to which merged rows must be equally far."""
        rows = cls.of(original, labels)
        if rows.instance is original or (kinds := given_kinds(*sites)) is None:
            return rows
        return cls.of(original, first_equal_dense(np.column_stack([rows.homes, kinds])))

    def moved(self, sites: Sites) -> Sites:
        """The same sites, with their distances to the merged rows."""
        if self.instance is self.original:
            return sites
        return sites.seen_by(self.instance, self.leaders)

    def spread(self, group: Group) -> Group:
        """A group of `instance` in the original rows. Of each merged row it takes the first."""
        if self.instance is self.original:
            return group
        wanted = np.zeros(self.instance.n + 1, np.int64)  # the last entry is for weightless rows
        wanted[group.agents] = group.copies_in(self.instance)
        rows = np.flatnonzero(wanted[self.homes])
        rows = rows[np.argsort(self.homes[rows], kind="stable")]
        homes, copies = self.homes[rows], self.original.copies[rows]
        taken = np.clip(wanted[homes] - copies_before(homes, copies), 0, copies)
        partial = None if self.original.weighting is None else taken[taken > 0]
        return Group(rows[taken > 0], partial, group.center).sorted()
