"""The master problem: a clustering against which no known group gains a given level."""

import math
from fractions import Fraction
from functools import cache
from itertools import combinations, pairwise

import numpy as np

from propfair.algorithms.optimise.judge import Demand, Threat
from propfair.effort import Effort, OutOfTime
from propfair.instances.arithmetic import Agents, Number
from propfair.instances.instance import Instance
from propfair.models.linear import LinearModel
from propfair.models.question import Status
from propfair.solvers.engines import cpsat
from propfair.solvers.integer import finished


class Master:
    """An exact model for one level, which grows with each threat."""

    def __init__(
        self, instance: Instance, places: list[Agents], k: int, level: Number, effort: Effort
    ) -> None:
        self.instance, self.level, self.effort = instance, level, effort
        self.places = {int(agents[0]): agents.tolist() for agents in places}
        self.model = LinearModel()
        self.met = cache(self._met)
        self.member: dict[int, list[int]] = {}  # of each agent, a variable per cluster
        self.together: dict[tuple[int, int], int] = {}
        self._assign(k)
        for one, other in combinations(range(instance.n), 2):
            effort.check()
            self._pair(one, other)

    def propose(self, threats: list[Threat]) -> Agents | None:
        """Add these threats and solve. None proves that every clustering reaches the level."""
        for threat in threats:
            self.effort.check()
            self.model.at_least(list(map(self.met, threat.demands(self.instance, self.level))), 1)
        solution = finished(cpsat.solve(self.model, self.effort))
        if solution.status is Status.NONE:
            return None
        if solution.values is None:
            raise OutOfTime
        values = np.array(solution.values)
        return np.array([values[self.member[agent]].argmax() for agent in range(self.instance.n)])

    def _assign(self, k: int) -> None:
        """One cluster each. Clusters open in order, and agents at one location never step back."""
        model = self.model
        order = [agent for agents in self.places.values() for agent in agents]
        for rank, agent in enumerate(order):
            own = [model.variable(f"in_{agent}_{c}", 0, c <= rank) for c in range(k)]
            self.member[agent] = own
            model.at_most(own, 1)
            model.at_least(own, 1)
            for cluster in range(1, min(k, rank + 1)):
                earlier = [self.member[other][cluster - 1] for other in order[:rank]]
                model.at_least(earlier, 1, when=own[cluster])
        for agents in self.places.values():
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
        content = [self._content(agent, demand) for agent in self.places[demand.location]]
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
        if not demand.averaged or limit == 0:
            far = [pair for pair, distance in distances.items() if 0 < distance >= limit]
            self.model.at_most(far, 0, when=content)
            return content
        # Σ (distance − limit) < limit over the others in its cluster, in whole numbers.
        scale = math.lcm(limit.denominator, *(d.denominator for d in distances.values()))
        bound = int(limit * scale)
        excess = [int(distance * scale) - bound for distance in distances.values()]
        hopeless = bound - sum(min(0, term) for term in excess)  # or a far agent takes all digits
        weights = [min(term, hopeless) for term in excess]
        self.model.at_most(list(distances), bound - 1, weights, when=content)
        return content
