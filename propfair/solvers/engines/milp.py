"""PuLP, with the CBC that it bundles or any other solver that it can drive."""

import os
import pickle
import sys
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

from propfair.effort import Effort
from propfair.errors import InputError
from propfair.models.linear import LinearModel, Row
from propfair.models.question import Question, Run
from propfair.solvers.background import in_background
from propfair.solvers.integer import UNSOLVED, Solution, Solving, answer_with, paced, solve_exactly
from propfair.solvers.pulp.problem import BUNDLED, Problem
from propfair.solvers.pulp.processes import Failed, Processes
from propfair.solvers.pulp.safe_import import pulp

NEEDS = "has_program"

# CBC calls barely feasible models infeasible when their rows are much heavier, big-M included.
CAPACITY = 2**16
SOLVER_VARIABLE = "PROPFAIR_MILP_SOLVER"
_QUICK_TERMS = 100_000  # PuLP writes this many in a fifth of a second, and cannot be stopped
_GRACE = 5  # seconds after the deadline at which CBC stops by itself, should we have been killed

# Measured on audits of real data: many cheap nodes beat few dear ones.
_LEAN = ("heuristics off", "cuts off")
_TUNING: dict[str, tuple[str, ...]] = {
    "clique": (*_LEAN, "clique on", "strong 0", "trust 0"),
    # The priorities put the agents, who are in the objective, before the carries.
    "self_supporting": (*_LEAN, "costStrategy priorities", "strong 2", "trust 1"),
}


def answer(question: Question, effort: Effort) -> Run:
    return answer_with(partial(solve, options=_TUNING.get(question.kernel, ())), question, effort)


def solve(model: LinearModel, effort: Effort, options: Sequence[str] = ()) -> Solving:
    """Find values for the model, or report it infeasible. `options` are CBC's: "cuts off"."""
    name = _installed(os.environ.get(SOLVER_VARIABLE) or BUNDLED)
    rows: list[Row] = []
    yield from paced(model.rows, lambda row: rows.append(model.unconditional(row)))
    plain = LinearModel(model.variables, rows)
    return (yield from solve_exactly(partial(_solve, name, options), CAPACITY, plain, effort))


@cache
def _installed(name: str) -> str:
    if name != BUNDLED and name not in (names := pulp.listSolvers(onlyAvailable=True)):
        raise InputError(f"{SOLVER_VARIABLE} is {name!r}, but PuLP finds only {', '.join(names)}")
    return name


def _solve(name: str, options: Sequence[str], model: LinearModel, effort: Effort) -> Solving:
    options = [*options, "timeMode elapsed", f"sec {min(effort.seconds_left + _GRACE, 1e8)}"]
    with TemporaryDirectory(prefix="propfair-") as place:
        folder = Path(place)
        direct = name == BUNDLED and model.terms <= _QUICK_TERMS
        processes = Processes(folder, own_group=not direct)

        def work() -> Solution:
            if direct:
                return Problem(model, guided=True).solve_with_cbc(options, processes)
            (folder / "model").write_bytes(pickle.dumps((name, options, model)))
            if processes.run([sys.executable, "-m", "propfair.solvers.pulp.child"]) is None:
                return UNSOLVED
            return pickle.loads((folder / "answer").read_bytes())

        try:
            solution = yield from in_background(work, processes.stop, effort)
        except Failed as failure:
            raise InputError(
                f"PuLP's solver {name} failed: {failure}. Choose the solver bnb or cpsat, "
                f"or set {SOLVER_VARIABLE} to another of PuLP's"
            ) from failure
    # A solver that is cut short may say "infeasible": after the deadline only values count.
    return solution if solution.values is not None or effort.seconds_left else UNSOLVED
