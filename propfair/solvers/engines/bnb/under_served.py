"""The `bnb` engine for PRF.

Each window of radii gets a short try at its relaxed question, which refutes all of them at once.
If that fails, the window is halved. With a single radius nothing is relaxed.
"""

import math
from typing import Protocol

import numpy as np

from propfair.effort import Effort
from propfair.instances.arithmetic import Agents, Number, gain, nearest_float
from propfair.instances.group import Group
from propfair.losses.max import MaxLoss
from propfair.models.clique.question import Clique
from propfair.models.question import NONE, UNKNOWN, Answer, Run, Status, within
from propfair.models.under_served.bitset_peeling import POOL, QUANTUM
from propfair.models.under_served.bitset_tables import members
from propfair.models.under_served.question import UnderServed
from propfair.models.under_served.window import RelaxedWindow, Window

from . import clique
from .clique_weights import new_scales
from .log import NO_LOG, Log
from .under_served_kernel import DONE, FOUND, SPARSE, search

_PER_RADIUS, _PER_NARROWNESS = 3e-4, 5e-4  # rough seconds


class Scribe(Protocol):
    """Who writes a search down for a proof."""

    log: Log

    def note_search(self, relaxation: RelaxedWindow) -> None:
        """Called whenever the kernel stops, to empty the log."""

    def note_clique(self, question: Clique) -> None:
        """Called when a pool that the kernel handed on has no clique."""


def answer(question: UnderServed, effort: Effort) -> Run:
    windows = question.windows
    while windows:
        window = windows[-1]
        relaxation = question.peeled(window, effort)
        yield 1e-4 + 1e-9 * len(window.agents) * len(window.spots)
        if relaxation is None:
            windows.pop()
            continue
        window = windows[-1] = relaxation.narrowed
        exact = window.low == window.high
        found = yield from tried(question, relaxation, exact, effort)
        if found.group is not None and question.accepts(found.group, effort):
            return found
        if exact and found.status is not Status.NONE:
            return UNKNOWN
        windows[-1:] = [] if found.status is Status.NONE else question.split(window)
    return NONE


def tried(
    question: UnderServed,
    relaxation: RelaxedWindow,
    exact: bool,
    effort: Effort,
    scribe: Scribe | None = None,
) -> Run:
    """The answer to the relaxed question, if that is `exact` or soon settled."""
    budget = math.inf if exact else _worth_trying(question, relaxation.narrowed)
    return within(_relaxed_answer(question, relaxation, effort, scribe), budget)


def _worth_trying(question: UnderServed, window: Window) -> float:
    """A try pays off with many radii to refute, and only if relaxing them gives little away."""
    width = min(nearest_float(gain(window.high, window.low)) - 1, 10)
    return min(_PER_RADIUS * len(question.radii(window)), _PER_NARROWNESS / max(width, 1e-9))


def _relaxed_answer(
    question: UnderServed, relaxation: RelaxedWindow, effort: Effort, scribe: Scribe | None
) -> Run:
    window, rivals = relaxation.window, relaxation.rivals
    if rivals is None:
        return UNKNOWN
    items = len(window.centers) + len(window.spots)
    stack = np.empty((items + 2, *relaxation.node.shape), dtype=np.int64)
    scales = None
    if (copies := rivals.copies) is not None:
        scales = new_scales(copies, len(copies))._replace(weights=copies)
    stack[0], depth, quantum, verdict = relaxation.node, 1, QUANTUM // 10, NONE
    log = scribe.log if scribe else NO_LOG
    while True:
        status, depth, work = search(rivals, scales, stack, depth, quantum, log)
        if scribe:
            scribe.note_search(relaxation)
        quantum = min(2 * quantum, QUANTUM)
        if status == DONE:
            return verdict
        if status in (FOUND, SPARSE):
            pool = np.sort(window.agents[members(stack[depth, POOL])])
            if status == FOUND:
                return Answer(Status.FOUND, Group(pool))
            found = yield from clique.answer(asked := _clique(question, pool, window.high), effort)
            if found.status is Status.FOUND:
                return found
            if scribe:
                scribe.note_clique(asked)
            verdict = verdict if found.status is Status.NONE else UNKNOWN
        yield 1e-9 * work + 2e-4 * (status == SPARSE)


def _clique(question: UnderServed, pool: Agents, radius: Number) -> Clique:
    instance = question.spots.instance
    stake = radius if radius == math.inf else instance.number(radius)
    stakes = np.full(len(pool), stake, dtype=object if instance.exact else np.float64)
    return Clique(MaxLoss(), instance, pool, stakes, question.alpha, question.size)
