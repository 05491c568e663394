"""What a sweep is asked for: its steps, and the search that each of them runs."""

import inspect
import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any

from propfair.audit.any_axiom import AnyAxiom
from propfair.audit.label_axiom import Axiom
from propfair.effort import Effort
from propfair.errors import InputError
from propfair.instances.counts import check_whole
from propfair.instances.quota import checked_rule
from propfair.models.loss import Loss, find_losses
from propfair.registry import AXIOMS
from propfair.search.driver import find_counterexample
from propfair.search.goal import MISREPORT
from propfair.search.request import MAX_AGENTS
from propfair.search.result import Counterexample
from propfair.studies.journal import algorithm_version, definition_version

_MOST_STEPS = 200
# These change how the search goes, but not what a find's value means.
_MEANS = "exceeds seed time_limit workers scheduler method start far levels cycles out progress"


@dataclass(frozen=True)
class SweepPlan:
    options: dict[str, Any]  # of `find_counterexample`, with its defaults
    over: str
    places: dict[Any, Any]  # for each step, the size or the loss that its search is given

    @classmethod
    def of(cls, algorithm: Any, options: dict[str, Any]) -> "SweepPlan":
        """Each step's request is checked now, so that none is refused after long work."""
        asked = inspect.signature(find_counterexample).bind(algorithm, **options)
        asked.apply_defaults()
        plan = cls(asked.arguments, *_places(options))
        Effort.start(workers=options.get("workers"), scheduler=options.get("scheduler"))
        for at in plan.places:
            plan.search(at, time_limit=0, workers=1, scheduler=None)
        return plan

    def search(self, at: int | str, **options: Any) -> Counterexample:
        return find_counterexample(**self.options | {self.over: self.places[at]} | options)

    @property
    def takes_start(self) -> bool:
        """Only annealing does."""
        is_complete = any(self.options[name] is not None for name in ("levels", "cycles"))
        return self.options["method"] in ("auto", "anneal") and not is_complete

    def is_enough(self, value: float) -> bool:
        return value == math.inf or value > (self.options["exceeds"] or math.inf)

    @property
    def quantity(self) -> str:
        if (axiom := self._axiom) is None:
            return "the gain from a misreport under SEAR"
        ratio = axiom.ratio_name(self._losses * (self.over == "n"))
        if (algorithm := self.options["algorithm"]) is None:
            return "the " + ratio.replace(" ratio", " value", 1)
        return f"{getattr(algorithm, '__name__', algorithm)}'s {ratio}"

    @property
    def setting(self) -> str:
        options, rule = self.options, checked_rule(self.options["quota"])
        parts = [f"at most {options['n']} agents"] * (self.over != "n") + [f"k = {options['k']}"]
        if options.get("candidates") is not None:
            parts.append(f"{options['candidates']} candidates")
        if rule != "hare":
            parts.append("the Droop quota" if rule == "droop" else f"a quota of {rule}")
        return ", ".join([*parts, f"space: {options['space']}"])

    @property
    def identity(self) -> dict[str, str]:
        """All that two sweeps must share for the finds of one to count in the other."""
        means = _MEANS.split()
        named = {name: str(x) for name, x in self.options.items() if name not in means}
        named["algorithm"] = algorithm_version(self.options["algorithm"] or "")
        named["axiom"] = definition_version(self._axiom) if self._axiom else MISREPORT
        named["quota"] = str(checked_rule(self.options["quota"]))
        own = [loss for loss in self._losses if self.over == "n" or not loss.is_built_in]
        named["loss"] = " ".join(map(definition_version, own))
        return named | {"n": "swept"} if self.over == "n" else named

    @property
    def _axiom(self) -> AnyAxiom | None:
        given = self.options["axiom"]
        return None if given == MISREPORT else AXIOMS.find(given, AnyAxiom)

    @property
    def _losses(self) -> list[Loss]:
        if not isinstance(self._axiom, Axiom):
            return []
        given = self.places.values() if self.over == "loss" else [self.options["loss"] or "max"]
        return [loss for one in given for loss in find_losses(one, centers=True)]


def _places(options: dict[str, Any]) -> tuple[str, dict[Any, Any]]:
    several = [name for name in ("n", "loss") if _is_several(options.get(name))]
    if len(several) != 1:
        raise InputError("a sweep takes several values of either n or the loss, and not of both")
    over = several[0]
    given = [*islice(options[over], _MOST_STEPS + 1)]
    if not 0 < len(given) <= _MOST_STEPS:
        raise InputError(f"a sweep takes from 1 to {_MOST_STEPS} values of {over}")
    if over == "loss":
        return over, {"+".join(x.name for x in find_losses(y, centers=True)): y for y in given}
    for n in given:
        check_whole("n", n, 2, MAX_AGENTS)
    return over, {n: n for n in sorted(map(int, given))}


def _is_several(given: object) -> bool:
    return isinstance(given, Iterable) and not isinstance(given, str)
