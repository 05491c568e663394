"""A scorer with which scikit-learn's model selection ranks clusterings by fairness."""

from collections.abc import Callable
from functools import partial
from typing import Any

from propfair.audit.any_axiom import AnyAxiom
from propfair.audit.label_axiom import Axiom
from propfair.audit.result import Audit
from propfair.instances.counts import checked_count
from propfair.instances.instance import MAX_POINTS
from propfair.interrupts import stoppable
from propfair.models.loss import Loss, find_loss
from propfair.registry import AXIOMS


def fairness_scorer(
    k: int, *, axiom: str | Axiom = "core", loss: str | Loss = "average", **options: Any
) -> Callable[..., float]:
    """A scorer with which scikit-learn's model selection ranks clusterings by fairness.

    Parameters
    ----------
    k : int
        It sets the quota. It is fixed, or a model could score well just by asking for fewer
        clusters.
    axiom : str or Axiom, default "core"
        The name of any axiom, about labels or about centers, or an `Axiom` of your own.
    loss : str or Loss, default "average"
        "average", "max", or a `Loss` of your own.
    **options
        For the audit: `time_limit`, `metric`, `noise` and so on, as for `audit_core`.

    Returns
    -------
    callable
        `scorer(estimator, X, y=None)` gives minus the proven upper bound on the ratio, so -1 is
        best.

    Examples
    --------
    >>> import propfair as pf
    >>> X = [[0], [1], [10], [13]]
    >>> pf.fairness_scorer(2)(pf.SEAR(2).fit(X), X)
    -1.0
    """
    definition, measure = AXIOMS.find(axiom, AnyAxiom), find_loss(loss)
    if isinstance(definition, Axiom):
        options["loss"] = measure
    return partial(_score, partial(definition.audit, k=checked_count(k, MAX_POINTS), **options))


def _score(audit: Callable[..., Audit], estimator: Any, X: Any, y: object = None) -> float:
    from sklearn.base import clone

    if not hasattr(estimator, "predict"):  # it can label only the rows that it was fitted on
        estimator = clone(estimator).fit(X)
    return -stoppable(lambda: audit(X, estimator).upper)()
