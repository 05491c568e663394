"""The claim "fairest": the least ratio of any clustering that keeps each entry whole.

The labels show the upper bound, by a proof for each loss or by enumerating the groups. The lower
bound needs all the clusterings, unless it is 1. The distances need not be a metric.
"""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from . import clustering_ratio
from .blocking import Cluster, least_ratio
from .cluster_axioms import ClusterSubmission
from .enumeration import MAX_LOCATIONS, clusterings, count_clusterings, enumerable
from .keys import SETTING
from .losses import LOSS_KEYS
from .lots import Lots, single_agents
from .reading import File, Number, Refuted, require
from .submission import Evidence, Watcher, ratio_evidence

KEYS = [*SETTING, *LOSS_KEYS, "k", "quota", "axiom", "labels", "proofs"]


def check(file: File, watcher: Watcher) -> Evidence:
    require(file["format"] == 2, "the claim 'fairest' needs format 2")
    given = ClusterSubmission(file, watcher)
    require(not given.centered, "the claim 'fairest' is for losses without centers")
    given.geometry.check_distances()
    clusters, name = clustering_ratio.clusters_of(given, file["labels"]), file["axiom"]
    proof = partial(replay_proofs, given, file, watcher) if "proofs" in file else None
    ratio = partial(clustering_ratio.ratio, given, clusters)
    own = ratio_evidence(given, f"{name} ratio of the labels {given.under}", None, ratio, proof)
    above = f"the {own.subject} is above {given.bounds.written[1]}"
    require(own.lower <= given.bounds.upper, above, Refuted)
    whole = " with each row kept whole" * given.agents.weighted
    lower = value(given) if given.bounds.lower > 1 and own.upper > 1 else 1
    return Evidence(given, f"least {name} ratio {given.under}{whole}", lower, own.upper)


def replay_proofs(given: ClusterSubmission, file: File, watcher: Watcher, alpha: Number) -> None:
    """Each loss may have its own arithmetic, so each is read as a file of its own."""
    proofs, losses = file["proofs"], file["losses"]
    require(type(proofs) is list and len(proofs) == len(losses), "give a proof for each loss")
    for loss, proof in zip(losses, proofs, strict=True):
        require(type(proof) is list, "a proof must be a list of steps")
        part = file | {"losses": [loss], "proof": proof}
        one = given if len(losses) == 1 else ClusterSubmission(part, watcher)
        clusters = clustering_ratio.clusters_of(one, file["labels"])
        same_units = one.bounds.squared == given.bounds.squared
        clustering_ratio.replay_proof(one, part, clusters, alpha if same_units else alpha * alpha)


def value(given: ClusterSubmission) -> Number:
    """By enumeration, or 1 if that is out of reach. Rows alike in place and weight are one kind."""
    agents, k = given.agents, given.quota.k
    kinds = Counter((a, w) for a, w in zip(agents.homes, agents.weights, strict=True) if w)
    if given.endless or len(kinds) > MAX_LOCATIONS or not given.geometry.is_complete():
        return 1
    locations, weights = zip(*kinds, strict=True)
    rows = Lots(locations, (*kinds.values(),), weights, [])
    lots = rows if given.whole_rows else single_agents(given, [])
    if not (enumerable(rows.counts, k) and enumerable(lots.counts)):
        return 1

    def every() -> Iterator[list[Cluster]]:
        splits = clusterings(rows.counts, k, rows.counts)
        for split in given.counted(splits, "clusterings", count_clusterings(rows.counts, k)):
            in_lots = (
                split if lots is rows else single_agents(given, [*map(rows.group, split)]).clusters
            )
            yield [(counts, None) for counts in in_lots]

    return least_ratio(given, lots, every())
