"""Ask each part in turn for a pattern that beats the best value, with ever more time."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import numpy as np

from propfair import clock
from propfair.effort import Effort, OutOfTime
from propfair.instances.counts import checked_seed
from propfair.instances.quota import QuotaRule
from propfair.models.question import Status
from propfair.search.center_milp.model import PatternModel
from propfair.search.center_milp.parts import Part
from propfair.search.center_milp.request import CenterInstance, Request
from propfair.search.center_milp.stretch import stretched
from propfair.solvers.integer import UNSOLVED, finished

_GRID = 500  # thresholds are multiples of one over this
_FIRST_SECONDS = 1.0


def center_instances(
    *,
    n: int,
    k: int,
    quota: QuotaRule = "hare",
    candidates: int | None = None,
    seed: int = 0,
    effort: Effort,
    axiom: str = "pf",
) -> Iterator[CenterInstance]:
    """Ever better instances in one metric, with at most n agents and a value above 1.

    Without a number of `candidates`, they are the agents' locations. A bad request raises
    InputError at once. The instances end at the deadline or when nothing is left to try, which
    proves nothing.
    """
    request = Request.checked(axiom, n, k, quota, candidates)
    return _until_out_of_time(_climb(request, checked_seed(seed), effort))


def _until_out_of_time(instances: Iterator[CenterInstance]) -> Iterator[CenterInstance]:
    with suppress(OutOfTime):
        yield from instances


def _climb(request: Request, seed: int, effort: Effort) -> Iterator[CenterInstance]:
    parts, best, random = request.parts(), Fraction(1), np.random.default_rng(seed)
    if parts and not parts[0].k:  # some copy gets no center at all
        metric = np.zeros((parts[0].points,) * 2, np.int64)
        yield request.instance(parts[0], [parts[0].n], metric, effort)
        return
    seconds = dict.fromkeys(parts, _FIRST_SECONDS)
    while seconds and effort.seconds_left:
        part = min(seconds, key=lambda part: seconds[part] * part.size)
        turn = replace(effort, deadline=min(effort.deadline, clock.now() + seconds[part]))
        status, found = _beat(request, part, best, int(random.integers(2**31)), turn, effort)
        if status is Status.NONE:
            del seconds[part]
        elif found is not None and found.value > best:
            best = Fraction(found.value)
            yield found
        else:
            seconds[part] *= 2


def _beat(
    request: Request, part: Part, best: Fraction, seed: int, turn: Effort, effort: Effort
) -> tuple[Status, CenterInstance | None]:
    from propfair.solvers.engines import cpsat

    alpha = Fraction(math.floor(best * _GRID) + 1, _GRID)
    # Measured: a full relaxation pays for itself on cycles only.
    settings = {"random_seed": seed, "linearization_level": 2 if part.k == 1 else 1}
    model = PatternModel(part, alpha)
    try:
        solution = finished(cpsat.solve(model.model, turn, settings), turn)
    except OutOfTime:
        solution = UNSOLVED
    if solution.values is None:
        return solution.status, None
    pattern = model.pattern(solution.values)
    metric = stretched(pattern, float(alpha), effort)
    found = None if metric is None else request.instance(part, pattern.weights, metric, effort)
    return Status.FOUND, found
