"""A find: a draft in whole numbers whose claim `verify` has confirmed, or else exact audits."""

from dataclasses import dataclass
from numbers import Rational
from typing import Any

import numpy as np

from propfair import verify
from propfair.audit.certificates import FULL_TABLE, loss_table, quota_field
from propfair.effort import Effort
from propfair.errors import ProofError
from propfair.reading.files.saved import FORMAT, Certificate
from propfair.search.audited import least_audited
from propfair.search.draft import Draft
from propfair.search.goal import Goal
from propfair.search.outcomes import Outcome, candidate_rows, every_outcome, outcome_of
from propfair.search.scorer import ENOUGH
from propfair.search.shrink import PRICE, shrink
from propfair.verify.center_axioms import CENTER_AXIOMS
from propfair.verify.cluster_axioms import CLUSTER_AXIOMS
from propfair.verify.enumeration import enumerable
from propfair.verify.losses import loss_rule

_FAR_GAIN = 9  # at least, from leaving the far agent. The score takes it to be boundless


@dataclass(frozen=True, eq=False)
class Find:
    value: float
    fields: Certificate  # the claim with its distances, whether or not the checker can take it
    certificate: Certificate | None

    @property
    def file(self) -> Certificate:
        """What is saved. Without a certificate it is the instance, and claims nothing."""
        if self.certificate is not None:
            return self.certificate
        kept = ("k", "quota", "directed", "points", "distances", "counts")
        instance = {key: entry for key, entry in self.fields.items() if key in kept}
        return {"format": FORMAT, "claim": "instance", **instance, "notes": {"find": self.fields}}


def finish(goal: Goal, score: float, draft: Draft, to_beat: float, effort: Effort) -> Find | None:
    """Shrink and certify a draft, unless it is no better than what is already known."""
    if score <= to_beat * (1 + PRICE) and not to_beat <= goal.exceeds < score:
        return None
    score, draft = shrink(goal, score, draft, effort)
    return certify(goal, score, draft) if score > to_beat else None


def certify(goal: Goal, score: float, draft: Draft) -> Find:
    """Have the referee's checker compute the exact value. It must agree with the score."""
    placed = goal.placed(draft)
    # An algorithm may be randomised, so this outcome is judged afresh.
    outcome = None if goal.algorithm is None else outcome_of(goal, placed, exact=True)
    head, details = _head(goal), _details(goal, placed, outcome)
    if (checkable := _checkable(goal, placed, head, details)) is None:
        outcomes = [outcome] if outcome else [*every_outcome(goal, placed)]
        value = least_audited(goal, placed, outcomes, 0, exact=True)
        written = str(value) if isinstance(value, Rational) or value == np.inf else float(value)
        return Find(float(value), head | {"value": written} | details, None)
    bounds: Certificate = {"lower": 1}
    if goal.algorithm is None and goal.ignores_units:
        # A group with the far agent in it, which the score leaves out, gains under 1.1.
        lower = min(score, _FAR_GAIN) if draft.far else score
        bounds = {"lower": lower, "upper": max(score, 1.1) if score < ENOUGH else "inf"}
    try:
        exact = verify.verify(checkable[0] | bounds | checkable[1]).value
    except verify.Refuted as error:
        raise ProofError(f"the search scored {score}, but {error}: {details}") from None
    assert exact is not None
    claim = {"value": float(exact) if "." in exact else exact}
    certificate = checkable[0] | claim | checkable[1]
    return Find(approximate(exact), head | claim | details, certificate)


def _head(goal: Goal) -> Certificate:
    head: Certificate = {"format": FORMAT, "claim": goal.claim, "k": goal.k}
    if goal.is_misreport:
        return head
    head |= {"axiom": goal.axiom_name} | ({"losses": goal.loss_names} if goal.losses else {})
    head |= quota_field(goal.rule)
    if goal.space in ("symmetric", "directed", "dual"):
        head["space"] = goal.space
    return head | ({"directed": True} if goal.space == "directed" else {})


def _details(goal: Goal, draft: Draft, outcome: Outcome | None) -> Certificate:
    geometry, places = draft.geometry.astype(np.int64), draft.places
    rows = geometry[:places] if draft.is_points else geometry[:places, :places]
    details: Certificate = {"points" if draft.is_points else "distances": rows.tolist()}
    details["counts"] = list(draft.counts)
    if goal.is_misreport:
        details["counts"][-1] -= 1
        return details | {"agent": draft.n - 2, "report": places - 1}

    def site(row: int) -> Any:
        if row < places:
            return sum(draft.counts[:row])
        if row < len(geometry):
            return (geometry[row] if draft.is_points else geometry[:places, row]).tolist()
        assert outcome is not None and outcome.free is not None
        return [int(x) if x % 1 == 0 else str(x) for x in outcome.free[row - len(geometry)]]

    if candidates := candidate_rows(goal, draft):
        details["candidates"] = [*map(site, candidates)]
    if outcome is not None and outcome.centers:
        details["centers"] = [*map(site, outcome.centers)]
    if outcome is not None and outcome.labels is not None and not goal.is_about_centers:
        details["labels"] = outcome.labels.tolist()
    return details


def _checkable(
    goal: Goal, draft: Draft, head: Certificate, details: Certificate
) -> tuple[Certificate, Certificate] | None:
    """The same claim in a form that the checker takes, if there is one. A loss that it does not
    know becomes a table of values, and the distances a note.
    """
    if goal.is_misreport:
        return head, details
    if not goal.definition.is_built_in or goal.axiom_name not in {*CENTER_AXIOMS, *CLUSTER_AXIOMS}:
        return None
    if all(loss.is_built_in and _is_known(loss.name) for loss in goal.measures):
        return head, details
    k = goal.k if goal.algorithm is None else None
    if goal.has_centers or draft.n > FULL_TABLE or not enumerable([1] * draft.n, k):
        return None
    instance = goal.definition.arithmetic_for(draft.instance(exact=True), goal.measures)
    table = loss_table(instance, goal.measures[0], [])
    table |= {"labels": details["labels"]} if "labels" in details else {}
    plain = {key: entry for key, entry in head.items() if key not in ("space", "directed")}
    return plain | {"losses": ["arbitrary"]}, table | {"notes": {"find": head | details}}


def _is_known(loss: str) -> bool:
    try:
        return bool(loss_rule(loss))
    except verify.Refused:
        return False


def approximate(written: Any) -> float:
    """A certificate's value as a float."""
    if isinstance(written, str) and written.startswith("sqrt("):
        return float(verify.number(written[5:-1])) ** 0.5
    return float(verify.number(written))
