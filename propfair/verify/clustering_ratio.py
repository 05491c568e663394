"""The claim "clustering-ratio": the best gain of any entitled group that leaves given clusters.

The claim "algorithm-ratio" is the same on an instance whose space is checked.
"""

from collections import defaultdict
from functools import cache, partial
from typing import Any

from .blocking import least_ratio
from .cluster_axioms import ClusterSubmission
from .enumeration import enumerable
from .keys import SETTING
from .losses import COALITION_KEYS, LOSS_KEYS
from .lots import fewest_lots
from .population import Group
from .proof.below_limits import replay
from .reading import File, Number, Refuted, in_range, require, whole, within_reach
from .spaces import check_space
from .submission import Evidence, Site, Watcher, ratio_evidence

KEYS = [*SETTING, *LOSS_KEYS, *COALITION_KEYS, "k", "quota", "axiom", "labels", "centers", "proof"]

Clusters = dict[Any, tuple[Group, Site | None]]  # for each label, the members and their center


def check(file: File, watcher: Watcher) -> Evidence:
    given = ClusterSubmission(file, watcher)
    if file["claim"] == "algorithm-ratio":
        check_space(given, file, given.centered)
    else:
        given.geometry.check_distances()
    clusters = clusters_of(given, file["labels"])
    attained = coalition_gain(given, file, clusters)
    subject = f"{file['axiom']} ratio {given.under}"
    proof = partial(replay_proof, given, file, clusters) if "proof" in file else None
    return ratio_evidence(given, subject, attained, lambda: ratio(given, clusters), proof)


def clusters_of(given: ClusterSubmission, labels: Any) -> Clusters:
    """A label that only rows of weight 0 have makes no cluster. Center t belongs to label t."""
    agents, members = given.agents, defaultdict(list)
    each = "row" if agents.weighted else "agent"
    require(type(labels) is list and len(labels) == agents.n, f"give one label for each {each}")
    require(len({*labels}) == len({*map(repr, labels)}), "write each label in one way")
    for i, weight in enumerate(agents.weights):
        if weight:
            members[labels[i]].append((i, weight))
    require(len(members) <= given.quota.k, "the labels name more than k clusters", Refuted)

    def center(label: Any) -> Site:
        count = len(given.centers)
        return given.centers[whole(label, f"with {count} centers, a label", 0, count - 1)]

    return {t: (agents.group(members[t]), center(t) if given.centered else None) for t in members}


def coalition_gain(given: ClusterSubmission, file: File, clusters: Clusters) -> Number | None:
    members, center = given.coalition(file)
    if not members:
        return None
    group, gains = given.agents.group(members), []
    kinds = {(given.agents.homes[i], file["labels"][i]) for i, _ in members}
    within_reach(sum(len(group) + len(clusters[label][0]) for _, label in kinds))
    for loss in given.losses.values():
        ranges = [
            (given.loss_range(loss, a, *clusters[label]), given.loss_range(loss, a, group, center))
            for a, label in given.counted(kinds, "members")
        ]
        least = given.gain([(min(old), max(new)) for old, new in ranges])
        most = given.gain([(max(old), min(new)) for old, new in ranges])
        gains.append(max(least, min(most, given.bounds.lower)))
    return max(gains)


def replay_proof(given: ClusterSubmission, file: File, clusters: Clusters, alpha: Number) -> None:
    """A group gains more than alpha when each member's loss is below its present one over alpha."""

    @cache
    def limit(a: int, label: Any) -> Number:
        now = given.true_loss(a, *clusters[label])
        return in_range(now / alpha, is_zero=not now)

    homes, labels = given.agents.homes, file["labels"]
    replay(given, file["proof"], lambda i: limit(homes[i], labels[i]), file["axiom"] == "fjr")


def ratio(given: ClusterSubmission, clusters: Clusters) -> Number | None:
    groups, centers = zip(*clusters.values(), strict=True)
    lots = fewest_lots(given, groups)
    choices = len(given.choices) * -(-len(given.losses) // 2)  # the limits allow for two losses
    if lots is None or not enumerable(lots.counts, choices=choices):
        return None
    return least_ratio(given, lots, [[*zip(lots.clusters, centers, strict=True)]])
