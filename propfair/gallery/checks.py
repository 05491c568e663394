"""Recompute each claim of the gallery with the solvers."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import combinations, product
from typing import Any, TypeAlias

import numpy as np

from propfair.algorithms.capture import greedy_capture
from propfair.algorithms.costs import clustering_costs
from propfair.algorithms.optimise.fairest import fairest_clustering
from propfair.algorithms.sear import sear
from propfair.audit.any_axiom import AnyAxiom
from propfair.audit.certificates import instance_certificate
from propfair.effort import Effort
from propfair.gallery.ball_factor import ball_factor
from propfair.gallery.constructions import Claim, Example, gallery_instance
from propfair.instances.arithmetic import Number
from propfair.instances.interval import Interval, combined
from propfair.instances.quota import Quota
from propfair.interrupts import stoppable
from propfair.models.loss import find_losses
from propfair.registry import AXIOMS
from propfair.report.text import bounds_text

Limits: TypeAlias = dict[str, Any]  # solver, time_limit and workers
Computed: TypeAlias = Interval | list[Number]


@dataclass(frozen=True)
class ClaimCheck:
    claim: Claim
    computed: Computed

    @property
    def quantity(self) -> str:
        losses = find_losses(self.claim.loss) if self.claim.loss else ()
        ratio = self.claim.axiom and AXIOMS.find(self.claim.axiom, AnyAxiom).ratio_name(losses)
        return MEASURES[self.claim.subject][0].format(ratio=ratio, loss=self.claim.loss)

    @property
    def status(self) -> str:
        """One of reproduced, differs and undecided."""
        claimed, found = self.claim.value, self.computed
        if isinstance(claimed, tuple) or isinstance(found, list):
            return "reproduced" if tuple(found) == claimed else "differs"
        if self.claim.above:
            proven, possible = found.lower > claimed, found.upper > claimed
        else:
            proven, possible = found == (claimed, claimed), found.lower <= claimed <= found.upper
        return "reproduced" if proven else "undecided" if possible else "differs"

    def to_dict(self) -> dict[str, str]:
        claimed = self.claim.value
        return {
            "quantity": self.quantity,
            "claimed": "above " * self.claim.above + _text(claimed),
            "computed": _text(self.computed),
            "status": self.status,
        }

    def __repr__(self) -> str:
        return "{quantity}: claimed {claimed}, computed {computed} ({status})".format(
            **self.to_dict()
        )


def _text(value: Any) -> str:
    if isinstance(value, Interval):
        return bounds_text(value)
    return ", ".join(map(str, value)) if np.iterable(value) else bounds_text(Interval(value, value))


@stoppable
def check_gallery(
    name: str,
    *,
    solver: str = "auto",
    time_limit: float | None = 60,
    workers: int | None = None,
    **parameters: Any,
) -> list[ClaimCheck]:
    """Each claim of a construction, beside what the solvers make of it."""
    effort = Effort.start(solver, time_limit, workers)
    example, checks = gallery_instance(name, **parameters), []
    for claim in example.claims:
        engine = "auto" if claim.loss == "arbitrary" else solver  # only enumeration applies
        solving = {"solver": engine, "time_limit": effort.seconds_left, "workers": workers}
        checks.append(ClaimCheck(claim, MEASURES[claim.subject][1](example, claim, solving)))
    return checks


@stoppable
def example_certificate(example: Example) -> dict[str, Any]:
    """What `gallery --out` saves: the instance, with its first claim where a file can hold it."""
    claim, instance, k = example.claims[0], example.instance, example.k
    audit = claim.axiom and AXIOMS.find(claim.axiom, AnyAxiom).audit
    labels: Any = example.labels
    if claim.subject == "greedy-capture":
        labels = greedy_capture(instance, k)
    if audit and labels is not None:
        return audit(instance, labels, loss=claim.loss, k=k).certificate()
    if audit and example.centers is not None:
        candidates = example.candidates or "agents"
        return audit(instance, example.centers, candidates=candidates, k=k).certificate()
    if claim.subject != "value":
        return instance_certificate(example.instance, k=example.k)
    losses = [loss.name for loss in find_losses(claim.loss)]
    value: Any = claim.value
    return instance_certificate(
        example.instance, k=example.k, axiom=claim.axiom, losses=losses, value=value
    )


def _audit(example: Example, claim: Claim, solving: Limits, *given: Any, **more: Any) -> Interval:
    """`given` is labels or centers, as the claim's axiom takes."""
    audit = AXIOMS.find(claim.axiom, AnyAxiom).audit
    if claim.loss:
        more["loss"] = claim.loss
    elif example.candidates is not None:
        more.setdefault("candidates", example.candidates)
    return audit(example.instance, *given, k=example.k, **more, **solving).interval


def _cheapest(options: Iterable[Any], cost: Callable[[Any], float]) -> list[Any]:
    priced = [(cost(option), option) for option in options]
    least = min(price for price, _ in priced)
    return [option for price, option in priced if math.isclose(price, least)]


def _value(example: Example, claim: Claim, solving: Limits) -> Interval:
    asked = {"axiom": claim.axiom, "loss": claim.loss, **solving}
    return fairest_clustering(example.instance, example.k, **asked).interval


def _ball(example: Example, claim: Claim, solving: Limits) -> Interval:
    size = Quota.of(example.instance, example.k).size
    return ball_factor(example.instance, size, claim.loss, **solving)


def _greedy_capture(example: Example, claim: Claim, solving: Limits) -> Interval:
    return _audit(example, claim, solving, greedy_capture(example.instance, example.k))


def _given(example: Example, claim: Claim, solving: Limits) -> Interval:
    return _audit(example, claim, solving, example.labels if claim.loss else example.centers)


def _optimal_clusterings(cost: str, example: Example, claim: Claim, solving: Limits) -> Interval:
    instance = example.instance

    def price(labels: Any) -> float:
        if cost != "k-center":
            return clustering_costs(instance, labels)[cost]
        reach = np.where(labels[:, None] == labels, instance.unit_matrix, 0).max(axis=1)
        return max(reach[labels == label].min() for label in set(labels))

    everything = map(np.array, product(range(example.k), repeat=instance.n))
    return combined(
        min, (_audit(example, claim, solving, best) for best in _cheapest(everything, price))
    )


def _outcomes(power: float | None, example: Example, claim: Claim, solving: Limits) -> Interval:
    """Over all choices of centers, or those of least norm. The candidates are then the agents."""
    distances = example.instance.unit_matrix
    outcomes = list(map(list, combinations(range(example.instance.n), example.k)))
    if power is not None:
        outcomes = _cheapest(outcomes, lambda x: float(np.linalg.norm(distances[x].min(0), power)))
    return combined(
        min, (_audit(example, claim, solving, center_indices=chosen) for chosen in outcomes)
    )


def _sear(example: Example, claim: Claim, solving: Limits, **candidates: str) -> Interval:
    centers = sear(example.instance, example.k).points
    return _audit(example, claim, solving, centers, **candidates)


def _sear_opens(last: int | None, example: Example, *_: object) -> list[Number]:
    assert example.instance.points is not None
    points = example.instance.points.ravel().tolist()
    points[-1] = points[-1] if last is None else last
    return [points[agent] for agent in sear(points, example.k).indices]


# For each subject of a claim, its description and how it is computed.
MEASURES: dict[str, tuple[str, Callable[[Example, Claim, Limits], Computed]]] = {
    "value": ("least {ratio}", _value),
    "ball": ("ball over optimum under {loss} loss", _ball),
    "greedy-capture": ("GreedyCapture's {ratio}", _greedy_capture),
    "labels": ("{ratio}", _given),
    "centers": ("{ratio}", _given),
    **{
        f"optimal {cost}": (f"optimal {cost}: {{ratio}}", partial(_optimal_clusterings, cost))
        for cost in ("k-means", "k-medoids", "k-center")
    },
    "any centers": ("least {ratio}", partial(_outcomes, None)),
    **{
        f"optimal {cost} centers": (f"optimal {cost}: least {{ratio}}", partial(_outcomes, power))
        for cost, power in (("k-means", 2), ("k-median", 1), ("k-center", math.inf))
    },
    "sear": ("SEAR's {ratio}, with a further candidate", _sear),
    "sear, candidates at the agents": ("SEAR's {ratio}", partial(_sear, candidates="agents")),
    "sear opens": ("SEAR opens", partial(_sear_opens, None)),
    "sear opens, if the last agent reports 14": (
        "SEAR opens, if the last agent reports 14",
        partial(_sear_opens, 14),
    ),
}
