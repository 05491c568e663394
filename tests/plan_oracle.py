"""Every plan of a small case, with its ratio and its cost. No package code."""

import math
from dataclasses import replace
from functools import partial
from itertools import combinations

import center_oracle as oracle

RATIOS = {
    "pf": oracle.pf,
    "prf": partial(oracle.prf, discrete=True),
    "prf-ii": partial(oracle.strong_prf, served=oracle.served_one),
    "prf-iii": partial(oracle.strong_prf, served=oracle.served_all),
    "mpjr+": oracle.mpjr_plus,
    "dc-mpjr+": partial(oracle.mpjr_plus, balls_only=True),
    "up": partial(oracle.up, discrete=True),
    "transferable-core": oracle.transferable_core,
    "individual-fairness": oracle.individual_fairness,
    "unconstrained prf": partial(oracle.prf, discrete=False),
    "unconstrained up": partial(oracle.up, discrete=False),
}


def offered(case):
    return [c for c, count in enumerate(case.supply) for _ in range(min(count, case.k))]


def missing(wanted, plan):
    """How many of the wanted candidates the plan lacks."""
    return sum(max(0, wanted.count(c) - plan.count(c)) for c in set(wanted))


def every_plan(case, ratio, keep):
    """The ratio and the cost of each plan that has the kept candidates."""
    found = {}
    for plan in set(combinations(offered(case), case.k)):
        if not missing(keep, plan):
            chosen = replace(case, chosen=list(plan))
            found[plan] = ratio(chosen), sum(case.weight([i]) * chosen.loss(i) for i in case.agents)
    return found


def meets(ratio, target):
    return ratio <= target or (isinstance(ratio, float) and math.isclose(ratio, target))
