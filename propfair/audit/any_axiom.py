"""What all axioms have, whether they are about labels or about centers."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict

from propfair.definition import Definition
from propfair.effort import Effort
from propfair.instances.arithmetic import Number
from propfair.instances.merged import Merged
from propfair.instances.metrics import Metric
from propfair.instances.quota import QuotaRule
from propfair.models.loss import Loss
from propfair.solvers.thresholds import Objective


class AnyAxiom(Definition, own="title full_name asks satisfied violated at_most"):
    title = ""  # in reports; by default the name
    full_name = ""  # if the title is an abbreviation
    asks = ""  # what it demands, in plain words that follow "asks that"
    # What the verdict means. `Audit.words` has what these sentences can name in braces.
    satisfied = "No group of {entitled} gains by leaving."
    violated = "{group} would gain {gain} by leaving."
    at_most: str | None = None  # an axiom about labels whose ratio is never below this one's
    marks_discrete = False  # whether titles say so when the audit was over candidates
    centers_are_candidates = False  # whether the axiom is only about centers chosen among them
    # If a group's claim is a number of centers within a radius: to whom their distance is taken.
    measured_from = ""
    by_total = False  # whether the members' total falls, so that some of them may lose
    by_extremes = False  # whether the largest new loss is held against the least present one
    needs_all_distances = False  # to check a witness, and not just those of its members

    @property
    def heading(self) -> str:
        """The title, or else the name as a heading."""
        return self.title or self.name[:1].upper() + self.name[1:].replace("-", " ")

    @property
    def demand(self) -> str:
        """The axiom spelled out in a sentence, if it says what it asks."""
        name = self.heading + f" ({self.full_name})" * bool(self.full_name)
        return self.asks and f"{name} asks that {self.asks}."

    def proof_task(self, subject: Any, loss: Loss | None) -> tuple[Objective, Merged] | None:
        """What a proof of the ratio is about, if the checker has rules for one."""
        return None

    def ratio_name(self, losses: Sequence[Loss] = ()) -> str:
        """What reports call the ratio, such as "FJR ratio under max loss"."""
        under = "both losses" if len(losses) > 1 else "".join(f"{loss} loss" for loss in losses)
        return f"{self.title or self.name} ratio" + (under and f" under {under}")


class SolverOptions(TypedDict, total=False):
    """The options of whatever calls an engine, as `audit_core` describes them."""

    solver: str
    time_limit: float | None
    workers: int | None
    scheduler: str | None


class ProofOptions(SolverOptions, total=False):
    cross_check: bool | str
    presolve: bool


class AuditOptions(ProofOptions, total=False):
    k: int | None
    alpha: Number | None
    metric: Metric | None
    weights: Any
    quota: QuotaRule


def started(options: Mapping[str, Any], known: Iterable[str]) -> tuple[Effort, Any, dict[str, Any]]:
    """The effort, alpha, and the other options, which describe the input."""
    for name in options.keys() - known:
        raise TypeError(f"this audit got an unexpected keyword argument {name!r}")
    given = dict(options)
    solving = {name: given.pop(name) for name in options.keys() & ProofOptions.__annotations__}
    return Effort.for_proof(**solving), given.pop("alpha", None), given
