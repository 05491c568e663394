"""Individual fairness (Jung, Kannan, Lutz): each agent has a center as near as its τ-th agent."""

from typing import Any, Unpack

import numpy as np

from propfair.audit.center_axiom import CenterOptions
from propfair.audit.center_result import CenterAudit, Witness
from propfair.audit.scan import ScannedAxiom
from propfair.instances.arithmetic import Agents, Floats, Number, Numbers
from propfair.instances.scaled_comparison import rough_gains, weighed
from propfair.instances.seats import entry_gain, radii_holding
from propfair.instances.sites import Sites
from propfair.models.balls.boxes import Bound, Boxes
from propfair.models.balls.queue import SiteQueue


def audit_individual_fairness(
    X: Any, centers: Any = None, **options: Unpack[CenterOptions]
) -> CenterAudit:
    """The largest d(i, centers) / r_i, where r_i reaches i's ⌈n/k⌉-th nearest agent, itself first.

    Individual fairness is due to Jung, Kannan and Lutz. The coalition is that one agent.

    Parameters
    ----------
    X, centers, center_indices, k, metric, weights, quota
        The agents, their centers and what earns a seat, as for `audit_prf`.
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
    >>> audit = pf.audit_individual_fairness([0, 1, 10, 13], center_indices=[0, 1])
    >>> audit.ratio, audit.coalition
    (4.0, [3])
    """
    return AXIOM.audit(X, centers, **options)


class IndividualFairness(ScannedAxiom):
    name = "individual-fairness"
    takes_candidates, takes_boxes = False, True
    asks = (
        "every agent has a center within the distance that holds enough neighbours to deserve one"
    )
    measured_from = "agent"
    satisfied = "Every agent has a center within the radius that holds its {nearest}."
    violated = "An agent has its {nearest} within distance {radius}, but no center. {reach}"

    def sites(self) -> tuple[Sites, Agents]:
        """An agent's radius is by its own distances to the others."""
        agents = Sites.at_agents(self.placement.instance, "from")
        return agents, np.flatnonzero(self.placement.current_loss > 0)

    def screen(self, sites: Agents, block: Numbers, alpha: Number) -> Agents:
        current, radii = self.placement.current_loss[sites], self._radii(block)
        rows = np.flatnonzero(np.greater(*weighed(current, radii, alpha)))
        return rows[np.argsort(-rough_gains(current[rows], radii[rows]), kind="stable")]

    def better(self, site: int, distances: Numbers, alpha: Number) -> Witness | None:
        radius, instance = self._radii(distances[None]), self.placement.instance
        ratio = entry_gain(instance, self.placement.current_loss[site], radius[0])
        one = None if instance.divisible else np.ones(1, np.int64)
        return Witness(ratio, np.array([site]), 1, radius, copies=one) if ratio > alpha else None

    def _radii(self, block: Numbers) -> Numbers:
        return radii_holding(self.placement.instance, block, self.placement.sizes[:1])[:, 0]

    def box_bound(self, queue: SiteQueue) -> Bound:
        """The least radius from a box, over the greatest distance to a center in it."""
        filling = queue.filling(self.placement.instance.copies, self.placement.quota.size)
        current = self.placement.current_loss[queue.tree.splits.rows]
        greatest = queue.tree.reduced(np.maximum, current)

        def bound(boxes: Boxes) -> Floats:
            most = boxes.pick(greatest, current)
            return filling(boxes._replace(floors=boxes.floors * most)) / most * (1 - 1e-14)

        return bound

    def exceeds(self, alpha: Number) -> bool:
        """An agent gains if a quota of agents are that much nearer than its center."""
        current, rows = self.placement.current_loss, self.rows(self.sites()[0])
        nearer = (np.greater(*weighed(current[i, None], row, alpha)) for i, row in enumerate(rows))
        copies = self.placement.instance.copies
        return any(copies[agents].sum() >= self.placement.quota.size for agents in nearer)


AXIOM = IndividualFairness()
