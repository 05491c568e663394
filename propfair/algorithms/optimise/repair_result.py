"""What `repair` returns."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from propfair.algorithms.costs import clustering_costs, is_costed_by_means, kmeans_cost
from propfair.algorithms.optimise.audited_labels import AuditedLabels
from propfair.audit.ratio import Ratio
from propfair.audit.result import Audit
from propfair.instances.quota import Quota
from propfair.reading.inputs import as_clustering
from propfair.report.escaping import json_ready
from propfair.report.scene import Scene
from propfair.report.setting import Setting
from propfair.report.summary import TARGET_MET, Preface, Summary, met_target, ratio_meaning
from propfair.report.text import number, paragraph, ratio_text, table

_SHOWN = 20  # moves in the text


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Repair(AuditedLabels, Ratio):
    """A repaired clustering, with its exact audit.

    Attributes
    ----------
    labels, labels_before : ndarray
        The clustering after and before, under the names that were given.
    moved, moved_ids : list
        The positions and the ids of the agents who changed cluster.
    moved_weight : float
        Their weight, which is their number if there are no weights.
    reached : bool
        Whether the ratio is proven to be at most `target`. False when the audit is undecided.
    ratio, lower, upper, fraction, optimal, interrupted, verdict
        Those of the repaired clustering, as for an `Audit`.
    before
        The same for the given clustering, as in `before.ratio`.
    audit, audits
        The `Audit` of `labels`. Under `loss="both"` there are two `audits`, and `audit` is the one
        with the larger ratio.
    cost_before, cost_after : dict
        The costs, as from `clustering_costs`.
    target, axiom, loss, k, k_inferred, quota, rule
        What was asked for. `quota` is a weight, and `rule` is how it was given.

    Examples
    --------
    >>> import propfair as pf
    >>> repaired = pf.repair([0, 1, 2, 10, 11, 12], list("aabbbb"))
    >>> repaired.labels.tolist(), repaired.ratio
    (['a', 'a', 'a', 'b', 'b', 'b'], 1.0)
    """

    labels: NDArray[Any]
    labels_before: NDArray[Any]
    before: Ratio
    target: float
    reached: bool
    k_inferred: bool

    @property
    def moved(self) -> list[int]:
        """The positions of the agents who changed cluster."""
        return np.flatnonzero(self.labels != self.labels_before).tolist()

    @property
    def moved_ids(self) -> list[Hashable]:
        """The ids of `moved`."""
        return [self.instance.ids[agent] for agent in self.moved]

    @property
    def moved_weight(self) -> float:
        """The weight of `moved`."""
        return self.instance.in_user_weights(self.instance.weight(np.array(self.moved, np.intp)))

    @cached_property
    def cost_before(self) -> dict[str, float]:
        """`clustering_costs` of the given clustering."""
        return clustering_costs(self.instance, self.labels_before, noise="cluster")

    @cached_property
    def cost_after(self) -> dict[str, float]:
        """`clustering_costs` of the repaired one."""
        return clustering_costs(self.instance, self.labels, noise="cluster")

    def to_frame(self) -> Any:
        """A row per agent, with its cluster before and after."""
        moved = self.labels != self.labels_before
        return self._frame(before=self.labels_before, cluster=self.labels, moved=moved)

    def to_dict(self) -> dict[str, Any]:
        """The result in JSON's types, with the moves and the costs."""
        asked = self._setting.to_dict() | self._json("axiom", "loss", "target", "reached")
        changes = {
            "before": self.before.to_dict(),
            "moved": [{"id": name, "from": old, "to": new} for name, old, new in self._moves],
            "moved_weight": self.moved_weight,
            "cost_before": self._quick_costs[0] or None,
            "cost_after": self._quick_costs[1] or None,
        }
        return json_ready(asked | super().to_dict() | changes | {"labels": self.labels})

    def __str__(self) -> str:
        text, header, rows = self._preface
        parts, moves = [str(self._setting), paragraph(text), table(header, rows)], self._moves
        if moves:
            rest = f"\n… and {len(moves) - _SHOWN:,} more" if len(moves) > _SHOWN else ""
            parts.append(table(("agent", "from", "to"), moves[:_SHOWN]) + rest)
        return "\n\n".join(parts)

    def __repr__(self) -> str:
        if self._met is None:
            return super().__repr__()
        return f"<{type(self).__name__}: {TARGET_MET}, ratio {ratio_text(self.interval)}>"

    @property
    def _met(self) -> float | None:
        return met_target(self.target, self.reached)

    @property
    def _preface(self) -> Preface:
        changes = [("ratio", ratio_text(self.before.interval), ratio_text(self.interval), "")]
        before, after = self._quick_costs
        for cost, old in before.items():
            new = after[cost]
            change = f"{new / old - 1:+.1%}" if old else ""
            changes.append((f"{cost} cost", number(old), number(new), change))
        meaning = "" if self._met is None else f" {ratio_meaning(self.interval)}"
        text = (
            f"{'Reached' if self.reached else 'Did not reach'} the target: a "
            f"{self.ratio_name} of at most {number(self.target)}.{meaning} "
            f"In all, {self._movement}."
        )
        return Preface(text, ("", "before", "after", "change"), changes)

    def _summary(self, audit: Audit) -> Summary:
        return audit.summary.meeting(self._met)

    def _scene(self, audit: Audit) -> Scene:
        return replace(audit.scene(), moved=self.moved)

    @cached_property
    def _quick_costs(self) -> tuple[dict[str, float], dict[str, float]]:
        """Those before and after that need no more pairs measured, for which there is no time."""
        had_time = self.before.interval != (1, math.inf)  # only the rows with weight were measured
        if self.instance.is_measured or (self.instance.is_dense and had_time):
            return self.cost_before, self.cost_after
        if not is_costed_by_means(self.instance):
            return {}, {}
        given = as_clustering(self.instance, self.labels_before, noise="cluster")
        before, after = (kmeans_cost(x.instance, x.labels) for x in (given, self.clustering))
        return {"k-means": before}, {"k-means": after}

    @property
    def _movement(self) -> str:
        instance = self.instance
        moved = f"{len(self.moved):,} of {instance.n:,}"
        if instance.weighting is None:
            return f"{moved} agents moved"
        share = self.moved_weight / instance.in_user_weights(instance.population)
        return f"{moved} rows moved, with {share:.1%} of the weight. Each row is kept whole"

    @property
    def _setting(self) -> Setting:
        return Setting(self.instance, Quota.of(self.instance, self.k, self.rule), self.k_inferred)

    @property
    def _moves(self) -> list[tuple[Hashable, Hashable, Hashable]]:
        old, new = self.labels_before[self.moved].tolist(), self.labels[self.moved].tolist()
        return list(zip(self.moved_ids, old, new, strict=True))
