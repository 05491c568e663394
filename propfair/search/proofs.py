"""Files that prove a "Ruled out" line: the claim, its formula, and a DRAT refutation.

The checker builds the formula anew from the clusterings that the search used, and a fresh solver
refutes it. So the proof owes nothing to the search's own clauses, and the search logs nothing.
"""

import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from propfair.atomic import replacing
from propfair.audit.certificates import quota_field, write_certificate
from propfair.effort import Effort, until_stopped
from propfair.errors import ProofError
from propfair.reading.files.saved import FORMAT, Certificate
from propfair.search.complete import Exhausted, Family, solve_slice
from propfair.search.goal import Goal
from propfair.verify.empty_core import Clause
from propfair.verify.ruled_out import RuledOut, line_of
from propfair.verify.submission import Watcher


def proof_folder(out: str | os.PathLike[str]) -> Path:
    return Path(out).with_name(f"{Path(out).stem}-proofs")


def save_proofs(
    goal: Goal, reports: Iterable[Exhausted], folder: Path, effort: Effort
) -> dict[Family, str]:
    """The certificate of each family whose proof was done in time. The quickest go first."""
    saved = {}
    with until_stopped():
        for report in sorted(reports, key=lambda report: report.conflicts):
            effort.check()
            claim = claim_of(goal, report)
            path = folder / f"{_name(claim)}.json"
            _save(claim, path, effort)
            saved[report.family] = str(path)
    return saved


def claim_of(goal: Goal, report: Exhausted) -> Certificate:
    family = report.family
    claim: Certificate = {"format": FORMAT, "claim": "ruled-out", "n": goal.n, "k": goal.k}
    assumed = {
        "far": family.far,
        "levels": family.levels,
        "step": None if family.is_any_order else family.step,
        "cycles": [*map(int, family.cycles)],
    }
    claim |= quota_field(goal.rule) | {name: value for name, value in assumed.items() if value}
    clusterings = [
        # The far agent is in no mask, and in the first cluster.
        [sum(j * (mask >> agent & 1) for j, mask in enumerate(masks)) for agent in range(goal.n)]
        for masks in report.clusterings
    ]
    return claim | {"clusterings": clusterings}


def _name(claim: Certificate) -> str:
    """Such as n9-k3-far-levels4-cycles4+4, so that a proof replaces only one of the same claim."""
    parts = []
    for key in ("n", "k", "quota", "far", "levels", "step", "cycles"):
        if (value := claim.get(key)) is not None:
            shown = "+".join(map(str, value)) if key == "cycles" else str(value)
            parts.append(key if value is True else key + shown.replace("/", "over"))
    return "-".join(parts)


def _save(claim: Certificate, path: Path, effort: Effort) -> None:
    """No file is replaced until all three are whole, and the certificate comes last."""
    clauses: list[Clause] = []

    def keep(clause: Clause) -> None:
        effort.check()
        clauses.append(clause)

    formula = RuledOut(claim, Watcher(None, None)).formula(keep)
    path.parent.mkdir(exist_ok=True)
    with (
        replacing(path) as certificate,
        replacing(path.with_suffix(".cnf")) as cnf,
        replacing(path.with_suffix(".drat")) as drat,
    ):
        write_certificate(certificate, claim | formula.legend)
        cnf.write_text(formula.header + "".join(map(line_of, clauses)), encoding="ascii")
        _refute(clauses, drat, effort)


def _refute(clauses: list[Clause], drat: Path, effort: Effort) -> None:
    """CaDiCaL writes the text itself. PySAT's `get_proof` would hold hundreds of megabytes in
    memory, and decode them without a look at the clock.
    """
    import pysolvers
    from pysat.solvers import Cadical195

    with drat.open("a+b") as file, Cadical195() as solver, ThreadPoolExecutor(1) as aside:
        solver.configure({"binary": 0})
        stream = pysolvers.cadical195_tracepr(solver.cadical, file)
        for clause in clauses:
            solver.add_clause(clause)
        satisfiable = None
        while satisfiable is None:
            effort.check()
            satisfiable = solve_slice(solver, aside)
        if satisfiable:
            raise ProofError("the search ruled out a family whose rebuilt formula is satisfiable")
        pysolvers.flushpr(stream)
        # The empty clause once more: CaDiCaL ignores a full disk, on which this write fails.
        file.write(b"0\n")
