"""Where no instance has a value above 1. Each sentence is quoted only where its proof applies."""

from propfair.instances.quota import Quota
from propfair.search.goal import Goal
from propfair.search.loss_table import Formula

_MET_BY_SEAR = ("prf", "up", "mpjr+", "dc-mpjr+")  # over any candidates, and for any distances


def impossibility(goal: Goal) -> str | None:
    """Why no instance of at most n agents has a value above 1, where that is a theorem."""
    if goal.quota > goal.n:
        return "No group is as large as the quota."
    if goal.claim != "instance-value" or not goal.definition.is_built_in:
        return None
    return _about_centers(goal) if goal.is_about_centers else _about_labels(goal)


def _about_centers(goal: Goal) -> str | None:
    """Nobody can pay for a further center once k are bought, even with fewer agents."""
    spends_all = (goal.k + 1) * Quota(goal.n, goal.k, goal.rule).price > goal.n
    if goal.axiom_name in _MET_BY_SEAR and spends_all:
        return f"SEAR always satisfies {goal.definition.heading}."
    if goal.axiom_name in ("pf", "transferable-core") and goal.quota == goal.n:
        return "Only the group of everyone is entitled, and the best center in total satisfies it."
    return None


def _about_labels(goal: Goal) -> str | None:
    """What holds under Hare's quota holds under a larger one, and none of it under a smaller."""
    if goal.fewest_below_hare or goal.axiom_name not in ("core", "fjr"):
        return None
    if goal.k in (1, goal.n) and Formula.OTHER not in goal.formulas:  # nobody minds being alone
        return "With k = 1 or k = n the core is never empty."
    if goal.quota == goal.n:
        return "With a quota of n, one cluster of everyone is in the core."
    if goal.shared and len(goal.losses) == 1:
        return "Under one loss, GreedyCohesiveClustering always satisfies FJR."
    if goal.is_ordinal and goal.k == 2:
        return "With k = 2 the max-loss core is never empty (unrefereed: docs/records.md)."
    if goal.is_ordinal and goal.quota == 2 and goal.space != "directed":
        return "With a quota of 2, pairing the closest agents first gives a max-loss core."
    if goal.is_ordinal and goal.space == "line":
        return "On a line the max-loss core is never empty."
    is_median = goal.formulas == [Formula.QUANTILE] and goal.loss_names == ["median"]
    if is_median and goal.quota <= 4 and goal.space != "directed":
        return (
            "With a quota of 4 or less the median-loss core is never empty (unrefereed: "
            "docs/search-settings.md)."
        )
    return None
