"""Saved instances, as starting points and as values to beat."""

import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np

from propfair.audit.any_axiom import AnyAxiom
from propfair.audit.center_axiom import CenterAxiom
from propfair.errors import InputError
from propfair.instances.arithmetic import Floats, Numbers
from propfair.instances.instance import Instance
from propfair.instances.sites import first_equal
from propfair.models.loss import find_losses
from propfair.reading.files.saved import Saved, read_fields, saved_of
from propfair.registry import AXIOMS, LOSSES
from propfair.search.draft import Draft
from propfair.search.finds import approximate
from propfair.search.goal import MISREPORT, Goal
from propfair.search.result import Counterexample
from propfair.search.spaces import DIMENSIONS, closed

Start: TypeAlias = Instance | Counterexample | Mapping[str, Any] | str | os.PathLike[str]

_MOST_ROWS = 1000


class Pattern(dict[str, Any]):
    """A start that the caller already counts, so that no time goes to verifying it again."""


def _saved(start: Any) -> Saved:
    """A find that is saved as a table of losses, or with no claim, is whole in the notes."""
    if isinstance(start, Counterexample):
        if start.best is None:
            raise InputError("the search to start from found nothing")
        start = start.best.fields
    if not isinstance(start, Mapping | str | os.PathLike):
        raise InputError(
            f"a start is a file, a certificate, a find or an Instance, not {start!r:.60}"
        )
    fields = dict(start) if isinstance(start, Mapping) else read_fields(start)
    if isinstance(notes := fields.get("notes"), dict) and isinstance(notes.get("find"), dict):
        fields = notes["find"]
    return saved_of(fields, "the start" if isinstance(start, Mapping) else start)


def _has_further_sites(saved: Saved) -> bool:
    listed = saved.fields.get("candidates")
    return isinstance(listed, list) and any(isinstance(site, list) for site in listed)


def agents_in(start: Start) -> int:
    return (start if isinstance(start, Instance) else _saved(start).instance).population


def starting_draft(goal: Goal, start: Start) -> Draft:
    """The locations and candidates of an instance."""
    if isinstance(start, Instance):
        instance, sites = start, None
    else:
        instance = (saved := _saved(start)).instance
        sites = saved.sites() if goal.candidates and _has_further_sites(saved) else None
    if instance.loss_function is not None:
        raise InputError("a start needs distances, and this one has only losses")
    if instance.divisible:
        raise InputError("a start needs whole numbers of agents")
    if instance.n > _MOST_ROWS:
        raise InputError(f"a start may have at most {_MOST_ROWS} rows, not {instance.n:,}")
    return _fitted(goal, _drafted(instance, sites))


def _drafted(instance: Instance, sites: Numbers | None) -> Draft:
    """Distances between candidates are left at 0."""
    is_points = instance.points is not None and instance.metric == "euclidean"
    if sites is not None and instance.points is not None and not is_points:
        raise InputError("a start with candidates needs distances, or Euclidean points")
    kinds = instance.locations
    if sites is not None and not is_points:  # the candidates may tell agents apart
        kinds = first_equal(np.column_stack([kinds, sites.astype(np.float64)]))
    held = np.bincount(kinds, instance.copies).astype(np.int64)
    homes, counts = np.flatnonzero(held), held[held > 0]
    if len(homes) < 2:
        raise InputError("a start needs at least two locations")
    geometry: Floats
    if instance.points is not None and is_points:
        geometry = np.vstack([instance.points[homes], *[x for x in [sites] if x is not None]])
    else:
        geometry = instance.as_given(instance.block(homes, homes))
        if sites is not None:
            between = np.zeros((sites.shape[1],) * 2)
            geometry = np.block([[geometry, sites[homes]], [sites[homes].T, between]])
    return Draft(tuple(counts.tolist()), geometry.astype(np.float64), is_points)


def _fitted(goal: Goal, draft: Draft) -> Draft:
    """The draft with the distances between its candidates, if the goal's space can hold it."""
    if draft.is_points:
        return draft
    if draft.is_directed and goal.space != "directed":
        raise InputError('a start needs symmetric distances, unless the space is "directed"')
    layout = goal.layout(draft)
    distances = closed(draft.geometry, layout)
    read = np.s_[: draft.places, draft.places * layout.to_sites_only :]
    if (distances[read] < draft.geometry[read] * (1 - 1e-9)).any():
        raise InputError("the start breaks the triangle inequality")
    return draft.moved(distances)


def saved_request(start: Start, **asked: Any) -> dict[str, Any]:
    """The options of a search for more of what a file holds, as far as the file tells.

    Those that are `asked` for come first, and the file's that do not go with them are left out.
    """
    asked = {name: value for name, value in asked.items() if value is not None}
    request = _request_of(_saved(start))
    axiom = asked.get("axiom", request.get("axiom", "core"))
    if axiom == MISREPORT or isinstance(AXIOMS.find(axiom, AnyAxiom), CenterAxiom):
        request.pop("loss", None)
        centered = False
        has_sites = axiom != MISREPORT and AXIOMS.find(axiom, CenterAxiom).takes_candidates
    else:
        loss = asked.get("loss", request.get("loss", "max"))
        has_sites = centered = find_losses(loss, centers=True)[0].centered
    if not has_sites:
        request.pop("candidates", None)
    if request["space"] == "dual" and not centered:
        request["space"] = "metric"
    return request | asked


def _request_of(saved: Saved) -> dict[str, Any]:
    instance, fields = saved.instance, saved.fields
    points = instance.points
    dimension = 0 if points is None or instance.metric != "euclidean" else points.shape[1]
    space = next((name for name in DIMENSIONS if DIMENSIONS[name] == dimension), "metric")
    axiom = fields.get("axiom") if str(fields.get("axiom")) in AXIOMS else None
    losses = fields.get("losses")
    loss = str(losses[0]) if isinstance(losses, list) and len(losses) == 1 else ""
    loss = "both" if losses == ["average", "max"] else loss * (loss.partition(":")[0] in LOSSES)
    request = {
        "n": instance.population,
        "k": saved.k,
        "quota": saved.quota,
        "axiom": MISREPORT if fields.get("claim") == MISREPORT else axiom,
        "loss": loss or None,
        "candidates": len(fields["candidates"]) if _has_further_sites(saved) else None,
        "space": "directed" if instance.directed else space,
    }
    if fields.get("space") in ("symmetric", "dual"):
        request["space"] = fields["space"]
    return {name: value for name, value in request.items() if value is not None}


def saved_value(goal: Goal, path: str | os.PathLike[str] | None) -> float:
    """The value that a file claims for this goal, or 1. A search never replaces it by a lower."""
    with suppress(OSError, KeyError, TypeError, ValueError, ZeroDivisionError):
        if path and (fields := (saved := _saved(path)).fields)["claim"] == goal.claim:
            had = _request_of(saved)
            setting = fields["axiom"], fields.get("losses", []), had["k"], had["space"]
            same = setting == (goal.axiom_name, goal.loss_names, goal.k, goal.space)
            sites = had.get("candidates", 0)
            fits = had["n"] <= goal.n and (0 < sites <= goal.candidates or sites == goal.candidates)
            if same and fits and had.get("quota", "hare") == goal.rule and not goal.algorithm:
                return approximate(fields.get("value", read_fields(path).get("value")))
    return 1.0
