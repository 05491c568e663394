"""An instance on which bounds are tried, and how it is made from a few numbers."""

from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from propfair.algorithms.registry import NO_CENTERS, Clustered, at_quota_or_hare, find_algorithm
from propfair.algorithms.sear import sear
from propfair.audit.any_axiom import AnyAxiom
from propfair.audit.center_axiom import CenterAxiom
from propfair.errors import InputError
from propfair.gallery.constructions import gallery_instance
from propfair.gallery.generators import GENERATORS, METRICS, generate
from propfair.instances.arithmetic import Agents
from propfair.instances.instance import Instance
from propfair.instances.quota import Quota, QuotaRule
from propfair.models.loss import find_loss
from propfair.registry import AXIOMS

Outcome: TypeAlias = dict[str, list[Any]]  # the labels and centers as an audit's keywords, in JSON


class Case(NamedTuple):
    """Enough to build a trial anywhere."""

    family: str  # a generator, or a construction of the gallery
    parameters: dict[str, Any]

    def __str__(self) -> str:
        return " ".join([self.family, *(f"{key}={x}" for key, x in self.parameters.items())])

    @property
    def is_metric(self) -> bool:
        return self.family in METRICS or self.family not in GENERATORS


class Terms(NamedTuple):
    """What all the trials of a run share."""

    quota: QuotaRule
    candidates: int | None  # how many, if any algorithm with centers is to choose among them
    solving: dict[str, Any]


class Trial:
    """One instance, with the results that several bounds share."""

    def __init__(self, case: Case, terms: Terms) -> None:
        # The candidates are k or more places for centers, as the audits take them.
        self.instance, self.k, self.candidates = _built(case, terms.candidates)
        self.seed, self.solving = case.parameters.get("seed", 0), terms.solving
        self.quota = Quota.of(self.instance, self.k, terms.quota)
        self.asked = {"k": self.k, "quota": terms.quota, **terms.solving}  # of each audit
        self._offered = None if terms.candidates is None else self.candidates
        # The bounds on audits are tried on nearly fair, usual and wild clusterings in turn.
        self.audited = ("greedy-capture", "kmedoids", "random")[self.seed % 3]
        self.earlier: Outcome | None = None  # to repeat a run of an algorithm
        self.audit, self.sear = cache(self._audit), cache(self._sear)

    def _audit(self, algorithm: Any, axiom: Any, loss: Any, strict: bool) -> tuple[Any, Outcome]:
        """Unless `strict`, a rule that cannot serve the quota runs at Hare's."""
        definition = AXIOMS.find(axiom, AnyAxiom)
        outcome = self.earlier or self._outcome(algorithm, definition, loss, strict)
        given: dict[str, Any] = dict(outcome) | ({} if loss is None else {"loss": loss})
        if "centers" in outcome:
            given["centers"] = [[*map(_number, row)] for row in outcome["centers"]]
        if has_centers(definition, loss) and self._offered is not None:
            given["candidates"] = self._offered
        elif "centers" in outcome and definition.centers_are_candidates and definition.candidates:
            given["candidates"] = "agents+centers"
        return definition.audit(self.instance, **given, **self.asked), outcome

    def _outcome(self, algorithm: Any, axiom: AnyAxiom, loss: Any, strict: bool) -> Outcome:
        instance, centered = self.instance, has_centers(axiom, loss)
        if algorithm == "random":
            random = np.random.default_rng(self.seed)
            return {"labels": random.integers(self.k, size=instance.n).tolist()}
        told = {"seed": self.seed, "quota": self.quota.rule, **self.solving}
        told |= {} if loss is None else {"loss": loss, "axiom": axiom}
        told |= {"centers": True, "candidates": self._offered} if centered else {}
        rule = find_algorithm(algorithm, **told)
        given = rule(instance, self.k) if strict else at_quota_or_hare(rule, instance, self.k)
        labels = {} if loss is None else {"labels": given.labels.tolist()}
        return labels | (self._centers(given) if centered else {})

    def _centers(self, given: Clustered) -> Outcome:
        instance, agents = self.instance, given.center_indices
        positions = agents if self._offered is None else given.candidate_indices
        if positions is not None:
            return {"center_indices": positions.tolist()}
        centers: Any = given.centers
        if agents is not None and instance.points is not None:
            centers = instance.points[agents]
        elif agents is not None:
            centers = instance.unit_matrix[:, agents].astype(np.int64)
        if centers is None:
            raise InputError(NO_CENTERS)
        rows = np.asarray(centers).tolist()
        return {"centers": [[str(x) if isinstance(x, Fraction) else x for x in y] for y in rows]}

    def _sear(self, discrete: bool) -> Agents:
        candidates = self.candidates if discrete else None
        return sear(self.instance, self.k, candidates=candidates, quota=self.quota.rule).indices


def has_centers(axiom: AnyAxiom, loss: Any) -> bool:
    return isinstance(axiom, CenterAxiom) or find_loss(loss, centers=True).centered


def _number(entry: Any) -> Any:
    return Fraction(entry) if isinstance(entry, str) else entry


def _built(case: Case, candidates: int | None) -> tuple[Instance, int, Any]:
    if case.family not in GENERATORS:
        example = gallery_instance(case.family, **case.parameters)
        places = example.candidates or example.instance.points
        return example.instance, example.k, np.asarray(places)
    n, k, seed = (case.parameters[key] for key in ("n", "k", "seed"))
    random = np.random.default_rng(seed)
    # The places for centers are further draws from the same space.
    whole = generate(case.family, n + (candidates or k + int(random.integers(n))), random)
    if not case.is_metric:
        between, to_places = np.hsplit(whole.unit_matrix[:n].astype(np.int64), [n])
        return Instance.from_distances(between, directed=whole.directed), k, to_places
    points, metric = whole.points, whole.metric
    if points is None:  # rows of distances are points that far apart, which any algorithm takes
        points, metric = whole.unit_matrix.astype(np.int64), "chebyshev"
    agents, places = np.split(random.permutation(points), [n])
    return Instance.from_points(agents, metric=metric), k, places
