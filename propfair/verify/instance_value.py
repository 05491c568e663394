"""The claim "instance-value": the least ratio that any clustering of an instance has.

Where clusters have centers, each may have any of the candidates. For an axiom about centers, see
centers_value.py.
"""

from itertools import product

from . import centers_value
from .blocking import least_ratio
from .center_axioms import CENTER_AXIOMS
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
    subject = f"{file['axiom']} value {given.under}"
    if is_pf(given, file):
        return centers_value.evidence(file, watcher, CENTER_AXIOMS["pf"], subject, centered=True)
    lots = single_agents(given, [])
    small = enumerable(lots.counts, given.quota.k, len(given.choices))
    require(small, "the instance is too large to enumerate")
    check_space(given, file, given.centered)
    return ratio_evidence(given, subject, None, lambda: value(given, lots))


def is_pf(given: ClusterSubmission, file: File) -> bool:
    """If all rows are 0 apart, a loss is a multiple of the distance to the center. Each agent is
    then best off at its nearest center, and the core asks just what PF asks.
    """
    if file["axiom"] != "core" or not all(loss.to_center for loss in given.losses.values()):
        return False
    return "distances" in file and all(row and not any(row) for row in given.geometry.rows)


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
