"""What all axioms have, whether they are about labels or about centers."""

from collections.abc import Sequence
from typing import Any, TypedDict

from propfair.definition import Definition
from propfair.instances.arithmetic import Number
from propfair.instances.metrics import Metric
from propfair.models.loss import Loss


class AnyAxiom(Definition, own="title satisfied violated at_most"):
    title = ""  # in reports; by default the name
    # What the verdict means. `Audit.words` has what these sentences can name in braces.
    satisfied = "No group of {quota} or more agents gains by leaving."
    violated = "{group} would gain {gain} by leaving."
    at_most: str | None = None  # an axiom about labels whose ratio is never below this one's

    def audit(self, *arguments: Any, **options: Any) -> Any:
        raise NotImplementedError

    @property
    def heading(self) -> str:
        return self.title or self.name[:1].upper() + self.name[1:].replace("-", " ")

    def ratio_name(self, losses: Sequence[Loss] = ()) -> str:
        under = "both losses" if len(losses) > 1 else "".join(f"{loss} loss" for loss in losses)
        return f"{self.title or self.name} ratio" + (under and f" under {under}")


class AuditOptions(TypedDict, total=False):
    """The options of every exact audit, as `audit_core` describes them."""

    k: int | None
    alpha: Number | None
    metric: Metric | None
    solver: str
    time_limit: float | None
    workers: int | None
    cross_check: bool | str
    presolve: bool
