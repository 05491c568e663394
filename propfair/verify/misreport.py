"""The claim "misreport": how much nearer to a center of SEAR an agent gets by lying."""

from .losses import gain
from .reading import File, require, whole
from .spaces import check_space
from .submission import Evidence, Submission, Watcher

KEYS = ["k", "agent", "report"]


def check(file: File, watcher: Watcher) -> Evidence:
    given = Submission(file, watcher, squares=True, whole_rows=False)
    n, truthful = given.agents.n, given.agents.homes
    require(n <= 64, "the instance is too large to run SEAR on")
    check_space(given, file)
    liar, reported = whole(file["agent"], "agent", 0, n - 1), list(truthful)
    reported[liar] = whole(file["report"], "report", 0, len(given.geometry.rows) - 1)
    honest, lying = (
        min(given.distance(truthful[liar], center) for center in sear(given, homes))
        for homes in (truthful, reported)
    )
    return Evidence(given, "gain from the misreport", gain(honest, lying), gain(honest, lying))


def sear(given: Submission, homes: list[int]) -> list[int]:
    """Where SEAR opens centers. Each agent has weight k, a center costs n, the nearest pay."""
    n, agents = given.agents.n, range(given.agents.n)
    d = [[given.distance(a, b) for b in homes] for a in homes]
    weight, closed, opened = [given.quota.k] * n, list(agents), []
    for radius in given.counted(sorted({x for row in d for x in row}), "radii"):
        while closed:
            support = {c: sum(weight[i] for i in agents if d[c][i] <= radius) for c in closed}
            chosen, price = max(closed, key=support.__getitem__), n
            if support[chosen] < price:
                break
            closed.remove(chosen)
            opened.append(homes[chosen])
            for i in sorted(agents, key=d[chosen].__getitem__):
                weight[i], price = max(0, weight[i] - price), max(0, price - weight[i])
    return opened
