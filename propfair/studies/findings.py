"""What `check_bounds` returns."""

import math
import os
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from propfair.audit.certificates import write_certificate
from propfair.report.escaping import json_ready
from propfair.report.text import number, table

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
    labels: list[int] | None  # a user's algorithm may not give them again


@dataclass(frozen=True, eq=False, repr=False)
class Finding:
    name: str
    quantity: str
    bound: str
    sightings: list[Sighting]
    certify: Callable[[Sighting], dict[str, Any]]

    @property
    def worst(self) -> Sighting:
        """The nearest to its limit, or the farthest past it."""
        return max(self.sightings, key=_severity)

    @property
    def status(self) -> str:
        """One of holds, broken and undecided."""
        return self.worst.status

    def to_dict(self) -> dict[str, Any]:
        worst = self.worst
        usual = [seen.lower for seen in self.sightings if seen.random]
        return {
            "name": self.name,
            "quantity": self.quantity,
            "bound": self.bound,
            "status": self.status,
            "worst": worst.lower,
            "worst_upper": worst.upper,
            "limit": worst.limit,
            "worst_case": worst.case,
            "worst_random": max(usual, default=None),
            "median_random": statistics.median(usual) if usual else None,
            "instances": len(self.sightings),
            **{name: sum(x.status == name for x in self.sightings) for name in _STATUSES[1:]},
        }


def _severity(seen: Sighting) -> tuple[int, float, float]:
    share = 0.0 if seen.limit == math.inf else round(seen.lower / seen.limit, 8)
    return _STATUSES.index(seen.status), share, round(seen.lower, 8)


@dataclass(frozen=True, eq=False, repr=False)
class BoundsReport:
    """What `check_bounds` found. It prints as a table, and is true if every bound holds.

    Attributes
    ----------
    findings : list of Finding
        One for each bound, which `report[name]` also gives. Its `status` is "holds", "broken" or
        "undecided", and `worst` is the instance that came nearest to the bound or went past it.

    Examples
    --------
    >>> import propfair as pf
    >>> report = pf.check_bounds("greedy-capture", 1.5, loss="max", trials=0, workers=1)
    >>> report["core-max"].status, report["core-max"].worst.lower
    ('broken', 2.0)
    """

    findings: list[Finding]

    @property
    def holds(self) -> bool:
        """Whether every bound was proven on every instance."""
        return all(finding.status == "holds" for finding in self.findings)

    def __bool__(self) -> bool:
        return self.holds

    def __getitem__(self, name: str) -> Finding:
        return {finding.name: finding for finding in self.findings}[name]

    def to_dict(self) -> dict[str, Any]:
        """The result in JSON's types."""
        return json_ready({"holds": self.holds, "bounds": [one.to_dict() for one in self.findings]})

    def to_frame(self) -> Any:
        """A pandas DataFrame with a row for each bound."""
        import pandas as pd

        return pd.DataFrame([finding.to_dict() for finding in self.findings]).set_index("name")

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write each bound's worst instance as NAME.json, which `propfair audit` reads."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        for finding in self.findings:
            write_certificate(Path(folder, f"{finding.name}.json"), finding.certify(finding.worst))

    def __repr__(self) -> str:
        rows, notes = [], []
        for finding in self.findings:
            about, worst = finding.to_dict(), finding.worst
            varies = len({seen.limit for seen in finding.sightings}) > 1
            bound = f"{finding.bound} = {number(worst.limit)}" if varies else finding.bound
            usual = [about["worst_random"], about["median_random"]]
            shown = ["" if ratio is None else f"{ratio:.3f}" for ratio in usual]
            rows.append((finding.name, finding.quantity, bound, worst.text, *shown, finding.status))
            if finding.status != "holds":
                notes.append(
                    f"{finding.name} is {finding.status} on {about[finding.status]:,} of "
                    f"{about['instances']:,} instances, such as {worst.case}."
                )
        header = ("claim", "ratio", "bound", "worst", "worst random", "median random", "status")
        most = max(len(finding.sightings) for finding in self.findings)
        ending = "\n".join(notes) or f"Every bound holds. Instances tried: {most:,}."
        return f"{table(header, rows)}\n\n{ending}"
