"""The published bounds, each as a ratio to measure on an instance and a limit on it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from propfair.algorithms.center_capture import greedy_capture_centers
from propfair.algorithms.line import is_line
from propfair.audit.any_axiom import AnyAxiom
from propfair.audit.ceiling import core_ceiling
from propfair.audit.centers.pf import audit_pf
from propfair.audit.cohesion import most_cohesive_cluster
from propfair.audit.greedy_fjr import approximate_fjr
from propfair.gallery.checks import ball_factor
from propfair.instances.arithmetic import Number
from propfair.instances.interval import Interval, combined
from propfair.models.loss import Loss, find_loss
from propfair.registry import AXIOMS
from propfair.studies.prf_outcomes import least_fair_prf_centers
from propfair.studies.trial import Outcome, Trial


class Observation(NamedTuple):
    ratio: Interval
    certificate: Callable[[], dict[str, Any]] | None = None  # of the audit behind the ratio
    outcome: Outcome | None = None


class NotClaimed(Exception):
    """The bound says nothing of this instance. The message says why."""


@dataclass(frozen=True)
class Bound:
    name: str
    quantity: str
    measure: Callable[[Trial], Observation]
    limit: Number | Callable[[Trial], Number]
    limit_text: str = ""
    axiom: str = ""
    loss: str = ""
    needs_metric: bool = False
    is_published: bool = True  # then it is claimed only at a quota that its rule can serve
    built_in: bool = True  # its axiom and loss, so that the checker knows them


def algorithm_ratio(
    algorithm: Any, axiom: Any, loss: Any, strict: bool, trial: Trial
) -> Observation:
    if algorithm == "line" and not is_line(trial.instance):
        raise NotClaimed("claimed only on a line")
    audit, outcome = trial.audit(algorithm, axiom, loss, strict)
    return Observation(audit.interval, audit.certificate, outcome)


def _lemma_1(loss: str, trial: Trial) -> Observation:
    instance, size = trial.instance, trial.quota.size

    def certificate() -> dict[str, Any]:
        return most_cohesive_cluster(instance, size, loss=loss, **trial.solving).certificate()

    return Observation(ball_factor(instance, size, loss, **trial.solving), certificate)


def _theorem_4(loss: str, trial: Trial) -> Observation:
    """λ is the worst factor that the ball shows in any round of this very run."""
    audit, outcome = trial.audit("greedy-capture", "fjr", loss, True)
    labels, size = audit.subject.labels, trial.quota.size
    rounds = [np.flatnonzero(labels >= label) for label in range(len(labels) // size)]
    remaining = map(trial.instance.subset, rounds)
    worst = combined(max, (ball_factor(x, size, loss, **trial.solving) for x in remaining))
    return Observation(audit.interval.over(worst), audit.certificate, outcome)


def _against_estimate(axiom: str, loss: str, inverse: bool, trial: Trial) -> Observation:
    """The FJR ratio over θ, or the core ratio over u; or the other way up."""
    audit, outcome = trial.audit(trial.audited, axiom, loss, False)
    estimator = approximate_fjr if axiom == "fjr" else core_ceiling
    exact, estimate = audit.interval, Interval(*[estimator(audit.subject, loss=loss)] * 2)
    ratio = estimate.over(exact) if inverse else exact.over(estimate)
    return Observation(ratio, audit.certificate, outcome)


def _sear_ratio(axiom: str, discrete: bool, trial: Trial) -> Observation:
    instance, chosen = trial.instance, trial.sear(discrete)
    if axiom == "pf" and not discrete:
        assert instance.points is not None
        return _pf_ratio(instance.points[chosen], trial)
    given = {"center_indices": chosen} | ({"candidates": trial.candidates} if discrete else {})
    audit = AXIOMS.find(axiom, AnyAxiom).audit(instance, **given, **trial.asked)
    return Observation(audit.interval, audit.certificate)


def _pf_ratio(centers: Any, trial: Trial) -> Observation:
    """Groups may go to any candidate, wherever the centers were chosen."""
    audit = audit_pf(trial.instance, centers, candidates=trial.candidates, **trial.asked)
    return Observation(audit.interval, audit.certificate)


def _capture_ratio(trial: Trial) -> Observation:
    asked: Any = {"candidates": trial.candidates, "quota": trial.quota.rule}
    return _pf_ratio(greedy_capture_centers(trial.instance, trial.k, **asked).points, trial)


def _pf_under_prf(discrete: bool, trial: Trial) -> Observation:
    return _pf_ratio(least_fair_prf_centers(trial, discrete), trial)


def _core_factor(trial: Trial) -> int:
    return max(1, 2 * trial.quota.size - 3)


def cohesive_bound(loss: Loss) -> Bound:
    """It holds under any loss."""
    measure = partial(algorithm_ratio, "greedy-cohesive", "fjr", loss, True)
    named = f"theorem-4-exact-{loss}", "GreedyCohesive's FJR"
    return Bound(*named, measure, 1, "", "fjr", loss.name, built_in=loss.is_built_in)


def _bounds_under(loss: str) -> list[Bound]:
    factor = 4 if loss == "average" else 2
    core: tuple[Any, ...] = (_core_factor, "2τ−3") if loss == "average" else (2,)

    def bound(name: str, quantity: str, axiom: str, measure: Any, *limit: Any) -> Bound:
        return replace(Bound(f"{name}-{loss}", quantity, measure, *limit), axiom=axiom, loss=loss)

    def ratio_of(algorithm: str, axiom: str) -> tuple[str, Any]:
        return axiom, partial(algorithm_ratio, algorithm, axiom, loss, True)

    def against(axiom: str, inverse: bool) -> tuple[str, Any]:
        return axiom, partial(_against_estimate, axiom, loss, inverse)

    on_metrics = [
        bound("lemma-1", "ball / optimum", "", partial(_lemma_1, loss), factor),
        bound("corollary-1", "GreedyCapture's FJR", *ratio_of("greedy-capture", "fjr"), factor),
        bound("theorem-3", "GreedyCapture's core", *ratio_of("greedy-capture", "core"), *core),
        bound("theorem-5-upper", "FJR / θ", *against("fjr", False), factor),
    ]
    anywhere = [
        cohesive_bound(find_loss(loss)),
        bound("theorem-4-ball", "GreedyCapture's FJR / λ", "fjr", partial(_theorem_4, loss), 1),
        bound("theorem-5-lower", "θ / FJR", *against("fjr", True), 1),
        bound("ceiling-holds", "core / u", *against("core", False), 1),
    ]
    if loss == "max":
        on_metrics.append(bound("ceiling-tight", "u / core", *against("core", True), 2))
        on_metrics.append(bound("line", "the line algorithm's core", *ratio_of("line", "core"), 1))
    return [replace(one, needs_metric=True) for one in on_metrics] + anywhere


def _center_bounds() -> list[Bound]:
    def met(name: str, title: str, axiom: str, discrete: bool) -> Bound:
        return Bound(name, f"SEAR's {title}", partial(_sear_ratio, axiom, discrete), 1, "", axiom)

    def pf(name: str, quantity: str, measure: Any, limit: Number, text: str) -> Bound:
        return Bound(name, quantity, measure, limit, text, "pf", needs_metric=True)

    discrete, free = (1 + math.sqrt(2), "1+√2"), ((3 + math.sqrt(17)) / 2, "(3+√17)/2")
    return [
        met("sear-prf", "PRF", "prf", False),
        met("sear-prf-discrete", "PRF", "prf", True),
        met("sear-mpjr-discrete", "mPJR+", "mpjr+", True),
        pf("sear-pf", "SEAR's PF", partial(_sear_ratio, "pf", False), 3, ""),
        pf("sear-pf-discrete", "SEAR's PF", partial(_sear_ratio, "pf", True), *discrete),
        pf("capture-pf", "Greedy Capture's PF", _capture_ratio, *discrete),
        pf("prf-pf", "PF of centers with PRF", partial(_pf_under_prf, False), *free),
        pf("prf-pf-discrete", "PF of centers with PRF", partial(_pf_under_prf, True), *discrete),
    ]


_ORDER = ("lemma", "corollary", "theorem", "ceiling", "line", "capture", "sear", "prf")
BOUNDS = sorted(
    [*(bound for loss in ("average", "max") for bound in _bounds_under(loss)), *_center_bounds()],
    key=lambda bound: (_ORDER.index(bound.name.split("-")[0]), bound.name),
)
