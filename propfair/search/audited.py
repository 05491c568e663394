"""Ratios by the package's own audits: slow, but they know every axiom and loss."""

import math
from collections.abc import Callable

import numpy as np

from propfair.effort import UNLIMITED
from propfair.instances.arithmetic import Number
from propfair.instances.clustering import Clustering
from propfair.instances.placement import Placement
from propfair.instances.quota import Quota
from propfair.instances.sites import Sites
from propfair.reading.site_arrays import place
from propfair.reading.site_names import NamedSites
from propfair.search.draft import Draft
from propfair.search.goal import Goal
from propfair.search.outcomes import Outcome, candidate_rows


def least_audited(
    goal: Goal, draft: Draft, outcomes: list[Outcome], floor: float, exact: bool
) -> Number:
    """The least ratio of these outcomes, unless it is under `floor`. That one is put first."""
    ratio_of = _auditor(goal, draft, outcomes[0], exact)
    least: Number = math.inf
    for index, outcome in enumerate(outcomes):
        if (ratio := ratio_of(outcome)) < least:
            least = ratio
            outcomes.insert(0, outcomes.pop(index))
            if least < floor or least <= 1:
                break
    return least


def _auditor(goal: Goal, draft: Draft, sample: Outcome, exact: bool) -> Callable[[Outcome], Number]:
    """A function that gives the ratio of any outcome with the same free centers as `sample`."""
    further = {"candidates": draft.candidates(exact), "centers": sample.free}
    named = {name: NamedSites(x, None) for name, x in further.items() if x is not None}
    instance, sites = place(draft.instance(exact), named)
    agents, quota = Sites.at_agents(instance), Quota.of(instance, goal.k, goal.rule)
    everywhere = next(iter(sites.values()), agents)
    firsts = np.cumsum([0, *draft.counts])  # the first agent of each location, and then n

    def at(rows: tuple[int, ...]) -> Sites:
        places = [firsts[x] if x < draft.places else draft.n + x - draft.places for x in rows]
        return everywhere.at(np.array(places))

    offered = sites.get("candidates", agents) if candidate_rows(goal, draft) else None

    def ratio(outcome: Outcome) -> Number:
        centers = at(outcome.centers) if outcome.centers else None
        if goal.is_about_centers:
            assert centers is not None
            offers = offered if goal.definition.takes_candidates else None
            placement = Placement(instance, centers, offers, quota, False)
            return goal.definition.audit_placement(placement, UNLIMITED, None).interval.lower
        assert outcome.labels is not None
        names = range(len(outcome.centers) or goal.k)
        clustering = Clustering(instance, outcome.labels, names, quota, False, centers, offered)
        audits = (goal.definition.solve(clustering, x, UNLIMITED, None) for x in goal.measures)
        return max(audit.interval.lower for audit in audits)

    return ratio
