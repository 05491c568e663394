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
from numbers import Integral
from pathlib import Path
from typing import Any

from propfair import interrupts
from propfair.audit.any_axiom import AnyAxiom
from propfair.effort import Effort, until_stopped
from propfair.errors import InputError, checked_choice
from propfair.instances.quota import QuotaRule
from propfair.interrupts import at_once, stoppable
from propfair.models.loss import Loss
from propfair.search.complete import Family, statements
from propfair.search.goal import Goal
from propfair.search.plans import CompletePlan, Knowledge, annealing_plan, milp_reports, perform
from propfair.search.proofs import proof_folder, save_proofs
from propfair.search.request import checked_goal
from propfair.search.result import Counterexample
from propfair.search.scorer import workload
from propfair.search.start import Pattern, Start, saved_value, starting_draft
from propfair.search.theorems import impossibility
from propfair.workers import run_tasks

_SEARCH_SHARE = 0.8  # of the time, where a search that may never end is followed by proofs


@stoppable
def find_counterexample(
    algorithm: str | Callable[..., Any] | None = None,
    *,
    axiom: str | AnyAxiom = "core",
    loss: str | Loss | None = None,
    n: int = 9,
    k: int = 3,
    quota: QuotaRule = "hare",
    candidates: int | None = None,
    space: str = "metric",
    exceeds: float | None = None,
    seed: int = 0,
    time_limit: float | None = 60,
    workers: int | None = None,
    scheduler: str | None = None,
    method: str = "auto",
    start: Start | None = None,
    far: bool | None = None,
    levels: int | str | None = None,
    cycles: Sequence[int] | None = None,
    out: str | os.PathLike[str] | None = None,
    progress: Callable[[Counterexample], object] | None = None,
) -> Counterexample:
    """Search for an instance of at most n agents on which fairness fails as badly as possible.

    The search stops at the first value above `exceeds`, at the time limit, on Ctrl-C, or when
    nothing is left to try. Every find is in whole numbers, and has passed `propfair verify`, or
    exact audits where the checker does not know the axiom.

    Parameters
    ----------
    algorithm : str or callable, optional
        Seek the worst case of this: a name such as "greedy-capture", "module:function", or a
        function from an instance and k to labels. Where centers are needed it returns those, and
        gets `candidates=` if it has that parameter. Without one, seek an instance on which every
        outcome has a high ratio.
    axiom : str or Axiom, default "core"
        Any axiom about labels or about centers. "misreport" looks for a profitable lie under SEAR.
    loss : str or Loss, default "max"
        Any loss of `audit_core`, or "both" for the larger of the ratios under average and max loss.
        An axiom about centers takes none.
    n, k : int, default 9 and 3
        The most agents, and the number of clusters.
    quota : {"hare", "droop"} or number, default "hare"
        Which groups may deviate, as for `audit_core`. A built-in algorithm runs at this quota, or
        at Hare's if it cannot serve it.
    candidates : int, optional
        The most further sites at which centers may stand, for an axiom about centers or the
        semi-centroid loss. By default centers stand at the agents.
    space : {"metric", "line", "plane", "symmetric", "directed", "dual"}, default "metric"
        Where the agents and candidates are. "symmetric" drops the triangle inequality, and
        "directed" symmetry too. Under "dual" the semi-centroid loss takes its two distances from
        unrelated metrics. An algorithm that needs points needs "line" or "plane".
    exceeds : float, optional
        Stop at the first find above this.
    seed : int, default 0
        With `exceeds`, annealing gives the same find on any number of workers.
    time_limit, workers
        The seconds (60 by default) and the cores, as for `audit_core`.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then do the work.
    method : {"auto", "anneal", "complete", "milp"}, default "auto"
        The complete search is by SAT, for the max-loss core of general metrics, and proves what it
        rules out. "auto" takes it wherever it applies, unless the quota is below Hare's.
        "milp" seeks the PF value of general metrics by integer programming.
    start : Instance, Counterexample, dict or path-like, optional
        An instance, an earlier find or a certificate to anneal from. It is resized to n agents,
        and also counts as it is, if it fits the request.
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
    checked_choice("method", method, ("auto", "anneal", "complete", "milp"))
    setting: dict[str, Any] = {
        "n": n,
        "k": k,
        "quota": quota,
        "candidates": candidates,
        "space": space,
    }
    setting |= {"axiom": axiom, "loss": loss, "exceeds": exceeds, "far": far, "seed": seed}
    goal = checked_goal(algorithm, **setting, by_milp=method == "milp")
    if method == "milp" and (start is not None or scheduler is not None):
        raise InputError("the MILP method takes no start and no scheduler")
    complete = _is_complete(goal, method, start, levels, cycles)
    if out is not None and not Path(out).resolve().parent.is_dir():
        raise InputError(f"cannot write {out}: its folder does not exist")
    folder = proof_folder(out) if complete and out is not None else None
    if folder and folder.exists() and not folder.is_dir():
        raise InputError(f"cannot write proofs into {folder}: it is not a folder")
    asked_for_sat = method == "complete" or levels is not None or cycles is not None
    if (reason := impossibility(goal)) and (goal.quota > goal.n or not asked_for_sat):
        return Counterexample(goal, None, [reason])

    known = Knowledge(enough=min(goal.exceeds, sys.float_info.max))
    plan = CompletePlan(goal, known, levels, cycles) if complete else None
    draft = None if start is None else starting_draft(goal, start)
    attempts = annealing_plan(goal, known, seed, draft, isinstance(start, Pattern))
    works = enumerate(plan.tasks(seed)) if plan else attempts
    share = _SEARCH_SHARE if folder and plan and not plan.is_one_question else 1
    deadline, on_file = time.time() + share * effort.seconds_left, saved_value(goal, out)
    in_time = takewhile(lambda _: time.time() < deadline, works)
    jobs = (partial(perform, number, work, deadline) for number, work in in_time)
    workers = 1 if plan and plan.is_one_question else effort.workers

    uses_sat = complete or (goal.is_ordinal and goal.space == "plane" and start is None)
    apart = uses_sat and goal.n > 10  # CaDiCaL can then be deaf for seconds
    if method == "milp":
        reports = milp_reports(goal, seed, effort)
    else:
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


def _is_complete(
    goal: Goal, method: str, start: object, levels: object, cycles: Sequence[int] | None
) -> bool:
    """Whether the complete search is to run, rather than the annealer."""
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
    if method in ("anneal", "milp"):
        other = "annealing" if method == "anneal" else "the MILP method"
        raise InputError(f"levels and cycles belong to the complete search, not to {other}")
    if obstacle is not None:
        raise InputError(f"the complete search {obstacle}")
    return True
