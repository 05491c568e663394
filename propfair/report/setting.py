"""What was audited: the size, the columns, the metric, and anything the user should know."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from propfair.instances.instance import Instance
from propfair.instances.metrics import moments
from propfair.instances.quota import Quota
from propfair.instances.sparse_points import narrowed
from propfair.reading.column_roles import listing
from propfair.reading.user_columns import UserColumns
from propfair.report.groups import entitled
from propfair.report.text import amount, count, paragraph

_DOMINANT_SHARE = 0.9
_SCALE_SENSITIVE = ("euclidean", "sqeuclidean", "minkowski", "cityblock", "chebyshev")
_RULES = {"hare": "Hare", "droop": "Droop", "given": "as given"}


@dataclass(frozen=True, eq=False)
class Setting:
    instance: Instance
    quota: Quota | None = None
    k_inferred: bool = False
    clusters: int | None = None  # how many there turned out to be
    rescaled: bool = False  # whether the columns are yet to be standardised
    seat: str = "cluster"  # what a quota entitles a group to

    @cached_property
    def notes(self) -> list[str]:
        notes = list(self.instance.notes)
        if not self.rescaled:
            notes += dominant_column(self.instance, "--standardize, or a StandardScaler")
        if self.quota and self.clusters and self.clusters < self.quota.k:
            notes.append(f"Only {self.clusters:,} of the k = {self.quota.k:,} clusters are used.")
        return notes

    @property
    def rule(self) -> str | None:
        """The quota's rule, unless it goes without saying: Hare's, with every row one agent."""
        if self.quota is None or (self.quota.rule == "hare" and self.instance.weighting is None):
            return None
        return self.quota.rule if isinstance(self.quota.rule, str) else "given"

    @property
    def entitlement(self) -> str:
        """The quota in a sentence."""
        assert self.quota is not None
        whole = "everyone" if self.instance.weighting is None else "the total weight"
        shares = {"hare": f", one k-th of {whole},", "droop": f", over one (k+1)-th of {whole},"}
        share = shares.get(str(self.quota.rule), "")
        return f"A group of {entitled(self.quota)}{share} is entitled to a {self.seat} of its own."

    @property
    def guide(self) -> str:
        """How to read an audit, for someone who has not read the docs."""
        agent = "An agent is a row of the data."
        if self.instance.weighting is not None:
            agent = "Each row of the data stands for as many agents as its weight says."
        return (
            f"{agent} {self.entitlement} A ratio is the largest factor by which such a group could "
            "gain, and a coalition is a group that gains. At 1, no group gains."
        )

    def to_dict(self) -> dict[str, Any]:
        instance, quota = self.instance, self.quota
        about: dict[str, Any] = {"n": instance.n}
        if instance.weighting is not None:
            about["total_weight"] = instance.total_weight
        if quota:
            about |= {"k": quota.k, "k_inferred": self.k_inferred, "quota": quota.in_user_units}
        if self.rule:
            about["quota_rule"] = self.rule
        about |= {"columns": list(instance.columns), "metric": instance.metric}
        if instance.directed:
            about["directed"] = True
        return about | {"exact": instance.exact, "notes": self.notes}

    @property
    def lines(self) -> list[str]:
        instance, quota, size = self.instance, self.quota, f"n = {self.instance.n:,}"
        if instance.weighting is not None:
            size = f"n = {count(instance.n, 'row')}, total weight = {amount(instance.total_weight)}"
        if quota:
            inferred = " (inferred from the clustering)" * self.k_inferred
            relation = ">" if quota.slack and quota.rule == "droop" else "="
            size += f", k = {quota.k:,}{inferred}, quota {relation} {amount(quota.in_user_units)}"
        if self.rule:
            size += f" ({_RULES[self.rule]})"
        metric = instance.metric + ", directed" * instance.directed
        lines = [f"{size}, metric: {metric}{' (exact arithmetic)' * instance.exact}"]
        if instance.columns:
            lines.append(f"Columns: {listing(_shown_columns(instance), 40)}")
        return lines + [f"Note: {note}" for note in self.notes]

    def __str__(self) -> str:
        return "\n".join(map(paragraph, self.lines))


def _shown_columns(instance: Instance) -> list[str]:
    """Without the names of a Pipeline's steps, unless only those tell two columns apart."""
    names = list(instance.columns)
    if instance.user_table is None or not any("__" in name for name in names):
        return names
    own = tuple(map(str, UserColumns(instance).titles))

    def plain(name: str) -> str:
        parts = name.split("__")
        tails = ["__".join(parts[start:]) for start in range(len(parts))]
        derived = (x for x in reversed(tails) if x.startswith(own))  # such as region_north
        return next((x for x in tails if x in own), None) or next(derived, name)

    uses = Counter(shown := [*map(plain, names)])
    return [x if uses[x] == 1 else name for x, name in zip(shown, names, strict=True)]


def dominant_column(instance: Instance, remedy: str) -> list[str]:
    """A note, if nearly all of the variance is in one column."""
    space = instance.space
    if space is None or instance.metric not in _SCALE_SENSITIVE:
        return []
    if space.coordinates.dtype == object or space.coordinates.shape[1] < 2:
        return []
    points, columns = narrowed(space.coordinates)
    _, variances = moments(points, None if instance.weighting is None else instance.copies)
    column = int(variances.argmax())
    if not variances[column] > _DOMINANT_SHARE * variances.sum():
        return []
    name = _shown_columns(instance)[columns[column]] if instance.columns else columns[column]
    return [
        f"The column {name} dominates the distances, with {variances[column] / variances.sum():.1%}"
        f" of the variance. Unless that is meant, use {remedy}."
    ]
