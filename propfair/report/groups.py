"""Words for how large a group is. Whole weights count agents, and any others are mass."""

from propfair.instances.instance import Instance
from propfair.instances.quota import Quota
from propfair.instances.sites import Sites
from propfair.report.text import amount, count


def headcount(instance: Instance, rows: int, weight: float) -> str:
    """Such as "5 agents", "120 agents from 5 rows" or "5 rows with a weight of 2.5"."""
    if instance.weighting is None:
        return count(rows, "agent")
    if instance.divisible:
        return f"{count(rows, 'row')} with a weight of {amount(weight)}"
    return f"{count(int(weight), 'agent')} from {count(rows, 'row')}"


def entitled(quota: Quota) -> str:
    """Who is entitled to one seat, such as "5 or more agents"."""
    least = amount(quota.in_user_units)
    if not quota.slack:
        return f"{least} or more agents"
    return f"agents who weigh {'more than' if quota.rule == 'droop' else 'at least'} {least} in all"


def nearest(quota: Quota) -> str:
    """An agent's neighbours up to the quota, such as "5 nearest agents"."""
    least = amount(quota.in_user_units)
    return f"nearest agents up to a weight of {least}" if quota.slack else f"{least} nearest agents"


def site_name(candidates: Sites, position: int) -> str:
    """Where one of the candidates stands."""
    instance, place = candidates.instance, int(candidates.places[position])
    if place < instance.n:
        return f"at {'row' if instance.weighting else 'agent'} {instance.ids[place]}"
    return f"candidate {position} (counting from 0)"
