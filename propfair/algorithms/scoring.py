"""A scorer with which scikit-learn's model selection ranks clusterings by fairness."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from propfair.audit.any_axiom import AnyAxiom
from propfair.audit.label_axiom import Axiom
from propfair.instances.counts import checked_count
from propfair.instances.instance import MAX_POINTS
from propfair.interrupts import stoppable
from propfair.models.loss import Loss, find_loss
from propfair.reading.fitted import Fitted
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
        Any loss of `audit_core`.
    **options
        For the audit: `time_limit`, `metric`, `noise`, `quota` and so on, as for `audit_core`.

    Returns
    -------
    callable
        `scorer(estimator, X, y=None, sample_weight=None)` gives minus the proven upper bound on the
        ratio, so -1 is best. A `weights` option goes before `sample_weight`.

    Examples
    --------
    >>> import propfair as pf
    >>> X = [[0], [1], [10], [13]]
    >>> pf.fairness_scorer(2)(pf.SEAR(2).fit(X), X)
    -1.0
    """
    definition, measure = AXIOMS.find(axiom, AnyAxiom), find_loss(loss, centers=True)
    if isinstance(definition, Axiom):
        options["loss"] = measure
    return _Scorer(definition, {"k": checked_count(k, MAX_POINTS), **options})


@dataclass(frozen=True, eq=False)
class _Scorer:
    axiom: Any
    options: dict[str, Any]

    def __call__(
        self, estimator: Any, X: Any, y: object = None, sample_weight: Any = None
    ) -> float:
        weights = self.options.get("weights")
        if weights is None and sample_weight is not None:
            weights = np.asarray(sample_weight)
        if not hasattr(estimator, "predict"):  # it can label only the rows that it was fitted on
            estimator = _refitted(estimator, X, weights)
        options = self.options | {"weights": weights}
        return -stoppable(lambda: self.axiom.audit(X, estimator, **options).upper)()

    def get_metadata_routing(self) -> Any:
        """With scikit-learn's routing switched on, this asks for the weights of each fold."""
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner="fairness_scorer")
        request.score.add_request(param="sample_weight", alias=True)
        return request


def _refitted(estimator: Any, X: Any, weights: Any) -> Any:
    """A copy that is fitted on these rows, with their weights if its last step takes any."""
    from sklearn import clone, get_config
    from sklearn.utils.validation import has_fit_parameter

    step, prefix = estimator, ""
    while hasattr(step, "steps"):
        name, step = step.steps[-1]
        prefix += "" if get_config()["enable_metadata_routing"] else f"{name}__"
    if weights is None and getattr(step, "sample_weight_", None) is not None:
        weights = Fitted.of(estimator, X).instance(None).weights
    if weights is None or not has_fit_parameter(step, "sample_weight"):
        return clone(estimator).fit(X)
    weights = X[weights] if isinstance(weights, str) else weights
    return clone(estimator).fit(X, **{f"{prefix}sample_weight": weights})
