"""A scorer with which scikit-learn's model selection ranks clusterings by fairness."""

from collections.abc import Callable
from functools import partial
from typing import Any

from propfair.audit.labels.core import audit_core
from propfair.audit.labels.fjr import audit_fjr
from propfair.audit.centers.pf import audit_pf
from propfair.audit.centers.prf import audit_prf
from propfair.audit.result import Audit
from propfair.errors import InputError
from propfair.reading.inputs import checked_count
from propfair.instances.instance import MAX_POINTS
from propfair.models.loss import LOSSES
from propfair.interrupts import stoppable

_AUDITS: dict[str, Callable[..., Audit]] = {
    "core": audit_core,
    "fjr": audit_fjr,
    "prf": audit_prf,
    "pf": audit_pf,
}


def fairness_scorer(
    k: int, *, axiom: str = "core", loss: str = "average", **options: Any
) -> Callable[..., float]:
    """`scorer(estimator, X, y=None)`: minus the proven upper bound on the ratio, so -1 is best.

    k is fixed, or a model could score well just by asking for fewer clusters. `options` go to the
    audit: `time_limit`, `metric`, `noise` and so on.
    """
    if axiom not in _AUDITS:
        raise InputError(f"unknown axiom {axiom!r}: choose {', '.join(_AUDITS)}")
    if loss not in LOSSES:
        raise InputError(f"unknown loss {loss!r}: choose average or max")
    if axiom in ("core", "fjr"):
        options["loss"] = loss
    return partial(_score, partial(_AUDITS[axiom], k=checked_count(k, MAX_POINTS), **options))


def _score(audit: Callable[..., Audit], estimator: Any, X: Any, y: object = None) -> float:
    from sklearn.base import clone

    if not hasattr(estimator, "predict"):  # it can label only the rows that it was fitted on
        estimator = clone(estimator).fit(X)
    return -stoppable(lambda: audit(X, estimator).upper)()
