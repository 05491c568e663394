"""Individual fairness (Jung, Kannan, Lutz): each agent has a center as near as its τ-th agent."""

from typing import Any, Unpack

import numpy as np

from propfair.audit.center_axiom import CenterOptions
from propfair.audit.center_result import CenterAudit, Witness
from propfair.audit.scan import ScannedAxiom, SiteCheck
from propfair.instances.arithmetic import Agents, Number, Numbers, gain
from propfair.instances.scaled_comparison import rough_gains, weighed
from propfair.instances.sites import Sites


def audit_individual_fairness(
    X: Any, centers: Any = None, **options: Unpack[CenterOptions]
) -> CenterAudit:
    """The largest d(i, centers) / r_i, where r_i reaches i's τ-th nearest agent, itself first.

    The coalition is that one agent.
    """
    return AXIOM.audit(X, centers, **options)


class _Neighbourhood(SiteCheck):
    def sites(self) -> tuple[Sites, Agents]:
        return Sites.at_agents(self.instance), np.flatnonzero(self.placement.current_loss > 0)

    def screen(self, sites: Agents, block: Numbers, alpha: Number) -> Agents:
        current, radii = self.placement.current_loss[sites], self._radii(block)
        rows = np.flatnonzero(np.greater(*weighed(current, radii, alpha)))
        return rows[np.argsort(-rough_gains(current[rows], radii[rows]), kind="stable")]

    def better(self, site: int, distances: Numbers, alpha: Number) -> Witness | None:
        radius, number = self._radii(distances[None]), self.instance.number
        ratio = gain(number(self.placement.current_loss[site]), number(radius[0]))
        return Witness(ratio, np.array([site]), 1, radius) if ratio > alpha else None

    def _radii(self, block: Numbers) -> Numbers:
        return np.partition(block, self.placement.quota.size - 1, axis=1)[
            :, self.placement.quota.size - 1
        ]

    def exceeds(self, alpha: Number) -> bool:
        """An agent gains if a quota of agents are that much nearer than its center."""
        current, rows = self.placement.current_loss, self.rows(Sites.at_agents(self.instance))
        nearer = (np.greater(*weighed(current[i, None], row, alpha)) for i, row in enumerate(rows))
        return any(agents.sum() >= self.placement.quota.size for agents in nearer)


class IndividualFairness(ScannedAxiom):
    name, check = "individual-fairness", _Neighbourhood
    takes_candidates = False
    satisfied = "Every agent has a center within the radius that holds its {quota} nearest agents."
    violated = (
        "An agent has its {quota} nearest agents within distance {radius}, but no center. {reach}"
    )


AXIOM = IndividualFairness()
