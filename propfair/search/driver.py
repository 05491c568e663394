"""`find_counterexample`: check the request, share out tasks, and keep the best find."""

import math
import os
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import takewhile
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from propfair import interrupts
from propfair.algorithms.optimise.tally import Tally, tally_of
from propfair.algorithms.registry import find_algorithm
from propfair.audit.label_axiom import find_axiom
from propfair.effort import Effort, until_stopped
from propfair.errors import InputError, checked_choice
from propfair.instances.counts import check_whole, checked_count, checked_seed
from propfair.instances.instance import Instance
from propfair.instances.quota import QuotaRule, checked_rule
from propfair.interrupts import at_once, stoppable
from propfair.models.loss import find_losses
from propfair.search.complete import Family, statements
from propfair.search.distance_annealing import MAX_WORKLOAD
from propfair.search.goal import DIMENSIONS, MISREPORT, Goal
from propfair.search.plans import CompletePlan, Knowledge, annealing_plan, perform
from propfair.search.proofs import proof_folder, save_proofs
from propfair.search.result import Counterexample
from propfair.search.scorer import workload
from propfair.search.start import saved_value, starting_draft
from propfair.workers import run_tasks

MAX_AGENTS = 200
_SEARCH_SHARE = 0.8  # of the time, where a search that may never end is followed by proofs


@stoppable
def find_counterexample(
    algorithm: str | Callable[[Instance, int], Any] | None = None,
    *,
    axiom: str = "core",
    loss: str = "max",
    n: int = 9,
    k: int = 3,
    quota: QuotaRule = "hare",
    space: str = "metric",
    exceeds: float | None = None,
    seed: int = 0,
    time_limit: float | None = 60,
    workers: int | None = None,
    scheduler: str | None = None,
    method: str = "auto",
    start: Instance | str | os.PathLike[str] | None = None,
    far: bool | None = None,
    levels: int | str | None = None,
    cycles: Sequence[int] | None = None,
    out: str | os.PathLike[str] | None = None,
    progress: Callable[[Counterexample], object] | None = None,
) -> Counterexample:
    """Search for an instance of at most n agents on which fairness fails as badly as possible.

    The search stops at the first value above `exceeds`, at the time limit, on Ctrl-C, or when
    nothing is left to try. Every find is in whole numbers, and has passed `propfair verify`.

    Parameters
    ----------
    algorithm : str or callable, optional
        Seek the worst case of this: a name such as "greedy-capture", "module:function", or a
        function from an instance and k to labels. Without one, seek an instance on which every
        clustering has a high ratio.
    axiom : {"core", "fjr", "misreport"}, default "core"
        "misreport" looks for a profitable lie under SEAR.
    loss : {"max", "average", "both"}, default "max"
        "both" takes the larger of the two ratios.
    n, k : int, default 9 and 3
        The most agents, and the number of clusters.
    quota : {"hare", "droop"} or number, default "hare"
        Which groups may deviate, as for `audit_core`. An algorithm is not told of it.
    space : {"metric", "line", "plane"}, default "metric"
        Where the agents are. An algorithm that needs points needs one of the last two.
    exceeds : float, optional
        Stop at the first find above this.
    seed : int, default 0
        With `exceeds`, annealing gives the same find on any number of workers.
    time_limit, workers
        The seconds (60 by default) and the cores, as for `audit_core`.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then do the work.
    method : {"auto", "anneal", "complete"}, default "auto"
        The complete search is by SAT, for the max-loss core of general metrics, and proves what it
        rules out. "auto" takes it wherever it applies, unless the quota is below Hare's.
    start : Instance or path-like, optional
        An instance to anneal from.
    far : bool, optional
        Whether one agent is placed far from all others. By default both are tried.
    levels : int or "any", optional
        For the complete search: the most distinct distances.
    cycles : sequence of int, optional
        For the complete search: the cycle lengths of a permutation that keeps all distances.
    out : path-like, optional
        A certificate file, which each better find replaces at once. With "find.json", the proofs
        of what the complete search rules out go into the folder "find-proofs".
    progress : callable, optional
        It gets the result so far after every task.

    Returns
    -------
    Counterexample
        The best find, if any, and what has been ruled out.

    Examples
    --------
    >>> import propfair as pf
    >>> result = pf.find_counterexample(n=5, k=2, workers=1)
    >>> result.found
    False
    >>> result.ruled_out[0]
    'With k = 2 the max-loss core is never empty ...'
    """
    effort = Effort.start(time_limit=time_limit, workers=workers)
    asked = Goal(
        *_built_in_names(axiom, loss), n, k, space, algorithm, far=far, rule=checked_rule(quota)
    )
    goal = _checked(asked, exceeds, seed)
    complete = _is_complete(goal, method, start, levels, cycles)
    if out is not None and not Path(out).resolve().parent.is_dir():
        raise InputError(f"cannot write {out}: its folder does not exist")
    folder = proof_folder(out) if complete and out is not None else None
    if folder and folder.exists() and not folder.is_dir():
        raise InputError(f"cannot write proofs into {folder}: it is not a folder")
    asked_for_sat = method == "complete" or levels is not None or cycles is not None
    if (reason := goal.impossibility()) and (goal.quota > goal.n or not asked_for_sat):
        return Counterexample(goal, None, [reason])

    known = Knowledge(enough=min(goal.exceeds, sys.float_info.max))
    plan = CompletePlan(goal, known, levels, cycles) if complete else None
    draft = None if start is None else starting_draft(start)
    works = enumerate(plan.tasks(seed)) if plan else annealing_plan(goal, known, seed, draft)
    share = _SEARCH_SHARE if folder and plan and not plan.is_one_question else 1
    deadline, on_file = time.time() + share * effort.seconds_left, saved_value(goal, out)
    in_time = takewhile(lambda _: time.time() < deadline, works)
    jobs = (partial(perform, number, work, deadline) for number, work in in_time)
    workers = 1 if plan and plan.is_one_question else effort.workers

    apart = goal.is_ordinal and goal.n > 10  # CaDiCaL can then be deaf for seconds
    reports = run_tasks(jobs, workers=workers, scheduler=scheduler, apart=apart)

    def told() -> dict[str, list[Family]]:
        return statements(goal, [f for f in known.exhausted if not (f.cycles and known.best)])

    def so_far() -> Counterexample:
        return Counterexample(goal, known.best, [*told()], known.reports)

    with until_stopped(), at_once(), closing(reports):
        for number, report in reports:
            earlier = known.best
            known.learn(number, report)
            if out is not None and known.best is not earlier and known.value > on_file:
                so_far().save(out)
            if progress is not None:
                progress(so_far())
            is_over = known.is_settled or (plan and plan.is_done and known.winner is None)
            if is_over or interrupts.state.pressed:
                break
    if folder is None:
        return so_far()
    lines = told()
    wanted = [known.exhausted[family] for families in lines.values() for family in families]
    saved = save_proofs(goal, wanted, folder, effort)
    return replace(so_far(), proofs={line: [*map(saved.get, lines[line])] for line in lines})


def _built_in_names(axiom: str, loss: str) -> tuple[str, tuple[str, ...]]:
    losses, found = find_losses(loss), None if axiom == MISREPORT else find_axiom(axiom)
    known = found is None or (found.is_built_in and found.stakes_are_losses)
    if not (known and all(tally_of(one) in (Tally.AVERAGE, Tally.MAX) for one in losses)):
        raise InputError(
            "the search's compiled score knows only the built-in axioms, and average and max loss"
        )
    return found.name if found else MISREPORT, tuple(one.name for one in losses)


def _checked(goal: Goal, exceeds: Any, seed: int) -> Goal:
    """The goal as it was asked for, now with plain numbers and an algorithm that can be called."""
    n, algorithm, run = goal.n, goal.algorithm, None
    checked_choice("space", goal.space, list(DIMENSIONS))
    check_whole("n", n, 2, 64 if goal.is_misreport else MAX_AGENTS)
    checked_seed(seed)
    if exceeds is not None and not (isinstance(exceeds, Real) and 1 <= float(exceeds) < math.inf):
        raise InputError(f"exceeds must be a finite number from 1 up, not {exceeds!r}")
    if goal.is_misreport and algorithm not in (None, "sear"):
        raise InputError("a misreport can be sought only under sear")
    if goal.is_misreport and goal.rule != "hare":
        raise InputError("a misreport can be sought only under Hare's quota")
    if algorithm is not None and not goal.is_misreport:
        run = find_algorithm(algorithm, seed=seed, loss=goal.losses[0], axiom=goal.axiom, workers=1)
    limit = math.inf if exceeds is None else float(exceeds)
    goal = replace(goal, n=int(n), k=checked_count(goal.k, n), algorithm=run, exceeds=limit)
    if goal.impossibility() is None and workload(goal, [n // 2, (n - 1) // 2, 1]) > MAX_WORKLOAD:
        raise InputError(f"n = {n} with k = {goal.k} has too many clusterings to enumerate")
    return goal


def _is_complete(
    goal: Goal, method: str, start: object, levels: object, cycles: Sequence[int] | None
) -> bool:
    """Whether the complete search is to run, rather than the annealer."""
    checked_choice("method", method, ("auto", "anneal", "complete"))
    if levels not in (None, "any", *range(2, 101)):
        raise InputError(f"levels must be any, or a whole number from 2 to 100, not {levels!r}")
    if not all(isinstance(length, Integral) and length >= 1 for length in cycles or ()):
        raise InputError(f"cycles must be whole numbers from 1 up, not {cycles!r}")
    obstacle = None
    if not goal.is_ordinal or goal.space != "metric":
        obstacle = "is only for the max-loss core value of general metrics"
    elif start is not None:
        obstacle = "takes no start"
    elif workload(goal, [1] * goal.n) == math.inf:
        obstacle = f"has too many clusterings to enumerate at n = {goal.n}, k = {goal.k}"
    if method != "complete" and levels is None and cycles is None:
        return method == "auto" and obstacle is None and not goal.fewest_below_hare
    if method == "anneal":
        raise InputError("levels and cycles belong to the complete search, not to annealing")
    if obstacle is not None:
        raise InputError(f"the complete search {obstacle}")
    return True
