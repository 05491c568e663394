"""Fully justified representation (Caragiannis, Micha and Shah 2024): no group of n/k agents can
leave so that even its worst-off member beats what its best-off member has now.
"""

from typing import Any, Unpack

from propfair.audit.label_axiom import Axiom, LabelOptions
from propfair.audit.result import Audit
from propfair.instances.arithmetic import Number, Numbers, gain, least_of, most_of


class Fjr(Axiom):
    name, title, at_most = "fjr", "FJR", "core"
    exact = stakes_are_losses = shared = by_extremes = True
    full_name = "fully justified representation"
    asks = (
        "no group large enough for a cluster of its own could leave and make even its worst-off "
        "member better off than its best-off member is now"
    )
    satisfied = (
        "No group of {entitled} could form its own cluster in which even the "
        "worst-off member has a lower {loss} than the best-off has now."
    )
    violated = (
        "{group} could form their own cluster, in which no member's {loss} is above {worst_after}. "
        "Now even the best-off of them has {best_before}."
    )

    def gain(self, before: Numbers, after: Numbers) -> Number:
        """The least current loss in the group, over the largest new one."""
        return gain(least_of(before), most_of(after))


AXIOM = Fjr()


def audit_fjr(X: Any, labels: Any = None, **options: Unpack[LabelOptions]) -> Audit:
    """The largest factor by which some group of ⌈n/k⌉ or more agents could bring all its losses
    below the least loss that a member has now. It is never above the core ratio.

    Parameters
    ----------
    X, labels, clusters, k, metric, noise, weights, quota, centers, center_indices, candidates
        The agents and their clustering, as for `audit_core`.
    loss : str or Loss, default "average"
        A name or a `Loss`, as for `audit_core`.
    alpha, solver, time_limit, workers, scheduler, cross_check, presolve
        When to stop and how to search, as for `audit_core`.

    Returns
    -------
    Audit
        Proven bounds on the ratio, and the coalition that attains the lower. A ratio of 1 means
        that the clustering satisfies FJR.

    Examples
    --------
    >>> import propfair as pf
    >>> audit = pf.audit_fjr([0, 1, 10, 13], [0, 1, 0, 1], loss="max")
    >>> audit.ratio, audit.coalition
    (10.0, [0, 1])
    """
    return AXIOM.audit(X, labels, **options)
