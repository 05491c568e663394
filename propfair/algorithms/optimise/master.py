"""The master problem: a clustering against which no known group gains a given level."""

import math
from fractions import Fraction
from functools import cache
from itertools import combinations, pairwise

import numpy as np

from propfair.algorithms.optimise.judge import Demand, Judge, Threat
from propfair.algorithms.optimise.tally import Tally
from propfair.effort import OutOfTime
from propfair.instances.arithmetic import Agents, Number
from propfair.models.linear import LinearModel
from propfair.models.question import Status
from propfair.solvers.engines import cpsat
from propfair.solvers.integer import finished


class Master:
    """An exact model for one level, which grows with each threat."""

    def __init__(self, judge: Judge, level: Number) -> None:
        self.instance, self.level, self.effort = judge.instance, level, judge.effort
        self.kinds, self.rows_by_kind = judge.kinds, [rows.tolist() for rows in judge.rows_by_kind]
        self.model = LinearModel()
        self.met = cache(self._met)
        self.member: dict[int, list[int]] = {}  # of each agent, a variable per cluster
        self.together: dict[tuple[int, int], int] = {}
        self._assign(judge.k)
        for one, other in combinations(range(self.instance.n), 2):
            self.effort.check()
            self._pair(one, other)

    def propose(self, threats: list[Threat]) -> Agents | None:
        """Add these threats and solve. None proves that every clustering reaches the level."""
        for threat in threats:
            self.effort.check()
            self.model.at_least(list(map(self.met, threat.demands(self.kinds, self.level))), 1)
        solution = finished(cpsat.solve(self.model, self.effort))
        if solution.status is Status.NONE:
            return None
        if solution.values is None:
            raise OutOfTime
        values = np.array(solution.values)
        return np.array([values[self.member[agent]].argmax() for agent in range(self.instance.n)])

    def _assign(self, k: int) -> None:
        """One cluster each. Clusters open in order, and rows of one kind never step back."""
        model = self.model
        order = [agent for agents in self.rows_by_kind for agent in agents]
        for rank, agent in enumerate(order):
            own = [model.variable(f"in_{agent}_{c}", 0, c <= rank) for c in range(k)]
            self.member[agent] = own
            model.at_most(own, 1)
            model.at_least(own, 1)
            for cluster in range(1, min(k, rank + 1)):
                earlier = [self.member[other][cluster - 1] for other in order[:rank]]
                model.at_least(earlier, 1, when=own[cluster])
        for agents in self.rows_by_kind:
            for one, other in pairwise(agents):
                weights = [*range(k), *range(0, -k, -1)]
                model.at_most(self.member[one] + self.member[other], 0, weights)

    def _pair(self, one: int, other: int) -> None:
        same = self.model.variable(f"together_{one}_{other}")
        self.together[one, other] = self.together[other, one] = same
        for left, right in zip(self.member[one], self.member[other], strict=True):
            if self.model.variables[left].high or self.model.variables[right].high:
                self.model.at_most([left, right, same], 1, [1, 1, -1])
                self.model.at_most([same, left, right], 1, [1, 1, -1])
                self.model.at_most([same, right, left], 1, [1, 1, -1])

    def _met(self, demand: Demand) -> int:
        """A variable that can be 1 only if the demand is met."""
        content = [self._content(agent, demand) for agent in self.rows_by_kind[demand.kind]]
        if len(content) == 1:
            return content[0]
        met = self.model.variable(f"met_{len(self.model.variables)}")
        self.model.at_least(content, len(content) - demand.members + 1, when=met)
        return met

    def _content(self, agent: int, demand: Demand) -> int:
        """A variable that can be 1 only if the agent's loss is zero or below the limit."""
        content = self.model.variable(f"content_{len(self.model.variables)}")
        if demand.limit == math.inf:
            return content
        row = enumerate(self.instance.unit_matrix[agent].tolist())
        distances = {self.together[agent, j]: Fraction(d) for j, d in row if j != agent}
        limit = Fraction(demand.limit)
        if demand.tally is Tally.MAX or limit == 0:
            far = [pair for pair, distance in distances.items() if 0 < distance >= limit]
            self.model.at_most(far, 0, when=content)
            return content
        # Over the copies in its cluster, Σ distance < limit for a sum and Σ (distance − limit) < 0
        # for an average. Its own copies go to the right, and all is put in whole numbers.
        scale = math.lcm(limit.denominator, *(d.denominator for d in distances.values()))
        copies, bound = self.instance.copies.tolist(), int(limit * scale)
        own, allowance = copies.pop(agent), 0
        if demand.tally is Tally.AVERAGE:
            allowance, bound = bound, bound * own
        others = zip(copies, distances.values(), strict=True)
        excess = [count * (int(distance * scale) - allowance) for count, distance in others]
        hopeless = bound - sum(min(0, term) for term in excess)  # or a far agent takes all digits
        weights = [min(term, hopeless) for term in excess]
        self.model.at_most(list(distances), bound - 1, weights, when=content)
        return content
