"""The referee's checker: `python verify.py FILE` confirms or refutes a certificate.

It needs only the standard library and shares no code with the solvers. Part 1 reads the file,
part 2 is all that the value of an instance needs, and part 3 checks saved audits.

Integers and "p/q" strings are exact. Only a file with floats, or with square roots that must be
summed, is checked in floating point, to a relative 1e-8, and the verdict then says so.
"""

import json
import math
import operator
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import get_close_matches
from fractions import Fraction
from functools import cache
from itertools import islice, product
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

Number = Any  # an int, a Fraction or a float
Group = tuple[int, ...]  # how many agents it takes from each location
Show = Callable[[Sequence[Group], str, Group, str], object]  # clusters, loss, coalition, gain
Progress = Callable[[str], object]
T = TypeVar("T")

MAX_GROUPS, MAX_CLUSTERINGS = 1_000_000, 3_000_000
MAX_STEPS = 40_000_000  # distances looked up in one pass over all groups
TOLERANCE = 1e-8
INF = math.inf
PATIENCE = 2  # seconds that a loop may run in silence
CONFIRMED, REFUTED, REFUSED, PARTLY_CONFIRMED, INTERRUPTED = 0, 1, 2, 4, 130

COMMON_KEYS = ("format", "claim", "k", "value", "lower", "upper", "counts", "distances", "points")
KEYS = {
    "instance-value": ("axiom", "losses", "table"),
    "clustering-ratio": ("axiom", "losses", "table", "labels", "coalition"),
    "algorithm-ratio": ("axiom", "losses", "table", "labels", "coalition", "algorithm"),
    "centers-ratio": ("axiom", "centers", "candidates", "coalition"),
    "misreport": ("agent", "report"),
}


class Refused(ValueError):
    """The file is malformed or too large: nothing is confirmed and nothing refuted."""


class Refuted(Exception):
    """The claim is false."""


class Verdict(NamedTuple):
    lines: list[str]
    value: str | None  # what the check itself computed, if it confirmed both bounds
    status: int  # CONFIRMED, or PARTLY_CONFIRMED if the file claims more than was checked


def require(condition: object, problem: str, error: type[Exception] = Refused) -> None:
    if not condition:
        raise error(problem)


# 1. The file


def read(path: str | Path) -> Any:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        for key, count in Counter(key for key, _ in pairs).items():
            require(count == 1, f"the key {key!a} is repeated: keep one")
        return dict(pairs)

    def without_underflow(text: str) -> float:
        if (value := float(text)) == 0 and text.lower().partition("e")[0].strip("-0."):
            raise Refused(f"{text} is too small for a float")
        return value

    try:
        text = Path(path).read_bytes()
        return json.loads(text, object_pairs_hook=without_repeats, parse_float=without_underflow)
    except Refused:
        raise
    except (ValueError, RecursionError) as error:
        raise Refused(f"the file is not JSON: {error}") from None


def ignored_keys(file: dict[str, Any]) -> list[str]:
    """The keys that this kind of claim does not read. A slip would drop a claim, so is refused."""
    known = [*COMMON_KEYS, *KEYS[file["claim"]], *["metric"] * ("points" in file)]
    ignored = [key for key in file if key not in known]
    for key in ignored:
        bounds = [side for side in ("value", "lower", "upper") if key.lower().startswith(side)]
        for meant in bounds or get_close_matches(key.lower(), known, 1, 0.75):
            raise Refused(f"the key {key!a} looks like a slip for {meant!a}: correct or rename it")
    return ignored


def number(entry: Any) -> Number:
    if isinstance(entry, str):
        require("e" not in entry.lower(), f"write {entry!r} without an exponent")
        return INF if entry == "inf" else Fraction(entry)
    safe = type(entry) is float and (entry == 0 or 1e-300 < abs(entry) <= 1e300)
    if type(entry) is not int and not safe:
        raise Refused(f"{entry!r} is not a number, or is at the edge of the range of floats")
    return entry


def numbers(row: Any) -> tuple[Number, ...]:
    entries = tuple(map(number, row if isinstance(row, list) else [row]))
    require(INF not in entries, "distances and coordinates must be finite")
    return entries


def whole(entry: Any, what: str, low: int, high: float) -> int:
    require(type(entry) is int and low <= entry <= high, f"{what} cannot be {entry!r}")
    return entry


class Claim:
    """A certificate's agents, distances and bounds."""

    def __init__(self, file: dict[str, Any], progress: Progress | None) -> None:
        self.progress = progress
        require(len({"distances", "points", "table"} & {*file}) == 1, "give distances or points")
        self.file, self.points = file, "points" in file
        self.table: Any = file.get("table")
        self.axiom, self.losses = file.get("axiom"), file.get("losses", [])
        given = file.get("points", file.get("distances")) or [None] * len(file["counts"])
        self.rows: list[Any] = [None if row is None else numbers(row) for row in given]
        copies = file.get("counts", [1] * len(given))
        require(len(copies) == len(given), "there must be one count for each row")
        self.n = sum(whole(count, "a count", 0, INF) for count in copies)
        require(self.n <= 10**6, f"{self.n} agents are too many")
        if self.table is not None:
            require({*copies} == {1}, "a table of losses takes one agent to a row")
            whole_rows = all(len(row) == key.count(",") + 1 for key, row in self.table.items())
            require(whole_rows, "the table must give one loss for each member of a group")
            lowest = min(number(x) for row in self.table.values() for x in row)
            require(lowest >= 0, "a loss is negative", Refuted)
        self.k = whole(file["k"], f"with {self.n} agents, k", 1, self.n)
        self.quota = -(-self.n // self.k)

        listed = [site for key in ("centers", "candidates") for site in file.get(key) or []]
        sites = [site for site in listed if isinstance(site, list)]
        first: dict[Any, int] = {}  # agents share a location if no distance tells them apart
        homes = [
            first.setdefault((row or a, *(site[a] for site in sites if not self.points)), a)
            for a, row in enumerate(self.rows)
        ]
        self.home = [a for a, count in zip(homes, copies, strict=True) for _ in range(count)]
        self.locations, self.counts = zip(*sorted(Counter(self.home).items()), strict=True)

        self.metric = file.get("metric", "euclidean") if self.points else None
        width = len(self.rows[0] if self.points else self.rows)
        require(all(row is None or len(row) == width for row in self.rows), "rows are ragged")
        require(self.metric in (None, *METRICS), f"unknown metric {self.metric!r}")
        if self.metric == "euclidean" and width == 1:
            self.metric = "cityblock"
        entries = [*filter(None, self.rows), *sites, *(self.table or {}).values()]
        self.floats = any(type(x) is float for row in entries for x in row)
        # Where only quotients of single distances matter, their exact squares will do.
        summed = "average" in self.losses or self.axiom == "transferable-core"
        self.squared = self.metric == "euclidean" and not self.floats and not summed
        self.floats |= self.metric == "euclidean" and summed

        require("value" not in file or not {"lower", "upper"} & {*file}, "give value or bounds")
        self.written = [file.get("value", file.get(side)) for side in ("lower", "upper")]
        self.inexact = self.floats or float in map(type, self.written)
        slack = 1 + Fraction(TOLERANCE) if self.inexact else 1
        self.lower = self.bound(1 if self.written[0] is None else self.written[0]) / slack
        self.upper = self.bound("inf" if self.written[1] is None else self.written[1]) * slack
        require(None in self.written or self.lower <= self.upper, "lower is above upper")

    def bound(self, written: Any) -> Number:
        root = isinstance(written, str) and written.startswith("sqrt(") and written.endswith(")")
        require(self.squared or not root, "a square root needs exact Euclidean points")
        value = number(written[5:-1] if root else written)
        require(value >= 0, "a ratio cannot be negative")
        return value if value == INF else Fraction(value) ** (2 if self.squared and not root else 1)

    def counted(self, items: Iterable[T], noun: str, total: int = 0) -> Iterator[T]:
        """The items, with a report now and then if the loop over them is slow."""
        due = time.monotonic() + PATIENCE
        for done, item in enumerate(items, 1):
            yield item
            if self.progress and time.monotonic() >= due:
                self.progress(
                    f"Checked {done:,} of {total or operator.length_hint(items):,} {noun}."
                )
                due = time.monotonic() + PATIENCE

    def text(self, ratio: Number) -> str:
        if not self.squared or ratio == INF:
            return f"{float(ratio):.12g}" if self.floats else str(ratio)
        root = Fraction(math.isqrt(ratio.numerator), math.isqrt(ratio.denominator))
        return str(root) if root * root == ratio else f"sqrt({ratio})"

    def between(self, p: Sequence[Number], q: Sequence[Number]) -> Number:
        if self.metric == "euclidean" and self.floats:
            return math.hypot(*map(operator.sub, p, q))
        size = METRICS[self.metric]([abs(x - y) for x, y in zip(p, q, strict=True)])
        require(not self.floats or 1e-300 < size <= 1e300 or p == q, "a distance is out of range")
        return size

    def distance(self, a: int, b: int) -> Number:
        return self.between(self.rows[a], self.rows[b]) if self.points else self.rows[a][b]

    def check_distances(self, triangles: bool) -> None:
        if self.table is not None or (self.points and self.metric != "sqeuclidean"):
            return
        known = [a for a, row in enumerate(self.rows) if row is not None]
        d, slack = self.distance, 1 + TOLERANCE if self.floats else 1
        for a in [] if self.points else known:
            require(d(a, a) == 0 == min(self.rows[a]), f"row {a} is no row of distances", Refuted)
            same = all(self.rows[a][b] == self.rows[b][a] for b in known)
            require(same, f"row {a} differs from column {a}", Refuted)
        require(not triangles or len(self.rows) <= 300, "too many rows to check each triangle")
        triples = product(range(len(self.rows)) if triangles else [], repeat=3)
        for a, b, c in self.counted(triples, "triangles", len(self.rows) ** 3):
            if d(a, c) > (d(a, b) + d(b, c)) * slack:
                raise Refuted(
                    f"the triangle inequality fails: d({a},{c}) = {d(a, c)} is more than "
                    f"d({a},{b}) + d({b},{c}) = {d(a, b)} + {d(b, c)}"
                )


METRICS: dict[Any, Callable[[list[Number]], Number]] = {
    "cityblock": sum,
    "chebyshev": max,
    "euclidean": lambda gaps: sum(gap * gap for gap in gaps),
    "sqeuclidean": lambda gaps: sum(gap * gap for gap in gaps),
}


# 2. The value of an instance

WHOLE = math.lcm(*range(1, 65))  # exact averages are scaled by this, since integers are faster


def gain(old: Number, new: Number) -> Number:
    if old <= new:
        return Fraction(1)
    if new == 0 or old == INF:
        return INF
    return old / new if float in (type(old), type(new)) else Fraction(old, new)


def loss(claim: Claim, kind: str, a: int, group: dict[int, int]) -> Number:
    """The loss at location a in a group, which maps locations to numbers of agents."""
    if kind == "arbitrary":
        return number(claim.table[",".join(map(str, sorted(group)))][sorted(group).index(a)])
    if kind == "max":
        return max(claim.distance(a, b) for b in group)
    total, size = sum(claim.distance(a, b) * m for b, m in group.items()), sum(group.values())
    if claim.floats:
        return total / size
    return total * (WHOLE // size) if WHOLE % size == 0 else Fraction(total * WHOLE, size)


def compared(axiom: Any, pairs: list[tuple[Number, Number]]) -> list[tuple[Number, Number]]:
    """The core compares each member's old and new loss, FJR the least old with the largest new."""
    if axiom == "core":
        return pairs
    return [(min(old for old, _ in pairs), max(new for _, new in pairs))]


def groups(counts: Sequence[int]) -> Iterator[Group]:
    return product(*(range(count + 1) for count in counts))


def clusterings(rest: Group, k: int, ceiling: Group) -> Iterator[tuple[Group, ...]]:
    """Every split of `rest` into at most k clusters, in falling lexicographic order."""
    if rest <= ceiling:
        yield (rest,)
    lead = next(place for place, count in enumerate(rest) if count)
    for first in groups(rest) if k > 1 else []:
        if first > ceiling:
            break
        if first[lead] and first != rest:
            others = tuple(have - taken for have, taken in zip(rest, first, strict=True))
            for more in clusterings(others, k - 1, first):
                yield (first, *more)


def count_clusterings(counts: Sequence[int], k: int) -> int:
    """By Burnside's lemma, summing over the cycle types of permutations of the k clusters."""

    def fixed(left: int, cycles: tuple[int, ...], ways: list[int]) -> Fraction:
        total = Fraction(0 if left else math.prod(ways[count] for count in counts))
        for length in range(1, min((left, *cycles)) + 1):
            more = list(ways)  # more[c]: the ways to share out c agents evenly along each cycle
            for count in range(length, len(more)):
                more[count] += more[count - length]
            longer = (*cycles, length)
            total += fixed(left - length, longer, more) / (length * longer.count(length))
        return total

    return int(fixed(k, (), [1] + [0] * max(counts)))


def enumerable(counts: Sequence[int], k: int | None = None) -> bool:
    """Whether all groups, and all clusterings too if k is given, are few enough to list."""
    most = min(MAX_GROUPS, MAX_STEPS // len(counts) ** 2)
    if len(counts) > 30 or math.prod(c + 1 for c in counts) > most:
        return False
    small = k is None or (k <= 20 and sum(counts) <= 1000)
    return small and (k is None or count_clusterings(counts, k) <= MAX_CLUSTERINGS)


def least_ratio(claim: Claim, candidates: Iterable[Sequence[Group]], show: Show | None) -> Number:
    """The least ratio of the candidate clusterings. It is exact if within the claimed bounds."""

    @cache
    def members(kind: str, group: Group) -> list[tuple[int, int, Number]]:
        present = {a: count for a, count in zip(claim.locations, group, strict=True) if count}
        places = [place for place, count in enumerate(group) if count]
        return [(i, group[i], loss(claim, kind, claim.locations[i], present)) for i in places]

    def ratio(kind: str, group: Group, losses: list[tuple[int, int, Number]]) -> Number:
        both = [(current[kind][i][-count], new) for i, count, new in losses]
        return min(gain(old, new) for old, new in compared(claim.axiom, both))

    def reaching(target: Number) -> Iterator[int]:
        """The positions of the deviations that gain `target` or more, and more than 1.

        At each location a group takes the agents who lose most, so the last one decides.
        """
        p, q = (
            (1, 0) if target == INF else (target, 1) if claim.floats else target.as_integer_ratio()
        )
        for index, (kind, _, losses) in enumerate(deviations):
            both = [(current[kind][i][-count], new) for i, count, new in losses]
            for old, new in compared(claim.axiom, both):
                if not (old > new and (old == INF or old * q >= new * p)):
                    break
            else:
                yield index

    entitled = sorted((g for g in groups(claim.counts) if sum(g) >= claim.quota), key=sum)
    deviations = [
        (kind, group, members(kind, group))
        for group in claim.counted(entitled, "groups")
        for kind in claim.losses
    ]
    least = max(claim.upper, 1) * Fraction(1_000_001, 1_000_000)  # anything above the claim
    for clusters in candidates:
        current: dict[str, list[list[Number]]] = {}  # the losses at each location, rising
        for kind in claim.losses:
            current[kind] = [[] for _ in claim.counts]
            for cluster in clusters:
                for i, count, old in members(kind, cluster):
                    current[kind][i] = sorted(current[kind][i] + [old] * count)
        index = next(reaching(least), None)
        if index is None:
            gaining = claim.counted(list(reaching(1)), "groups that gain")
            best = max(
                (deviations[i] for i in gaining), key=lambda d: ratio(*d), default=deviations[0]
            )
            least = ratio(*best)
        else:  # it is the first to be tried on the next clustering
            deviations.insert(0, best := deviations.pop(index))
        if show:
            show(clusters, *best[:2], claim.text(ratio(*best)))
        if least < claim.lower:
            raise Refuted(f"the clustering {list(clusters)} has ratio {claim.text(least)}")
        if least == 1:
            break
    return least


def instance_value(claim: Claim, show: Show | None) -> Number:
    require(enumerable(claim.counts, claim.k), "the instance is too large to enumerate")
    claim.check_distances(triangles=True)
    every, total = (
        clusterings(claim.counts, claim.k, claim.counts),
        count_clusterings(claim.counts, claim.k),
    )
    return least_ratio(claim, claim.counted(every, "clusterings", total), show)


# 3. Saved audits. Each returns the gain of the coalition, and the ratio if it can enumerate.


def coalition_of(claim: Claim) -> list[int]:
    agents = [whole(i, "a member", 0, claim.n - 1) for i in claim.file.get("coalition", [])]
    require(len({*agents}) == len(agents), "the coalition lists an agent twice", Refuted)
    return agents


def clustering_ratio(claim: Claim, show: Show | None) -> tuple[Number, Number]:
    labels, agents = claim.file["labels"], coalition_of(claim)
    require(
        isinstance(labels, list) and len(labels) == claim.n,
        "there must be one label for each agent",
    )
    require(not 0 < len(agents) < claim.quota, "the coalition is under the quota", Refuted)
    clusters: dict[Any, Counter[int]] = {label: Counter() for label in labels}
    require(len(clusters) <= claim.k, "the labels name more than k clusters", Refuted)
    for label, a in zip(labels, claim.home, strict=True):
        clusters[label][a] += 1
    group, attained = Counter(claim.home[i] for i in agents), Fraction(1)
    for kind in claim.losses if agents else []:
        kinds_of_member = {(claim.home[i], labels[i]) for i in agents}
        pairs = [
            (loss(claim, kind, a, clusters[label]), loss(claim, kind, a, group))
            for a, label in claim.counted(kinds_of_member, "members")
        ]
        attained = max(attained, min(gain(*pair) for pair in compared(claim.axiom, pairs)))
    complete = len(claim.table) == 2**claim.n - 1 if claim.table else None not in claim.rows
    if not complete or not enumerable(claim.counts):
        return attained, None
    given = [tuple(cluster[a] for a in claim.locations) for cluster in clusters.values()]
    return attained, least_ratio(claim, [given], show)


def centers_ratio(claim: Claim) -> tuple[Number, Number]:
    n, k, quota, axiom = claim.n, claim.k, claim.quota, claim.axiom

    def site(entry: Any) -> Callable[[int], Number]:
        """An agent's position, coordinates, or a distance for each row."""
        if not isinstance(entry, list):
            b = claim.home[whole(entry, "a center's agent", 0, n - 1)]
            return lambda a: claim.distance(a, b)
        row = numbers(entry)
        require(len(row) == len(claim.rows[0] if claim.points else claim.rows), "a site is ragged")
        require(claim.points or min(row) >= 0, "a distance is negative", Refuted)
        return (lambda a: claim.between(claim.rows[a], row)) if claim.points else row.__getitem__

    centers = [site(x) for x in claim.file["centers"]]
    require(0 < len(centers) <= k, "there must be from 1 to k centers")
    candidates = [site(entry) for entry in claim.file.get("candidates") or []]
    require(candidates or axiom in ("prf", "up", "individual-fairness"), "candidates are missing")
    nearest = cache(lambda a: min(x(a) for x in centers))

    def each(sites: list[T]) -> Iterator[T]:
        return claim.counted(sites, "candidates")

    def pf(group: list[int]) -> Number:
        """A candidate is passed over as soon as too many members fail to beat the best gain."""
        best, spare = Fraction(1), len(group) - quota
        losses = sorted((nearest(a), a) for a in claim.counted(group, "members"))
        for c in each(candidates):
            failing = (i for i, (old, a) in enumerate(losses) if gain(old, c(a)) <= best)
            last = next(islice(failing, spare, None), None)
            if last is None:
                best = sorted(gain(old, c(a)) for old, a in losses)[-quota]
            else:  # that member is likely to fail again
                losses.insert(0, losses.pop(last))
        return best

    def served(group: list[int]) -> list[Number]:
        return sorted(min(map(x, group)) for x in claim.counted(centers, "centers")) + [INF] * k

    def prf(group: list[int], seats: int) -> Number:
        if candidates:
            owed = sorted(max(map(c, group)) for c in each(candidates))[:seats]
        else:
            owed = [
                max(claim.distance(a, b) for a in claim.counted(group, "members") for b in group)
            ] * seats
        return max(map(gain, served(group), owed), default=1)

    unchosen = list(candidates)
    if candidates and axiom in ("prf", "up", "mpjr+", "dc-mpjr+"):
        require(len(candidates) >= k, "there are fewer than k candidates")
        known = [a for a in claim.locations if claim.rows[a] is not None]
        for x in claim.counted(centers, "centers"):  # each center uses up one copy of a candidate
            copy = next((c for c in unchosen if all(c(a) == x(a) for a in known)), x)
            require(copy is not x, "a center is not drawn from the candidates", Refuted)
            unchosen.remove(copy)

    def best_gain(group: list[int]) -> Number:
        """For the axioms in WITHIN this is the best gain of any part of the group."""
        seats = len(group) * k // n
        if axiom == "individual-fairness":
            radii = {
                a: sorted(claim.distance(a, b) for b in claim.home)[quota - 1]
                for a in claim.counted(group, "members")
            }
            return max((gain(nearest(a), radius) for a, radius in radii.items()), default=1)
        if not seats:
            return 1
        if axiom == "prf":
            return prf(group, seats)
        if axiom == "up":
            best = max(
                prf([a], count // quota)
                for a, count in claim.counted(Counter(group).items(), "locations")
            )
            return INF if best > 1 + (1e-9 if claim.inexact else 0) else 1
        if axiom == "pf":
            return pf(group)
        if axiom == "transferable-core":
            old = sum(map(nearest, claim.counted(group, "members")))
            return gain(old, min(sum(map(c, group)) for c in each(candidates)))
        reach = {c: max(map(c, group)) for c in each(unchosen)}
        if axiom == "dc-mpjr+":  # the group must be a whole ball
            balls = {c: sum(c(a) <= reach[c] for a in claim.home) for c in each(unchosen)}
            reach = {c: r for c, r in reach.items() if balls[c] == len(group)}
        return gain(served(group)[seats - 1], min(reach.values(), default=INF))

    attained = best_gain([claim.home[i] for i in coalition_of(claim)])
    sites = len(centers) + (len(candidates) or n)
    if None in claim.rows:
        return attained, None
    if axiom in WITHIN:
        return attained, best_gain(claim.home) if n * sites <= MAX_STEPS / 10 else None
    few = len(claim.counts) <= 30 and math.prod(c + 1 for c in claim.counts) * n * sites
    if not few or few > MAX_STEPS:
        return attained, None
    spelled = (Counter(dict(zip(claim.locations, g, strict=True))) for g in groups(claim.counts))
    return attained, max(
        best_gain(list(group.elements()))
        for group in claim.counted(spelled, "groups", few // (n * sites))
    )


WITHIN = ("pf", "up", "individual-fairness")
CENTER_AXIOMS = (*WITHIN, "prf", "transferable-core", "mpjr+", "dc-mpjr+")


def sear(claim: Claim, homes: list[int]) -> list[int]:
    """Where SEAR opens centers. Each agent has weight k, a center costs n, the nearest pay."""
    agents = range(claim.n)
    d = [[claim.distance(a, b) for b in homes] for a in homes]
    weight, closed, opened = [claim.k] * claim.n, list(agents), []
    for radius in claim.counted(sorted({x for row in d for x in row}), "radii"):
        while closed:
            support = {c: sum(weight[i] for i in agents if d[c][i] <= radius) for c in closed}
            chosen, price = max(closed, key=support.__getitem__), claim.n
            if support[chosen] < price:
                break
            closed.remove(chosen)
            opened.append(homes[chosen])
            for i in sorted(agents, key=d[chosen].__getitem__):
                weight[i], price = max(0, weight[i] - price), max(0, price - weight[i])
    return opened


def misreport_gain(claim: Claim) -> Number:
    require(claim.n <= 64, "the instance is too large to run SEAR on")
    claim.check_distances(triangles=True)
    liar, reported = whole(claim.file["agent"], "agent", 0, claim.n - 1), list(claim.home)
    reported[liar] = whole(claim.file["report"], "report", 0, len(claim.rows) - 1)
    honest, lying = (
        min(claim.distance(claim.home[liar], center) for center in sear(claim, homes))
        for homes in (claim.home, reported)
    )
    return gain(honest, lying)


def check(file: dict[str, Any], show: Show | None, progress: Progress | None) -> Verdict:
    require(isinstance(file, dict), "the certificate is malformed: it must be a JSON object")
    require(file["format"] == 1, f"format {file['format']!r} needs a later propfair")
    kind = file["claim"]
    require(kind != "instance", "the file holds an instance but claims nothing about it")
    require(kind in KEYS, f"unknown claim {kind!r}")
    ignored = ignored_keys(file)
    file = {key: entry for key, entry in file.items() if key not in ignored}
    claim, attained = Claim(file, progress), None
    require(claim.written != [None, None], "the file claims no value and no bound")
    subject = f"{claim.axiom} ratio"
    if kind in ("instance-value", "clustering-ratio", "algorithm-ratio"):
        known = {"arbitrary"} if claim.table is not None else {"average", "max"}
        require(claim.axiom in ("core", "fjr"), f"unknown axiom {claim.axiom!r}")
        require(claim.losses and {*claim.losses} <= known, f"unknown losses {claim.losses!r}")
        noun = "value" if kind == "instance-value" else "ratio"
        subject = f"{claim.axiom} {noun} under {' and '.join(claim.losses)} loss"
    if kind == "instance-value":
        value = instance_value(claim, show)
    elif kind == "misreport":
        subject, value = "gain from the misreport", misreport_gain(claim)
    elif kind == "centers-ratio":
        require(claim.axiom in CENTER_AXIOMS, f"unknown axiom {claim.axiom!r}")
        claim.check_distances(triangles=False)
        attained, value = centers_ratio(claim)
    else:
        claim.check_distances(triangles=kind == "algorithm-ratio")
        attained, value = clustering_ratio(claim, show)

    lower, upper = claim.written
    found = [x for x in (attained, value) if x is not None]
    require(max(found) <= claim.upper, f"the {subject} is above {upper}", Refuted)
    if file.get("coalition"):
        short = f"the coalition gains {claim.text(found[0])}, not {lower}"
        require(found[0] >= claim.lower, short, Refuted)
    unchecked = ["The algorithm is not checked, only the labels."] * ("algorithm" in file)
    if attained == INF:
        value = attained
    if value is not None:
        require(value >= claim.lower, f"the {subject} is {claim.text(value)}", Refuted)
        done = f"Confirmed, lower and upper bound: the {subject} is {claim.text(value)}."
    else:
        why = "it is too large to enumerate, or the file holds only the coalition's rows"
        proves = found[0] >= claim.lower > 1
        require(proves, f"no coalition proves a lower bound, and the upper is unchecked: {why}")
        done = f"Confirmed, lower bound only: the {subject} is at least {claim.text(attained)}."
        unchecked += [f"The upper bound is not checked: {why}."] * (claim.upper < INF)
    how = f"to a relative {TOLERANCE:g}" if claim.inexact else "in exact arithmetic"
    lines = [done, *unchecked, f"n = {claim.n}, k = {claim.k}, quota {claim.quota}; checked {how}."]
    lines += [f"Ignored keys: {', '.join(map(ascii, ignored))}."] * bool(ignored)
    status = PARTLY_CONFIRMED if unchecked else CONFIRMED
    return Verdict(lines, None if value is None else claim.text(value), status)


def verify(file: Any, show: Show | None = None, progress: Progress | None = None) -> Verdict:
    """Check a parsed certificate. Raises Refuted or Refused unless it confirms something."""
    try:
        return check(file, show, progress)
    except KeyError as missing:
        raise Refused(f"the certificate lacks {missing}") from None
    except Refused:
        raise
    except (
        ArithmeticError,
        AttributeError,
        IndexError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        raise Refused(f"the certificate is malformed: {error}") from None


def main(arguments: list[str]) -> int:
    try:
        require(len(arguments) == 1, "give one argument, the certificate's file")
        verdict = verify(read(arguments[0]), progress=lambda line: print(line, file=sys.stderr))
        print("\n".join(verdict.lines), flush=True)
    except Refuted as reason:
        print(f"Refuted: {reason}.")
        return REFUTED
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception as error:  # left to Python, it would exit with the status of a refutation
        print(f"Refused: {str(error) or type(error).__name__}.", file=sys.stderr)
        return REFUSED
    return verdict.status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
