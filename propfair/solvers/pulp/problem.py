"""A linear model in PuLP's terms, and the blocking calls that solve it."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from propfair.models.linear import LinearModel
from propfair.models.question import Status
from propfair.solvers.integer import INFEASIBLE, UNSOLVED, Solution
from propfair.solvers.pulp.processes import Failed, Processes
from propfair.solvers.pulp.safe_import import pulp

BUNDLED = "PULP_CBC_CMD"


class Problem:
    """A model that is free of `when`.

    `named` keeps the variables' own names, for a reader. `guided` takes the guide row out and
    makes it the objective, which helps CBC to branch: only `solve_with_cbc` may follow.
    """

    def __init__(self, model: LinearModel, named: bool = False, guided: bool = False) -> None:
        self.cutoff: list[str] = []
        self.lp = pulp.LpProblem("propfair")
        self.columns = [
            self.lp.add_variable(v.name if named else f"x{place}", v.low, v.high, pulp.LpInteger)
            for place, v in enumerate(model.variables)
        ]
        # PuLP leaves out a variable that it has not seen in use.
        self.lp.setObjective(pulp.LpAffineExpression((column, 0) for column in self.columns))
        digits = len(str(len(model.rows)))  # LP files list their rows in the order of the names
        for place, row in enumerate(model.rows):
            merged: dict[int, int] = defaultdict(int)
            for variable, weight in zip(row.variables, row.coefficients, strict=True):
                merged[variable] += weight
            terms = pulp.LpAffineExpression((self.columns[v], w) for v, w in merged.items() if w)
            if guided and row.guide and not self.cutoff:
                self.lp.objective += terms
                self.cutoff = [f"cutoff {row.limit + 0.5}", "maxSolutions 1"]
                continue
            name = f"row{place:0{digits}}"
            self.lp.addConstraint(pulp.LpConstraint(terms, pulp.LpConstraintLE, name, row.limit))

    def solve_with_cbc(self, options: Sequence[str], processes: Processes) -> Solution:
        """The steps of PuLP's own call to CBC, which offers no way to stop the process."""
        folder = processes.folder
        columns, column_names, row_names, _ = self.lp.writeMPS(folder / "model.mps", rename=True)
        cbc = pulp.COIN_CMD(path=pulp.PULP_CBC_CMD.pulp_cbc_path)
        # The preprocessing calls some feasible models infeasible, even with two light rows.
        # Its default strategy may restart on a reduced model and lose the solution found there.
        options = ["strategy 0", *options, *self.cutoff, "preprocess off"]
        words = [word for option in options for word in f"-{option}".split()]
        command = [cbc.path, "model.mps", *words, "-solve"]
        output = None
        with suppress(Failed):
            output = processes.run([*command, "-solution", "solution"])
        if output is None or not (folder / "solution").exists():
            # When the bounds alone refute the model, CBC crashes in writing the solution.
            if (output := processes.run(command)) is None:
                return UNSOLVED
            if b"CBC" not in output:
                raise Failed(f"{cbc.path} ended without an answer")
            refuted = b"Problem is infeasible - tightenPrimalBounds" in output
            return INFEASIBLE if refuted else UNSOLVED
        status, values, *_, found = cbc.readsol_MPS(
            folder / "solution", self.lp, columns, column_names, row_names
        )
        self.lp.assignVarsVals(values)
        self.lp.assignStatus(status, found)
        return self.solution()

    def solution(self) -> Solution:
        """What the solver has left in the problem. `status` says Optimal after a time limit too."""
        if self.lp.sol_status in (pulp.LpSolutionOptimal, pulp.LpSolutionIntegerFeasible):
            values = [c.lowBound if c.varValue is None else c.varValue for c in self.columns]
            return Solution(Status.FOUND, [round(value) for value in values])
        return INFEASIBLE if self.lp.status == pulp.LpStatusInfeasible else UNSOLVED
