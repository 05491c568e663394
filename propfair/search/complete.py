"""The complete search for an empty max-loss core, and what its failure proves.

A SAT solver proposes distances. Enumeration finds the clusterings that nothing blocks, and
a few of them go back to the solver as "this one must be blocked", until one side runs out.
"""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from propfair.effort import Effort
from propfair.search.draft import Draft
from propfair.search.finds import Find, finish
from propfair.search.goal import Goal
from propfair.search.levels import AnyOrder, Blocking, Formula, Levels, Orbits
from propfair.search.polish import polish
from propfair.search.score import Tables, tabulate, weakest
from propfair.search.scorer import Scorer
from propfair.search.symmetry import rotations

_SLICE = 1000  # conflicts between looks at the clock
_BLOCKED = 1 + 1e-9


@dataclass(frozen=True)
class Family:
    """A set of instances that one SAT model covers."""

    levels: int | None  # None: distances in any order
    step: float
    far: bool
    cycles: tuple[int, ...]  # the cycle lengths of a rotation that keeps all distances

    @property
    def is_any_order(self) -> bool:
        """Whether every assignment of levels is a metric, so that only their order matters."""
        return self.levels is None or self.step ** (self.levels - 1) <= 2 * _BLOCKED

    def covers(self, other: "Family") -> bool:
        if self.is_any_order:
            distances = (other.levels or math.inf) <= (self.levels or math.inf)
        else:  # a larger step breaks every triangle that a smaller one breaks
            distances = (other.levels or math.inf) <= (self.levels or 0) and other.step >= self.step
        # A far agent's distances are on levels of their own.
        agents = self.far == other.far or (other.far and self.levels is None and not self.cycles)
        return distances and agents and self.cycles in ((), other.cycles)


@dataclass(frozen=True)
class Exhausted:
    family: Family
    clusterings: list[list[int]]  # no instance blocks them all; each cluster is a bit mask
    conflicts: int


def decide(
    goal: Goal, family: Family, seed: tuple[int, int], budget: float, to_beat: float, effort: Effort
) -> Find | Exhausted | None:
    """Find an empty core in the family, or prove there is none, within `budget` conflicts."""
    answer = solve(goal, family, np.random.default_rng(seed), budget, effort)
    if isinstance(answer, Draft):
        return finish(goal, *polish(Scorer(goal, answer), answer, effort), to_beat, effort)
    return answer


def solve(
    goal: Goal, family: Family, random: np.random.Generator, budget: float, effort: Effort
) -> Draft | Exhausted | None:
    from pysat.solvers import Cadical195

    agents = goal.n - family.far
    draft = Draft((1,) * agents, np.zeros((agents, agents)), False, family.far)
    tables, orbits = tabulate(goal, draft.counts, draft.far), Orbits(agents, family.cycles)
    _put_even_first(tables, random)
    required: list[list[int]] = []
    with Cadical195() as solver, ThreadPoolExecutor(1) as aside:
        formula = Formula(solver.add_clause)
        order: Levels | AnyOrder
        if family.levels is None:
            order = AnyOrder(formula, orbits)
        else:
            order = Levels(formula, orbits, family.levels, family.step)
        blocking = Blocking(formula, order, tables.deviations[:, 1].tolist())
        while effort.seconds_left and solver.accum_stats()["conflicts"] < budget:
            satisfiable = solve_slice(solver, aside)
            if satisfiable is False:
                return Exhausted(family, required, solver.accum_stats()["conflicts"])
            if satisfiable:
                draft = draft.moved(order.distances(solver.get_model() or []))
                stable = weakest(tables, draft.geometry, _BLOCKED, 2)
                if not len(stable):
                    return draft
                for clusters in tables.clusterings[stable, :-2].tolist():
                    required.append(clusters)
                    blocking.require(clusters[family.far :])
    return None


def solve_slice(solver: Any, aside: ThreadPoolExecutor) -> bool | None:
    """Whether the clauses are satisfiable, or None if it is time to look at the clock."""
    solver.conf_budget(_SLICE)
    # On the main thread PySAT takes Ctrl-C for itself, and leaves the solver broken.
    return aside.submit(solver.solve_limited).result()


def _put_even_first(tables: Tables, random: np.random.Generator) -> None:
    """Clusterings with clusters of like size are the hardest to block, so they teach the most."""
    rows = tables.clusterings[random.permutation(len(tables.clusterings))]
    sizes = np.bitwise_count(rows[:, :-2]).astype(np.int16)
    sizes[:, 0] += tables.far
    tables.clusterings[:] = rows[np.argsort((sizes**2).sum(axis=1, dtype=np.int16), kind="stable")]


def shapes(goal: Goal, cycles: Sequence[int] | None) -> list[Family]:
    """The assumptions about the agents to try, those with the fewest free distances first."""
    found = []
    for far in goal.far_choices:
        agents = goal.n - far
        given = None if cycles is None else tuple(length for length in cycles if length > 1)
        choices = [*rotations(agents), ()] if given is None else [given]
        found += [Family(None, 1.0, far, choice) for choice in choices if sum(choice) <= agents]
    return sorted(found, key=lambda f: len(Orbits(goal.n - f.far, f.cycles).pairs) * (2 - f.far))


def statements(goal: Goal, families: Sequence[Family]) -> dict[str, list[Family]]:
    """One sentence for each kind of instance that is ruled out, without those that follow, and
    the families that it speaks of.
    """
    families = list(dict.fromkeys(families))
    strongest: dict[tuple[Family, bool], dict[str, Family]] = {}
    for family in families:
        if not any(other.covers(family) for other in families if other != family):
            key = replace(family, cycles=()), bool(family.cycles)
            fixed = [1] * (goal.n - family.far - sum(family.cycles))
            strongest.setdefault(key, {})["+".join(map(str, [*family.cycles, *fixed]))] = family
    sentences = {}
    for (family, symmetric), cycles in sorted(strongest.items(), key=lambda item: item[0][1]):
        whose = "the other distances" if family.far else "the distances"
        conditions = ["one agent is farther from everyone than any two others are"] * family.far
        if family.levels and family.is_any_order:
            conditions += [f"{whose} take at most {family.levels} values"]
        elif family.levels:
            top = family.levels - 1
            conditions += [f"{whose} form a metric with values {family.step}^j, 0 ≤ j ≤ {top}"]
        if symmetric:
            listed = " or ".join(sorted(cycles))
            conditions += [f"{whose} are kept by a permutation with cycle lengths {listed}"]
        when = f"if {', and '.join(conditions)}" if conditions else "whatever the distances"
        sentence = f"With n = {goal.n}, {goal.setting} the max-loss core is not empty {when}."
        sentences[sentence] = [cycles[lengths] for lengths in sorted(cycles)]
    return sentences
