"""An audit's integer model at one threshold, as an LP or MPS file for any solver."""

import math
import os
import shutil
import textwrap
from dataclasses import dataclass
from fractions import Fraction
from numbers import Real
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from propfair.atomic import replacing
from propfair.audit.any_axiom import AnyAxiom
from propfair.audit.center_axiom import CenterAxiom
from propfair.audit.cohesion import cohesion_objective
from propfair.audit.deviation import Deviation
from propfair.audit.label_axiom import Axiom
from propfair.effort import Effort
from propfair.errors import InputError
from propfair.instances.arithmetic import Number, as_threshold, beyond
from propfair.models.digits import Digits
from propfair.models.linear import MAX_TERMS, LinearModel, Program, TooLarge
from propfair.models.loss import Loss
from propfair.reading.centers import as_placement
from propfair.reading.inputs import as_clustering, as_instance
from propfair.registry import AXIOMS
from propfair.report.escaping import printable
from propfair.solvers.engines.milp import CAPACITY
from propfair.solvers.pulp.problem import Problem

_COMMENT_MARKS = {".lp": "\\ ", ".mps": "* "}
_VARIABLES = (
    "x<i> is positive if the group takes agent i (counting from 0) or copies of it. "
    "There is no objective."
)


@dataclass(frozen=True)
class Export:
    variables: int
    rows: int
    exact: bool  # False for a relaxation: infeasible is a proof, but a solution needs a check
    meaning: str  # the sentences at the top of the file


def export_model(
    path: str | os.PathLike[str],
    X: Any,
    labels: Any = None,
    *,
    axiom: str | Axiom = "core",
    loss: str | Loss = "average",
    alpha: Number = 1,
    size: int | None = None,
    below: Number | None = None,
    presolve: bool = False,
    rounded: bool = False,
    **given: Any,
) -> Export:
    """Write a model that is feasible exactly when some group gains more than `alpha`."""
    comment_mark(path)
    if (axiom == "cohesion") != (below is not None):
        raise InputError("the axiom cohesion and `below` (--below LOSS) go together")
    if below is not None:
        objective = cohesion_objective(as_instance(X, **given), size, loss)  # type: ignore[arg-type]
        threshold = objective.instance.unit / _as_loss(below, objective.instance.exact)
        claim = f"some {size} or more agents all have {objective.loss} loss below {below}"
        return _write_deviation(path, objective, threshold, claim, presolve, rounded)
    if as_threshold(alpha, exact=False) == math.inf:
        raise InputError("no ratio is above infinity: give a finite alpha")
    if isinstance(found := AXIOMS.find(axiom, AnyAxiom), CenterAxiom):
        placement = as_placement(X, **({"centers": labels} | given))
        program = found.program(placement, as_threshold(alpha, placement.instance.exact))
        return write_program(
            path, program, f"the {found.ratio_name()} is above {alpha}", rounded=rounded
        )
    objective = found.objective(as_clustering(X, labels, **given), loss)
    claim = f"the {found.ratio_name([objective.loss])} (quota {objective.size}) is above {alpha}"
    threshold = as_threshold(alpha, objective.instance.exact)
    return _write_deviation(path, objective, threshold, claim, presolve, rounded)


def _write_deviation(
    path: str | os.PathLike[str],
    objective: Deviation,
    alpha: Number,
    claim: str,
    presolve: bool,
    rounded: bool,
) -> Export:
    instance, effort = objective.instance, Effort(presolve=presolve)
    objective.prepare(effort)
    question = objective.question(0, beyond(alpha))
    smaller = question.presolved(effort) if presolve else question
    notes = [] if instance.exact else ["Values within a relative 1e-9 count as equal."]
    if smaller is None:
        model = LinearModel()
        model.at_least([model.variable("none", 0, 0)], 1)
        program = Program(model, lambda _: instance.everyone[:0])
        notes.append("The presolve has ruled out every group, so this model is trivial.")
    else:
        program = smaller.program()
        notes.append(_VARIABLES)
        if presolve:
            notes.append(f"The presolve has kept {len(smaller.agents)} of {instance.n} agents.")
    return write_program(path, program, claim, " ".join(notes), rounded=rounded)


def write_program(
    path: str | os.PathLike[str],
    program: Program,
    claim: str = "some group beats the threshold",
    notes: str = "",
    *,
    rounded: bool = False,
) -> Export:
    """Write a program in whole numbers small enough for any solver. The suffix picks the format.

    A row with larger numbers is written exactly, as digits with carries, unless `rounded`.
    """
    mark = comment_mark(path)
    model, whole = _in_digits(program.model, rounded)
    exact = whole and (program.cut_off is None or program.within_tie)
    meaning = (
        f"This model is feasible exactly when {claim}."
        if exact
        else f"This model is a rounded relaxation. It is feasible if {claim}, so infeasibility "
        "disproves that. A solution may be a near miss, and needs a check."
    )
    meaning = f"{meaning} {notes}".strip()
    problem = Problem(model, named=True).lp
    try:
        with replacing(path) as scratch, scratch.open("w", encoding="utf-8") as file:
            file.writelines(f"{mark}{line}\n" for line in textwrap.wrap(printable(meaning), 76))
            with TemporaryDirectory() as folder:  # PuLP writes only whole files
                body = Path(folder, "model")
                (problem.writeMPS if mark == _COMMENT_MARKS[".mps"] else problem.writeLP)(body)
                with body.open(encoding="utf-8") as written:
                    shutil.copyfileobj(written, file)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    return Export(len(model.variables), len(model.rows), exact, meaning)


def _in_digits(model: LinearModel, rounded: bool) -> tuple[LinearModel, bool]:
    """The model in light rows, and whether nothing was rounded away."""
    light, whole, terms = LinearModel(list(model.variables)), True, 0
    for row in model.rows:
        digits = Digits(model.unconditional(row), model.variables, CAPACITY)
        if not row.implied:
            whole = whole and not (rounded and digits.dropped)
            digits.dropped = digits.dropped if rounded else 0
        before = len(light.rows)
        digits.add_to(light)
        if (terms := terms + len(row.variables) * (len(light.rows) - before)) > MAX_TERMS:
            raise TooLarge
    return light, whole


def comment_mark(path: str | os.PathLike[str]) -> str:
    if (suffix := Path(path).suffix.lower()) not in _COMMENT_MARKS:
        raise InputError(f"a model's file name must end in .lp or .mps, not {Path(path).name!r}")
    return _COMMENT_MARKS[suffix]


def _as_loss(value: Number, exact: bool) -> Number:
    if not isinstance(value, Real) or not 0 < value < math.inf:
        raise InputError(f"the loss to beat must be a number above 0, not {value!r}")
    return Fraction(str(value)) if exact else float(value)  # 0.1 means one tenth
