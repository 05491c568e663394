"""The search of `under_served` as steps, by the rules in verify/proof/windows.py.

The checker peels for itself. Peeling ends with the same sets in any order, so no drop is written.
"""

from dataclasses import replace

import numpy as np

from propfair.effort import Effort
from propfair.errors import ProofError
from propfair.instances.arithmetic import Agents, Number
from propfair.models.clique.question import Clique
from propfair.models.question import Status
from propfair.models.under_served.cuts import Cuts
from propfair.models.under_served.question import UnderServed
from propfair.models.under_served.window import RelaxedWindow, Window
from propfair.solvers.integer import finished
from propfair.solvers.proof_steps import NoProof, check_length, step

from . import clique
from .log import drained, new_log
from .under_served import tried

_PEELED_AWAY = step("peel") + step("few")


class Prover:
    """Gathers `steps` for one number of seats after another."""

    def __init__(self, cuts: Cuts, agents: Agents, spots: Agents, effort: Effort) -> None:
        """`agents` and `spots` have the checker's number for each."""
        self.cuts, self.agents, self.spots, self.effort = cuts, agents, spots, effort
        self.log, self.steps, self.length = new_log(len(agents)), list[str](), 0

    def refute(self, question: UnderServed) -> None:
        question = replace(question, anchored=False)
        for bottom, window in self.cuts.first(question):
            if bottom > 0:
                self._cut(bottom)
            if window is None:
                self._write(_PEELED_AWAY)
            else:
                self._refute_windows(question, [window])

    def _refute_windows(self, question: UnderServed, windows: list[Window]) -> None:
        while windows:
            self.effort.check()
            if (relaxation := question.peeled(windows.pop(), self.effort)) is None:
                self._write(_PEELED_AWAY)
                continue
            window, count, length = relaxation.narrowed, len(self.steps), self.length
            middle = self.cuts.middle(question, window)
            run = tried(question, relaxation, middle is None, self.effort, self)
            if (found := finished(run, self.effort)).status is Status.NONE:
                continue
            if found.group is not None and question.accepts(found.group):
                raise ProofError(f"the group {found.group.agents.tolist()} beats a proven bound")
            if middle is None:
                raise NoProof("a group is within rounding of the bound")
            self.steps[count:], self.length = [step("peel")], length
            self._cut(middle)
            windows.append(replace(window, high=self.cuts.at(middle)))
            windows.append(replace(window, low=self.cuts.above(middle)))

    def note_search(self, relaxation: RelaxedWindow) -> None:
        window, names = relaxation.window, np.empty((3, 64 * relaxation.node.shape[1]), np.intp)
        kinds = self.agents[window.agents], window.centers, self.spots[window.spots]
        for row, numbers in zip(names, kinds, strict=True):
            row[: len(numbers)] = numbers
        self._write(drained(self.log, names.ravel()))

    def note_clique(self, question: Clique) -> None:
        self._write(step("clique") + clique.proof(question, self.agents, self.effort))

    def _cut(self, distance: Number) -> None:
        agent, center = self.cuts.pair(distance)
        self._write(step("radius", [self.agents[agent], center]))

    def _write(self, steps: str) -> None:
        self.steps.append(steps)
        self.length += len(steps)
        check_length(self.length)
