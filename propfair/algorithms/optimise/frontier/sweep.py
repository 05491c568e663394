"""Which targets a frontier has, in what order they are solved, and what each gives the others."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

from propfair.algorithms.optimise.least_cost import LeastCost
from propfair.effort import Effort
from propfair.instances.arithmetic import Number, beyond, nearest_float
from propfair.instances.interval import Interval

Solve = Callable[[Number, Effort], LeastCost]

_STEPS = 10  # targets between 1 and the ratio of the cheapest outcome, at most
_LADDER = (1, 1.05, 1.1, 1.2, 1.3, 1.5, 2, 3, 5, 10)  # the targets if that ratio is far above 1
_CLOSE_UPS = 4  # further targets, inside the steepest steps
_CLIFF = 1.03  # a step with a smaller factor of cost needs none


class Sweep:
    def __init__(self, solve: Solve, effort: Effort) -> None:
        self.solve, self.effort = solve, effort
        self.found: dict[Number, list[LeastCost]] = {}

    def run(self, targets: Sequence[Number] | None) -> list[LeastCost]:
        """A result for each target in rising order, and last for no target at all.

        Going down, each bound on the cost serves the next target. Going up again, each outcome
        is a start for the next.
        """
        self._each([math.inf], 0.1)
        chosen = _even_targets(self.at(math.inf).audited.upper) if targets is None else targets
        self._each(sorted({*chosen} - {math.inf}, reverse=True), 0.6)
        for done in range(_CLOSE_UPS if targets is None else 0):
            if self.effort.seconds_left:
                self._each(self._steepest(), 0.4 / (_CLOSE_UPS - 0.4 * done))
        if self.effort.seconds_left:
            self._each([x for x in sorted(self.found) if not self.at(x).optimal], 0.97)
        return [*map(self.at, sorted(self.found))]

    def _each(self, targets: Sequence[Number], share: float) -> None:
        stage = self.effort.share(share)
        for done, target in enumerate(targets):
            self.found.setdefault(target, [])
            is_open = not (self.found[math.inf] and self.at(target).optimal)
            if is_open and (stage.seconds_left or not self.found[math.inf]):
                self.found[target].append(
                    self.solve(target, stage.share(1 / (len(targets) - done)))
                )

    def at(self, target: Number) -> LeastCost:
        """The best outcome and the best bound that any of the searches has for this target."""
        every = [result for results in self.found.values() for result in results]
        higher = (x for alpha, results in self.found.items() if alpha >= target for x in results)
        lower = max(result.costs.lower for result in higher)
        meeting = [result for result in every if result.audited.decides(target)]
        if meeting:
            best = min(meeting, key=lambda x: (x.total, x.audited.upper))
        else:
            best = min(every, key=lambda x: (x.audited.upper, x.total))
        upper = best.total if meeting else math.inf
        costs = Interval(upper if beyond(lower) >= upper else lower, upper)
        aim = {"target": nearest_float(target), "reached": bool(meeting)}
        return replace(best, interval=costs, costs=costs, **aim)  # type: ignore[arg-type]

    def _steepest(self) -> list[Number]:
        """A round target inside the step in which the cost rises most, if there is such a one."""
        steps = []
        for low, high in pairwise(map(self.at, sorted(self.found))):
            top = min(high.target, high.audited.upper)
            middle = round((low.target + top) / 2, 2)
            if low.target < middle < top and high.reached and low.upper > _CLIFF * high.cost:
                steps.append((low.upper - high.cost if low.reached else 0, middle))
        return [max(steps)[1]] if steps else []


def _even_targets(ratio: float) -> list[Number]:
    """Round targets from 1 to below the ratio at which fairness costs nothing."""
    for hundredths in 1, 2, 5, 10, 20:
        targets: list[Number] = [(100 + hundredths * x) / 100 for x in range(_STEPS + 1)]
        if ratio <= targets[-1]:
            break
    else:
        targets = [*_LADDER]
    return [1, *(target for target in targets if 1 < target < ratio)]
