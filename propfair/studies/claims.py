"""The published bounds, each as a ratio to measure on an instance and a limit on it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from propfair.algorithms.line import is_line
from propfair.algorithms.registry import find_algorithm
from propfair.algorithms.sear import sear
from propfair.audit.any_axiom import AnyAxiom
from propfair.audit.ceiling import core_ceiling
from propfair.audit.greedy_fjr import approximate_fjr
from propfair.gallery.checks import ball_factor
from propfair.instances.arithmetic import Agents, Number
from propfair.instances.instance import Instance
from propfair.instances.interval import Interval, combined
from propfair.instances.quota import Quota
from propfair.registry import AXIOMS


class Trial:
    """One metric instance, with the results that several bounds share."""

    def __init__(
        self, instance: Instance, k: int, seed: int, candidates: Any, solving: dict[str, Any]
    ) -> None:
        self.instance, self.k, self.seed, self.solving = instance, k, seed, solving
        self.candidates = candidates  # k or more places for centers, as the audits take them
        self.quota = Quota.of(instance, k).size
        # The bounds on audits are tried on nearly fair, usual and wild clusterings in turn.
        self.audited = ("greedy-capture", "kmedoids", "random")[seed % 3]
        self.labels: list[int] | None = None  # to repeat an earlier run of an algorithm
        self.audit, self.sear = cache(self._audit), cache(self._sear)

    def _audit(self, algorithm: Any, axiom: Any, loss: Any) -> Any:
        labels: Any = self.labels
        if labels is None and algorithm == "random":
            labels = np.random.default_rng(self.seed).integers(self.k, size=self.instance.n)
        elif labels is None:
            asked = {"seed": self.seed, "loss": loss, "axiom": axiom, **self.solving}
            labels = find_algorithm(algorithm, **asked)(self.instance, self.k).labels
        audit = AXIOMS.find(axiom, AnyAxiom).audit
        return audit(self.instance, labels, loss=loss, k=self.k, **self.solving)

    def _sear(self, discrete: bool) -> Agents:
        candidates = self.candidates if discrete else None
        return sear(self.instance, self.k, candidates=candidates).indices


class Observation(NamedTuple):
    ratio: Interval
    audit: Any = None  # behind the ratio; its certificate is what gets saved


@dataclass(frozen=True)
class Bound:
    name: str
    quantity: str
    measure: Callable[[Trial], Observation | None]  # None where the claim does not apply
    limit: Number | Callable[[int, int], Number]  # a function takes n and k
    limit_text: str = ""
    built_in: bool = True  # its axiom and loss, so that the checker knows them


def algorithm_ratio(algorithm: Any, axiom: Any, loss: Any, trial: Trial) -> Observation | None:
    if algorithm == "line" and not is_line(trial.instance):
        return None
    audit = trial.audit(algorithm, axiom, loss)
    return Observation(audit.interval, audit)


def _lemma_1(loss: str, trial: Trial) -> Observation:
    return Observation(ball_factor(trial.instance, trial.quota, loss, **trial.solving))


def _theorem_4(loss: str, trial: Trial) -> Observation:
    """λ is the worst factor that the ball shows in any round of this very run."""
    audit = trial.audit("greedy-capture", "fjr", loss)
    labels = audit.subject.labels
    rounds = [np.flatnonzero(labels >= label) for label in range(len(labels) // trial.quota)]
    remaining = map(trial.instance.subset, rounds)
    worst = combined(max, (ball_factor(x, trial.quota, loss, **trial.solving) for x in remaining))
    return Observation(audit.interval.over(worst), audit)


def _against_estimate(axiom: str, loss: str, inverse: bool, trial: Trial) -> Observation:
    """The FJR ratio over θ, or the core ratio over u; or the other way up."""
    audit = trial.audit(trial.audited, axiom, loss)
    estimator = approximate_fjr if axiom == "fjr" else core_ceiling
    exact, estimate = audit.interval, Interval(*[estimator(audit.subject, loss=loss)] * 2)
    return Observation(estimate.over(exact) if inverse else exact.over(estimate), audit)


def _sear_ratio(axiom: str, discrete: bool, trial: Trial) -> Observation:
    instance, chosen = trial.instance, trial.sear(discrete)
    given: dict[str, Any] = {"center_indices": chosen}
    if discrete:
        given["candidates"] = trial.candidates
    elif axiom == "pf":  # groups may go to any candidate, although SEAR chose among the agents
        assert instance.points is not None
        given = {"centers": instance.points[chosen], "candidates": trial.candidates}
    audit = AXIOMS.find(axiom, AnyAxiom).audit(instance, k=trial.k, **given, **trial.solving)
    return Observation(audit.interval, audit)


def _core_factor(n: int, k: int) -> int:
    return max(1, 2 * Quota(n, k).size - 3)


def _bounds_under(loss: str) -> list[Bound]:
    factor = 4 if loss == "average" else 2
    core: tuple[Any, ...] = (_core_factor, "2τ−3") if loss == "average" else (2,)

    def bound(name: str, quantity: str, measure: Any, *limit: Any) -> Bound:
        return Bound(f"{name}-{loss}", quantity, measure, *limit)

    def ratio_of(algorithm: str, axiom: str) -> Any:
        return partial(algorithm_ratio, algorithm, axiom, loss)

    def against(axiom: str, inverse: bool) -> Any:
        return partial(_against_estimate, axiom, loss, inverse)

    bounds = [
        bound("lemma-1", "ball / optimum", partial(_lemma_1, loss), factor),
        bound("corollary-1", "GreedyCapture's FJR", ratio_of("greedy-capture", "fjr"), factor),
        bound("theorem-3", "GreedyCapture's core", ratio_of("greedy-capture", "core"), *core),
        bound("theorem-4-exact", "GreedyCohesive's FJR", ratio_of("greedy-cohesive", "fjr"), 1),
        bound("theorem-4-ball", "GreedyCapture's FJR / λ", partial(_theorem_4, loss), 1),
        bound("theorem-5-lower", "θ / FJR", against("fjr", True), 1),
        bound("theorem-5-upper", "FJR / θ", against("fjr", False), factor),
        bound("ceiling-holds", "core / u", against("core", False), 1),
    ]
    if loss == "max":
        bounds.append(bound("ceiling-tight", "u / core", against("core", True), 2))
        bounds.append(bound("line", "the line algorithm's core", ratio_of("line", "core"), 1))
    return bounds


_SEAR_BOUNDS = [
    Bound("sear-prf", "SEAR's PRF", partial(_sear_ratio, "prf", False), 1),
    Bound("sear-prf-discrete", "SEAR's PRF", partial(_sear_ratio, "prf", True), 1),
    Bound("sear-mpjr-discrete", "SEAR's mPJR+", partial(_sear_ratio, "mpjr+", True), 1),
    Bound("sear-pf", "SEAR's PF", partial(_sear_ratio, "pf", False), 3),
    Bound(
        "sear-pf-discrete", "SEAR's PF", partial(_sear_ratio, "pf", True), 1 + math.sqrt(2), "1+√2"
    ),
]
_ORDER = ("lemma", "corollary", "theorem", "ceiling", "line", "sear")
BOUNDS = sorted(
    [*(bound for loss in ("average", "max") for bound in _bounds_under(loss)), *_SEAR_BOUNDS],
    key=lambda bound: (_ORDER.index(bound.name.split("-")[0]), bound.name),
)
