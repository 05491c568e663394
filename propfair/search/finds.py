"""A find: a draft in whole numbers whose claim `verify` has confirmed."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from propfair import verify
from propfair.audit.certificates import quota_field
from propfair.effort import Effort
from propfair.errors import ProofError
from propfair.reading.files.saved import FORMAT
from propfair.search.draft import Draft
from propfair.search.goal import Goal
from propfair.search.scorer import ENOUGH, labels_of
from propfair.search.shrink import PRICE, shrink

_FAR_GAIN = 9  # at least, from leaving the far agent. The score takes it to be boundless


@dataclass(frozen=True, eq=False)
class Find:
    value: float
    draft: Draft
    certificate: dict[str, Any]


def finish(goal: Goal, score: float, draft: Draft, to_beat: float, effort: Effort) -> Find | None:
    """Shrink and certify a draft, unless it is no better than what is already known."""
    if score <= to_beat * (1 + PRICE) and not to_beat <= goal.exceeds < score:
        return None
    score, draft = shrink(goal, score, draft, effort)
    return certify(goal, score, draft) if score > to_beat else None


def certify(goal: Goal, score: float, draft: Draft) -> Find:
    """Have the referee's checker compute the exact value. It must agree with the score."""
    placed = draft.with_far_placed()
    certificate: dict[str, Any] = {"format": FORMAT, "claim": goal.claim, "k": goal.k}
    if not goal.is_misreport:
        certificate |= {"axiom": goal.axiom, "losses": list(goal.losses), **quota_field(goal.rule)}
    rows = {"points" if draft.is_points else "distances": placed.geometry.astype(np.int64).tolist()}
    details: dict[str, Any] = {**rows, "counts": list(placed.counts)}
    bounds: dict[str, Any] = {"lower": 1}
    if goal.is_misreport:
        details["counts"][-1] -= 1
        details |= {"agent": draft.n - 2, "report": len(draft.counts) - 1}
    if goal.algorithm is not None:  # it may be randomised, so these labels are judged afresh
        details["labels"] = labels_of(goal, draft, exact=True).tolist()
    else:  # a group with the far agent in it, which the score leaves out, gains under 1.1
        lower = min(score, _FAR_GAIN) if draft.far else score
        bounds = {"lower": lower, "upper": max(score, 1.1) if score < ENOUGH else "inf"}
    try:
        exact = verify.verify(certificate | bounds | details).value
    except verify.Refuted as error:
        raise ProofError(f"the search scored {score}, but {error}: {details}") from None
    assert exact is not None
    irrational = "." in exact
    certificate |= {"value": float(exact) if irrational else exact} | details
    return Find(approximate(exact), draft, certificate)


def approximate(written: Any) -> float:
    """A certificate's value as a float."""
    if isinstance(written, str) and written.startswith("sqrt("):
        return float(verify.number(written[5:-1])) ** 0.5
    return float(verify.number(written))
