"""Local search for a very large group, by its shape and not member by member.

An agent's *strain* is its loss with the group over its stake. A good group is the agents with the
least strain. Taking those again and again lets the group wander, so a *tilt*, a linear term in the
strain, holds its centroid at a chosen place. That place is searched for on cells.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from propfair.effort import Effort
from propfair.instances.arithmetic import Agents, Floats
from propfair.instances.cells import Cells, Splits
from propfair.instances.group import first_rows
from propfair.instances.norms import Norm
from propfair.instances.weights import Copies
from propfair.models.below_limits.question import LossQuestion
from propfair.models.crowd import Crowd
from propfair.threads import in_threads, strips

_CELLS = 5000
_TRIES = 40
_DETAIL = 50  # cells that stand for the group, for each dimension


class Shape(NamedTuple):
    members: Agents  # rising positions
    strain: float  # the largest among them
    scores: Floats  # of all agents: an average of their last strains
    tilt: Floats
    place: Floats
    level: float  # for a shared limit, the least stake that may join; else 0
    tightness: float  # from 0, where scores are strains, to 1, where they are losses


@dataclass(frozen=True, eq=False)
class Shaper:
    question: LossQuestion
    norm: Norm
    agents: Splits
    copies: Copies
    stakes: Floats  # above 0
    effort: Effort

    def best_group(self, start: Agents) -> Agents:
        """Rows that weigh the question's size, and are shaped about like these positions."""
        starts = self.agents.starts(_CELLS)
        cells = Cells(self.norm, self.agents.points, starts, self.copies)
        coarse = replace(
            self,
            agents=self.agents.among(starts)._replace(points=cells.centroids),
            copies=cells.weights,
            stakes=cells.means(self.stakes),
        )
        level = self.stakes[start].min() if self.question.shared else 0.0
        place = np.average(self.agents.points[start], 0, self.copies[start])
        scores = coarse._strains(self, start, np.zeros(len(self.copies)), level)
        starting = [
            Shape(start, np.inf, scores, 0 * place, place, level, x) for x in (0, 0.15, 0.4)
        ]
        settled = [
            coarse._settled(x._replace(scores=coarse._scores(scores, x)), 5) for x in starting
        ]
        found = coarse._searched(min(settled, key=lambda shape: shape.strain))
        scores = self._strains(coarse, found.members, found.scores, found.level)
        found = self._settled(found._replace(scores=self._scores(scores, found)), 5)
        return np.sort(self.agents.rows[found.members])

    def _scores(self, strains: Floats, shape: Shape) -> Floats:
        """Where strains are nearly equal, taking the least would leave holes in the group."""
        if shape.level or not shape.tightness:
            return strains
        return strains * (self.stakes / np.median(self.stakes[::64])) ** shape.tightness

    def _searched(self, best: Shape) -> Shape:
        """Steps along the tilt or at random, which shrink as they fail."""
        random = np.random.default_rng(0)
        reach = self.norm.of_gaps(self.agents.points[best.members] - best.place).mean()
        step, way = 0.12, np.zeros(len(best.place) + 1)
        for turn in range(_TRIES):
            if not way.any():
                way = random.normal(size=len(way))
                if turn % 3 == 0 and best.tilt.any():
                    way[:-1], way[-1] = best.tilt / np.linalg.norm(best.tilt), 0
                way, is_new = way / np.linalg.norm(way), True
            moved = best._replace(
                place=best.place + step * reach * way[:-1],
                level=best.level * (1 + step * way[-1] / 3),
                tightness=abs(best.tightness + step * way[-1]),
            )
            if (found := self._settled(moved, 4)).strain < best.strain:
                best, is_new = found, False
            elif is_new:
                way, is_new = -way, False
            else:
                way, step = 0 * way, step * 0.85
        return best

    def _settled(self, start: Shape, turns: int) -> Shape:
        """The best shape on the way. Each turn goes halfway, as both sides of a group give way."""
        best, scores, tilt = start._replace(strain=np.inf), start.scores, start.tilt
        for _ in range(turns):
            members, tilt = self._centered(scores, tilt, start.place, start.level)
            strains = self._strains(self, members, scores, start.level)
            scores = (scores + self._scores(strains, start)) / 2
            is_whole = self.stakes[members].min() >= start.level
            if (strain := strains[members].max() * (1 if is_whole else 2)) <= best.strain:
                best = start._replace(members=members, strain=strain, scores=scores, tilt=tilt)
        return best

    def _centered(
        self, scores: Floats, tilt: Floats, place: Floats, level: float
    ) -> tuple[Agents, Floats]:
        """The agents with the least tilted score, and a tilt that brings their centroid near."""
        gaps, size = self.agents.points - place, self.question.size
        scores, step = np.where(self.stakes >= level, scores, 1e100), np.zeros_like(tilt)
        least, best = np.inf, (np.empty(0, np.intp), tilt)
        for _ in range(6):
            tilted = scores + gaps @ (tilt := best[1] + step)
            members = first_rows(self.copies, ranked := np.argsort(tilted), size)
            off = self.copies[members].astype(np.float64) @ gaps[members]
            if not (miss := float(np.linalg.norm(off))) < least:
                step /= 3
                continue
            least, best = miss, (members, tilt)
            band = ranked[len(members) * 9 // 10 : len(members) * 11 // 10 + 1]
            band = band[scores[band] < 1e100]
            if len(band) < 2 or miss < 0.002 * size * np.linalg.norm(gaps[band], axis=1).mean():
                break
            edge = gaps[band] - np.average(gaps[band], 0, self.copies[band])
            bend = edge.T @ (edge * self.copies[band, None])
            if not bend.trace() > 1e-24 * size * np.square(gaps[band]).max():  # it is one place
                break
            bend += (0.05 * bend.trace() / len(bend) + 1e-300) * np.eye(len(bend))
            step = (tilted[band[-1]] - tilted[band[0]]) * np.linalg.solve(bend, off)
        return np.sort(best[0]), best[1]

    def _strains(self, other: "Shaper", members: Agents, scores: Floats, level: float) -> Floats:
        """Of these agents, with a group of the `other`. Under max loss a newcomer also strains the
        members, and only those at the rim count, whom the `scores` of the other give away.
        """
        stakes = np.full(len(self.stakes), level) if level else self.stakes
        question, detail = self.question, _DETAIL * min(self.agents.points.shape[1], 10)
        if question.kernel != "clique":
            group = other.agents.among(members), other.copies[members]
            crowd = Crowd(question.instance, self.norm, *group, detail, self.effort)
            return question.loss.in_crowd(crowd, self.agents).high / stakes
        rim = members
        if len(members) > 2 * detail and scores.any():
            outer = members[scores[members] >= np.quantile(scores[members], 0.7)]
            starts = other.agents.among(outer).starts(detail)
            highest = np.maximum.reduceat(scores[outer], starts)
            rim = outer[scores[outer] == highest.repeat(np.diff(starts, append=len(outer)))]
            rim = rim[:: len(rim) // (2 * detail) + 1]
        own = 1 / self.norm.lengths_above(stakes)
        theirs = 1 / self.norm.lengths_above(np.maximum(level, 0) or other.stakes[rim, None])

        def largest(piece: slice) -> Floats:
            lengths = self.norm.lengths(other.agents.points[rim], self.agents.points[piece])
            felt = lengths.max(axis=0) * own[piece]
            lengths *= theirs
            return np.maximum(felt, lengths.max(axis=0))

        alone = replace(self.effort, workers=1)
        return np.concatenate(in_threads(largest, strips(len(own), 2**16 // len(rim)), alone))
