"""The least quota at which an outcome meets an axiom. A ratio never rises with the quota."""

import math
import sys
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from propfair.audit.any_axiom import AnyAxiom, ProofOptions
from propfair.audit.center_axiom import CenterAxiom
from propfair.audit.label_axiom import Axiom
from propfair.audit.ratio import Bounded
from propfair.audit.result import Audit
from propfair.effort import Effort
from propfair.errors import InputError
from propfair.instances.arithmetic import Number, as_threshold, nearest_float
from propfair.instances.interval import Interval
from propfair.instances.quota import Quota
from propfair.instances.weights import LostInRounding
from propfair.interrupts import stoppable
from propfair.models.loss import Loss
from propfair.registry import AXIOMS
from propfair.report.text import number, paragraph

_SHARE = 0.4  # of the time left, for one audit while there are other quotas to try


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LeastQuota(Bounded):
    """The least whole quota at which the ratio is at most `alpha`, with proven bounds.

    Attributes
    ----------
    value : int
        That quota. It is one above the total weight if even the group of everyone gains. It
        raises Undecided unless the bounds have met.
    lower, upper : int
        The ratio is above `alpha` at every quota below `lower`, and at none from `upper` up.
    optimal, interrupted : bool
        Whether the bounds have met, and whether Ctrl-C stopped the search.
    audit : Audit or None
        Why one less than `lower` does not do: the audit at that quota, with its coalition. None if
        `lower` is 1.
    audits : int
        How many audits it took.
    axiom, loss, alpha, k
        What was asked for.

    Examples
    --------
    >>> import propfair as pf
    >>> least = pf.least_quota([0, 1, 10, 13], [0, 1, 0, 1], loss="max")
    >>> least.value, least.audit.quota
    (3, 2)
    """

    audit: Audit | None
    audits: int
    axiom: str
    loss: str | None
    alpha: float
    k: int
    ratio_name: str

    @property
    def value(self) -> int:
        """The least quota. Raises Undecided unless the bounds have met."""
        return int(self._proven("least quota"))

    @property
    def lower(self) -> int:
        """No smaller quota will do."""
        return int(self.interval.lower)

    @property
    def upper(self) -> int:
        """This quota is proven to do."""
        return int(self.interval.upper)

    def to_dict(self) -> dict[str, Any]:
        """The result in JSON's types. `value` is None unless proven."""
        asked = self._json("axiom", "loss", "alpha", "k")
        bounds = self._json("lower", "upper", "optimal", "interrupted", "audits")
        value = {"value": self.value if self.optimal else None}
        return (
            asked | value | bounds | {"audit": None if self.audit is None else self.audit.to_dict()}
        )

    def __str__(self) -> str:
        hare = Quota.of(self.instance, self.k).in_user_units
        lines = [
            f"The least quota at which the {self.ratio_name} is at most {number(self.alpha)} is "
            f"{self._figure}. Hare's quota for k = {self.k:,} is {hare:,.10g}."
        ]
        if self.audit is not None:
            complaint = self.audit.definition.violated.format(**self.audit.words())
            lines.append(f"At a quota of {self.lower - 1:,}: {complaint}")
        return "\n".join(map(paragraph, lines))

    def __repr__(self) -> str:
        return f"<LeastQuota: {self._figure}>"

    @property
    def _figure(self) -> str:
        return f"{self.lower:,}" if self.optimal else f"between {self.lower:,} and {self.upper:,}"


@stoppable
def least_quota(
    X: Any,
    labels: Any = None,
    *,
    axiom: str | AnyAxiom = "core",
    loss: str | Loss = "average",
    alpha: Number = 1,
    **options: Any,
) -> LeastQuota:
    """The least whole quota at which the ratio is at most `alpha`.

    It says how large a group must be before it has no complaint. Weights that are not whole should
    be on a scale at which a quota of 1 is small, such as people and not shares.

    Parameters
    ----------
    X, labels
        The agents and their clustering, as for `audit_core`. For an axiom about centers, `labels`
        has the centers, as for `audit_prf`.
    axiom : str or Axiom, default "core"
        The name of any axiom, about labels or about centers, or an `Axiom` of your own.
    loss : str or Loss, default "average"
        For an axiom about labels, as for `audit_core`.
    alpha : float or Fraction, default 1
        The ratio to allow.
    **options
        Those of the axiom's audit, such as `k`, `weights`, `candidates` or `solver`, but not
        `quota`. The `time_limit` (60 s by default) is for the whole search.

    Returns
    -------
    LeastQuota
        When time runs out, it holds the proven bounds.

    Examples
    --------
    >>> import propfair as pf
    >>> pf.least_quota([0, 1, 10, 13], [0, 0, 1, 1]).value
    2
    >>> pf.least_quota([0, 1, 10, 13], [[0], [1]], axiom="pf").value
    3
    """
    definition = AXIOMS.find(axiom, AnyAxiom)
    effort = Effort.for_proof(
        **{x: options[x] for x in options.keys() & ProofOptions.__annotations__}
    )
    if "quota" in options:
        raise InputError("least_quota looks for the quota, and so takes none")
    if isinstance(definition, Axiom):
        options["loss"] = loss
    elif loss != "average":
        raise InputError(f"{definition} is about centers, and takes no loss")
    as_threshold(alpha, exact=False)
    options |= {"alpha": alpha, "time_limit": _SHARE * effort.seconds_left}
    given = (X,) if labels is None else (X, labels)  # centers may come by name
    try:
        first = definition.audit(*given, quota=1, **options)
    except LostInRounding:  # the answer may still be far above that
        first = definition.audit(*given, quota=sys.float_info.max, **options)
    search = _QuotaSearch(first, alpha)
    search.run(effort)
    return LeastQuota(
        first.instance,
        Interval(search.lower, search.upper),
        audit=search.violation,
        audits=search.audits,
        axiom=first.axiom,
        loss=first.loss,
        alpha=nearest_float(alpha),
        k=first.k,
        ratio_name=definition.ratio_name([first.loss_definition] if first.loss_definition else []),
    )


class _QuotaSearch:
    """Bisection, from a first audit. It goes round a quota that it cannot decide."""

    def __init__(self, first: Audit, alpha: Number) -> None:
        self.first, self.alpha, self.audits = first, alpha, 0
        quota = first.subject.quota
        self.lower, self.upper = 1, math.floor((quota.population + quota.slack) * quota.grain) + 1
        self.violation: Audit | None = None  # at the quota `lower` − 1
        self.undecided: set[int] = set()
        self._learn(min(int(Fraction(quota.rule)), self.upper), first)

    def run(self, effort: Effort) -> None:
        while self.lower < self.upper and effort.seconds_left:
            stuck = sorted(x for x in self.undecided if self.lower <= x < self.upper)
            below, above = (stuck[0], stuck[-1] + 1) if stuck else (self.upper, self.upper)
            untried = max(range(self.lower, below), range(above, self.upper), key=len)
            quota = (untried or stuck)[len(untried or stuck) // 2]
            is_last = not untried or self.upper - self.lower == 1
            audit = self._audit(quota, effort if is_last else effort.share(_SHARE))
            if not self._learn(quota, audit) and is_last:
                return

    def _audit(self, quota: int, effort: Effort) -> Audit:
        axiom, loss = self.first.definition, self.first.loss_definition
        if isinstance(axiom, CenterAxiom):
            return axiom.audit_placement(_at(self.first, quota), effort, self.alpha)
        assert isinstance(axiom, Axiom) and loss is not None
        return axiom.solve(_at(self.first, quota), loss, effort, self.alpha)

    def _learn(self, quota: int, audit: Audit) -> bool:
        """Narrow the bounds, if the audit is decided."""
        self.audits += 1
        if (holds := audit.decides(self.alpha)) is None:
            self.undecided.add(quota)
        elif holds:
            self.upper = quota
        else:
            # The coalition gains as much at any quota that still entitles it to its seats, and
            # the upper bound stays one too.
            weight = audit.found.group.weight_in(audit.instance) * audit.subject.quota.grain
            quota = max(quota, weight // getattr(audit, "seats", 1))
            self.lower, self.violation = quota + 1, replace(audit, subject=_at(audit, quota))
        return holds is not None


def _at(audit: Audit, quota: int) -> Any:
    """What was audited, under another quota."""
    return replace(audit.subject, quota=Quota.of(audit.subject.instance, audit.k, quota))
