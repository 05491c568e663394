"""What a claim about a whole instance says of its distances, and the check of that.

Points that are 0 apart count as one point of a metric.
"""

from itertools import combinations, product
from operator import add

from .geometry import TOLERANCE
from .reading import File, Number, Refuted, require
from .submission import Submission

NORMS = ("cityblock", "chebyshev", "euclidean")
MAX_TRIANGLES = 300**3
WORDS = {
    "metric": "The space is one metric: the triangle inequality holds for all agents and sites.",
    "dual": "The space is two unrelated metrics (the dual loss): one among the agents, and one "
    "from agents to sites. Do not cite this as one metric.",
    "symmetric": "The space is taken as not a metric: the distances are symmetric, and the "
    "triangle inequality is neither claimed nor checked.",
    "directed": "The space is directed: symmetry and the triangle inequality are neither claimed "
    "nor checked.",
    "directed metric": "The space is directed: the triangle inequality holds, and symmetry is "
    "neither claimed nor checked.",
    "table": "The losses are arbitrary, and not a metric.",
}


def check_space(given: Submission, file: File, centered: bool = False) -> None:
    """`centered` says that the loss adds a distance to a site to one among the agents."""
    geometry = given.geometry
    unsaid = "directed" if geometry.directed and file["claim"] == "instance-value" else "metric"
    space = file.get("space", unsaid)
    require(space in ("metric", "dual", "symmetric", "directed"), f"unknown space {space!a}")
    if "space" in file:
        require(not geometry.table, "a table of losses has no 'space'")
        agreed = geometry.directed == (space == "directed")
        require(agreed, 'the space "directed" and "directed": true go together')
        require(centered or space != "dual", 'the space "dual" is for the semi-centroid loss only')
    geometry.check_distances()
    require(geometry.table or geometry.is_complete(), "the claim needs every row of distances")
    if space in ("metric", "dual") and not geometry.table and geometry.metric not in NORMS:
        rows, sites = range(len(geometry.rows)), dict.fromkeys(given.centers + given.candidates)
        few = max(len(rows), len(sites)) ** 2 * len(rows) <= MAX_TRIANGLES
        require(few, "too many rows or sites to check each triangle")
        check_rows(given)
        if space == "dual" or geometry.sites:  # otherwise each site is a row
            require(not geometry.directed, "to check each triangle, give each site as a row")
            check = check_sites_alone if space == "dual" else check_sites
            check(given, [[*map(x, rows)] for x in sites])
    tag = "directed metric" if geometry.directed and space == "metric" else space
    given.space = WORDS["table" if geometry.table else tag]


def is_longer(given: Submission, direct: Number, detour: Number) -> bool:
    return direct > (detour * (1 + TOLERANCE) if given.geometry.floats else detour)


def check_rows(given: Submission) -> None:
    size, d = len(given.geometry.rows), given.distance
    for a, b, c in given.counted(product(range(size), repeat=3), "triangles", size**3):
        if is_longer(given, d(a, c), d(a, b) + d(b, c)):
            raise Refuted(
                f"the triangle inequality fails: d({a},{c}) = {d(a, c)} is more than "
                f"d({a},{b}) + d({b},{c}) = {d(a, b)} + {d(b, c)}"
            )


def check_sites(given: Submission, sites: list[list[Number]]) -> None:
    """Each site makes a triangle with any two rows. That is enough for one metric: let two sites
    be as far apart as the shortest way through a row, and no detour is shorter than a distance.
    """
    for x in given.counted(sites, "sites"):
        for a, b in product(range(len(x)), repeat=2):
            apart = given.distance(a, b)
            if is_longer(given, x[a], apart + x[b]) or is_longer(given, apart, x[a] + x[b]):
                raise Refuted(
                    f"the triangle inequality fails: d({a},{b}) = {apart}, and a site is "
                    f"{x[a]} from row {a} and {x[b]} from row {b}"
                )


def check_sites_alone(given: Submission, sites: list[list[Number]]) -> None:
    """No way from a row to a site through another site and another row is shorter. Then no longer
    way is, so shortest ways make a metric that keeps these distances.
    """
    for x, y in combinations(sites, 2):
        apart = min(map(add, x, y))
        for a, ends in enumerate(zip(x, y, strict=True)):
            if is_longer(given, max(ends), min(ends) + apart):
                raise Refuted(
                    f"the triangle inequality fails: two sites are at most {apart} apart, and row "
                    f"{a} is {ends[0]} from one and {ends[1]} from the other"
                )
