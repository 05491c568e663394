"""The counterexample search at one size after another, each starting from the last one's find."""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from propfair import clock, interrupts
from propfair.effort import Effort, until_stopped
from propfair.errors import InputError
from propfair.interrupts import stoppable
from propfair.report.table_files import write_table
from propfair.search.result import Counterexample
from propfair.search.start import Pattern, agents_in
from propfair.studies.sweep_folder import PICTURE, TABLE, SweepFolder
from propfair.studies.sweep_plan import SweepPlan
from propfair.studies.sweep_result import Step, Sweep, Witnessed

_UP, _DOWN = 1, -1
_SHARES = {_UP: 2, _DOWN: 1}  # of the time, for a visit on each way
_RISE = 1.002  # any less is the same shape, rounded more finely


@stoppable
def sweep(
    algorithm: Any = None,
    *,
    time_limit: float | None = 60,
    out: str | os.PathLike[str] | None = None,
    progress: Callable[[Sweep], object] | None = None,
    **options: Any,
) -> Sweep:
    """Search at each of several sizes, or under each of several losses, and tabulate the values.

    Each search starts from the find before it, and so gets further than separate ones would. The
    sweep goes up the steps, and then back down.

    Parameters
    ----------
    algorithm : str or callable, optional
        As for `find_counterexample`.
    time_limit : float, default 60
        The seconds for the whole sweep. The steps get equal shares, and pass on what they leave.
    out : path-like, optional
        A folder for a certificate of each step, the table and the picture. The same call goes on
        from there: with what is not done or, if all is, with another round.
    progress : callable, optional
        It gets the result so far at the outset, and after every find and every step.
    **options
        Those of `find_counterexample`. Either `n` or `loss` is a list or a range. `start` is for
        the first step and the first that has room for it, and `exceeds` ends the whole sweep.

    Returns
    -------
    Sweep
        The best find at each step. Since n is the most agents, the value never falls with it.

    Examples
    --------
    >>> import propfair as pf
    >>> found = pf.sweep(n=range(5, 8), k=2, loss="average", quota="droop", workers=1)
    >>> found.at(7).value, found.columns["agents"]
    (inf, [5, 5, 5])
    """
    effort = Effort.start(time_limit=time_limit)
    if effort.deadline == math.inf:
        raise InputError("a sweep needs a time limit, which it shares among its steps")
    plan = SweepPlan.of(algorithm, options)
    steps, folder = [Step(at) for at in plan.places], None
    if out is not None:
        folder = SweepFolder(out, plan.identity)
        folder.check_free([*plan.places])
        steps = [folder.steps.get(step.at, step) for step in steps]
    found = Sweep(steps, plan.over, plan.quantity, plan.setting)
    run = _Run(plan, found, folder, progress)
    with until_stopped():
        run.go_round(effort)
    run.keep()
    if folder is not None:
        write_table(folder.path / TABLE, run.found.columns)
        run.found.plot(folder.path / PICTURE)
    return run.found


@dataclass
class _Run:
    plan: SweepPlan
    found: Sweep
    folder: SweepFolder | None
    progress: Callable[[Sweep], object] | None

    def go_round(self, effort: Effort) -> None:
        """Up the steps and back down, leaving out what an earlier run has done of this round."""
        passes = [step.passes for step in self.found.steps]
        first = min(passes) - min(passes) % 2
        visits = [(index, _UP) for index, done in enumerate(passes) if done == first]
        visits += [(index, _DOWN) for index, done in enumerate(passes) if done <= first + 1][::-1]
        left, started = sum(_SHARES[way] for _, way in visits), self._from_start(visits)
        self._carry_up()
        self._report()
        for index, way in visits:
            if not effort.seconds_left:
                return
            start = self.plan.options["start"] if (index, way) in started else None
            self._visit(index, way, start, effort.share(_SHARES[way] / left))
            left -= _SHARES[way]

    def _from_start(self, visits: list[tuple[int, int]]) -> list[tuple[int, int]]:
        """The first visit, and the first to a size at which the user's start counts as it is."""
        if (start := self.plan.options["start"]) is None or self.plan.over != "n":
            return visits[:1]
        agents, steps = agents_in(start), self.found.steps
        return visits[:1] + [visit for visit in visits if int(steps[visit[0]].at) >= agents][:1]

    def _visit(self, index: int, way: int, start: Any, effort: Effort) -> None:
        """Half the time goes to the neighbour's find. If that leads nowhere, the rest goes to fresh
        instances, since this step may have a better shape.
        """
        steps = self.found.steps
        if start is None:
            # On the way up, a size already has the best find of all that are smaller.
            is_own = (self.plan.over == "n" and way == _UP) or not 0 <= index - way < len(steps)
            start = self._start(steps[index if is_own else index - way].best)
        if start is not None and self.plan.takes_start:
            self._search(index, start, effort.share(0.5), 0)
        now = self.found.steps[index]
        has_risen = now.value > _RISE * steps[index].value
        self._search(index, self._start(now.best) if has_risen else None, effort, 1)
        if not interrupts.state.pressed:
            self._change(index, passes=steps[index].passes + 1)
            self._report()

    def _search(self, index: int, start: Any, effort: Effort, half: int) -> None:
        step, began = self.found.steps[index], clock.now()
        if self.plan.is_enough(step.value) or not effort.seconds_left:
            return
        seed = self.plan.options["seed"] + 2 * step.passes + half

        def learn(result: Counterexample) -> None:
            self._change(index, seconds=step.seconds + clock.now() - began)
            if result.value > self.found.steps[index].value:
                self._change(index, best=Witnessed.of(result))
                self._carry_up()
                self._report()

        asked = {"start": start, "seed": seed, "time_limit": effort.seconds_left}
        result = self.plan.search(step.at, **asked, progress=learn)
        self._change(index, ruled_out=[*dict.fromkeys(step.ruled_out + result.ruled_out)])
        learn(result)

    def _start(self, find: Witnessed | None) -> Pattern | None:
        return Pattern(find.file) if find and self.plan.takes_start else None

    def _carry_up(self) -> None:
        """A find counts at every size that has room for its agents."""
        if self.plan.over != "n":
            return
        known = [*self.found.steps, *(self.folder.steps.values() if self.folder else ())]
        finds = [step.best for step in known if step.best]
        for index, step in enumerate(self.found.steps):
            fitting = [find for find in finds if find.agents <= int(step.at)]
            best = max(fitting, key=_merit, default=None)
            if best is not None and (step.best is None or _merit(best) > _merit(step.best)):
                self._change(index, best=best)

    def _change(self, index: int, **fields: Any) -> None:
        steps = self.found.steps.copy()
        steps[index] = replace(steps[index], **fields)
        self.found = replace(self.found, steps=steps)

    def keep(self) -> None:
        if self.folder is not None:
            self.folder.keep(self.found.steps)

    def _report(self) -> None:
        self.keep()
        if self.progress is not None:
            self.progress(self.found)


def _merit(find: Witnessed) -> tuple[float, int]:
    return find.value, -find.agents
