"""Three ways to find the least ratio among outcomes: by a table of losses, by PF's kernel, or by
audits. Each serves all drafts with the same counts and the same number of candidates.
"""

import math

import numpy as np

from propfair.instances.arithmetic import Floats
from propfair.search.audited import least_audited
from propfair.search.comparisons import Comparisons, of_choices, of_clusterings
from propfair.search.draft import Draft
from propfair.search.goal import Goal
from propfair.search.loss_table import BOUNDLESS, Formula, measure_other
from propfair.search.outcomes import Outcome, candidate_rows, center_choices, every_outcome
from propfair.search.pf_score import choices_of, pf_value
from propfair.search.score import tabulate, value


class LossJudge:
    """For the axioms about labels."""

    def __init__(self, goal: Goal, draft: Draft) -> None:
        self.goal, rows = goal, candidate_rows(goal, draft)
        given = None if goal.algorithm is None else np.zeros((1, goal.k), dtype=np.int64)
        self.tables = tabulate(goal, draft.counts, draft.far, given, rows)

    def least(self, draft: Draft, outcome: Outcome | None, floor: float, exact: bool) -> float:
        goal, tables = self.goal, self.tables
        distances = draft.distances if outcome is None else self._load(draft, outcome)
        for index, loss in enumerate(goal.measures):
            if goal.formulas[index] is Formula.OTHER:
                measure_other(tables.totals[index], tables.parts, tables.recipe, distances, loss)
        if goal.compares_losses:
            return value(tables, distances, floor)[0]
        value(tables._replace(clusterings=tables.clusterings[:0]), distances, 0.0)  # only measures
        return self._least_by_gain(floor)

    def _load(self, draft: Draft, outcome: Outcome) -> Floats:
        """Make an algorithm's outcome the only clustering."""
        recipe, k, clusters = self.tables.recipe, self.goal.k, self.tables.clusterings[0, :-2]
        assert outcome.labels is not None
        clusters[:] = np.bincount(outcome.labels, recipe.strides[draft.homes], k)
        if outcome.centers:
            first = len(recipe.centers) - k
            recipe.centers[first:] = (outcome.centers * k)[:k]
            clusters += recipe.strides[-1] * (first + np.arange(k))
        return outcome.distances(draft)

    def _least_by_gain(self, floor: float) -> float:
        """By the axiom's own `gain`. At each location a group takes those who lose most, so an
        axiom that favours others is scored too low.
        """
        tables, gain, least = self.tables, self.goal.definition.gain, math.inf
        parts, rows = tables.parts, tables.clusterings
        losses = tables.totals * tables.weights[:, :, None]
        losses[losses >= BOUNDLESS] = math.inf
        homes = np.repeat(np.arange(parts.shape[1]), parts[-1])
        ranks = np.arange(len(homes)) - homes.searchsorted(homes)
        members, deviations = ranks < parts[:, homes], tables.deviations.tolist()
        for row in range(len(rows)):
            clusters = rows[row, :-2]
            held = losses[:, clusters].transpose(0, 2, 1).reshape(len(losses), -1)
            now = [x[np.lexsort((-x, homes))] for x in held.repeat(parts[clusters].T.ravel(), 1)]
            best = 0.0
            for loss, part in [rows[row, -2:].tolist(), *deviations]:
                taken = members[part]
                if (found := gain(now[loss][taken], losses[loss, part, homes[taken]])) > best:
                    best, rows[row, -2:] = float(found), (loss, part)
                    if best >= least:
                        break
            if best < least:
                least, rows[: row + 1] = best, np.roll(rows[: row + 1], 1, axis=0)
                if least < floor:
                    break
        return least

    def comparisons(self, distances: Floats, enough: float) -> Comparisons:
        return of_clusterings(self.tables, distances, enough)


class PfJudge:
    def __init__(self, goal: Goal, draft: Draft) -> None:
        centers = center_choices(goal, draft) if goal.algorithm is None else [(0,) * goal.k]
        listed = np.array(centers), np.unique(candidate_rows(goal, draft)), np.array(draft.counts)
        self.choices = choices_of(*listed, goal.quota_for(draft.n))

    def least(self, draft: Draft, outcome: Outcome | None, floor: float, exact: bool) -> float:
        if outcome is None:
            return pf_value(self.choices, draft.distances, floor)[0]
        k = self.choices.centers.shape[1]
        self.choices.centers[0] = (outcome.centers * k)[:k]
        return pf_value(self.choices, outcome.distances(draft), floor)[0]

    def comparisons(self, distances: Floats, enough: float) -> Comparisons:
        return of_choices(self.choices, distances, enough)


class AuditJudge:
    """For any other axiom about centers."""

    def __init__(self, goal: Goal, draft: Draft) -> None:
        self.goal = goal
        self.outcomes = [*every_outcome(goal, draft)] if goal.algorithm is None else []

    def least(self, draft: Draft, outcome: Outcome | None, floor: float, exact: bool) -> float:
        outcomes = self.outcomes if outcome is None else [outcome]
        return float(least_audited(self.goal, draft, outcomes, floor, exact))

    def comparisons(self, distances: Floats, enough: float) -> Comparisons:
        return []


def judge_of(goal: Goal, draft: Draft) -> LossJudge | PfJudge | AuditJudge:
    if not goal.is_about_centers:
        return LossJudge(goal, draft)
    return PfJudge(goal, draft) if goal.is_compiled else AuditJudge(goal, draft)
