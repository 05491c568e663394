"""The claim "clustering-ratio": the best gain of any entitled group that leaves given clusters.

The claim "algorithm-ratio" is the same on an instance that must be metric.
"""

from collections import Counter
from typing import Any

from .blocking import least_ratio
from .cluster_axioms import ClusterSubmission
from .enumeration import enumerable
from .reading import File, Number, Refuted, require
from .submission import Evidence, Watcher

KEYS = ["axiom", "losses", "table", "labels", "coalition"]


def check(file: File, watcher: Watcher) -> Evidence:
    given = ClusterSubmission(file, watcher)
    agents, geometry = given.agents, given.geometry
    if file["claim"] == "algorithm-ratio":
        given.check_metric()
    else:
        geometry.check_distances()

    labels, coalition = file["labels"], agents.coalition(file)
    require(type(labels) is list and len(labels) == agents.n, "give one label for each agent")
    entitled = agents.seats(len(coalition))
    require(entitled or not coalition, "the coalition is under the quota", Refuted)
    clusters: dict[Any, Counter[int]] = {label: Counter() for label in labels}
    require(len(clusters) <= agents.k, "the labels name more than k clusters", Refuted)
    for label, a in zip(labels, agents.homes, strict=True):
        clusters[label][a] += 1

    members = [(agents.homes[i], labels[i]) for i in coalition]
    attained, value = coalition_gain(given, members, clusters) if members else 1, None
    complete = len(geometry.table) == 2**agents.n - 1 or None not in geometry.rows
    if complete and enumerable(agents.counts):
        clustering = [tuple(cluster[a] for a in agents.locations) for cluster in clusters.values()]
        value = least_ratio(given, [clustering])
    return Evidence(given, f"{file['axiom']} ratio {given.under}", attained, value)


def coalition_gain(
    given: ClusterSubmission, members: list[tuple[int, Any]], clusters: dict[Any, Counter[int]]
) -> Number:
    """Each member is a location and a label."""
    group, gains = Counter(a for a, _ in members), []
    for loss in given.losses.values():
        pairs = [
            (loss(given.geometry, a, clusters[label]), loss(given.geometry, a, group))
            for a, label in given.counted({*members}, "members")
        ]
        gains.append(given.gain(pairs))
    return max(gains)
