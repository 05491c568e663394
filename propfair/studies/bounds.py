"""Try bounds on seeded random instances and on the families that make them tight."""

import math
import os
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from propfair.algorithms.registry import find_algorithm
from propfair.audit.any_axiom import AnyAxiom
from propfair.audit.center_axiom import CenterAxiom
from propfair.audit.certificates import instance_certificate
from propfair.effort import Effort
from propfair.errors import InputError, Undecided, UnservedQuota
from propfair.gallery.generators import GENERATORS, METRICS, generate
from propfair.instances.arithmetic import TOLERANCE, Number, as_threshold, nearest_float
from propfair.instances.counts import check_whole, checked_seed
from propfair.instances.interval import Interval
from propfair.instances.quota import QuotaRule, checked_rule
from propfair.interrupts import stoppable
from propfair.models.loss import Loss, find_losses
from propfair.registry import AXIOMS
from propfair.report.text import bounds_text, number
from propfair.studies.claims import (
    BOUNDS,
    Bound,
    NotClaimed,
    Observation,
    algorithm_ratio,
    cohesive_bound,
)
from propfair.studies.findings import BoundsReport, Finding, Sighting
from propfair.studies.journal import (
    Progress,
    algorithm_version,
    definition_version,
    fingerprint,
    run_journaled,
)
from propfair.studies.trial import Case, Terms, Trial, has_centers

_TIGHT = [
    *(Case("theorem-3", {"tau": tau}) for tau in (3, 5, 10, 20)),
    *(Case(name, {"tau": tau}) for name in ("lemma-1", "corollary-1") for tau in (4, 10, 40)),
    Case("sear-factor-3", {}),
    Case("kmeans-unfair", {}),
]
_TIGHT_FOR_CENTERS = [
    Case("sear-factor-discrete", {"t": Fraction(408, 985)}),
    Case("prf-factor", {"t": Fraction(2705, 4817)}),
]


def check_bounds(
    algorithm: Any = None,
    bound: Number | Callable[[int, int], Number] | None = None,
    *,
    axiom: str | AnyAxiom | None = None,
    loss: str | Loss | None = None,
    quota: QuotaRule = "hare",
    candidates: int | None = None,
    only: str | Iterable[str] = (),
    generators: Iterable[str] = tuple(METRICS),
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
        A name, "module:function", or a function that gives a label for each agent. Where centers
        are needed it returns those, as for `find_counterexample`.
    bound : number or callable, optional
        The ratio that `algorithm` must keep within, or a function of n and k that gives it.
    axiom, loss : optional
        The ratio that `bound` is on: by default the core under average loss. Each is a name,
        "module:name" or an object. The loss may be "both", for average and max, and an axiom about
        centers takes none. Without an algorithm they select the published bounds about them.
    quota : {"hare", "droop"} or number, default "hare"
        Which groups may deviate. A published bound is tried only at a quota where it is claimed.
    candidates : int, optional
        The number of further sites in each random instance, at which centers may stand. By default
        an algorithm is given none, and the audit takes its own default.
    only : str or iterable of str
        Selects published bounds by the start of their names.
    generators : iterable of str
        Families of `generate`: by default the metrics, and not "symmetric" or "directed". The
        tight constructions of the gallery are always tried too.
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
    if candidates is not None:
        check_whole("the number of candidates", candidates, 1, 300)
    found = None if axiom is None else AXIOMS.find(axiom, AnyAxiom)
    if isinstance(found, CenterAxiom):
        found.refuse_loss(loss)
    losses = [] if loss is None else find_losses(loss, centers=True)
    if bound is None:
        bounds = _published([only] if isinstance(only, str) else list(only), found, losses)
    else:
        bounds = _own(algorithm, bound, found or AXIOMS.find("core", AnyAxiom), losses, candidates)
    version = ""
    if journal:
        version += "".join(algorithm_version(x or "") for x in (algorithm, bound))
        version += "".join(map(definition_version, [found, *losses] if found else losses))
    solving = {"solver": solver, "time_limit": time_limit, "workers": 1}
    terms = Terms(checked_rule(quota), candidates, solving)
    about_centers = (
        bound is None or isinstance(found, CenterAxiom) or any(x.centered for x in losses)
    )
    cases = _TIGHT + _TIGHT_FOR_CENTERS * about_centers
    cases += _random_cases(generators, trials, max_n, seed, candidates)
    names, run = [one.name for one in bounds], partial(_run, bounds, terms)
    tasks = {fingerprint(case, names, version, terms): partial(run, case) for case in cases}
    results = run_journaled(tasks, journal, progress, workers, scheduler).values()
    findings = []
    for one in bounds:
        seen = [result[one.name] for result in results]
        sightings = [Sighting(*x) for x in seen if not isinstance(x, str)]
        skipped = Counter(x for x in seen if isinstance(x, str))
        limit = one.limit_text or number(nearest_float(one.limit))  # type: ignore[arg-type]
        certify = partial(_certificate, one, {str(case): case for case in cases}, terms)
        findings.append(Finding(one.name, one.quantity, limit, sightings, skipped, certify))
    return BoundsReport(findings, terms.quota)


def _published(prefixes: list[str], axiom: AnyAxiom | None, losses: list[Loss]) -> list[Bound]:
    known = {bound.loss for bound in BOUNDS}
    is_ours = axiom is None or axiom.is_built_in  # a user's own may bear the name of one of ours
    bounds = BOUNDS + [cohesive_bound(loss) for loss in losses if loss.name not in known]
    prefixes = [prefix.strip().lower() for prefix in prefixes]
    for prefix in prefixes:
        if not any(bound.name.startswith(prefix) for bound in bounds):
            names = ", ".join(bound.name for bound in bounds)
            raise InputError(f"no bound's name starts with {prefix!r}: they are {names}")
    chosen = [
        bound
        for bound in bounds
        if bound.name.startswith(tuple(prefixes) or "")
        and (axiom is None or bound.axiom == axiom.name)
        and (not losses or bound.loss in [loss.name for loss in losses])
    ]
    if not (chosen and is_ours and all(x.is_built_in or x.name not in known for x in losses)):
        raise InputError(
            "no published bound here is about that: to try one of your own, give an algorithm "
            "(--with) and its bound (--bound)"
        )
    return chosen


def _own(
    algorithm: Any, limit: Any, axiom: AnyAxiom, losses: list[Loss], candidates: int | None
) -> list[Bound]:
    find_algorithm(algorithm)
    text, name = "", getattr(algorithm, "__name__", str(algorithm))
    if callable(limit):
        text, limit = "f(n, k)", partial(_limit_by_size, limit)
    else:
        as_threshold(limit, exact=False)
    bounds = []
    for loss in [None] if isinstance(axiom, CenterAxiom) else losses or find_losses("average"):
        takes = has_centers(axiom, loss) and getattr(axiom, "takes_candidates", True)
        under = [] if loss is None else [loss]
        if candidates is not None and not takes:
            raise InputError(f"the {axiom.ratio_name(under)} takes no candidates")
        named = "-".join(map(str, [axiom, *under])), f"{name}: {axiom.ratio_name(under)}"
        measure = partial(algorithm_ratio, algorithm, axiom, loss, False)
        built_in = all(definition.is_built_in for definition in (axiom, *under))
        bounds.append(Bound(*named, measure, limit, text, is_published=False, built_in=built_in))
    return bounds


def _limit_by_size(limit: Callable[[int, int], Number], trial: Trial) -> Number:
    return limit(trial.instance.n, trial.k)


def _random_cases(
    generators: Iterable[str], trials: int, max_n: int, seed: int, candidates: int | None
) -> list[Case]:
    check_whole("trials", trials, 0, 10**5)
    check_whole("max_n", max_n, 4, 300)
    cases = []
    for family in [generators] if isinstance(generators, str) else generators:
        generate(family, 1)
        random = np.random.default_rng([checked_seed(seed), *family.encode()])
        for _ in range(trials):
            n = int(random.integers(4, max_n + 1))
            k = min(int(random.integers(2, min(n // 2, max(8, n // 8)) + 1)), candidates or n)
            cases.append(Case(family, {"n": n, "k": k, "seed": int(random.integers(2**31))}))
    return cases


@stoppable
def _run(bounds: list[Bound], terms: Terms, case: Case) -> dict[str, Sighting | str]:
    """For each bound what was seen, or else why it says nothing of this instance."""
    trial = Trial(case, terms)
    seen: dict[str, Sighting | str] = {}
    for bound in bounds:
        try:
            seen[bound.name] = _sighting(bound, _observed(bound, trial, case), trial, case)
        except NotClaimed as reason:
            seen[bound.name] = str(reason)
        except InputError as error:
            raise InputError(f"on the instance {case}: {error}") from None
    return seen


def _observed(bound: Bound, trial: Trial, case: Case) -> Observation:
    if bound.needs_metric and not case.is_metric:
        raise NotClaimed("claimed only for a metric")
    if trial.quota.size > trial.instance.n:
        raise NotClaimed("no group reaches the quota")
    try:
        return bound.measure(trial)
    except Undecided:
        return Observation(Interval(0, math.inf))
    except UnservedQuota:
        if not bound.is_published:
            raise
        raise NotClaimed("not claimed at so low a quota") from None


def _sighting(bound: Bound, observation: Observation, trial: Trial, case: Case) -> Sighting:
    ratio = observation.ratio
    given = bound.limit(trial) if callable(bound.limit) else bound.limit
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
        observation.outcome,
        trial.instance.n,
    )


@stoppable
def _certificate(
    bound: Bound, cases: dict[str, Case], terms: Terms, seen: Sighting
) -> dict[str, Any]:
    """The audit behind a sighting, or else its instance, with any labels."""
    trial = Trial(cases[seen.case], terms)
    trial.earlier = seen.outcome
    with suppress(Undecided):
        if bound.built_in and (certificate := bound.measure(trial).certificate):
            return certificate()
    labels = {"labels": seen.labels} if seen.labels else {}
    return instance_certificate(trial.instance, k=trial.k, quota=terms.quota) | labels
