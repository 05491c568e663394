"""An audit as the reports need it, and as text."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from propfair.instances.interval import Interval
from propfair.reading.column_roles import listing
from propfair.report.escaping import printable
from propfair.report.groups import with_noun
from propfair.report.members import Member, Members
from propfair.report.profile import Profile
from propfair.report.setting import Setting
from propfair.report.shortfall import Shortfall
from propfair.report.text import (
    Amount,
    amount,
    indented,
    number,
    paragraph,
    percent,
    ratio_text,
    table,
)

_ALL_IDS, _FIRST_IDS = 100, 20
_FULL_TABLE, _SHORT_TABLE = 12, 5  # rows
TARGET_MET = "target met"


class Origin(NamedTuple):
    """A cluster that some of the coalition come from. Both sizes are by weight."""

    cluster: Hashable
    members: float
    size: float


class Preface(NamedTuple):
    """What a report says before its audits, such as the plan that they are about."""

    text: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]


@dataclass(frozen=True, eq=False)
class Summary:
    title: str
    interval: Interval
    verdict: str
    meaning: str
    loss: str | None  # None for axioms about centers
    members: Members
    origins: list[Origin]
    headcount: str  # of the coalition, in words
    weighted: bool
    profile: Profile | None  # None without a coalition
    full_name: str = ""  # of the axiom, if the title abbreviates it
    demand: str = ""  # what the axiom asks, in a sentence
    unit: str = ""  # of distances, such as " km", if it is known
    by_total: bool = False  # whether only the members' total falls
    by_extremes: bool = False  # whether the largest new loss is held against the least present one
    shortfall: Shortfall | None = None  # if the claim is to a number of centers

    def meeting(self, target: float | None) -> "Summary":
        """The same for an outcome that is proven to meet this target, if there is one."""
        if target is None or self.verdict == "satisfied":
            return self
        allowed = f"The target allows a gain by a factor of up to {number(target)}."
        return replace(self, verdict=TARGET_MET, meaning=f"{allowed} {self.meaning}")

    @property
    def headline(self) -> str:
        if self.verdict == TARGET_MET:
            return f"{self.title}: {self.verdict}, ratio {ratio_text(self.interval)}"
        return f"{self.title}: ratio {ratio_text(self.interval)}, {self.verdict}"

    @property
    def long_headline(self) -> str:
        """With the axiom's name in full."""
        if not self.full_name:
            return self.headline
        return f"{self.full_name[0].upper()}{self.full_name[1:]} – {self.headline}"

    @property
    def overview(self) -> tuple[str, str, str, str]:
        size = self.headcount if self.members else "none"
        return self.title, ratio_text(self.interval), self.verdict, size

    @property
    def extent(self) -> str:
        """What the size of the coalition does not say."""
        if self.profile is None or self.profile.share == 1:
            return ""
        return (
            f"This coalition, {percent(self.profile.share)} of the population, is one example and "
            "not a count of the wronged: others may be wronged too."
        )

    @property
    def origins_text(self) -> str:
        verb, kind = ("leave", "cluster") if self.loss else ("are nearest to", "center")
        parts = [
            f"{with_noun(kind, x.cluster)} ({amount(x.members)} of {amount(x.size)})"
            for x in self.origins
        ]
        return f"They {verb} {listing(parts, 8)}."

    @property
    def columns(self) -> tuple[str, ...]:
        """Headings for the `cells`."""
        who, weights = ("row", ("weight", "out of")) if self.weighted else ("agent", ())
        if self.loss:
            return who, "cluster", *weights, "loss before", "loss after", "gain"
        wanted = () if self.shortfall else ("to the site wanted",)
        return who, "nearest center", *weights, "distance to it", *wanted

    def cells(self, members: Sequence[Member]) -> list[tuple[object, ...]]:
        """The fields of these members that are shown."""
        rows = []
        for x in members:
            weights = (Amount(x.weight), Amount(x.row_weight)) if self.weighted else ()
            rows.append((x.id, x.cluster, *weights, x.before, x.after, x.gain)[: len(self.columns)])
        return rows

    def __str__(self) -> str:
        lines = [printable(self.headline)]
        if self.profile is None:
            return "\n".join([*lines, *_paragraphs(self.demand, self.meaning)])
        lines += [self.profile.text("  "), *_paragraphs(self.demand, self.meaning, self.extent)]
        if self.shortfall:
            rows = self.shortfall.telling_rows(_FULL_TABLE)
            lines.append(indented(table(self.shortfall.header, rows), "    "))
        lines += _paragraphs(self.origins_text)
        return "\n".join(lines + self._member_lines())

    def _member_lines(self) -> list[str]:
        members, lines = self.members, []
        rows = members.first(_FULL_TABLE)
        if len(members) > _FULL_TABLE:
            most = _ALL_IDS if len(members) <= _ALL_IDS else _FIRST_IDS
            ids = listing(members.ids(slice(most)), most)
            ids += f" and {len(members) - most:,} more" * (len(members) > most)
            which, keys = "who gain least", members.gains
            if self.shortfall:
                which, keys = "farthest from a center", -members.before
            elif self.by_total:
                which, keys = "who gain most", members.after - members.before
            lines = _paragraphs(f"In this example: {ids}", f"The {_SHORT_TABLE} {which}:")
            rows = members.at(keys.argsort(kind="stable")[:_SHORT_TABLE])
        return [*lines, indented(table(self.columns, self.cells(rows)), "    ")]


def met_target(target: float, reached: bool) -> float | None:
    """The target, if it is met and is neither the axiom itself nor a way to ask for nothing."""
    return target if reached and 1 < target < math.inf else None


def ratio_meaning(ratio: Interval) -> str:
    if ratio.upper <= 1:
        return "The ratio is 1, so no entitled group gains at all."
    return (
        f"The ratio is {ratio_text(ratio)}: no entitled group gains by a larger factor, and at 1 "
        "none would gain at all."
    )


def _paragraphs(*texts: str) -> list[str]:
    return [paragraph(text, "  ") for text in texts if text]


def audits_text(setting: Setting, summaries: Sequence[Summary]) -> str:
    overview = table(
        ("audit", "ratio", "verdict", "example group"), (x.overview for x in summaries)
    )
    parts = [str(setting), *[overview] * (len(summaries) > 1), *map(str, summaries)]
    return "\n\n".join([*parts, paragraph(setting.guide)])
