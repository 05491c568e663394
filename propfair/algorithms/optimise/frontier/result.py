"""What `frontier` returns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple

from propfair.algorithms.optimise.least_cost import LeastCost
from propfair.audit.ratio import Ratio
from propfair.errors import InputError
from propfair.instances.arithmetic import Number, nearest_float
from propfair.report.escaping import json_ready
from propfair.report.setting import Setting
from propfair.report.text import amount, at_least, number, paragraph, ratio_text, table

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


_UNPROVEN = (
    'Where a row says "best found", its ratio is proven but its cost is not proven least, so the '
    "price may be far from the true one. More time, or fewer targets, may find a cheaper outcome."
)


class Own(NamedTuple):
    """The user's outcome."""

    cost: float
    audited: Ratio


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Frontier:
    """The least cost at each of several target ratios.

    Attributes
    ----------
    outcomes : list of CheapestClustering or CheapestCenters
        One for each target, in rising order. The last has an infinite target: it is the cheapest
        found, fair or not. `at(target)` picks one.
    own : tuple or None
        The `cost` of your own outcome, and under `audited` its `lower` and `upper` ratio.
    optimal, interrupted : bool
        Whether the bounds have met at every target, and whether Ctrl-C stopped the search.
    ratio_name, cost_name : str
        What was measured.

    Examples
    --------
    >>> import propfair as pf
    >>> found = pf.frontier([0, 1, 2, 10, 11, 50], 2, loss="max", targets=[1])
    >>> found.to_frame()["cost"].round(1).tolist()
    [1042.7, 110.8]
    """

    outcomes: Sequence[LeastCost]
    own: Own | None
    setting: Setting
    ratio_name: str
    cost_name: str
    interrupted: bool = False

    @property
    def optimal(self) -> bool:
        """Whether the bounds have met at every target."""
        return all(outcome.optimal for outcome in self.outcomes)

    def at(self, target: Number) -> Any:
        """The outcome for one of the targets, with its labels or centers and its audit."""
        for outcome in self.outcomes:
            if outcome.target == nearest_float(target):
                return outcome
        known = ", ".join(number(outcome.target) for outcome in self.outcomes)
        raise InputError(f"{target} is none of this frontier's targets: {known}")

    @property
    def columns(self) -> dict[str, list[Any]]:
        """The table of `to_frame`. Where a target is not reached, the cost is infinite."""
        outcomes, least = self.outcomes, self.outcomes[-1].cost
        return {
            "target": [x.target for x in outcomes],
            "reached": [x.reached for x in outcomes],
            "ratio_upper": [x.audited.upper for x in outcomes],
            "cost": [x.cost if x.reached else math.inf for x in outcomes],
            "cost_lower": [x.cost_lower for x in outcomes],
            "price": [_price(x.cost if x.reached else math.inf, least) for x in outcomes],
            "optimal": [x.optimal for x in outcomes],
        }

    def to_frame(self) -> "pd.DataFrame":
        """A row for each target. `price` is its cost over the least cost found at any ratio."""
        import pandas as pd

        return pd.DataFrame(self.columns).set_index("target")

    def to_dict(self) -> dict[str, Any]:
        """The result in JSON's types, with each outcome under `outcomes`. Infinity is "inf"."""
        own = self.own and {"cost": self.own.cost} | Ratio.to_dict(self.own.audited)
        about = {x: getattr(self, x) for x in ("ratio_name", "cost_name", "optimal", "interrupted")}
        found = {"table": self.columns, "outcomes": [x.to_dict() for x in self.outcomes]}
        return json_ready(self.setting.to_dict() | about | {"own": own} | found)

    def plot(self, path: str | PathLike[str] | None = None) -> "Figure":
        """Cost against ratio, with the proven bound and your own outcome. Saved if given a path."""
        from propfair.report.audit_figure import presented
        from propfair.report.frontier_figure import frontier_figure

        own = self.own and (self.own.audited.lower, self.own.audited.upper, self.own.cost)
        figure = frontier_figure(self.columns, own, self.ratio_name, self.cost_name)
        return presented(figure, path)

    def __str__(self) -> str:
        header = "target", "ratio", "cost", "price", "is it the least?"
        rows = map(_row, self.outcomes, self.columns["price"])
        text = (
            f"The least {self.cost_name} found at each target for the {self.ratio_name}. The price "
            "is that cost over the last one."
        )
        parts = [str(self.setting), paragraph(text), table(header, rows)]
        if not self.optimal:
            parts.append(paragraph(_UNPROVEN))
        if self.own is not None:
            ratio, cost = ratio_text(self.own.audited.interval), amount(self.own.cost)
            parts.append(f"Your own outcome has ratio {ratio} and costs {cost}.")
        return "\n\n".join(parts + ["Ctrl-C stopped the search."] * self.interrupted)

    def __repr__(self) -> str:
        return f"<Frontier: {self.cost_name} at {len(self.outcomes)} targets>"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


def _price(cost: float, least: float) -> float:
    return cost / least if least else math.inf if cost else 1.0


def _row(outcome: LeastCost, price: float) -> tuple[str, ...]:
    target = "any" if outcome.target == math.inf else number(outcome.target)
    if outcome.impossible:
        return target, "", "impossible", "", "proven"
    floor = f"none is under {amount(float(at_least(outcome.cost_lower)))}"
    if not outcome.reached:
        return target, "", "none found", "", f"not ruled out; {floor}"
    bound = "proven" if outcome.optimal else f"best found; {floor}"
    return target, ratio_text(outcome.audited.interval), amount(outcome.cost), f"{price:.3f}", bound
