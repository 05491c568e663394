"""Words for a group's size and for sites. Whole weights count agents; any others are mass."""

from collections.abc import Hashable, Sequence

from propfair.instances.instance import Instance
from propfair.instances.quota import Quota
from propfair.instances.sites import Sites
from propfair.reading.column_roles import listing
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


def with_noun(noun: str, name: Hashable) -> str:
    """Such as "cluster west", "center 3" or "center at 17", but "Site B" and "Cluster 2"."""
    is_place = noun == "center" and isinstance(name, str) and not name.startswith("at ")
    return str(name) if is_place or str(name).lower().startswith(noun) else f"{noun} {name}"


def whereabouts(candidates: Sites, positions: Sequence[int]) -> str:
    """Where some of the candidates stand, for a sentence."""
    titles = [_site_name(candidates, position) for position in positions]
    further = (x for x in positions if candidates.places[x] >= candidates.instance.n)
    counted = any(candidates.name(position) is None for position in further)
    return f"at {listing(titles)}" + " (counting from 0)" * counted


def _site_name(candidates: Sites, position: int) -> str:
    instance, place = candidates.instance, int(candidates.places[position])
    if (name := candidates.name(position)) is not None:
        return name if isinstance(name, str) else f"site {name}"
    if place < instance.n:
        return f"{'row' if instance.weighting else 'agent'} {instance.ids[place]}"
    return f"candidate {position}"


def site_title(candidates: Sites, position: int) -> str:
    """The name of one of the candidates, on its own."""
    instance, place = candidates.instance, int(candidates.places[position])
    is_agent = place < instance.n and candidates.name(position) is None
    if is_agent and isinstance(name := instance.ids[place], str):
        return name
    return _site_name(candidates, position)


def center_titles(centers: Sites, candidates: Sites | None) -> list[Hashable]:
    """Each center's own name, or that of a candidate or an agent in its place, or its position."""
    instance, titles = centers.instance, [*map(centers.name, range(len(centers)))]
    if None in titles and candidates is not None and candidates.names:
        first = candidates.followed_by(centers).locations[len(candidates) :].tolist()
        theirs = [candidates.name(x) if x < len(candidates) else None for x in first]
        titles = [other if own is None else own for own, other in zip(titles, theirs, strict=True)]
    if None in titles and not isinstance(instance.ids, range):
        for center, agent in enumerate(_agents_at(centers)):
            if titles[center] is None and agent is not None:
                name = instance.ids[agent]
                titles[center] = name if isinstance(name, str) else f"at {name}"
    return [center if title is None else title for center, title in enumerate(titles)]


def _agents_at(sites: Sites) -> list[int | None]:
    if sites.agents is not None:
        return [*sites.agents.tolist()]
    blocks = sites.blocks(sites.every, sites.instance.everyone)
    return [None if row.min() else int(row.argmin()) for _, block in blocks for row in block]
