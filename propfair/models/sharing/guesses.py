"""Local search for a group that shares near candidates. It proves nothing."""

from propfair.effort import Effort
from propfair.instances.arithmetic import Agents, Number
from propfair.instances.seats import entry_gain
from propfair.models.sharing.offer import Offer
from propfair.models.sharing.service import Service


def improved(service: Service, offer: Offer, group: Agents, effort: Effort) -> Agents:
    """Take by turns the best candidates for the group and the best group for those."""
    best: Number = -1
    moved = group
    while True:
        effort.check()
        shared, spans = offer.most_shared(moved, service.seats)
        gain = entry_gain(service.instance, service.radius(moved), spans[-1])
        if not gain > best:
            return group
        group, best = moved, gain
        moved = service.best_group(offer.table[shared].max(axis=0))
