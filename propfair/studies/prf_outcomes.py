"""Centers that satisfy PRF, and are as far from PF as single swaps can take them.

A bound on every such outcome is hardly tested by SEAR's, which has a better bound of its own.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from propfair.audit.centers.prf import audit_prf
from propfair.instances.arithmetic import Agents, Floats
from propfair.reading.centers import as_candidates
from propfair.studies.trial import Trial

_TRIES = 3  # swaps that are audited from each outcome
_MOST_SWAPS = 4


def least_fair_prf_centers(trial: Trial, discrete: bool) -> Any:
    """Their coordinates. They are among the candidates and, unless `discrete`, the agents.

    The swaps begin at SEAR's centers, and each is taken only if an audit proves PRF for it.
    """
    instance, quota, offered = trial.instance, trial.quota, trial.candidates
    assert instance.points is not None
    sites = offered if discrete else np.vstack([instance.points, offered])
    distances = as_candidates(instance, sites, None).table().T.astype(float)

    def has_prf(chosen: Agents) -> bool:
        among = {"candidates": sites, "center_indices": chosen}
        given: Any = among if discrete else {"centers": sites[chosen]}
        return audit_prf(instance, **given, alpha=1, **trial.asked).upper <= 1

    serves = _serving(distances, quota.size, None if discrete else distances[: instance.n])
    chosen = trial.sear(discrete)
    for _ in range(_MOST_SWAPS):
        swaps = _worse_swaps(chosen, distances, distances[-len(offered) :], serves, quota.size)
        if (worse := next(filter(has_prf, islice(swaps, _TRIES)), None)) is None:
            break
        chosen = worse
    return sites[chosen]


def _serving(distances: Floats, size: int, between: Floats | None) -> Any:
    """For the quota of agents nearest to each site, whether each site could be its one center.

    Their spread is their diameter or, without the distances `between` agents, at most the radius.
    """
    groups = distances.argsort(axis=1, kind="stable")[:, :size]
    if between is None:
        spreads = np.take_along_axis(distances, groups, axis=1).max(axis=1)
    else:
        spreads = np.array([between[np.ix_(group, group)].max() for group in groups])
    return spreads >= np.array([distances[:, group].min(axis=1) for group in groups]).T


def _worse_swaps(
    chosen: Agents, distances: Floats, offers: Floats, serves: Any, size: int
) -> Iterator[Agents]:
    """The outcomes one swap away with a higher PF ratio, the highest first. Floats only guide."""

    def pf_ratio(nearest: Floats) -> float:
        with np.errstate(divide="ignore", invalid="ignore"):
            gains = np.nan_to_num(nearest / offers, nan=1.0)
        return float(np.partition(gains, -size)[:, -size].max())

    present, worse = pf_ratio(distances[chosen].min(axis=0)), []
    for place in range(len(chosen)):
        kept = np.delete(chosen, place)
        nearest = distances[kept].min(axis=0, initial=np.inf)
        suits = (serves | serves[kept].any(axis=0)).all(axis=1)
        suits[chosen] = False
        for site in np.flatnonzero(suits):
            if (ratio := pf_ratio(np.minimum(nearest, distances[site]))) > present:
                worse.append((ratio, np.r_[kept, site]))
    return (swapped for _, swapped in sorted(worse, key=lambda swap: -swap[0]))
