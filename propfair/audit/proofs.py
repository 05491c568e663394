"""Proofs of upper bounds for certificates. Each comes from a second run, at the bound itself."""

import math
import warnings
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from propfair.effort import Effort, OutOfTime
from propfair.errors import ProofWarning, Undecided
from propfair.instances.arithmetic import Agents, Number, nearest_float
from propfair.instances.instance import DENSE_LIMIT
from propfair.instances.merged import Merged
from propfair.solvers.proof_steps import NoProof, step
from propfair.solvers.thresholds import Objective

MARGIN = 1 + 4e-9  # in floats, the checker holds a proof to the bound times this
_BITS = 4096  # of the distances' common denominator, as in the checker
_FALLBACK = 2.0  # seconds for the polynomial bound, when the audit's own has no proof in time


class Proven(NamedTuple):
    upper: Number
    steps: list[str]  # none if `upper` is infinite


def proven(
    objective: Objective,
    merged: Merged,
    upper: Number,
    effort: Effort,
    shown: Callable[[Number], str],
) -> Proven:
    """A proof that no group gains more than `upper`, or else of a weaker bound, with a warning.

    `objective` is about `merged.instance`. `shown` words a bound on the gain as the user knows it.
    """
    try:
        return _proof(objective, merged, upper, effort)
    except Undecided as error:
        cause = "time ran out" if isinstance(error, OutOfTime) else str(error)
    try:
        effort = Effort.start(time_limit=_FALLBACK)
        _check_size(merged)
        objective.prepare(effort)
        weaker = _proof(objective, merged, max(upper, *objective.ceilings(effort)), effort)
    except Undecided:
        weaker = Proven(math.inf, [])
    if weaker.upper > upper:
        rest = f"only {shown(weaker.upper)}" if weaker.steps else "no such bound"
        message = f"no proof of {shown(upper)} was saved, as {cause}: the file claims {rest}"
        warnings.warn(message, ProofWarning, stacklevel=2)
    return weaker


def _proof(objective: Objective, merged: Merged, upper: Number, effort: Effort) -> Proven:
    if upper == math.inf:
        return Proven(upper, [])
    _check_size(merged)
    _check_unit(merged)
    exact = merged.instance.exact
    upper = Fraction(upper) if exact else nearest_float(upper)
    objective.prepare(effort)
    text = objective.proof(upper if exact else upper * MARGIN, merged.leaders, effort)
    steps = "".join([*_opening(merged), text]).split("\n")[1:]
    if "\nmerge" in text:  # the checker merges rows before anything else
        steps.sort(key=lambda line: not line.startswith(("grain", "merge")))
    return Proven(upper, steps)


def _check_size(merged: Merged) -> None:
    if merged.instance.n > DENSE_LIMIT:
        raise NoProof(f"a proof takes at most {DENSE_LIMIT:,} distinct agents")


def _check_unit(merged: Merged) -> None:
    if merged.instance.exact and Fraction(merged.instance.unit).denominator.bit_length() > _BITS:
        raise NoProof("the distances have too fine a common unit")


def _opening(merged: Merged) -> Iterator[str]:
    """The steps that bring the checker to the rows and the weights that the solver has."""
    if (weighting := merged.original.weighting) is not None and weighting.divisible:
        yield step("grain", [round(math.log2(weighting.grain))])
    if merged.instance is not merged.original:
        rows: Agents = np.argsort(merged.homes, kind="stable")
        starts = merged.homes[rows].searchsorted(merged.instance.everyone)
        yield from (step("merge", x.tolist()) for x in np.split(rows, starts)[1:] if len(x) > 1)
