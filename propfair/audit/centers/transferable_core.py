"""The transferable core (Li, Li, Sun, Wang, Wang): no τ agents gain in total from one candidate."""

import math
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from propfair.audit.center_axiom import SiteOptions
from propfair.audit.center_result import CenterAudit, Witness
from propfair.audit.scan import ScannedAxiom
from propfair.instances.arithmetic import Agents, Number, Numbers, float_below
from propfair.instances.group import Group, first_agents, first_copies, first_rows
from propfair.instances.scaled_comparison import as_integers, weighed
from propfair.instances.seats import entry_gain
from propfair.models.balls.boxes import Bound
from propfair.models.balls.queue import SiteQueue

if TYPE_CHECKING:
    from propfair.models.balls.cuts import Ranges, ServedCells, View

_ROUNDING = 1e-13  # of a pairwise sum of products, as a share of its terms' sizes
_MOST_CELLS = 1 << 16
_MOST_ALPHA = 1e30  # any α gives a bound, and up to here no weighted sum of surpluses overflows


def audit_transferable_core(
    X: Any, centers: Any = None, **options: Unpack[SiteOptions]
) -> CenterAudit:
    """The largest, over candidates c and groups of ⌈n/k⌉ or more, of Σ d(i, centers) / Σ d(i, c).

    The transferable core is due to Li, Li, Sun, Wang and Wang.

    Parameters
    ----------
    X, centers, center_indices, k, metric, weights, quota
        The agents, their centers and what earns a seat, as for `audit_prf`.
    candidates : array-like or str, default "agents"
        Where a center could stand, as for `audit_prf`.
    alpha, time_limit
        When to stop, as for `audit_core`.
    cross_check : bool, default False
        Have the bound recounted by a second method.
    solver, workers, scheduler, presolve
        Accepted as by `audit_core`. This check takes polynomial time, and needs no engine.

    Returns
    -------
    CenterAudit
        Proven bounds on the ratio, which is 1 if the axiom holds, and the group that attains the
        lower.

    Examples
    --------
    >>> import propfair as pf
    >>> audit = pf.audit_transferable_core([0, 1, 10, 13], center_indices=[0, 1])
    >>> audit.ratio, audit.coalition
    (7.0, [2, 3])
    """
    return AXIOM.audit(X, centers, **options)


class TransferableCore(ScannedAxiom):
    """A group beats α when its members' surpluses d(i, centers) − α·d(i, c) sum to above 0.

    If any group does, the τ agents with the most surplus do. They may end in part of a row.
    """

    name = "transferable-core"
    candidates, sums_distances, takes_boxes = "agents", True, True
    asks = (
        "no group large enough for a center of its own has one site that lowers its total "
        "distance, even if some members would lose"
    )
    by_total = True
    satisfied = (
        "No group of {entitled} has a lower total distance to one candidate than to "
        "their nearest centers."
    )
    violated = "{group} could move to one candidate, and their total distance would fall {gain}."

    def screen(self, sites: Agents, block: Numbers, alpha: Number) -> Agents:
        instance, quota = self.placement.instance, self.placement.quota.size
        surplus = self._surplus(block, alpha)
        if instance.weighting is None:
            totals = np.partition(surplus, -quota, axis=1)[:, -quota:].sum(axis=1)
        else:
            order = np.argsort(-surplus)
            taken = first_copies(instance.copies[order], quota)
            terms = np.where(taken, np.take_along_axis(surplus, order, 1), 0) * taken
            totals = terms.sum(axis=1)
            if terms.dtype != object:  # these products are rounded, even of exact distances
                totals += _ROUNDING * abs(terms).sum(axis=1)
        return np.argsort(-totals, kind="stable")[: (totals > 0).sum()]

    def better(self, site: int, distances: Numbers, alpha: Number) -> Witness | None:
        instance, quota = self.placement.instance, self.placement.quota.size
        order = np.argsort(-self._surplus(distances, alpha), kind="stable")
        most = first_agents(instance, order, quota)
        group = Group(most, first_copies(instance.copies[most], quota)).sorted()
        totals = (self._total(losses, group) for losses in (self.placement.current_loss, distances))
        if not (ratio := entry_gain(instance, *totals)) > alpha:
            return None
        offer = distances[group.agents]
        return Witness(ratio, group.agents, 1, offer, np.array([site]), group.copies)

    def _total(self, losses: Numbers, group: Group) -> Number:
        instance, losses = self.placement.instance, losses[group.agents]
        if instance.exact and instance.weighting is not None:
            losses = as_integers(losses)
        return (losses * group.copies_in(instance)).sum()

    def _surplus(self, distances: Numbers, alpha: Number) -> Numbers:
        current = self.placement.current_loss
        return np.subtract(*weighed(current, distances, alpha, len(current)))

    def box_bound(self, queue: SiteQueue) -> Bound:
        return queue.by_cells(queue.cuts(self.placement, _MOST_CELLS), self._least_inverse)

    def _least_inverse(self, view: "View", floor: float) -> float:
        """A group's gain is α, and its surplus over its total distance."""
        alpha = min(float_below(self.goal), _MOST_ALPHA)
        surplus = max(self._most_surplus(view.served, one, alpha) for one in view.at_corners())
        if surplus <= 0:
            return math.inf
        order, quota = np.argsort(view.near), self.placement.quota.size
        nearest = first_copies(view.cells.weights[order], quota) @ view.near[order] * (1 - 1e-9)
        return float(nearest / (alpha * nearest + surplus))

    def _most_surplus(self, served: "ServedCells", distances: "Ranges", alpha: float) -> float:
        """For any t, τ agents have at most τt, and all that any agent has above t.

        In a cell that part is largest if each member has the least or the greatest surplus.
        """
        quota, weights = self.placement.quota.size, served.cells.weights
        least, mean, most = served.losses
        mean, high = mean - alpha * distances.mean, most - alpha * distances.near
        t = mean[first_rows(weights, np.argsort(-mean), quota)[-1]]
        some = np.flatnonzero(high > t)
        far, high = alpha * distances.far[some], high[some]
        low = np.minimum(least[some] - far, t)
        above = (high - t) * ((np.clip(mean[some], low, high) - low) / (high - low))
        above += 1e-9 * (most[some] + abs(far) + abs(high))  # rounding
        return float(quota * (t + 1e-9 * (abs(t) + most.max())) + weights[some] @ above)

    def exceeds(self, alpha: Number) -> bool:
        """This tries the least entitled group that ends in each row, in the order of surplus."""
        placement, quota = self.placement, self.placement.quota
        for row in self.rows(placement.candidates):
            old, new = weighed(placement.current_loss, row, alpha, quota.population)
            order = np.argsort(new - old)
            surplus, copies = (old - new)[order], placement.instance.copies[order]
            held = copies.cumsum()
            least = np.maximum(quota.size - (held - copies), 1)  # of each row, as a group's last
            earlier = np.append(0, (surplus * copies).cumsum()[:-1])
            if (earlier + surplus * least > 0)[held >= quota.size].any():
                return True
        return False


AXIOM = TransferableCore()
