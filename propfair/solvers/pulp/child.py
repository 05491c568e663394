"""A program that solves the model in its working folder, so that any PuLP solver can be killed."""

import os
import pickle
import signal
import sys
import threading
from pathlib import Path

from propfair.solvers.pulp.problem import BUNDLED, Problem
from propfair.solvers.pulp.processes import Failed, Processes
from propfair.solvers.pulp.safe_import import pulp


def main(folder: Path) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    name, options, model = pickle.loads((folder / "model").read_bytes())
    problem = Problem(model, guided=name == BUNDLED)
    if name == BUNDLED:
        (folder / "cbc").mkdir()
        solution = problem.solve_with_cbc(options, Processes(folder / "cbc"))
    else:
        problem.lp.solve(pulp.getSolver(name, msg=False))
        solution = problem.solution()
    (folder / "answer").write_bytes(pickle.dumps(solution))


def _end_with_parent() -> None:
    os.read(0, 1)  # returns when the parent's end of the pipe closes
    if os.name == "posix":
        os.killpg(os.getpid(), signal.SIGKILL)  # the parent made this process lead a group
    os._exit(1)


if __name__ == "__main__":
    try:
        main(Path.cwd())
    except Failed as failure:
        sys.exit(str(failure))
