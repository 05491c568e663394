"""Peeling for a heavy group whose members are all near the same few candidates."""

from dataclasses import dataclass, replace

import numpy as np

from propfair.effort import Effort
from propfair.instances.arithmetic import OUTWARD, Agents, Floats, Number
from propfair.instances.weights import Copies
from propfair.models.sharing.offer import Offer
from propfair.models.sharing.service import Marks, Service


@dataclass(frozen=True, eq=False)
class Branch:
    """What is left to a group whose radius is from `low` to `high`."""

    low: Number
    high: Number
    agents: Agents
    candidates: Agents
    taken: int = 0  # it must share this many from the start of `candidates`


def peeled(
    service: Service, offer: Offer, branch: Branch, limit: Number, effort: Effort
) -> tuple[Branch, Marks] | None:
    """Drop what no group can use that has the radius `low`, and shares candidates within `limit`.

    None if there is no such group. Otherwise the marks say which of the candidates that are left
    are that near to which of the agents.
    """
    agents, candidates = service.admitted(branch.agents, branch.low), branch.candidates
    near = offer.table.take(candidates, axis=0).take(agents, axis=1) <= limit
    while True:
        effort.check()
        supply = offer.supply[candidates]
        staying = (supply.astype(np.float32) @ near >= service.seats) & near[: branch.taken].all(
            axis=0
        )
        agents, near = agents[staying], near[:, staying]
        weights = service.instance.copies[agents].astype(np.float64)  # their sums are exact
        usable = (near @ weights >= service.size) & service.suffice(near, agents, branch.low)
        if usable.all():
            usable = _bearable(service, near, weights, supply)
        if supply[usable].sum() < service.seats or not usable[: branch.taken].all():
            return None
        if usable.all():
            return replace(branch, agents=agents, candidates=candidates), near
        candidates, near = candidates[usable], near[usable]


def _bearable(service: Service, near: Marks, weights: Floats, supply: Copies) -> Marks:
    """The candidates that a group can share without losing too much weight.

    Say that at most t of the shared candidates are far from some agent. If each that is far bears
    1/t of its weight, their loads add up to no more than the weight that they lose together.
    """
    far = ~near
    free = ~far.any(axis=1)
    if (wanted := service.seats - int(supply[free].sum())) < 2:
        return np.ones(len(near), dtype=bool)
    loads = far @ (weights / np.clip(supply.astype(np.float32) @ far, 1, wanted))
    least = np.sort(loads[~free].repeat(supply[~free]))[:wanted]
    lost = least[:-1].sum() + np.maximum(loads, least[-1])
    return lost <= (weights.sum() - service.size) * OUTWARD
