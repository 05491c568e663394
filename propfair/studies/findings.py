"""What `check_bounds` returns."""

import math
import os
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from propfair.atomic import file_stem
from propfair.audit.certificates import quota_field, write_certificate
from propfair.errors import InputError
from propfair.instances.quota import QuotaRule
from propfair.report.escaping import json_ready
from propfair.report.text import count, number, paragraph, table
from propfair.studies.trial import Outcome

_STATUSES = ("holds", "undecided", "broken")  # from best to worst


class Sighting(NamedTuple):
    """One bound on one instance."""

    case: str
    random: bool  # or from a tight family
    lower: float
    upper: float
    limit: float
    text: str
    status: str
    outcome: Outcome | None  # a user's algorithm may not give it again
    n: int

    @property
    def labels(self) -> list[int] | None:
        return (self.outcome or {}).get("labels")


@dataclass(frozen=True, eq=False, repr=False)
class Finding:
    name: str
    quantity: str
    bound: str
    sightings: list[Sighting]
    skipped: dict[str, int]  # each kind of instance of which the bound says nothing, and how many
    certify: Callable[[Sighting], dict[str, Any]]

    @property
    def worst(self) -> Sighting:
        """The nearest to its limit, or the farthest past it."""
        if not self.sightings:
            raise InputError(f"{self.name} was tried on no instance, so it has no worst")
        return max(self.sightings, key=_severity)

    @property
    def status(self) -> str:
        """One of holds, broken, undecided and not tried."""
        return self.worst.status if self.sightings else "not tried"

    def to_dict(self) -> dict[str, Any]:
        worst = self.worst if self.sightings else None
        usual = [seen.lower for seen in self.sightings if seen.random]
        return {
            "name": self.name,
            "quantity": self.quantity,
            "bound": self.bound,
            "status": self.status,
            "worst": worst and worst.lower,
            "worst_upper": worst and worst.upper,
            "limit": worst and worst.limit,
            "worst_case": worst and worst.case,
            "worst_random": max(usual, default=None),
            "median_random": statistics.median(usual) if usual else None,
            "instances": len(self.sightings),
            "skipped": sum(self.skipped.values()),
            **{name: sum(x.status == name for x in self.sightings) for name in _STATUSES[1:]},
        }


def _severity(seen: Sighting) -> tuple[int, float, float, int]:
    """Of equals the smallest is worst, since a reader and the checker can take it all in."""
    share = 0.0 if seen.limit == math.inf else round(seen.lower / seen.limit, 8)
    return _STATUSES.index(seen.status), share, round(seen.lower, 8), -seen.n


@dataclass(frozen=True, eq=False, repr=False)
class BoundsReport:
    """What `check_bounds` found. It prints as a table, and is true if every bound holds.

    Attributes
    ----------
    findings : list of Finding
        One for each bound, which `report[name]` also gives. Its `status` is "holds", "broken",
        "undecided" or "not tried", and `worst` is the instance that came nearest to the bound or
        went past it. `skipped` counts the instances on which it is not claimed, by their reason.
    quota : str or number
        The rule that all the audits used.

    Examples
    --------
    >>> import propfair as pf
    >>> report = pf.check_bounds("greedy-capture", 1.5, loss="max", trials=0, workers=1)
    >>> report["core-max"].status, report["core-max"].worst.lower
    ('broken', 2.0)
    """

    findings: list[Finding]
    quota: QuotaRule = "hare"

    @property
    def holds(self) -> bool:
        """Whether every bound was tried, and proven on every instance on which it is claimed."""
        return all(finding.status == "holds" for finding in self.findings)

    def __bool__(self) -> bool:
        return self.holds

    def __getitem__(self, name: str) -> Finding:
        return {finding.name: finding for finding in self.findings}[name]

    def to_dict(self) -> dict[str, Any]:
        """The result in JSON's types."""
        bounds = [one.to_dict() for one in self.findings]
        return json_ready({"holds": self.holds, **quota_field(self.quota), "bounds": bounds})

    def to_frame(self) -> Any:
        """A pandas DataFrame with a row for each bound."""
        import pandas as pd

        return pd.DataFrame([finding.to_dict() for finding in self.findings]).set_index("name")

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write each bound's worst instance as NAME.json, for `propfair verify` and `audit`."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        for finding in (one for one in self.findings if one.sightings):
            path = Path(folder, f"{file_stem(finding.name)}.json")
            write_certificate(path, finding.certify(finding.worst))

    def __repr__(self) -> str:
        header = "claim", "ratio", "bound", "worst", "worst random", "median random", "tried"
        most = max(len(finding.sightings) for finding in self.findings)
        failed = [_failure(finding) for finding in self.findings if finding.status != "holds"]
        rule = "Droop's" if self.quota == "droop" else self.quota
        lines = [f"The quota is {rule}."] * (self.quota != "hare") + _skipped(self.findings)
        lines += failed or [f"Every bound holds. Instances tried: {most:,}."]
        return f"{table((*header, 'status'), map(_row, self.findings))}\n\n" + "\n".join(lines)


def _row(finding: Finding) -> tuple[object, ...]:
    about, bound, worst = finding.to_dict(), finding.bound, ""
    if finding.sightings:
        varies = len({seen.limit for seen in finding.sightings}) > 1
        bound, worst = bound + f" = {number(finding.worst.limit)}" * varies, finding.worst.text
    usual = [about["worst_random"], about["median_random"]]
    shown = ["" if ratio is None else f"{ratio:.3f}" for ratio in usual]
    return finding.name, finding.quantity, bound, worst, *shown, about["instances"], finding.status


def _failure(finding: Finding) -> str:
    if not finding.sightings:
        return f"{finding.name} is claimed on none of these instances."
    about = finding.to_dict()
    return (
        f"{finding.name} is {finding.status} on {about[finding.status]:,} of "
        f"{about['instances']:,} instances, such as {finding.worst.case}."
    )


def _skipped(findings: list[Finding]) -> list[str]:
    names: dict[tuple[str, int], list[str]] = {}
    for finding in findings:
        for reason in finding.skipped.items():
            names.setdefault(reason, []).append(finding.name)
    return [
        paragraph(f"Not tried on {count(many, 'instance')} ({reason}): {', '.join(listed)}.")
        for (reason, many), listed in names.items()
    ]
