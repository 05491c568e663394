"""PRF-III: a stronger form of discrete PRF, in which all members must have the same centers.

If a group is owed ℓ seats and its members share ℓ candidates within distance y, then the same ℓ
centers are within y of all members.
"""

from typing import Any, Unpack

import numpy as np

from propfair.audit.center_axiom import SiteOptions
from propfair.audit.center_result import CenterAudit
from propfair.audit.strong_prf import StrongPrf
from propfair.instances.arithmetic import Numbers
from propfair.models.sharing.service import AllMembers


class PrfIII(StrongPrf):
    name, title, service = "prf-iii", "PRF-III", AllMembers
    full_name = "proportionally representative fairness, for all members"
    asks = (
        "every group has its share of the centers near all of its members, as near as sites "
        "that the whole group could share"
    )
    measured_from = "farthest member"
    satisfied = (
        "Every group has the centers that it is owed, as near to all its members as the candidates "
        "that it shares."
    )
    violated = (
        "A group of {group} is owed {seats} within distance {radius} of all its members, but has "
        "{serving} that near to all. {reach}"
    )

    def served(self, members: Numbers) -> Numbers:
        """For each ℓ the ℓ-th least, over centers, of the distance to the farthest member."""
        return np.sort(members.max(axis=0))

    def reach(self, members: Numbers, seats: int) -> Numbers:
        return members.max(axis=0)


AXIOM = PrfIII()


def audit_prf_iii(X: Any, centers: Any = None, **options: Unpack[SiteOptions]) -> CenterAudit:
    """The largest, over groups owed ℓ seats, of how far all must go to share ℓ centers, over y.

    Here y is the least distance within which all members share ℓ candidates. The ratio is at least
    that of PRF-II.

    Parameters
    ----------
    X, centers, center_indices, k, metric, weights, quota
        The agents and their centers, as for `audit_prf`.
    candidates : array-like or str, default "agents"
        Where a center could stand, as for `audit_prf`. Each center must be one of them.
    alpha, solver, time_limit, workers, scheduler, cross_check, presolve
        As for `audit_core`.

    Returns
    -------
    CenterAudit
        Proven bounds on the ratio, which is 1 if the axiom holds, and the group that attains the
        lower. `served` and `serving_centers` count a center only where all members have it.

    Examples
    --------
    >>> import propfair as pf
    >>> audit = pf.audit_prf_iii([0, 4, 6, 10], [[0], [10]], candidates=[[0], [5], [10]])
    >>> audit.ratio, audit.coalition, audit.served
    (6.0, [1, 2], 6.0)
    """
    return AXIOM.audit(X, centers, **options)
