"""What `cheapest_clustering` returns."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from propfair.algorithms.optimise.audited_labels import AuditedLabels
from propfair.algorithms.optimise.least_cost import LeastCost
from propfair.audit.result import Audit
from propfair.instances.arithmetic import Agents
from propfair.report.summary import Preface, Summary, audits_text
from propfair.report.text import amount, count, number, paragraph, ratio_text, table


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CheapestClustering(AuditedLabels, LeastCost):
    """The clustering with the least k-means cost among those whose ratio is at most a target.

    Attributes
    ----------
    reached : bool
        Whether an audit proves that `labels` meet the target. If not, they are the fairest found.
    impossible : bool
        Whether it is proven that no clustering which keeps each row whole meets the target.
    labels : ndarray of int
        Each agent's cluster. There may be fewer than k.
    cost : float
        Their k-means cost.
    cost_lower : float
        No clustering that meets the target costs less, to a relative 1e-9. It is infinite if there
        is none.
    lower, upper : float
        The same as bounds: `cost_lower`, and `cost` if the target is reached or else infinity.
    optimal, interrupted : bool
        Whether the bounds have met, and whether Ctrl-C stopped the search.
    audit, audits
        The `Audit` of `labels`, whose ratio is `ratio`. Under `loss="both"` there are two `audits`,
        and `audit` is the one with the larger ratio.
    target, axiom, loss, k, quota, rule
        What was asked for. `quota` is a weight, and `rule` is how it was given.

    Examples
    --------
    >>> import propfair as pf
    >>> found = pf.cheapest_clustering([0, 1, 10, 13], 2)
    >>> found.reached, found.labels.tolist(), found.cost, found.cost_lower
    (True, [0, 0, 1, 1], 5.0, 5.0)
    """

    @property
    def labels(self) -> Agents:
        """Each agent's cluster."""
        return self.clustering.labels

    @property
    def ratio(self) -> float:
        """The ratio of `labels`. Raises Undecided unless their audit has proven it."""
        return self.audited.ratio

    @property
    def fraction(self) -> Fraction | None:
        """None, since costs are floats."""
        return None

    def to_frame(self) -> Any:
        """A row per agent, indexed by id, with its cluster."""
        return self._frame(cluster=self.labels)

    def to_dict(self) -> dict[str, Any]:
        """The result in JSON's types, with the audits under `audits`. Infinity is "inf"."""
        asked = self.audit.setting.to_dict() | self._json("axiom", "loss")
        found = self._json("cost", "lower", "upper", "optimal", "interrupted", "labels")
        return asked | self._aim_dict() | found | {"audits": [x.to_dict() for x in self.audits]}

    @property
    def _preface(self) -> Preface:
        aim, cost = f"{self.ratio_name} at most {number(self.target)}", amount(self.cost)
        whole = " that keeps each row whole" * (self.instance.weighting is not None)
        rival = f"clustering into at most {count(self.k, 'cluster')}{whole}"
        findings = [f"This clustering has {aim} and a k-means cost of {cost}."]
        if self.reached and self.target == math.inf:
            findings = [f"This clustering has a k-means cost of {cost}.", self._cost_bound(rival)]
        elif self.reached:
            findings.append(self._cost_bound(f"such clustering{whole}"))
        else:
            findings = [self._miss(rival, aim), f"This is the fairest found. It costs {cost}."]
        return Preface(" ".join(self._lead + findings), ("cluster", "size"), self._size_rows)

    def _summary(self, audit: Audit) -> Summary:
        return audit.summary.meeting(self._met)

    def __str__(self) -> str:
        text, header, rows = self._preface
        setting, _, audits = audits_text(
            self.audit.setting, [*map(self._summary, self.audits)]
        ).partition("\n\n")
        return "\n\n".join([setting, paragraph(text), table(header, rows), audits])

    def __repr__(self) -> str:
        ratio = f"{self.axiom} ratio {ratio_text(self.audited.interval)}"
        return f"<{type(self).__name__}: cost {amount(self.cost)}, {ratio}>"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))
