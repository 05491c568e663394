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
    """`scorer(estimator, X, y=None)`: minus the proven upper bound on the ratio, so -1 is best.

    k is fixed, or a model could score well just by asking for fewer clusters. `options` go to the
    audit: `time_limit`, `metric`, `noise` and so on.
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
