"""What `repair` returns."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from propfair.algorithms.costs import COSTS, clustering_costs
from propfair.audit.ratio import Ratio
from propfair.instances.quota import Quota, QuotaRule
from propfair.report.escaping import json_ready
from propfair.report.setting import Setting
from propfair.report.text import number, ratio_text, table

_SHOWN = 20  # moves in the text


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Repair(Ratio):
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
    axiom: str
    loss: str
    k: int
    k_inferred: bool
    quota: float
    rule: QuotaRule
    ratio_name: str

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
        import pandas as pd

        columns = {"before": self.labels_before, "cluster": self.labels}
        frame = pd.DataFrame(columns, index=pd.Index(self.instance.ids, name="id"))
        return frame.assign(moved=self.labels != self.labels_before)

    def to_dict(self) -> dict[str, Any]:
        """The result in JSON's types, with the moves and the costs."""
        asked = self._setting.to_dict() | self._json("axiom", "loss", "target", "reached")
        changes = {
            "before": self.before.to_dict(),
            "moved": [{"id": name, "from": old, "to": new} for name, old, new in self._moves],
            "moved_weight": self.moved_weight,
            "cost_before": self.cost_before if self.instance.is_measured else None,
            "cost_after": self.cost_after if self.instance.is_measured else None,
        }
        return json_ready(asked | super().to_dict() | changes | {"labels": self.labels})

    def __str__(self) -> str:
        ratios = ratio_text(self.before.interval), ratio_text(self.interval)
        changes = [("ratio", *ratios, "")]
        for cost in COSTS if self.instance.is_measured else ():  # else there was no time for them
            old, new = self.cost_before[cost], self.cost_after[cost]
            change = f"{new / old - 1:+.1%}" if old else ""
            changes.append((f"{cost} cost", number(old), number(new), change))
        moves = self._moves
        parts = [
            str(self._setting),
            f"{'Reached' if self.reached else 'Did not reach'} the target: a "
            f"{self.ratio_name} of at most {number(self.target)}.\n"
            f"{self._movement}.",
            table(("", "before", "after", "change"), changes),
        ]
        if moves:
            rest = f"\n… and {len(moves) - _SHOWN:,} more" if len(moves) > _SHOWN else ""
            parts.append(table(("agent", "from", "to"), moves[:_SHOWN]) + rest)
        return "\n\n".join(parts)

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


def named_labels(names: Sequence[Hashable], labels: NDArray[np.intp]) -> NDArray[Any]:
    whole = all(type(name) is int and abs(name) < 2**63 for name in names)
    return np.fromiter(names, np.int64 if whole else object, len(names))[labels]
