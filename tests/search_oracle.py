"""The ratio of an outcome and the value of an instance, in any setting. No package code."""

import math
from fractions import Fraction
from functools import partial
from itertools import combinations, product

import center_oracle as centers
import semi_centroid_oracle
from oracle import factor
from whole_row_oracle import LOSSES, all_labels, entitled

CENTER_RATIOS = {
    "pf": centers.pf,
    "prf": partial(centers.prf, discrete=True),
    "prf-ii": partial(centers.strong_prf, served=centers.served_one),
    "prf-iii": partial(centers.strong_prf, served=centers.served_all),
    "up": partial(centers.up, discrete=True),
    "transferable-core": centers.transferable_core,
    "individual-fairness": centers.individual_fairness,
    "mpjr+": centers.mpjr_plus,
    "dc-mpjr+": partial(centers.mpjr_plus, balls_only=True),
}
PLAIN_LOSSES = LOSSES | {
    "quantile:0.7": lambda distances: distances[math.ceil(Fraction(7 * len(distances), 10)) - 1],
    "lonely": lambda distances: max(distances) ** 2 + Fraction(60, len(distances)),
}
GAINS = {
    "core": lambda old, new: min(map(factor, old, new)),
    "fjr": lambda old, new: factor(min(old), max(new)),
    "total": lambda old, new: factor(sum(old), sum(new)),
}


class Setting:
    """`sites` has a row for each agent. If it is None, the candidates are the agents."""

    def __init__(self, axiom, loss, between, sites, k, quota):
        self.axiom, self.loss, self.k, self.quota = axiom, loss, k, quota
        self.between, self.sites, self.n = between, sites or between, len(between)

    def ratio(self, labels, chosen, enough=math.inf):
        """`chosen` are positions among the candidates. It is exact if below `enough`."""
        if self.axiom in CENTER_RATIOS:
            given = self.between, self.sites, list(chosen), self.k, None, None, None, ""
            return CENTER_RATIOS[self.axiom](centers.Case(*given, rule=self.quota))
        best, offered = 1, range(len(self.sites[0])) if chosen else [None]
        sizes = range(entitled(self.n, self.k, self.quota), self.n + 1)
        for loss in ("average", "max") if self.loss == "both" else [self.loss]:
            now = {}
            for label in set(labels):
                members = [i for i in range(self.n) if labels[i] == label]
                now |= self.losses(loss, members, chosen[label] if chosen else None)
            for group in (x for size in sizes for x in combinations(range(self.n), size)):
                for site in offered:
                    new = [*self.losses(loss, group, site).values()]
                    best = max(best, GAINS[self.axiom]([now[i] for i in group], new))
                    if best >= enough:
                        return best
        return best

    def losses(self, loss, members, site):
        if site is None:
            rows = {i: sorted(self.between[i][j] for j in members) for i in members}
            return {i: PLAIN_LOSSES[loss](row) for i, row in rows.items()}
        case = semi_centroid_oracle.Case(Fraction(loss.split(":")[1]), self.between, *[None] * 7)
        return case.losses(members, [row[site] for row in self.sites])

    def value(self):
        sites, best = range(len(self.sites[0])), math.inf
        if self.axiom in CENTER_RATIOS:
            every = product([None], combinations(sites, self.k))
        else:
            picks = product(sites, repeat=self.k) if "centroid" in self.loss else [()]
            every = product(all_labels(self.n, self.k), picks)
        for labels, chosen in every:
            if (best := min(best, self.ratio(labels, chosen, best))) == 1:
                break
        return best
