"""What a result means, in plain sentences. Every function takes an audit's `to_dict()`."""

import math
from collections.abc import Mapping
from typing import Any, TypeAlias

from propfair.reading.column_roles import listing
from propfair.report.text import at_least, count, number, ratio_text

Result: TypeAlias = Mapping[str, Any]

_TITLES = {
    "core": "Core",
    "fjr": "FJR",
    "prf": "PRF",
    "pf": "PF",
    "up": "UP",
    "mpjr+": "mPJR+",
    "dc-mpjr+": "DC-mPJR+",
}
_LOSSES = {
    "average": "average distance to its cluster",
    "max": "distance to the farthest agent in its cluster",
}
_SEATS_KEPT = "No group around an unchosen candidate lacks the centers that it is owed."
_SEATS_DENIED = (
    "A group of {group} is owed {seats} within distance {radius}, but has {serving} that near. "
    "{reach}"
)
# For each axiom: what it means to hold, and what the coalition shows.
_SENTENCES = {
    "core": (
        "No group of {quota} or more agents could form its own cluster and lower every member's "
        "{loss}.",
        "{group} could form their own cluster, and each member's {loss} would fall {gain}.",
    ),
    "fjr": (
        "No group of {quota} or more agents could form its own cluster in which even the "
        "worst-off member has a lower {loss} than the best-off has now.",
        "{group} could form their own cluster, in which no member's {loss} is above {worst_after}. "
        "Now even the best-off of them has {best_before}.",
    ),
    "pf": (
        "No candidate is closer to {quota} or more agents than their nearest centers are.",
        "{group} could move to one candidate, and each one's distance to a center would fall "
        "{gain}.",
    ),
    "transferable-core": (
        "No group of {quota} or more agents has a lower total distance to one candidate than to "
        "their nearest centers.",
        "{group} could move to one candidate, and their total distance would fall {gain}.",
    ),
    "individual-fairness": (
        "Every agent has a center within the radius that holds its {quota} nearest agents.",
        "An agent has its {quota} nearest agents within distance {radius}, but no center. {reach}",
    ),
    "prf": (
        "Every group has the centers that its size entitles it to, as near as its own spread.",
        _SEATS_DENIED,
    ),
    "up": (
        "Agents who share a location have the centers that their number entitles them to.",
        "{group} share a location and are owed {seats} there, or at their nearest candidates, "
        "but have {serving}.",
    ),
}


def title(result: Result) -> str:
    name = _TITLES.get(result["axiom"]) or result["axiom"].replace("-", " ").capitalize()
    if result["loss"]:
        return f"{name}, {result['loss']} loss"
    return name + (" (discrete)" if result["axiom"] == "prf" and result.get("discrete") else "")


def headline(result: Result) -> str:
    return f"{title(result)}: ratio {ratio_text(result)}, {result['verdict']}"


def meaning(result: Result, quota: int) -> str:
    holds, fails = _SENTENCES.get(result["axiom"], (_SEATS_KEPT, _SEATS_DENIED))
    lower, served = float(result["lower"]), float(result.get("served") or 0)
    gain = number(lower) if result["optimal"] else at_least(lower)
    words = {
        "quota": f"{quota:,}",
        "group": count(len(result["coalition"]), "agent"),
        "loss": _LOSSES.get(result["loss"], "loss"),
        "gain": "without limit" if lower == math.inf else f"by a factor of {gain} or more",
        "best_before": number(min(map(float, result["loss_before"]), default=0)),
        "worst_after": number(max(map(float, result["loss_after"]), default=0)),
        "seats": count(result.get("seats") or 0, "center"),
        "radius": number(float(result.get("radius") or 0)),
        "serving": len(result.get("serving_centers") or ()),
        "reach": "There are too few centers at any distance."
        if served == math.inf
        else f"It takes distance {number(served)} to reach what is owed.",
    }
    if result["verdict"] == "satisfied":
        sentences = [holds.format(**words)]
    elif result["coalition"]:
        sentences = [fails.format(**words)]
    else:
        sentences = ["No violation was found, but none is ruled out."]
    if not result["optimal"]:
        stop = "Ctrl-C stopped the search" if result["interrupted"] else "The search stopped early"
        sentences.append(f"{stop}; both ends of the interval are proven.")
    elif result["coalition"] and lower < math.inf:
        sentences.append("No group has a stronger claim.")
    if result["confirmed_by"]:
        second = result["confirmed_by"]
        second = "A recount" if second == "recount" else f"The {second} engine"
        sentences.append(f"{second} confirmed the bound.")
    return " ".join(sentences)


def origins(result: Result) -> str:
    """Which clusters the coalition comes from."""
    kind = "cluster" if result["loss"] else "center"
    parts = [f"{kind} {x['cluster']} ({x['members']:,} of {x['size']:,})" for x in result["leaves"]]
    return f"{'They leave' if result['loss'] else 'They are nearest to'} {listing(parts, 8)}."


def member_columns(result: Result) -> tuple[str, ...]:
    if result["loss"]:
        return "agent", "cluster", "loss before", "loss after", "gain"
    return "agent", "nearest center", "distance to it", "distance claimed"


def members(result: Result) -> list[tuple[Any, ...]]:
    """A row for each member of the coalition, under `member_columns`."""
    before, after = ([*map(float, result[key])] for key in ("loss_before", "loss_after"))
    columns = [result["coalition_ids"], result["coalition_clusters"], before, after]
    if result["loss"]:
        columns.append(map(factor, before, after))
    return list(zip(*columns, strict=True))


def factor(old: float, new: float) -> float:
    """How many times smaller a loss becomes."""
    return 1.0 if old == new else old / new if new else math.inf
