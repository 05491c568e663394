"""`wronged_agents`: an audit first, and then a search that settles each agent."""

from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from propfair.audit.any_axiom import AnyAxiom, SolverOptions
from propfair.audit.center_axiom import CenterAxiom
from propfair.audit.label_axiom import Axiom, LabelOptions
from propfair.audit.result import Audit
from propfair.audit.wronged.centers import CenterSearch
from propfair.audit.wronged.labels import LabelSearch
from propfair.audit.wronged.result import WrongedAgents
from propfair.effort import Effort, until_stopped
from propfair.errors import InputError
from propfair.instances.arithmetic import Number, as_threshold, nearest_float
from propfair.instances.clustering import Clustering
from propfair.instances.group import Group
from propfair.instances.merged import Merged
from propfair.instances.merged_placement import MergedPlacement
from propfair.interrupts import stoppable
from propfair.models.loss import find_loss
from propfair.models.membership.slivers import firm_members
from propfair.registry import AXIOMS

Mask = NDArray[np.bool_]

_AUDIT_SHARE = 0.1  # of the time; the audit stops as soon as it is on one side of alpha
_VAST, _VAST_SHARE = 100_000, 0.8  # rows, from which an audit settles more than the search would


@stoppable
def wronged_agents(
    X: Any, labels: Any = None, *, axiom: Any = None, **options: Unpack[LabelOptions]
) -> WrongedAgents:
    """For each agent, whether it is in some entitled group that gains more than `alpha`.

    An audit's coalition is one such group, of about the quota. The wronged are the members of all
    of them, and may be most of the population.

    Parameters
    ----------
    X, labels, clusters, noise, k, metric, weights, quota
        The agents, their clustering and what entitles a group, as for `audit_core`. For PF, the
        centers may stand in the place of `labels`.
    axiom : str or Axiom, optional
        "core", "fjr", "pf" or your own `Axiom`. By default "pf" if there are only centers, and
        else "core".
    loss : str or Loss, default "average"
        As for `audit_core`. PF has none.
    alpha : float or Fraction, default 1
        The factor that a group must gain more than.
    centers, center_indices, candidates
        For PF as for `audit_pf`, and for a loss with centers as for `audit_core`.
    solver, time_limit, workers, scheduler, presolve
        As for `audit_core`. Agents who are not settled in time are `undecided`.
    cross_check : bool, default False
        Not offered here: compare the results of two solvers instead.

    Returns
    -------
    WrongedAgents

    Examples
    --------
    >>> import propfair as pf
    >>> found = pf.wronged_agents([0, 1, 2, 30, 50, 90], [0, 1, 2, 0, 1, 2], alpha=5)
    >>> found.wronged, found.safe, found.undecided
    ([0, 1, 2], [3, 4, 5], [])
    """
    given: dict[str, Any] = dict(options)
    if given.pop("cross_check", False):
        raise InputError("wronged_agents has no cross_check: compare the results of two solvers")
    alpha = 1 if (alpha := given.pop("alpha", None)) is None else alpha
    solving = {x: given[x] for x in (*SolverOptions.__annotations__, "presolve") if x in given}
    effort, definition = Effort.for_proof(**solving), _definition(axiom, labels, given)
    if isinstance(definition, CenterAxiom):
        if given.pop("loss", None) is not None:
            raise InputError("PF has no loss: leave that out, or choose the axiom core or fjr")
        if labels is not None and given.get("centers") is not None:
            raise InputError("PF is about centers alone: give those, and no labels")
        centers = given.pop("centers", None)
        labels = centers if labels is None else labels
    given["time_limit"] = effort.seconds_left * _AUDIT_SHARE
    audit = definition.audit(X, labels, alpha=alpha, **given)
    if audit.n > _VAST and audit.decides(alpha) is None and effort.seconds_left:
        audit = _again(audit, effort.share(_VAST_SHARE), alpha)
    wronged, safe = _verdicts(audit, as_threshold(alpha, audit.instance.exact), effort)
    return WrongedAgents(audit, nearest_float(alpha), wronged, safe)


def _definition(axiom: Any, labels: Any, given: dict[str, Any]) -> Axiom | CenterAxiom:
    if axiom is None:
        has_centers = any(given.get(x) is not None for x in ("centers", "center_indices"))
        has_labels = labels is not None or given.get("clusters") is not None
        is_centered = "loss" in given and find_loss(given["loss"], centers=True).centered
        axiom = "pf" if has_centers and not (has_labels or is_centered) else "core"
    return covered_axiom(axiom)


def covered_axiom(axiom: Any) -> Axiom | CenterAxiom:
    """The axiom, if it says who is wronged."""
    definition = AXIOMS.find(axiom, AnyAxiom)
    if isinstance(definition, Axiom) or (
        isinstance(definition, CenterAxiom) and definition.name == "pf"
    ):
        return definition
    raise InputError(
        f"the wronged are not defined for {definition.heading}: choose the axiom core, fjr or pf"
    )


def _again(audit: Audit, effort: Effort, alpha: Number) -> Audit:
    axiom, subject, loss = audit.definition, audit.subject, audit.loss_definition
    if isinstance(subject, Clustering):
        assert isinstance(axiom, Axiom) and loss is not None
        return axiom.solve(subject, loss, effort, alpha)
    assert isinstance(axiom, CenterAxiom)
    return axiom.audit_placement(subject, effort, alpha)


def _verdicts(audit: Audit, alpha: Number, effort: Effort) -> tuple[Mask, Mask]:
    """Who is proven wronged, and who safe. A row without weight is neither."""
    is_agent, holds = audit.instance.copies > 0, audit.decides(alpha)
    wronged, safe = np.zeros_like(is_agent), np.zeros_like(is_agent)
    if holds:
        return wronged, is_agent
    example = audit.found.group if holds is False else None
    if example:
        loss = audit.loss_definition
        wronged[firm_members(audit.instance, loss, example) if loss else example.agents] = True
    if not effort.seconds_left:
        return wronged, safe
    search: LabelSearch | CenterSearch
    if isinstance(audit.subject, Clustering):
        assert isinstance(audit.definition, Axiom) and audit.loss_definition is not None
        fewer, merged = audit.subject.merged()
        search = LabelSearch(
            audit.definition.objective(fewer, audit.loss_definition), alpha, effort
        )
        example = example and _gathered(merged, example)
        search.wronged[merged.homes[wronged]] = True
        with until_stopped():
            search.run(example)
    else:
        placed = MergedPlacement.of(audit.subject)
        search, merged = CenterSearch(placed.placement, alpha, effort), placed.rows
        search.wronged[merged.homes[wronged]] = True
        with until_stopped():
            search.run()
    # The copies of an agent can take each other's place, so they share its verdict.
    return search.wronged[merged.homes] & is_agent, search.safe[merged.homes] & is_agent


def _gathered(merged: Merged, group: Group) -> Group:
    """A group of the original rows, in the merged ones."""
    if merged.instance is merged.original:
        return Group(group.agents, group.copies)
    copies = np.bincount(merged.homes[group.agents], group.copies_in(merged.original))
    return Group(np.flatnonzero(copies), copies[copies > 0].astype(np.int64))
