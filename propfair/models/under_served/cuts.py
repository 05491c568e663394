"""Where a proof parts the radii: at the distance from an agent to a center, which it names.

A window has the radii above one cut, up to the next. In floats a cut is a little above its
distance, as the checker's is, so distances that differ only by rounding fall on one side for both.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from propfair.instances.arithmetic import Number, Numbers
from propfair.instances.scaled_comparison import farthest_gaining
from propfair.models.under_served.bounds import radius_steps
from propfair.models.under_served.question import UnderServed
from propfair.models.under_served.window import Window

_ABOVE_ROUNDING = 1 + 2.0**-36


class Cuts:
    def __init__(self, reach: Numbers, exact: bool) -> None:
        """`reach` has the distance from every agent to every center."""
        self.exact, self.centers, self.order = exact, reach.shape[1], reach.argsort(axis=None)
        self.distances = reach.ravel()[self.order]

    def pair(self, distance: Any) -> tuple[int, int]:
        """An agent and a center that are this far apart."""
        return divmod(int(self.order[self.distances.searchsorted(distance)]), self.centers)

    def at(self, distance: Any) -> Any:
        """The cut at a distance, or at each in an array."""
        return distance if self.exact else distance * _ABOVE_ROUNDING

    def above(self, distance: Number) -> Number:
        """The least radius that is above the cut at this distance."""
        return distance + 1 if self.exact else math.nextafter(self.at(distance), math.inf)

    def middle(self, question: UnderServed, window: Window) -> Number | None:
        """The distance at which to halve a window. None if it is as good as a single radius."""
        radii = question.radii(window)
        inner = radii[self.at(self.at(radii)) < window.high]
        return inner[len(inner) // 2] if len(inner) else None

    def first(self, question: UnderServed) -> Iterator[tuple[Number, Window | None]]:
        """Falling distances down to 0, each with the window from there up to the one before.

        That is None where the polynomial bounds refute it, as the checker's peeling then does.
        """
        radii, spreads = (part.tolist() for part in radius_steps(question))

        def is_refuted(step: int, top: Number) -> bool:
            return top == 0 or spreads[step] > farthest_gaining(self.at(top), question.alpha)

        possible = [step for step, radius in enumerate(radii) if not is_refuted(step, radius)]
        step, radii = 0, [*radii, 0]
        yield radii[0], None
        while (top := radii[step]) > 0:
            if possible and step == possible[0]:
                step = possible[-1] + 1
                # No radius up to the least spread gains.
                place = self.distances.searchsorted(spreads[step - 1], side="right")
                bottom = max([radii[step], *self.distances[place - 1 : place].tolist()])
                if bottom < top:
                    yield bottom, self._window(question, bottom, top)
                if radii[step] < bottom:
                    yield radii[step], None
                continue
            while step < len(spreads) and is_refuted(step, top):
                step += 1
            if radii[step] < top:
                yield radii[step], None

    def _window(self, question: UnderServed, bottom: Number, top: Number) -> Window:
        window = replace(question.windows[0], low=self.above(bottom), high=self.at(top))
        if question.discrete or question.tightest is None:
            return window
        return replace(window, agents=np.argsort(question.tightest, kind="stable"))
