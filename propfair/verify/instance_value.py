"""The claim "instance-value": the least ratio that any clustering of an instance has.

Where clusters have centers, each may have any of the candidates. For an axiom about centers, see
centers_value.py.
"""

from itertools import product

from .blocking import least_ratio
from .cluster_axioms import ClusterSubmission
from .enumeration import clusterings, count_clusterings, enumerable
from .keys import SETTING
from .losses import LOSS_KEYS
from .lots import Lots, single_agents
from .reading import File, Number, require
from .spaces import check_space
from .submission import Evidence, Watcher, ratio_evidence

KEYS = [*SETTING, *LOSS_KEYS, "k", "quota", "axiom", "space"]


def check(file: File, watcher: Watcher) -> Evidence:
    given = ClusterSubmission(file, watcher)
    require(not given.agents.divisible, "weights that are not whole make endless clusterings")
    lots = single_agents(given, [])
    small = enumerable(lots.counts, given.quota.k, len(given.choices))
    require(small, "the instance is too large to enumerate")
    check_space(given, file, given.centered)
    subject = f"{file['axiom']} value {given.under}"
    return ratio_evidence(given, subject, None, lambda: value(given, lots))


def value(given: ClusterSubmission, lots: Lots) -> Number:
    counts, k = lots.counts, given.quota.k
    splits = given.counted(
        clusterings(counts, k, counts), "clusterings", count_clusterings(counts, k)
    )
    every = (
        [*zip(clusters, centers, strict=True)]
        for clusters in splits
        for centers in product(given.choices, repeat=len(clusters))
    )
    return least_ratio(given, lots, every)
