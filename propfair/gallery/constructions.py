"""Constructions with known values. This is only data: checks.py recomputes each claim.

The theorems are those of Caragiannis, Micha and Shah (NeurIPS 2024). The instances were rebuilt or
found for this project, so the papers are not the source of these numbers.
"""

import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from numbers import Real
from typing import Any

import numpy as np

from propfair.errors import InputError
from propfair.instances.arithmetic import Number, typed_fraction
from propfair.instances.counts import check_whole
from propfair.instances.instance import Instance

FAR = 10**7
MAX_TAU = 200
_FINEST = 10**6  # the largest denominator of a parameter, so that `FAR` stays far


@dataclass(frozen=True)
class Claim:
    subject: str  # what is measured, as checks.py names it
    value: Number | tuple[Number, ...]
    axiom: str = ""
    loss: str = ""
    above: bool = False  # the claim is only that `value` is exceeded
    detail: Any = None  # the cost that is optimal, or the place that the last agent reports


@dataclass(frozen=True, eq=False)
class Example:
    instance: Instance
    k: int
    claims: list[Claim]
    labels: Sequence[int] | None = None
    centers: Any = None  # as `audit_prf` takes them
    candidates: Any = None


@dataclass(frozen=True)
class Construction:
    name: str
    build: Callable[..., Example]

    @property
    def shows(self) -> str:
        return " ".join(str(self.build.__doc__).split())

    @property
    def parameters(self) -> dict[str, Any]:
        """Each parameter of a family, with its default."""
        return {p.name: p.default for p in inspect.signature(self.build).parameters.values()}

    def example(self, **parameters: Any) -> Example:
        if unknown := [key for key in parameters if key not in self.parameters]:
            known = ", ".join(self.parameters) or "none"
            raise InputError(f"{self.name} has no parameter {unknown[0]!r}: it takes {known}")
        return self.build(**parameters)


GALLERY: dict[str, Construction] = {}


def find_construction(name: str) -> Construction:
    key = name.strip().lower().replace("_", "-").replace(" ", "-")
    if key not in GALLERY:
        raise InputError(f"the gallery has no {name!r}: choose {', '.join(GALLERY)}")
    return GALLERY[key]


def gallery_instance(name: str, **parameters: Any) -> Example:
    """The construction of this name, with its k and its claims.

    Parameters
    ----------
    name : str
        Such as "theorem-2" or "empty-core-line". `propfair gallery` lists them all.
    **parameters
        Those of a family, such as `tau`, the quota.

    Returns
    -------
    Example
        It has `instance`, `k` and `claims` and, where a claim is about them, `labels`, `centers`
        and `candidates`.

    Examples
    --------
    >>> import propfair as pf
    >>> example = pf.gallery_instance("empty-core-line")
    >>> example.instance.n, example.k, example.claims[0].value
    (12, 2, Fraction(15, 11))
    """
    return find_construction(name).example(**parameters)


def _entry(build: Callable[..., Example]) -> Callable[..., Example]:
    name = build.__name__.strip("_").replace("_", "-")
    GALLERY[name] = Construction(name, build)
    return build


def _line(*places: tuple[int, int]) -> Instance:
    """Pairs of a position and the number of agents there."""
    return Instance.from_points([position for position, count in places for _ in range(count)])


def _located(pairs: Sequence[Number], counts: Sequence[int], far: bool) -> Instance:
    """Locations with the distances AB, AC, …, BC, …, their agents, and then perhaps a far one."""
    table = np.zeros((len(counts), len(counts)), dtype=object)
    table[np.triu_indices(len(counts), 1)] = pairs
    place = np.repeat(np.arange(len(counts)), counts)
    distances = np.full((len(place) + far, len(place) + far), FAR, dtype=object)
    distances[: len(place), : len(place)] = (table + table.T)[np.ix_(place, place)]
    np.fill_diagonal(distances, 0)
    return Instance.from_distances(distances)


def _proportion(t: Number) -> Fraction:
    if isinstance(t, bool) or not (isinstance(t, Real) and 1 <= t * _FINEST <= _FINEST):
        raise InputError(f"t must be a number from 1/{_FINEST} to 1, not {t}")
    return typed_fraction(t).limit_denominator(_FINEST)


def _cyclic_loss(agent: int, group: frozenset[int]) -> Number:
    if len(group) == 1 or (agent < 3 and group == {agent, (agent + 1) % 3}):
        return 0
    return 1 if agent == 3 or group == {agent, (agent - 1) % 3} else math.inf


@_entry
def _theorem_1() -> Example:
    """Under arbitrary losses no clustering is within any factor of the core, but one is FJR."""
    claims = [Claim("value", math.inf, "core", "arbitrary"), Claim("value", 1, "fjr", "arbitrary")]
    return Example(Instance.from_losses(4, _cyclic_loss), 2, claims)


@_entry
def _theorem_2(tau: int = 4, x: Number | None = None) -> Example:
    """The average-loss core can be empty, by a factor that rises toward (1+√3)/2."""
    check_whole("tau", tau, 3, MAX_TAU)
    if x is None:
        # The side at which the two best clusterings tie, to two places.
        balanced = (math.sqrt(3 * tau**2 - 3 * tau + 1) - tau + 1) / 2
        x = {3: Fraction(5, 4), 4: Fraction(77, 50)}.get(tau, Fraction(round(100 * balanced), 100))
    if not (isinstance(x, Real) and 2 * tau <= 6 * x <= 3 * tau):
        raise InputError(f"x must be a number from tau/3 to tau/2, not {x}")
    side = Fraction(str(x))
    value = min(2 * (tau - 1 + side) / (2 * tau - 1), tau / (2 * side), side)
    instance = _located([1, side, side], [tau - 1, tau - 1, 1], far=True)
    return Example(instance, 2, [Claim("value", value, "core", "average")])


@_entry
def _theorem_3(tau: int = 5) -> Example:
    """GreedyCapture's core factors, 2τ−3 and 2, are tight."""
    check_whole("tau", tau, 3, MAX_TAU)
    claims = [
        Claim("greedy-capture", 2 * tau - 3, "core", "average"),
        Claim("greedy-capture", 2, "core", "max"),
        Claim("greedy-capture", 2, "fjr", "max"),
    ]
    return Example(_line((0, 1), (-1, tau - 2), (1, tau - 1), (2, 1), (FAR, 1)), 2, claims)


@_entry
def _corollary_1(tau: int = 6) -> Example:
    """GreedyCapture's average-loss FJR factor of 4 is tight."""
    check_whole("tau", tau, 4, MAX_TAU, step=2)
    instance = _line((0, 1), (-1, tau - 2), (1, tau // 2), (2, tau // 2), (FAR, 1))
    return Example(instance, 2, [Claim("greedy-capture", 4 - Fraction(6, tau), "fjr", "average")])


@_entry
def _lemma_1(tau: int = 6) -> Example:
    """SmallestAgentBall's factors, 4 and 2, are tight."""
    check_whole("tau", tau, 4, MAX_TAU, step=2)
    instance = _line((0, 1), (-1, tau - 2), (1, 1), (100, tau // 2), (101, tau // 2))
    claims = [Claim("ball", 4 - Fraction(6, tau), loss="average"), Claim("ball", 2, loss="max")]
    return Example(instance, 2, claims)


@_entry
def _theorem_6(vertices: int = 12, size: int = 4, seed: int = 0) -> Example:
    """A max-loss audit decides whether a random graph has a clique of this size."""
    import networkx as nx

    from propfair.gallery.gadgets import clique_gadget

    check_whole("vertices", vertices, 1, 60)
    check_whole("seed", seed, 0, 2**32)
    graph = nx.gnp_random_graph(vertices, 0.5, seed=seed)
    gadget = clique_gadget(graph, size)
    value = 2 if max(map(len, nx.find_cliques(graph))) >= size else 1
    claims = [Claim("labels", value, axiom, "max") for axiom in ("core", "fjr")]
    return Example(gadget.instance, gadget.k, claims, labels=gadget.labels.tolist())


@_entry
def _empty_core_line() -> Example:
    """The average-loss core can be empty on a line."""
    instance = _line((0, 1), (2, 5), (3, 5), (FAR, 1))
    return Example(instance, 2, [Claim("value", Fraction(15, 11), "core", "average")])


@_entry
def _kmeans_unfair() -> Example:
    """Optimal k-means, k-medoids and k-center clusterings can be unboundedly unfair."""
    claims = [
        Claim("optimal labels", math.inf, axiom, loss, detail=cost)
        for cost in ("k-means", "k-medoids", "k-center")
        for axiom in ("core", "fjr")
        for loss in ("average", "max")
    ]
    return Example(_line((0, 3), (1, 2), (100, 1)), 2, claims, labels=[0, 0, 0, 0, 0, 1])


@_entry
def _average_10() -> Example:
    """Ten agents on a line whose average-loss value is above (1+√3)/2."""
    instance = _line((0, 1), (3, 4), (5, 4), (1000, 1))
    return Example(instance, 2, [Claim("value", Fraction(40, 27), "core", "average")])


@_entry
def _average_24() -> Example:
    """24 agents at five locations whose average-loss value is above 1.56."""
    instance = _located([865, 172, 431, 835, 1000, 262], [1, 2, 9, 11], far=True)
    return Example(instance, 2, [Claim("value", Fraction(1441, 921), "core", "average")])


@_entry
def _max_9() -> Example:
    """Nine agents whose max-loss value is about 2^(1/4), above 2^(1/5)."""
    levels = "3324144 412401 33340 1243 440 22 0".replace(" ", "")
    pairs = [(1000, 1189, 1414, 1682, 2000)[int(level)] for level in levels]
    instance = _located(pairs, [1] * 8, far=True)
    return Example(instance, 3, [Claim("value", Fraction(1189, 1000), "core", "max")])


@_entry
def _fjr_both_8() -> Example:
    """Eight agents with no clustering that is FJR under both losses at once."""
    pairs = [1000, 905, 712, 819, 967, 297, 468, 276, 573, 576, 501, 276, 578, 468, 297]
    instance = _located(pairs, [1, 1, 1, 3, 1, 1], far=False)
    return Example(instance, 2, [Claim("value", Fraction(191, 156), "fjr", "both")])


@_entry
def _pf_without_up() -> Example:
    """Centers can satisfy PF and still fail UP and PRF."""
    claims = [
        Claim("centers", 1, "pf"),
        Claim("centers", math.inf, "up"),
        Claim("centers", math.inf, "prf"),
    ]
    return Example(_line((0, 10), (1, 1)), 11, claims, centers=[[0]] + [[1]] * 10)


@_entry
def _pf_unattainable() -> Example:
    """No choice of centers satisfies PF (Chen, Fain, Lyu and Munagala, 2019)."""
    near, apart = np.array([[4, 1, 2], [2, 4, 1], [1, 2, 4]]), np.full((3, 3), FAR)
    between = 3 - 3 * np.eye(3, dtype=int)  # by way of a candidate
    instance = Instance.from_distances(np.block([[between, apart], [apart, between]]))
    candidates = np.block([[near, apart], [apart, near]])
    return Example(instance, 3, [Claim("any centers", 2, "pf")], candidates=candidates)


@_entry
def _strong_prf_unattainable() -> Example:
    """No choice of centers satisfies PRF-II or PRF-III, though one satisfies PRF."""
    least = {"prf-ii": 2, "prf-iii": 2, "prf": 1}
    claims = [Claim("any centers", ratio, axiom) for axiom, ratio in least.items()]
    return Example(_line((0, 2), (2, 2)), 2, claims, candidates=[[0], [1], [1], [2]])


@_entry
def _three_circles() -> Example:
    """Every optimal k-means, k-median and k-center outcome violates discrete PRF."""
    compass = [(1, 0), (0, 1), (-1, 0), (0, -1)]
    circles = [(0, 1), (10, 1), (1000, 100)]
    points = [(x + radius * dx, radius * dy) for x, radius in circles for dx, dy in compass]
    costs = ("k-means", "k-median", "k-center")
    claims = [Claim("optimal centers", 1, "prf", above=True, detail=cost) for cost in costs]
    return Example(Instance.from_points(points), 3, claims, candidates=points)


@_entry
def _sear_factor_3() -> Example:
    """Unconstrained SEAR's PF factor of 3 is tight."""
    points = [4, -8, 1, -2, 7, 20]
    claims = [
        Claim("sear", 3, "pf"),
        Claim("sear opens", (4, -8, 7)),
        Claim("sear at the agents", 2, "pf"),
    ]
    return Example(Instance.from_points(points), 3, claims, candidates=[[x] for x in (*points, 0)])


@_entry
def _sear_factor_discrete(t: Number = Fraction(12, 29)) -> Example:
    """Discrete SEAR's PF factor of 1+√2 is tight, as t nears √2−1, and so is Greedy Capture's."""
    t = _proportion(t)
    p, q = t.as_integer_ratio()
    claims = [Claim(rule, min(1 / t, 2 + t), "pf") for rule in ("discrete sear", "center capture")]
    instance = Instance.from_points([-q, p, p + q, FAR])
    return Example(instance, 2, claims, candidates=[[p + q], [0], [FAR // 2]])


@_entry
def _prf_factor(t: Number = Fraction(9, 16)) -> Example:
    """The PF factor of (3+√17)/2 for unconstrained PRF is tight, as t nears (√17−3)/2."""
    t = _proportion(t)
    p, q = t.as_integer_ratio()
    claims = [Claim("centers", min(2 / t, 3 + t), "pf"), Claim("unconstrained centers", 1, "prf")]
    instance = Instance.from_points([[0, q], [0, -q], [p, 0]], metric="cityblock")
    center = [p + 2 * q, 0]
    return Example(instance, 1, claims, centers=[center], candidates=[[0, 0], center])


@_entry
def _equal_shares() -> Example:
    """The centers that Equal Shares picks with utility 1/d can violate discrete PRF."""
    claims = [Claim("centers", Fraction(3, 2), "prf")]
    instance = Instance.from_points([2, 8])
    return Example(instance, 2, claims, centers=[[6], [5]], candidates=[[0], [5], [6]])


@_entry
def _sear_manipulation() -> Example:
    """The agent at 10 moves SEAR's center from 4 to 7 by reporting 14."""
    claims = [Claim("sear opens", (4,)), Claim("sear opens after a lie", (7,), detail=14)]
    return Example(Instance.from_points([0, 4, 7, 10]), 1, claims)
