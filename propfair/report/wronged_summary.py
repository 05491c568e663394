"""Who is wronged, as the reports need it, and as text."""

from collections.abc import Sequence
from dataclasses import dataclass

from propfair.report.breakdown import Breakdown, Tally
from propfair.report.escaping import printable
from propfair.report.profile import Profile
from propfair.report.setting import Setting
from propfair.report.text import amount, indented, number, paragraph, table

_MOST_ROWS = 30  # of a breakdown


@dataclass(frozen=True, eq=False)
class WrongedSummary:
    title: str
    setting: Setting
    alpha: float
    total: Tally
    profile: Profile | None  # None if nobody is known to be wronged
    breakdowns: Sequence[Breakdown]
    demand: str  # the axiom spelled out
    about_centers: bool
    interrupted: bool

    @property
    def unit(self) -> str:
        return "weight" if self.setting.instance.divisible else "agents"

    @property
    def _factor(self) -> str:
        return "" if self.alpha == 1 else f" by a factor above {number(self.alpha)}"

    @property
    def headline(self) -> str:
        total, beyond = self.total, self._factor
        if not total.wronged and not total.undecided:
            return f"{self.title}: nobody is wronged{beyond}"
        return f"{self.title}: {total.share_text} of the population is wronged{beyond}"

    @property
    def counts(self) -> str:
        total = self.total
        whole = f"Of {amount(total.weight)} agent{'s' * (total.weight != 1)}"
        if self.setting.instance.divisible:
            whole = f"Of a total weight of {amount(total.weight)}"
        proven = (
            f"{whole}: {amount(total.wronged)} proven wronged, {amount(total.safe)} proven safe"
        )
        if not total.undecided:
            return f"{proven}."
        cause = "Ctrl-C stopped the search" if self.interrupted else "the search stopped"
        return f"{proven}, and {amount(total.undecided)} undecided when {cause}."

    @property
    def meaning(self) -> str:
        move = "moving to one candidate" if self.about_centers else "forming a cluster of its own"
        gain = f"gain{self._factor}"
        return (
            f"{self.demand} {self.setting.entitlement} An agent is wronged if it is in some such "
            f"group that, by {move}, would {gain}. The groups overlap, so not all can have their "
            "way at once."
        ).strip()

    @property
    def grids(self) -> list[tuple[list[str], list[list[str]]]]:
        return [x.grid(_MOST_ROWS, self.unit) for x in self.breakdowns]

    def __str__(self) -> str:
        lines = [printable(self.headline), *([self.profile.text("  ")] if self.profile else [])]
        lines += [paragraph(x, "  ") for x in (self.counts, self.meaning)]
        tables = [indented(table(*grid, right=range(1, 6)), "  ") for grid in self.grids]
        return "\n\n".join(["\n".join(lines), *tables, str(self.setting)])
