"""Saved instances, as starting points and as values to beat."""

import os
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from propfair.errors import InputError
from propfair.instances.instance import Instance
from propfair.reading.files.saved import read_certificate, read_fields
from propfair.registry import LABEL_AXIOMS, LOSSES
from propfair.search.draft import Draft
from propfair.search.finds import approximate
from propfair.search.goal import DIMENSIONS, MISREPORT, Goal

_MOST_AGENTS = 1000


def starting_draft(start: Instance | str | os.PathLike[str]) -> Draft:
    """The locations of an instance, with its far agent set apart if it has one."""
    instance = start if isinstance(start, Instance) else read_certificate(start).instance
    if instance.directed or instance.divisible:
        raise InputError("a start needs symmetric distances, and whole numbers of agents")
    if (agents := instance.population) > _MOST_AGENTS:
        raise InputError(f"a start may have at most {_MOST_AGENTS} agents, not {agents:,}")
    homes, counts = np.unique(instance.locations.repeat(instance.copies), return_counts=True)
    if len(homes) < 2:
        raise InputError("a start needs at least two locations")
    distances = instance.block(homes, homes).astype(np.float64)
    draft = Draft(tuple(counts.tolist()), distances, False)
    if instance.points is not None and instance.metric == "euclidean":
        draft = Draft(draft.counts, instance.points[homes].astype(np.float64), True)
    elif (distances[:, :, None] + distances < distances[:, None] * (1 - 1e-9)).any():
        raise InputError("the start breaks the triangle inequality")
    gaps = np.sort(distances)[:, 1]
    loner = int(gaps.argmax())
    others = draft.recounted((loner, -1))
    if len(others.counts) > 1 and gaps[loner] >= 5 * agents * others.distances.max():
        return replace(others, far=True)
    return draft


def saved_request(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The options of a search for more of what a file holds, as far as the file tells."""
    saved = read_certificate(path)
    points, fields = saved.instance.points, saved.fields
    dimension = 0 if points is None or saved.instance.metric != "euclidean" else points.shape[1]
    axiom = fields.get("axiom") if str(fields.get("axiom")) in LABEL_AXIOMS else None
    losses = fields.get("losses")
    loss = str(losses[0]) if isinstance(losses, list) and len(losses) == 1 else ""
    loss = "both" if losses == ["average", "max"] else loss * (loss.partition(":")[0] in LOSSES)
    request = {
        "n": saved.instance.population,
        "k": saved.k,
        "quota": saved.quota,
        "axiom": MISREPORT if fields.get("claim") == MISREPORT else axiom,
        "loss": loss or None,
        "space": next((name for name in DIMENSIONS if DIMENSIONS[name] == dimension), None),
    }
    return {name: value for name, value in request.items() if value is not None}


def saved_value(goal: Goal, path: str | os.PathLike[str] | None) -> float:
    """The value that a file claims for this goal, or 1. A search never replaces it by a lower."""
    with suppress(OSError, KeyError, TypeError, ValueError, ZeroDivisionError):
        if path and (fields := read_fields(path))["claim"] == goal.claim == "instance-value":
            saved = saved_request(path)
            same = all(saved[name] == getattr(goal, name) for name in ("axiom", "k", "space"))
            same = same and saved.get("quota", "hare") == goal.rule
            if same and tuple(fields["losses"]) == goal.losses and saved["n"] <= goal.n:
                return approximate(fields["value"])
    return 1.0
