"""The usual clustering algorithms, which promise no fairness: k-means and k-medoids."""

from typing import Any

import numpy as np
from scipy.cluster.vq import vq
from scipy.sparse import csc_array, csr_array
from scipy.spatial.distance import cdist

from propfair.effort import UNLIMITED, Effort
from propfair.errors import InputError
from propfair.instances.arithmetic import Agents, Floats
from propfair.instances.categories import has_text
from propfair.instances.gate import is_sparse
from propfair.instances.great_circle import ANGLE_UNITS, angles
from propfair.instances.instance import Instance
from propfair.instances.sparse_points import narrowed

_STARTS = 10
# Past this many rows, the starts run on a sample, and the best takes a few steps on all the rows.
_MANY_ROWS, _SAMPLE, _LAST_STEPS = 200_000, 30_000, 20
_BLOCK_ENTRIES = 1 << 22
_PAM_CANDIDATES = 2_000  # past this many agents, medoids are chosen from a sample of this size


def kmeans(
    instance: Instance, k: int, seed: int = 0, effort: Effort = UNLIMITED
) -> tuple[Agents, Floats]:
    """Labels and centers: the best of ten runs of Lloyd's algorithm from k-means++ seeds.

    SciPy does the work, because importing scikit-learn takes longer than most audits.
    Places on the Earth are clustered as vectors in space, and the means raised to the surface.
    Rows count by their weights.
    """
    if instance.points is None or instance.space is None:
        raise InputError("k-means needs points, not distances: use kmedoids")
    if has_text(instance.points):
        raise InputError("k-means needs numbers, but some columns hold text: use kmedoids")
    on_earth = instance.metric in ANGLE_UNITS
    given = instance.space.coordinates if on_earth else instance.points.astype(np.float64)
    points = narrowed(given)[0] if is_sparse(given) else given - given.mean(axis=0)
    points = points / (abs(points).max() or 1)
    random, mass = np.random.default_rng(seed), _mass(instance)
    if instance.n <= _MANY_ROWS:
        centers = _best_start(points, mass, k, random, effort)
    else:
        rows, drawn = _sample(mass, min(instance.n, max(_SAMPLE, 10 * k)), random)
        centers = _best_start(points[rows], drawn[rows] / drawn.max(), k, random, effort)
        centers = _lloyd(points, mass, centers, effort, _LAST_STEPS)
    labels = _nearest(points, centers)[0]
    if len(used := np.unique(labels[instance.agents])) < centers.shape[0]:
        labels = _nearest(points, centers[used])[0]
    labels = by_first_member(labels)
    if is_sparse(given):
        return labels, _means(given, mass, labels)
    clusters = (np.flatnonzero((labels == x) & (mass > 0)) for x in range(labels.max() + 1))
    means = np.array([_mean(given[members], mass[members]) for members in clusters])
    return labels, angles(means, instance.metric, instance.columns) if on_earth else means


def _best_start(
    points: Any, mass: Floats, k: int, random: np.random.Generator, effort: Effort
) -> Any:
    best, least = None, np.inf
    for _ in range(_STARTS):
        seeds = _spread_seeds(points, mass, k, random, effort if best is None else UNLIMITED)
        centers = _lloyd(points, mass, seeds, effort)
        if (inertia := float(_nearest(points, centers)[1] @ mass)) < least * (1 - 1e-12):
            best, least = centers, inertia
        if not effort.seconds_left:
            break
    return best


def _nearest(points: Any, centers: Any) -> tuple[Agents, Floats]:
    """Each point's nearest center, and its squared distance from there."""
    labels, squares, height = [], [], _BLOCK_ENTRIES // centers.shape[0] + 1
    for start in range(0, points.shape[0], height):
        block = _squares(points[start : start + height], centers)
        labels.append(block.argmin(axis=1))
        squares.append(block[np.arange(len(block)), labels[-1]])
    return np.concatenate(labels), np.concatenate(squares)


def _mass(instance: Instance) -> Floats:
    """The weight of each row, as a share of the largest."""
    return instance.copies / instance.copies.max()


def _squares(left: Any, right: Any) -> Floats:
    """Squared distances. Sparse ones are rough, which only a heuristic can afford."""
    if not is_sparse(left):
        return cdist(left, right, "sqeuclidean")
    ones = np.ones(left.shape[1])  # so that the lengths round as the products do
    lengths = (left.power(2) @ ones)[:, None] + right.power(2) @ ones
    return (lengths - 2 * (left @ right.T).toarray()).clip(0)


def _means(points: Any, mass: Floats, labels: Agents) -> Any:
    """The mean of each cluster that has any mass."""
    sizes = np.bincount(labels, mass)
    members = csc_array((mass, labels, np.arange(len(mass) + 1)))
    if not is_sparse(points):
        return (members @ points)[sizes > 0] / sizes[sizes > 0, None]
    narrow, used = narrowed(points)  # a product takes memory for every column
    sums = (members.tocsr() @ narrow)[sizes > 0].sorted_indices()
    means = sums.data / sizes[sizes > 0].repeat(np.diff(sums.indptr))
    return csr_array((means, used[sums.indices], sums.indptr), (sums.shape[0], points.shape[1]))


def _lloyd(
    points: Floats, mass: Floats, centers: Floats, effort: Effort, steps: float = np.inf
) -> Floats:
    """SciPy's own loop cannot be stopped. A center that loses all its points is dropped."""
    spread = np.inf
    while effort.seconds_left and (steps := steps - 1) >= 0:
        if is_sparse(points):
            labels, squares = _nearest(points, centers)
            distances = squares**0.5
        else:
            labels, distances = vq(points, centers, check_finite=False)
        centers = _means(points, mass, labels)
        if abs(spread - (spread := distances @ mass / mass.sum())) <= 1e-9:
            break
    return centers


def _mean(points: Floats, mass: Floats) -> Floats:
    """The mean of copies of one point is that point, to the last bit."""
    return points[0] + np.average(points - points[0], axis=0, weights=mass)


def _spread_seeds(
    points: Floats, mass: Floats, k: int, random: np.random.Generator, effort: Effort
) -> Floats:
    """Greedy k-means++: the best of a few draws each time. It stops if no point is left apart."""
    seeds = [int(random.choice(len(mass), p=_chances(mass)))]
    nearest = mass * _squares(points[seeds], points)[0]
    while len(seeds) < k and nearest.any():
        effort.check()
        draws = random.choice(len(mass), 2 + int(np.log(k)), p=nearest / nearest.sum())
        trials = np.minimum(nearest, mass * _squares(points[draws], points))
        best = trials.sum(axis=1).argmin()
        seeds.append(int(draws[best]))
        nearest = trials[best]
    return points[seeds]


def _chances(mass: Floats) -> Floats | None:
    """None for equal weights, with which NumPy draws in another way."""
    return None if mass.min() == 1 else mass / mass.sum()


def by_first_member(labels: Agents) -> Agents:
    _, first, codes = np.unique(labels, return_index=True, return_inverse=True)
    return first.argsort().argsort()[codes]


def kmedoids(
    instance: Instance, k: int, seed: int = 0, effort: Effort = UNLIMITED
) -> tuple[Agents, Agents]:
    """Labels and medoids by PAM: build greedily, then make the best swap until none helps."""
    agents, mass = instance.agents, _mass(instance)
    if len(agents) > (size := max(_PAM_CANDIDATES, k)):
        agents, mass = _sample(mass, size, np.random.default_rng(seed))
    # A row for each possible medoid, with what it would cost each agent.
    distances = np.multiply(instance.float_block(agents, effort).T, mass[agents], order="C")
    medoids = np.sort(agents[_swapped(distances, _built(distances, k, effort), effort)])
    nearest = [block.argmin(axis=1) for _, block in instance.blocks(instance.everyone, medoids)]
    return np.concatenate(nearest), medoids


def _sample(mass: Floats, size: int, random: np.random.Generator) -> tuple[Agents, Floats]:
    """Some rows, and what each row then stands for. A heavy one may be drawn many times."""
    chances = _chances(mass)
    drawn = random.choice(len(mass), size, replace=chances is not None, p=chances)
    return np.unique(drawn), np.bincount(drawn).astype(np.float64)


def _built(distances: Floats, k: int, effort: Effort) -> list[int]:
    medoids = [int(distances.sum(axis=1).argmin())]
    nearest = distances[medoids[0]]
    while len(medoids) < k and nearest.any():
        effort.check()
        medoids.append(int(np.minimum(distances, nearest).sum(axis=1).argmin()))
        nearest = np.minimum(nearest, distances[medoids[-1]])
    return medoids


def _swapped(distances: Floats, medoids: list[int], effort: Effort) -> list[int]:
    while len(medoids) > 1 and effort.seconds_left:
        to_medoids = distances[medoids]
        nearest, second = np.partition(to_medoids, 1, axis=0)[:2]
        members = to_medoids.argmin(axis=0)[:, None] == np.arange(len(medoids))
        added = np.minimum(distances, nearest)  # each agent's distance once a candidate is added
        orphaned = np.minimum(distances, second) - added  # and more, if its own medoid goes
        costs = added.sum(axis=1)[:, None] + orphaned @ members
        candidate, leaving = np.unravel_index(costs.argmin(), costs.shape)
        if not costs[candidate, leaving] < nearest.sum() * (1 - 1e-12):
            break
        medoids[leaving] = int(candidate)
    return medoids
