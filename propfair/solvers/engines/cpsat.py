"""OR-Tools CP-SAT, which reasons in whole numbers."""

import sys
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from propfair.effort import Effort
from propfair.errors import InputError
from propfair.models.linear import LinearModel, Row
from propfair.models.question import Question, Run, Status
from propfair.solvers.background import in_background
from propfair.solvers.integer import (
    INFEASIBLE,
    UNSOLVED,
    Solution,
    Solving,
    answer_with,
    paced,
    solve_exactly,
)

try:
    # The layer under `cp_model`, which would spend most of a second on importing pandas.
    from ortools.sat.python import cp_model_helper as sat
except ImportError as error:
    if "highspy" not in sys.modules:
        raise
    raise InputError(
        "this needs CP-SAT, which cannot be loaded after highspy 1.15: "
        "pip install 'highspy!=1.15.*', or use a process that has not imported highspy"
    ) from error

NEEDS = "has_program"

# Presolve can report a false INFEASIBLE when a row totals over 2**31 (or-tools#5293).
CAPACITY = 2**30
_GUARDS = {
    "presolve_inclusion_work_limit": 0,  # the step at fault
    "catch_sigint_signal": False,  # else it swallows Ctrl-C, and the next one kills the process
}
_NO_LOWER_LIMIT = -(2**63)

# Measured on audits of real data. The models come reduced, and CP-SAT's presolve only costs time.
_LEAN = {"cp_model_presolve": False, "symmetry_level": 0, "cp_model_probing_level": 0}
_TUNING: dict[str, dict[str, Any]] = {
    "clique": _LEAN | {"linearization_level": 0},
    "self_supporting": _LEAN | {"cut_level": 0},
    "quasi_clique": _LEAN | {"cut_level": 0},
}


def answer(question: Question, effort: Effort) -> Run:
    if question.kernel in _TUNING and effort.workers <= 2:
        effort = replace(effort, workers=1)  # a second worker does not shorten these proofs
    return answer_with(partial(solve, parameters=_TUNING.get(question.kernel)), question, effort)


def solve(
    model: LinearModel, effort: Effort, parameters: Mapping[str, Any] | None = None
) -> Solving:
    """Find values for the model, or prove that there are none. `parameters` are CP-SAT's own."""
    return solve_exactly(partial(_solve, parameters or {}), CAPACITY, model, effort)


def _solve(parameters: Mapping[str, Any], model: LinearModel, effort: Effort) -> Solving:
    proto = sat.CpModelProto()
    for variable in model.variables:
        proto.variables.add().domain.extend([variable.low, variable.high])
    yield from paced(model.rows, partial(_add_row, proto))

    settings = sat.SatParameters()
    limits = {"num_workers": effort.workers, "max_time_in_seconds": effort.seconds_left}
    for name, value in {**limits, **parameters, **_GUARDS}.items():
        setattr(settings, name, value)
    solver = sat.SolveWrapper()
    solver.set_parameters(settings)
    response = yield from in_background(partial(solver.solve, proto), solver.stop_search, effort)
    if response.status in (sat.CpSolverStatus.OPTIMAL, sat.CpSolverStatus.FEASIBLE):
        return Solution(Status.FOUND, list(response.solution))
    return INFEASIBLE if response.status == sat.CpSolverStatus.INFEASIBLE else UNSOLVED


def _add_row(proto: sat.CpModelProto, row: Row) -> None:
    constraint = proto.constraints.add()
    if row.when is not None:
        constraint.enforcement_literal.append(row.when)
    constraint.linear.vars.extend(row.variables)
    constraint.linear.coeffs.extend(row.coefficients)
    constraint.linear.domain.extend([_NO_LOWER_LIMIT, row.limit])
