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
from propfair.audit.cohesion import agents_under, cohesion_objective, size_in_copies
from propfair.audit.deviation import Deviation
from propfair.audit.label_axiom import Axiom, clustering_under
from propfair.effort import Effort
from propfair.errors import InputError
from propfair.instances.arithmetic import Number, as_threshold, beyond
from propfair.instances.group import NOBODY
from propfair.instances.pair_limit import check_paired
from propfair.models.digits import Digits
from propfair.models.linear import MAX_TERMS, LinearModel, Program, TooLarge
from propfair.models.loss import Loss, find_loss
from propfair.reading.centers import as_placement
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
    """What `export_model` has written.

    Attributes
    ----------
    variables, rows : int
        The size of the model.
    exact : bool
        False for a relaxation: infeasible is still a proof, but a solution needs a check.
    meaning : str
        The sentences at the top of the file.

    Examples
    --------
    >>> import propfair as pf
    >>> pf.export_model("core.lp", [0, 1, 10, 13], [0, 1, 0, 1], alpha=2).exact
    True
    """

    variables: int
    rows: int
    exact: bool
    meaning: str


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
    """Write an integer model that is feasible exactly when some group gains more than `alpha`.

    Parameters
    ----------
    path : str or path-like
        The file. Its suffix, .lp or .mps, picks the format.
    X, labels
        The agents and their clustering, as for `audit_core`. For PRF, `labels` is the centers.
    axiom : str or Axiom, default "core"
        "core", "fjr", "prf", "prf-ii", "prf-iii", an `Axiom` of your own, or "cohesion" with
        `size` and `below`.
    loss : str or Loss, default "average"
        A name or a `Loss`, as for `audit_core`.
    alpha : float or Fraction, default 1
        The gain to beat.
    size, below
        For "cohesion": the model asks for `size` or more agents whose losses are all below `below`.
    presolve : bool, default False
        Leave out the agents that peeling rules out.
    rounded : bool, default False
        Write only the leading digits of heavy rows, which gives a smaller relaxation.
    **given
        `clusters`, `k`, `metric`, `noise`, `weights` and `quota` as for `audit_core`, or `centers`,
        `center_indices` and `candidates` as for `audit_prf`. A `SemiCentroid` loss takes one
        candidate at a time.

    Returns
    -------
    Export
        The size of the model, and what it means.

    Raises
    ------
    InputError
        If the loss or the axiom has no integer model, or the model is too large.

    Examples
    --------
    >>> import propfair as pf
    >>> print(pf.export_model("core.lp", [0, 1, 10, 13], [0, 1, 0, 1], alpha=2).meaning)
    This model is feasible exactly when the core ratio under average loss
    (quota 2) is above 2. ...
    """
    comment_mark(path)
    if (axiom == "cohesion") != (below is not None):
        raise InputError("the axiom cohesion and `below` (--below LOSS) go together")
    if below is not None:
        instance, sites = agents_under(loss, X, **given)
        check_paired(instance.n, "a model")
        objective = cohesion_objective(instance, size_in_copies(instance, size), loss, sites)
        threshold = objective.instance.unit / _as_loss(below, objective.instance.exact)
        claim = f"some {size} or more agents all have {objective.loss} loss below {below}"
    elif as_threshold(alpha, exact=False) == math.inf:
        raise InputError("no ratio is above infinity: give a finite alpha")
    elif isinstance(found := AXIOMS.find(axiom, AnyAxiom), CenterAxiom):
        placement = as_placement(X, **({"centers": labels, "candidates": found.candidates} | given))
        check_paired(placement.instance.n, "a model")
        program = found.program(placement, as_threshold(alpha, placement.instance.exact))
        return _write(path, program, f"the {found.ratio_name()} is above {alpha}", [], rounded)
    else:
        clustering = clustering_under(loss := find_loss(loss, centers=True), X, labels, **given)
        check_paired(clustering.instance.n, "a model")
        objective = found.objective(clustering, loss)
        threshold = as_threshold(alpha, objective.instance.exact)
        ratio = found.ratio_name([objective.loss])
        claim = f"the {ratio} (quota {clustering.quota.in_user_units}) is above {alpha}"
    program, notes = _program(objective, threshold, presolve)
    return _write(path, program, claim, notes, rounded)


def _program(objective: Deviation, alpha: Number, presolve: bool) -> tuple[Program, list[str]]:
    """The model, and what its reader should know."""
    instance, effort = objective.instance, Effort(presolve=presolve)
    if objective.parts > 1:
        raise InputError(
            f"{objective.loss} loss takes a model for each candidate, not one model: export them "
            "one at a time, with a single row as the candidates"
        )
    objective.prepare(effort)
    question = objective.question(0, beyond(alpha))
    smaller = question.presolved(effort) if presolve else question
    notes = [] if instance.exact else ["Values within a relative 1e-9 count as equal."]
    if smaller is None:
        model = LinearModel()
        model.at_least([model.variable("none", 0, 0)], 1)
        program = Program(model, lambda _: NOBODY)
        notes.append("The presolve has ruled out every group, so this model is trivial.")
    else:
        program = smaller.program()
        notes.append(_VARIABLES)
        if presolve:
            notes.append(f"The presolve has kept {len(smaller.agents)} of {instance.n} agents.")
    return program, notes


def _write(
    path: str | os.PathLike[str], program: Program, claim: str, notes: list[str], rounded: bool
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
    meaning = " ".join([meaning, *notes])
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
