"""Recompute each claim of the gallery with the solvers."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any, TypeAlias

import numpy as np

from propfair.algorithms.capture import greedy_capture
from propfair.algorithms.center_capture import greedy_capture_centers
from propfair.algorithms.costs import clustering_costs
from propfair.algorithms.optimise.fairest import fairest_clustering
from propfair.algorithms.sear import sear
from propfair.audit.any_axiom import AnyAxiom
from propfair.audit.ball import smallest_agent_ball
from propfair.audit.certificates import instance_certificate
from propfair.audit.cohesion import most_cohesive_cluster
from propfair.effort import Effort
from propfair.gallery.constructions import Claim, Example, gallery_instance
from propfair.instances.arithmetic import Number
from propfair.instances.group import Group
from propfair.instances.instance import Instance
from propfair.instances.interval import Interval, combined
from propfair.instances.quota import Quota
from propfair.interrupts import stoppable
from propfair.models.loss import find_loss, find_losses
from propfair.reading.centers import as_candidates
from propfair.registry import AXIOMS
from propfair.report.text import bounds_text

Computed: TypeAlias = Interval | list[Number]

_NORMS = {"k-means": 2, "k-median": 1, "k-center": math.inf}  # of the distances to the centers
_QUANTITIES = {  # each subject of a claim, in words
    "value": "least {ratio}",
    "ball": "ball over optimum under {loss} loss",
    "greedy-capture": "GreedyCapture's {ratio}",
    "labels": "{ratio}",
    "centers": "{ratio}",
    "unconstrained centers": "unconstrained {ratio}",
    "optimal labels": "optimal {detail}: {ratio}",
    "any centers": "least {ratio}",
    "optimal centers": "optimal {detail}: least {ratio}",
    "sear": "SEAR's {ratio}, with a further candidate",
    "sear at the agents": "SEAR's {ratio}",
    "discrete sear": "discrete SEAR's {ratio}",
    "center capture": "Greedy Capture's {ratio}",
    "sear opens": "SEAR opens",
    "sear opens after a lie": "SEAR opens, if the last agent reports {detail}",
}


@dataclass(frozen=True)
class ClaimCheck:
    claim: Claim
    computed: Computed

    @property
    def quantity(self) -> str:
        losses = find_losses(self.claim.loss) if self.claim.loss else ()
        ratio = self.claim.axiom and AXIOMS.find(self.claim.axiom, AnyAxiom).ratio_name(losses)
        return _QUANTITIES[self.claim.subject].format(ratio=ratio, **vars(self.claim))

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
        return {
            "quantity": self.quantity,
            "claimed": "above " * self.claim.above + _text(self.claim.value),
            "computed": _text(self.computed),
            "status": self.status,
        }

    def __repr__(self) -> str:
        form = "{quantity}: claimed {claimed}, computed {computed} ({status})"
        return form.format(**self.to_dict())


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
    scheduler: str | None = None,
    **parameters: Any,
) -> list[ClaimCheck]:
    """Each claim of a construction, beside what the solvers make of it.

    Parameters
    ----------
    name : str
        Of a construction, as for `gallery_instance`.
    solver, time_limit, workers, scheduler
        As for `audit_core`. The time limit is for all claims together.
    **parameters
        Those of a family, such as `tau`.

    Returns
    -------
    list of ClaimCheck
        Each has its `claim`, the `quantity` in words, what was `computed`, and a `status`:
        "reproduced", "differs" or "undecided".

    Examples
    --------
    >>> import propfair as pf
    >>> pf.check_gallery("theorem-3", tau=4)[0]
    GreedyCapture's core ratio under average loss: claimed 5, computed 5 (reproduced)
    """
    effort = Effort.start(solver, time_limit, workers, scheduler)
    example, checks = gallery_instance(name, **parameters), []
    for claim in example.claims:
        engine = "auto" if claim.loss == "arbitrary" else solver  # only enumeration applies
        solving = {"solver": engine, "time_limit": effort.seconds_left}
        solving |= {"workers": workers, "scheduler": scheduler}
        checks.append(ClaimCheck(claim, _computed(example, claim, solving)))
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
    if audit and (centers := _centers(example, claim.subject)) is not None:
        candidates = example.candidates or "agents"
        return audit(instance, centers, candidates=candidates, k=k).certificate()
    if claim.subject != "value":
        return instance_certificate(instance, k=k)
    losses = [loss.name for loss in find_losses(claim.loss)]
    value: Any = claim.value
    return instance_certificate(instance, k=k, axiom=claim.axiom, losses=losses, value=value)


def _computed(example: Example, claim: Claim, solving: dict[str, Any]) -> Computed:
    instance, k = example.instance, example.k

    def audit(*given: Any, **more: Any) -> Interval:
        """`given` is labels or centers, as the claim's axiom takes."""
        if claim.loss:
            more["loss"] = claim.loss
        elif example.candidates is not None:
            more.setdefault("candidates", example.candidates)
        found = AXIOMS.find(claim.axiom, AnyAxiom).audit(instance, *given, k=k, **more, **solving)
        return found.interval

    match claim.subject:
        case "value":
            asked = {"axiom": claim.axiom, "loss": claim.loss, **solving}
            return fairest_clustering(instance, k, **asked).interval
        case "ball":
            return ball_factor(instance, Quota.of(instance, k).size, claim.loss, **solving)
        case "greedy-capture":
            return audit(greedy_capture(instance, k))
        case "labels":
            return audit(example.labels)
        case "centers" | "sear" | "discrete sear" | "center capture":
            return audit(_centers(example, claim.subject))
        case "unconstrained centers":
            return audit(example.centers, candidates=None)
        case "optimal labels":
            return combined(min, map(audit, _optimal_labels(instance, k, claim.detail)))
        case "any centers" | "optimal centers":
            choices = _choices_of_centers(example, claim.detail)
            return combined(min, (audit(center_indices=chosen) for chosen in choices))
        case "sear at the agents":
            return audit(sear(instance, k).points, candidates="agents")
    points = np.asarray(instance.points).ravel().tolist()  # where SEAR opens centers on a line
    points[-1] = points[-1] if claim.detail is None else claim.detail
    return [points[agent] for agent in sear(points, k).indices]


def _centers(example: Example, subject: str) -> Any:
    """Those that a claim is about: an algorithm's, or else the example's own."""
    if subject == "sear":
        return sear(example.instance, example.k).points
    if rule := {"discrete sear": sear, "center capture": greedy_capture_centers}.get(subject):
        return rule(example.instance, example.k, candidates=example.candidates).points
    return example.centers


def ball_factor(instance: Instance, size: int, loss: str, **solving: Any) -> Interval:
    """The ball's largest loss, over the least that any group of `size` or more can have."""
    ball = np.array(smallest_agent_ball(instance, size))
    value = max(find_loss(loss).in_group(instance, Group(ball)).tolist()) * instance.unit
    least = most_cohesive_cluster(instance, size, loss=loss, **solving).interval
    return Interval(value, value).over(least)


def _optimal_labels(instance: Instance, k: int, cost: str) -> list[Any]:
    def price(labels: Any) -> float:
        if cost != "k-center":
            return clustering_costs(instance, labels)[cost]
        reach = np.where(labels[:, None] == labels, instance.unit_matrix, 0).max(axis=1)
        return max(reach[labels == label].min() for label in set(labels))

    return _cheapest(map(np.array, product(range(k), repeat=instance.n)), price)


def _choices_of_centers(example: Example, cost: str | None) -> list[list[int]]:
    """All choices of k candidates, or those of least cost."""
    distances = as_candidates(example.instance, example.candidates, None).table().T
    choices = list(map(list, combinations(range(len(distances)), example.k)))
    if cost is None:
        return choices
    return _cheapest(choices, lambda x: float(np.linalg.norm(distances[x].min(0), _NORMS[cost])))


def _cheapest(options: Iterable[Any], cost: Callable[[Any], float]) -> list[Any]:
    priced = [(cost(option), option) for option in options]
    least = min(price for price, _ in priced)
    return [option for price, option in priced if math.isclose(price, least)]
