"""The public function."""

from typing import Any, Unpack

from propfair.algorithms.optimise.about_centers import refuse_centers
from propfair.algorithms.optimise.cheapest.pricing import Pricing
from propfair.algorithms.optimise.cheapest.result import CheapestClustering
from propfair.algorithms.optimise.judge import Judge
from propfair.audit.any_axiom import SolverOptions
from propfair.audit.label_axiom import Axiom
from propfair.effort import Effort
from propfair.instances.arithmetic import Number
from propfair.instances.counts import checked_seed
from propfair.instances.metrics import Metric
from propfair.instances.quota import Quota, QuotaRule
from propfair.interrupts import stoppable
from propfair.models.loss import Loss
from propfair.reading.inputs import as_instance


@stoppable
def cheapest_clustering(
    X: Any,
    k: int,
    *,
    axiom: str | Axiom = "core",
    loss: str | Loss = "average",
    target: Number = 1,
    metric: Metric | None = None,
    weights: Any = None,
    quota: QuotaRule = "hare",
    seed: int = 0,
    **solving: Unpack[SolverOptions],
) -> CheapestClustering:
    """The least k-means cost of a clustering into at most k clusters with a ratio within `target`.

    The cost is that of `clustering_costs`. With weights, each row is kept whole.

    Parameters
    ----------
    X, k, axiom, loss, metric, weights, quota, seed
        As for `fairest_clustering`.
    target : float or Fraction, default 1
        The ratio to reach. With infinity, this solves the k-means problem.
    solver, time_limit, workers, scheduler
        The audits' engine, the seconds in all (60 by default) and the cores, as for `audit_core`.

    Returns
    -------
    CheapestClustering
        An audited clustering and a proven bound on the least cost, even when time runs out.
        `reached` is false if none was found to meet the target, and `impossible` true if there is
        none.

    Examples
    --------
    >>> import propfair as pf
    >>> X = [0, 1, 2, 10, 11, 30]
    >>> found = pf.cheapest_clustering(X, 2, loss="max")
    >>> found.labels.tolist(), found.cost, found.optimal
    ([0, 0, 0, 1, 1, 1], 256.0, True)
    """
    refuse_centers("cheapest_centers", axiom, solving)
    effort = Effort.start(**solving)
    instance = as_instance(X, metric, weights=weights)
    judge = Judge(instance, Quota.of(instance, k, quota), axiom, loss, effort)
    target = judge.checked_target(target)
    return Pricing(judge, checked_seed(seed)).cheapest(target, effort)
