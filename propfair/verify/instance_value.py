"""The claim "instance-value": the least ratio that any clustering of a metric instance has."""

from .blocking import least_ratio
from .cluster_axioms import ClusterSubmission
from .enumeration import clusterings, count_clusterings, enumerable
from .reading import File, require
from .submission import Evidence, Watcher

KEYS = ["axiom", "losses", "table"]


def check(file: File, watcher: Watcher) -> Evidence:
    given = ClusterSubmission(file, watcher)
    counts, k = given.agents.counts, given.agents.k
    require(enumerable(counts, k), "the instance is too large to enumerate")
    given.check_metric()
    every = clusterings(counts, k, counts)
    value = least_ratio(given, given.counted(every, "clusterings", count_clusterings(counts, k)))
    return Evidence(given, f"{file['axiom']} value {given.under}", value, value)
