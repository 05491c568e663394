"""PRF-II: a stronger form of discrete PRF, in which one member must have all the centers.

If a group is owed ℓ seats and its members share ℓ candidates within distance y, then some one
member has ℓ centers within y.
"""

from typing import Any, Unpack

import numpy as np

from propfair.audit.center_axiom import SiteOptions
from propfair.audit.center_result import CenterAudit
from propfair.audit.strong_prf import StrongPrf
from propfair.instances.arithmetic import Numbers
from propfair.models.sharing.service import OneMember


class PrfII(StrongPrf):
    name, title, service = "prf-ii", "PRF-II", OneMember
    full_name = "proportionally representative fairness, for one member"
    asks = (
        "every group has its share of the centers near one of its members, as near as sites "
        "that the whole group could share"
    )
    measured_from = "best served member"
    satisfied = (
        "Every group has a member with all the centers that the group is owed, as near as the "
        "candidates that it shares."
    )
    violated = (
        "A group of {group} is owed {seats} within distance {radius} of one member, but no member "
        "has that many so near. {reach}"
    )

    def served(self, members: Numbers) -> Numbers:
        """For each ℓ the least, over members, of the distance to the ℓ-th nearest center."""
        return np.sort(members, axis=1).min(axis=0)

    def reach(self, members: Numbers, seats: int) -> Numbers:
        return members[np.sort(members, axis=1)[:, seats - 1].argmin()]


AXIOM = PrfII()


def audit_prf_ii(X: Any, centers: Any = None, **options: Unpack[SiteOptions]) -> CenterAudit:
    """The largest, over groups owed ℓ seats, of how far one member must go for ℓ centers, over y.

    That member is the best served, and y is the least distance within which all members share ℓ
    candidates. The ratio is at least that of discrete PRF, and at most that of PRF-III.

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
        lower. `served` and `serving_centers` are those of its best served member.

    Examples
    --------
    >>> import propfair as pf
    >>> audit = pf.audit_prf_ii([0, 0, 2, 2], [[0], [2]], candidates=[[0], [1], [1], [2]])
    >>> audit.ratio, audit.seats, audit.wanted_candidates
    (2.0, 2, [1, 2])
    """
    return AXIOM.audit(X, centers, **options)
