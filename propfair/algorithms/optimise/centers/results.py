"""What the optimisers of centers return."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from propfair.algorithms.optimise.least_cost import Costed, LeastCost
from propfair.audit.center_result import CenterAudit
from propfair.audit.ratio import Ratio
from propfair.instances.arithmetic import Agents
from propfair.instances.centers import Centers
from propfair.instances.sites import Sites
from propfair.reading.column_roles import listing
from propfair.report.escaping import json_ready
from propfair.report.scene import Marked, Scene
from propfair.report.summary import Preface, Summary
from propfair.report.text import Amount, amount, count, number, paragraph, ratio_text, table

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CenterPlan(Costed):
    """k centers among the candidates, with their audit."""

    audit: CenterAudit
    indices: Agents
    keep: list[int]

    @property
    def names(self) -> list[Hashable]:
        """The names of the candidates at `indices`."""
        return list(self.audit.subject.names)

    @property
    def ratio(self) -> float:
        """The ratio of these centers. Raises Undecided unless their audit has proven it."""
        return self.audit.ratio

    @property
    def axiom(self) -> str:
        """The name of the axiom."""
        return self.audit.axiom

    @property
    def k(self) -> int:
        """The number of centers."""
        return self.audit.k

    @property
    def labels(self) -> Agents:
        """Each agent's nearest center, as a position in `indices`. The first on ties."""
        return self.audit.subject.labels

    @property
    def centers(self) -> Centers:
        """The plan as the audits take it."""
        sites = self.audit.subject.centers
        assert sites is not None
        return Centers(self.indices, sites.coordinates, self.labels, self.k, sites.agents is None)

    @cached_property
    def columns(self) -> dict[str, list[Any]]:
        """For each center: its name, the weight nearest to it, and their mean distance."""
        instance, labels = self.instance, self.labels
        weights = instance.copies if instance.weights is None else instance.weights
        losses = self.audit.subject.center_distances.min(axis=1)
        losses = np.array(instance.all_in_user_units(losses))
        served = np.bincount(labels, weights, self.k)
        totals = np.bincount(labels, weights * losses, self.k)
        return {
            "candidate": self.names,
            "position": self.indices.tolist(),
            "serves": served.astype(weights.dtype).tolist(),
            "mean distance": (totals / np.where(served, served, 1)).tolist(),
            "status": self._statuses(),
        }

    def _statuses(self) -> list[str]:
        return ["kept" if x in self.keep else "chosen" for x in self.indices.tolist()]

    def to_frame(self) -> "pd.DataFrame":
        """A row for each center, indexed by its name."""
        import pandas as pd

        return pd.DataFrame(self.columns).set_index("candidate")

    def to_dict(self) -> dict[str, Any]:
        """The result in JSON's types, with the audit under `audit`. Infinity is "inf"."""
        asked = self.audit.setting.to_dict() | self._json("axiom", "keep")
        plan = self._json("indices", "names", "cost", "lower", "upper", "optimal", "interrupted")
        return asked | plan | {"audit": self.audit.to_dict()}

    def _findings(self) -> list[str]:
        raise NotImplementedError

    @property
    def _summary(self) -> Summary:
        return self.audit.summary

    def _scene(self) -> Scene:
        return self.audit.scene()

    @property
    def _cost_text(self) -> str:
        mean = self.cost / self.instance.total_weight
        return f"{amount(self.cost)}, a mean distance of {number(mean)}{self.audit.summary.unit}"

    @property
    def _any_plan(self) -> str:
        return f"plan of {count(self.k, 'center')}" + " with the kept sites" * bool(self.keep)

    @property
    def _preface(self) -> Preface:
        shown = {name: cells for name, cells in self.columns.items() if name != "position"}
        shown["candidate"] = [*map(str, self.names)]
        shown["serves"] = [*map(Amount, shown["serves"])]
        return Preface(" ".join(self._findings()), [*shown], [*zip(*shown.values(), strict=True)])

    def __str__(self) -> str:
        text, header, rows = self._preface
        parts = self.audit.setting, paragraph(text), table(header, rows), self._summary
        return "\n\n".join(map(str, parts))

    def __repr__(self) -> str:
        ratio = f"{self.axiom} ratio {ratio_text(self.audit.interval)}"
        about = f"{listing(self.names, 6)}; cost {amount(self.cost)}, {ratio}"
        return f"<{type(self).__name__}: {about}>"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def plot(self, path: str | PathLike[str] | None = None) -> "Figure":
        """The centers and their agents on a 2-D view, as `Audit.plot` draws them."""
        from propfair.report.audit_figure import audit_figure, presented

        return presented(audit_figure([self._scene()], [self._summary]), path)

    def report(self, path: str | PathLike[str], name: str = "a plan") -> None:
        """Write one self-contained HTML page, with the plan above its audit."""
        from propfair.report.html import write_page

        write_page(path, name, [self._scene()], self.audit.setting, [self._summary], self._preface)

    def save(self, path: str | PathLike[str], time_limit: float | None = 60) -> None:
        """Write the certificate of the plan's audit. It does not say that no plan is better."""
        self.audit.save(path, time_limit)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FairestCenters(CenterPlan, Ratio):
    """The centers with the least ratio.

    Attributes
    ----------
    indices : ndarray of int
        The positions of the centers among the candidates, in rising order.
    names, labels, centers, cost, audit, axiom, k, keep
        As for `CheapestCenters`.
    lower, upper : float
        Proven bounds on the least ratio of any plan. These centers have `upper` at most.
    ratio, fraction, optimal, interrupted, verdict
        As for an `Audit`. "violated" means that no plan satisfies the axiom.

    Examples
    --------
    >>> import propfair as pf
    >>> fairest = pf.fairest_centers([0, 1, 10, 13], 2, keep=[0, 1])
    >>> fairest.ratio, fairest.verdict.value
    (4.0, 'violated')
    """

    @property
    def ratio(self) -> float:
        """The least ratio of any plan. Raises Undecided unless the bounds have met."""
        return self._proven("least ratio")

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | Ratio.to_dict(self)

    def _findings(self) -> list[str]:
        least = f"The least {self.audit.definition.ratio_name()} of any {self._any_plan}"
        stop = [] if self.optimal else [f"{self._stop}; both ends of the interval are proven."]
        return [f"{least} is {ratio_text(self.interval)}.", *stop, f"These cost {self._cost_text}."]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CheapestCenters(CenterPlan, LeastCost):
    """The cheapest centers whose ratio is at most a target.

    Attributes
    ----------
    reached : bool
        Whether the audit proves that these centers meet the target. If not, they are the fairest
        that were found.
    impossible : bool
        Whether it is proven that no plan meets the target.
    indices : ndarray of int
        The positions of the centers among the candidates, in rising order.
    names : list
        Their names.
    labels : ndarray of int
        Each agent's nearest center, as a position in `indices`.
    centers : Centers
        The plan as the audits take it, with its coordinates as `centers.points`.
    cost : float
        The total distance from the agents to their nearest centers, by weight.
    cost_lower : float
        No plan that meets the target costs less. It is infinite if there is none.
    lower, upper : float
        The same as bounds: `cost_lower`, and `cost` if the target is reached or else infinity.
    optimal, interrupted : bool
        Whether the bounds have met, and whether Ctrl-C stopped the search.
    audit : CenterAudit
        Of these centers. `ratio` is its ratio.
    target, axiom, k, keep
        What was asked for.

    Examples
    --------
    >>> import propfair as pf
    >>> plan = pf.cheapest_centers([0, 1, 2, 10, 11, 13], 2)
    >>> plan.reached, plan.indices.tolist(), plan.cost, plan.cost_lower
    (True, [1, 4], 5.0, 5.0)
    """

    @property
    def audited(self) -> Ratio:
        """The ratio of these centers."""
        return self.audit

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | self._aim_dict()

    @property
    def _summary(self) -> Summary:
        return self.audit.summary.meeting(self._met)

    @property
    def _target_text(self) -> str:
        return f"{self.audit.definition.ratio_name()} at most {number(self.target)}"

    def _findings(self) -> list[str]:
        if not self.reached:
            return self._missed()
        if self.target == math.inf:
            return [f"These centers cost {self._cost_text}.", self._cost_bound(self._any_plan)]
        found = f"These centers have {self._target_text} and cost {self._cost_text}."
        return [*self._lead, found, self._cost_bound("such plan")]

    def _missed(self) -> list[str]:
        missed = self._miss(self._any_plan, self._target_text)
        return [missed, f"This is the fairest that was found. It costs {self._cost_text}."]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RepairedCenters(CheapestCenters):
    """The centers that meet a target with the fewest changes, and then at the least cost.

    Attributes
    ----------
    reached, impossible, indices, names, labels, centers, cost, audit, target, axiom, k, keep
        As for `CheapestCenters`.
    opened, closed : list of int
        The candidates that gain a center, and those that lose one.
    opened_names, closed_names : list
        Their names.
    changes : int
        How many centers are opened.
    changes_lower : float
        No plan meets the target with fewer changes. It is infinite if there is none.
    lower, upper : float
        The same as bounds: `changes_lower`, and `changes` if the target is reached.
    cost_lower : float
        No plan that meets the target with at most `changes` changes costs less.
    optimal : bool
        Whether both the changes and the cost are proven least.
    before : CenterAudit
        Of the given centers.
    cost_before : float
        Their cost.

    Examples
    --------
    >>> import propfair as pf
    >>> repaired = pf.repair_centers([0, 1, 2, 10, 11, 13], center_indices=[0, 1])
    >>> repaired.closed, repaired.opened, repaired.cost_before, repaired.cost
    ([0], [4], 32.0, 5.0)
    """

    before: CenterAudit
    cost_before: float
    opened: list[int]
    closed: list[int]
    opened_names: list[Hashable]
    closed_names: list[Hashable]
    closed_sites: Sites

    @property
    def changes(self) -> int:
        """How many centers are opened."""
        return len(self.opened)

    @property
    def changes_lower(self) -> float:
        """A proven lower bound on the changes."""
        return self.interval.lower if self.impossible else int(self.interval.lower)  # type: ignore[return-value]

    @property
    def optimal(self) -> bool:
        """Whether both the changes and the cost are proven least."""
        return self.interval.optimal and self.costs.optimal

    def to_dict(self) -> dict[str, Any]:
        moves = self._json("changes", "changes_lower", "opened", "closed", "cost_before")
        moves |= self._json("opened_names", "closed_names")
        return super().to_dict() | moves | {"before": json_ready(self.before.to_dict())}

    def _scene(self) -> Scene:
        closed = Marked(self.closed_sites, [*map(str, self.closed_names)])
        opened = [center for center, x in enumerate(self._statuses()) if x == "new"]
        return replace(self.audit.scene(closed if self.closed else None), opened=opened)

    def _statuses(self) -> list[str]:
        new, statuses = list(self.opened), []
        for candidate in reversed(self.indices.tolist()):
            if candidate in new:
                new.remove(candidate)
                statuses.append("new")
            else:
                statuses.append("kept" if candidate in self.keep else "stays")
        return statuses[::-1]

    def _findings(self) -> list[str]:
        ratio = f"{self.audit.definition.ratio_name()} {ratio_text(self.before.interval)}"
        before = f"The given centers have {ratio}, and cost {amount(self.cost_before)}."
        steps = ("close", self.closed_names), ("open", self.opened_names)
        moves = "; ".join(f"{verb} {listing(names, 100)}" for verb, names in steps if names)
        moves = f"{count(self.changes, 'change')}: {moves}."
        if not self.reached:
            return [before, *self._missed(), *[f"It has {moves}"] * bool(self.changes)]
        if not self.changes:
            return [*self._lead, before, "They meet the target, so nothing changes."]
        fewest = f"{self._stop}, but at least {self.changes_lower} are needed."
        return [
            *self._lead,
            before,
            f"To reach {self._target_text}, make {moves}",
            "No fewer will do." if self.interval.optimal else fewest,
            f"The cost is then {self._cost_text}.",
            self._cost_bound("such plan with so few changes"),
        ]
