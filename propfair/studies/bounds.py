"""Try bounds on seeded random instances and on the families that make them tight."""

import math
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from propfair.algorithms.registry import find_algorithm
from propfair.audit.certificates import instance_certificate
from propfair.audit.label_axiom import Axiom, find_axiom
from propfair.effort import Effort
from propfair.errors import InputError, Undecided
from propfair.gallery.constructions import gallery_instance
from propfair.gallery.generators import GENERATORS, generate
from propfair.instances.arithmetic import TOLERANCE, Number, as_threshold, nearest_float
from propfair.instances.clustering import Clustering
from propfair.instances.counts import check_whole, checked_seed
from propfair.instances.instance import Instance
from propfair.instances.interval import Interval
from propfair.interrupts import stoppable
from propfair.models.loss import Loss, find_losses
from propfair.report.text import bounds_text, number
from propfair.studies.claims import BOUNDS, Bound, Observation, Trial, algorithm_ratio
from propfair.studies.findings import BoundsReport, Finding, Sighting
from propfair.studies.journal import Progress, algorithm_version, fingerprint, run_journaled

TIGHT = [
    *(("theorem-3", {"tau": tau}) for tau in (3, 5, 10, 20)),
    *((name, {"tau": tau}) for name in ("lemma-1", "corollary-1") for tau in (4, 10, 40)),
    ("sear-factor-3", {}),
    ("kmeans-unfair", {}),
]


class _Case(NamedTuple):
    """Enough to build a trial anywhere."""

    family: str  # a generator, or a construction of the gallery
    parameters: dict[str, int]

    def __str__(self) -> str:
        return " ".join([self.family, *(f"{key}={x}" for key, x in self.parameters.items())])

    def trial(self, solving: dict[str, Any]) -> Trial:
        if self.family not in GENERATORS:
            example = gallery_instance(self.family, **self.parameters)
            places = example.candidates or example.instance.points
            return Trial(example.instance, example.k, 0, places, solving)
        n, k, seed = (self.parameters[key] for key in ("n", "k", "seed"))
        random = np.random.default_rng(seed)
        # The places for centers are further draws from the same space.
        whole = generate(self.family, n + k + int(random.integers(n)), random)
        points, metric = whole.points, whole.metric
        if points is None:  # rows of distances are points that far apart, which any algorithm takes
            points, metric = whole.unit_matrix.astype(np.int64), "chebyshev"
        agents, places = np.split(random.permutation(points), [n])
        return Trial(Instance.from_points(agents, metric=metric), k, seed, places, solving)


def check_bounds(
    algorithm: Any = None,
    bound: Number | Callable[[int, int], Number] | None = None,
    *,
    axiom: str | Axiom = "core",
    loss: str | Loss = "average",
    only: str | Iterable[str] = (),
    generators: Iterable[str] = tuple(GENERATORS),
    trials: int = 100,
    max_n: int = 30,
    seed: int = 0,
    solver: str = "auto",
    time_limit: float | None = 60,
    workers: int | None = None,
    scheduler: str | None = None,
    journal: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
) -> BoundsReport:
    """Test the published bounds, or that `algorithm(instance, k)` keeps a ratio within `bound`.

    Parameters
    ----------
    algorithm : str or callable, optional
        A name, "module:function", or a function that gives a label for each agent.
    bound : number or callable, optional
        The ratio that `algorithm` must keep within, or a function of n and k that gives it.
    axiom, loss
        The ratio that `bound` is on. Each is a name, "module:name" or an object. The loss may be
        "both", for average and max.
    only : str or iterable of str
        Selects published bounds by the start of their names.
    generators : iterable of str
        Families of `generate`. The tight constructions of the gallery are always tried too.
    trials, max_n : int
        Each generator gives `trials` instances of up to `max_n` agents.
    seed : int
        Seeds every random choice.
    solver, time_limit, workers
        As for `audit_core`. The time limit is for each audit, and each worker runs one at a time.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then do the work.
    journal : str or path, optional
        A file that keeps each finished task, so that the same call resumes.
    progress : callable, optional
        Gets the number of finished tasks, and the number of all.

    Returns
    -------
    BoundsReport
        The worst instance for each bound, and whether the bound held on all.

    Examples
    --------
    >>> import propfair as pf
    >>> pf.check_bounds("greedy-capture", 2, loss="max", trials=1, workers=1).holds
    True
    """
    Effort.start(solver, time_limit, workers)
    if (algorithm is None) != (bound is None):
        raise InputError("give an algorithm (--with) together with its bound (--bound)")
    if bound is None:
        bounds, version = _published([only] if isinstance(only, str) else list(only)), ""
    else:
        bounds = _own(algorithm, bound, find_axiom(axiom), find_losses(loss))
        own = (algorithm, bound, axiom, loss)
        version = "".join(map(algorithm_version, own)) if journal else ""
    solving = {"solver": solver, "time_limit": time_limit, "workers": 1}
    names = [one.name for one in bounds]
    cases = _cases(generators, trials, max_n, seed)
    run = partial(_run, bounds, solving)
    tasks = {fingerprint(case, names, version, solving): partial(run, case) for case in cases}
    results = run_journaled(tasks, journal, progress, workers, scheduler)
    findings = []
    for one in bounds:
        sightings = [Sighting(*seen[one.name]) for seen in results.values() if one.name in seen]
        limit = one.limit_text or number(nearest_float(one.limit))  # type: ignore[arg-type]
        certify = partial(_certificate, one, {str(case): case for case in cases}, solving)
        findings.append(Finding(one.name, one.quantity, limit, sightings, certify))
    return BoundsReport(findings)


def _published(prefixes: list[str]) -> list[Bound]:
    prefixes = [prefix.strip().lower() for prefix in prefixes]
    for prefix in prefixes:
        if not any(bound.name.startswith(prefix) for bound in BOUNDS):
            names = ", ".join(bound.name for bound in BOUNDS)
            raise InputError(f"no bound's name starts with {prefix!r}: they are {names}")
    return [bound for bound in BOUNDS if bound.name.startswith(tuple(prefixes) or "")]


def _own(algorithm: Any, limit: Any, axiom: Axiom, losses: list[Loss]) -> list[Bound]:
    find_algorithm(algorithm)
    if not callable(limit):
        as_threshold(limit, exact=False)
    text = "f(n, k)" if callable(limit) else ""
    name = getattr(algorithm, "__name__", str(algorithm))
    bounds = []
    for loss in losses:
        quantity = f"{name}: {axiom.ratio_name([loss])}"
        measure = partial(algorithm_ratio, algorithm, axiom, loss)
        built_in = axiom.is_built_in and loss.is_built_in
        bounds.append(Bound(f"{axiom}-{loss}", quantity, measure, limit, text, built_in))
    return bounds


def _cases(generators: Iterable[str], trials: int, max_n: int, seed: int) -> list[_Case]:
    check_whole("trials", trials, 0, 10**5)
    check_whole("max_n", max_n, 4, 300)
    cases = [_Case(*tight) for tight in TIGHT]
    for family in [generators] if isinstance(generators, str) else generators:
        generate(family, 1)
        random = np.random.default_rng([checked_seed(seed), *family.encode()])
        for _ in range(trials):
            n = int(random.integers(4, max_n + 1))
            k = int(random.integers(2, min(n // 2, max(8, n // 8)) + 1))
            cases.append(_Case(family, {"n": n, "k": k, "seed": int(random.integers(2**31))}))
    return cases


@stoppable
def _run(bounds: list[Bound], solving: dict[str, Any], case: _Case) -> dict[str, Sighting]:
    trial, seen = case.trial(solving), {}
    for bound in bounds:
        try:
            observation = bound.measure(trial)
        except Undecided:
            observation = Observation(Interval(0, math.inf))
        except InputError as error:
            raise InputError(f"on the instance {case}: {error}") from None
        if observation is not None:
            seen[bound.name] = _sighting(bound, observation, trial, case)
    return seen


def _sighting(bound: Bound, observation: Observation, trial: Trial, case: _Case) -> Sighting:
    ratio, clustering = observation.ratio, getattr(observation.audit, "subject", None)
    given = bound.limit(trial.instance.n, trial.k) if callable(bound.limit) else bound.limit
    limit = as_threshold(given, exact=all(isinstance(x, Fraction) for x in ratio))
    # Each side of a quotient of floats may be off by a tie.
    allowed = limit * (1 + 2 * TOLERANCE) if isinstance(limit, float) else limit
    status = (
        "broken" if ratio.lower > allowed else "holds" if ratio.upper <= allowed else "undecided"
    )
    return Sighting(
        str(case),
        case.family in GENERATORS,
        nearest_float(ratio.lower),
        nearest_float(ratio.upper),
        nearest_float(limit),
        bounds_text(ratio),
        status,
        clustering.labels.tolist() if isinstance(clustering, Clustering) else None,
    )


@stoppable
def _certificate(
    bound: Bound, cases: dict[str, _Case], solving: dict[str, Any], seen: Sighting
) -> dict[str, Any]:
    """The audit behind a sighting, or else its instance, with any labels."""
    trial = cases[seen.case].trial(solving)
    trial.labels = seen.labels
    with suppress(Undecided):
        if bound.built_in and (found := bound.measure(trial)) and found.audit is not None:
            return found.audit.certificate()
    labels = {"labels": seen.labels} if seen.labels else {}
    return instance_certificate(trial.instance, k=trial.k) | labels
