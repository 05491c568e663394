"""Groups that have been seen to deviate, as linear conditions on a member's cluster."""

import numpy as np

from propfair.algorithms.optimise.cheapest.walk_kernel import Threats
from propfair.algorithms.optimise.judge import Judge, Threat
from propfair.algorithms.optimise.tally import Tally, tally_of
from propfair.instances.arithmetic import Agents, Floats, Number, float_above
from propfair.losses.quantile import Quantile

_WIDER = 1 + 1e-8  # covers ties and rounding, so a line can only call too many members content


def has_lines(judge: Judge) -> bool:
    known = (tally_of(x) is not None or type(x) is Quantile for x in judge.losses)
    return judge.axiom.stakes_are_losses and all(known)


class ThreatLines:
    """The kernel's table, for rows in this order."""

    def __init__(self, order: Agents) -> None:
        self.order, none = order, np.empty(0, np.intp)
        floats = np.empty((1, len(order))), np.empty((1, len(order) + 1)), np.empty(1)
        self.table = Threats(*floats, np.empty(1, np.intp), np.zeros(1, np.intp), none, none)

    def add(self, judge: Judge, threat: Threat, target: Number) -> None:
        """From now on, block the clusterings against which it gains more than `target`."""
        old, members = self.table, threat.group.agents
        first, end = old.starts[-1], old.starts[-1] + len(members)
        tables = [x if end <= len(x) else np.resize(x, (2 * end, *x.shape[1:])) for x in old[:4]]
        terms, hopes, bounds, owners = (x[first:end] for x in tables)
        terms[:], bounds[:] = _lines(judge, threat, target, self.order)
        hopes[:, :-1], hopes[:, -1] = terms.clip(max=0)[:, ::-1].cumsum(axis=1)[:, ::-1], 0
        owners[:] = self.order.argsort()[members]
        places = np.r_[old.starts, end], np.r_[old.watched, first], np.r_[len(old.order), old.order]
        self.table = Threats._make([*tables, *places])


def _lines(
    judge: Judge, threat: Threat, target: Number, order: Agents
) -> tuple[Floats, Floats | float]:
    """Terms and bounds that hold wherever a member's loss is at most `target` times its offer."""
    instance, (loss, group, offers) = judge.instance, threat
    distances = instance.floats_below(instance.block(group.agents, order))
    above, copies = instance.floats_above(offers), instance.copies[order].astype(np.float64)
    above = np.full_like(above, above.max()) if judge.axiom.shared else above
    factor = min(float_above(target) * _WIDER, np.finfo(np.float64).max)
    with np.errstate(over="ignore"):
        limits = above[:, None] * factor
    if isinstance(loss, Quantile):  # a divisible row is rounded to copies, which may cost one
        share = float(loss.q) / _WIDER
        return (share - (distances <= limits)) * copies, len(order) * float(instance.divisible)
    if (tally := tally_of(loss)) is Tally.MAX:
        return (distances > limits).astype(np.float64), 0.0
    if tally is Tally.SUM:
        return distances * copies, limits[:, 0]
    farthest = distances.max(axis=1, keepdims=True)  # no average is above it
    return (distances - np.minimum(limits, 2 * farthest)) * copies, 0.0
