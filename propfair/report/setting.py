"""What was audited: the size, the columns, the metric, and anything the user should know."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from propfair.instances.instance import Instance
from propfair.instances.quota import Quota
from propfair.reading.column_roles import listing
from propfair.report.text import paragraph

_DOMINANT_SHARE = 0.9
_SCALE_SENSITIVE = ("euclidean", "sqeuclidean", "minkowski", "cityblock", "chebyshev")


@dataclass(frozen=True, eq=False)
class Setting:
    instance: Instance
    quota: Quota | None = None
    k_inferred: bool = False
    clusters: int | None = None  # how many there turned out to be
    rescaled: bool = False  # whether the columns are yet to be standardised

    @cached_property
    def notes(self) -> list[str]:
        notes = list(self.instance.notes)
        if not self.rescaled:
            notes += dominant_column(self.instance, "--standardize, or a StandardScaler")
        if self.quota and self.clusters and self.clusters < self.quota.k:
            notes.append(f"Only {self.clusters:,} of the k = {self.quota.k:,} clusters are used.")
        return notes

    def to_dict(self) -> dict[str, Any]:
        instance, quota = self.instance, self.quota
        about: dict[str, Any] = {"n": instance.n}
        if quota:
            about |= {"k": quota.k, "k_inferred": self.k_inferred, "quota": quota.size}
        about |= {"columns": list(instance.columns), "metric": instance.metric}
        return about | {"exact": instance.exact, "notes": self.notes}

    @property
    def lines(self) -> list[str]:
        instance, size = self.instance, f"n = {self.instance.n:,}"
        if self.quota:
            inferred = " (inferred from the clustering)" * self.k_inferred
            size += f", k = {self.quota.k:,}{inferred}, quota = {self.quota.size:,}"
        lines = [f"{size}, metric: {instance.metric}{' (exact arithmetic)' * instance.exact}"]
        if instance.columns:
            lines.append(f"Columns: {listing(instance.columns, 40)}")
        return lines + [f"Note: {note}" for note in self.notes]

    def __str__(self) -> str:
        return "\n".join(map(paragraph, self.lines))


def dominant_column(instance: Instance, remedy: str) -> list[str]:
    """A note, if nearly all of the variance is in one column."""
    space = instance.space
    if space is None or instance.metric not in _SCALE_SENSITIVE:
        return []
    if space.coordinates.dtype == object or space.coordinates.shape[1] < 2:
        return []
    variances = np.var(space.coordinates, axis=0)
    column = int(variances.argmax())
    if not variances[column] > _DOMINANT_SHARE * variances.sum():
        return []
    name = instance.columns[column] if instance.columns else column
    return [
        f"The column {name} dominates the distances, with {variances[column] / variances.sum():.1%}"
        f" of the variance. Unless that is meant, use {remedy}."
    ]
