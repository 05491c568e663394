"""What was audited: the size, the columns, the metric, and anything the user should know."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from propfair.reading.inputs import quota
from propfair.instances.instance import Instance
from propfair.reading.column_roles import listing
from propfair.report.text import paragraph

_DOMINANT_SHARE = 0.9
_SCALE_SENSITIVE = ("euclidean", "sqeuclidean", "minkowski", "cityblock", "chebyshev")


def setting(
    instance: Instance, k: int | None = None, k_inferred: bool = False, clusters: int | None = None
) -> dict[str, Any]:
    """`clusters` is how many there turned out to be."""
    notes = [*instance.notes, *dominant_column(instance, "--standardize, or a StandardScaler")]
    if k is not None and clusters is not None and clusters < k:
        notes.append(f"Only {clusters:,} of the k = {k:,} clusters are used.")
    about_k = {} if k is None else {"k": k, "k_inferred": k_inferred, "quota": quota(instance.n, k)}
    return {
        "n": instance.n,
        **about_k,
        "columns": list(instance.columns),
        "metric": instance.metric,
        "exact": instance.exact,
        "notes": notes,
    }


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


def setting_lines(about: Mapping[str, Any]) -> list[str]:
    size = f"n = {about['n']:,}"
    if "k" in about:
        inferred = " (inferred from the clustering)" if about["k_inferred"] else ""
        size += f", k = {about['k']:,}{inferred}, quota = {about['quota']:,}"
    lines = [f"{size}, metric: {about['metric']}{' (exact arithmetic)' if about['exact'] else ''}"]
    if about["columns"]:
        lines.append(f"Columns: {listing(about['columns'], 40)}")
    return lines + [f"Note: {note}" for note in about["notes"]]


def setting_text(about: Mapping[str, Any]) -> str:
    return "\n".join(map(paragraph, setting_lines(about)))
