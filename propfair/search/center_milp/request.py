"""What is sought, its parts, and the whole instance that copies of a part make."""

from dataclasses import dataclass, replace
from fractions import Fraction
from math import comb, inf
from typing import Any

import numpy as np

from propfair import verify
from propfair.audit.certificates import quota_field
from propfair.effort import Effort
from propfair.errors import InputError
from propfair.instances.counts import check_whole, checked_count
from propfair.instances.quota import Quota, QuotaRule, checked_rule
from propfair.reading.files.saved import FORMAT, Certificate
from propfair.search.center_milp.parts import Integers, Part

MAX_AGENTS, MAX_CANDIDATES = 10**6, 40
MAX_CHOICES = 100_000  # of k candidates, each of which `verify` must try
MAX_SIZE = 20_000  # of a part
_FOLDS = 3  # of the best cycles known
_FAR = 10  # times a part's diameter, between its copies


@dataclass(frozen=True, eq=False)
class CenterInstance:
    value: Fraction | float  # exact, or infinite
    certificate: Certificate  # which `verify` has confirmed


@dataclass(frozen=True)
class Request:
    n: int
    k: int
    rule: QuotaRule
    candidates: int | None  # None if they are the agents' locations

    @classmethod
    def checked(cls, axiom: str, n: int, k: int, quota: Any, candidates: int | None) -> "Request":
        if axiom != "pf":
            raise InputError(f"the MILP method is for PF only, not for {axiom}: use annealing")
        check_whole("n", n, 2, MAX_AGENTS)
        k = checked_count(k, n)
        if candidates is not None:
            check_whole("candidates", candidates, k, MAX_CANDIDATES)
            if comb(candidates := int(candidates), k) > MAX_CHOICES:
                raise InputError(
                    f"{candidates} candidates give over {MAX_CHOICES:,} choices of {k} centers, "
                    "which are too many to verify"
                )
        return cls(int(n), k, checked_rule(quota), candidates)

    @property
    def price(self) -> tuple[Fraction, Fraction]:
        """That of a seat is this share of the total weight, plus this much."""
        one, two = (Quota(total, self.k, self.rule).price for total in (1, 2))
        return two - one, 2 * one - two

    def parts(self) -> list[Part]:
        """All in which centers can be beaten and that are not too large, the smallest first."""
        (share, extra), at_agents = self.price, self.candidates is None
        most = self.candidates or min(self.n, MAX_CANDIDATES)
        found = [
            Part(
                self.n // copies, self.k // copies, share * copies, extra, sites, at_agents, copies
            )
            for copies in range(1, min(self.k + 1, most) + 1)
            for sites in range(self.k // copies + 1, most // copies + 1)
            if comb(sites * copies, self.k) <= MAX_CHOICES
        ]
        # A copy without a center needs one point. Others need two more sites than centers.
        useful = [
            part
            for part in found
            if (part.candidates > part.k + 1 if part.k else part.candidates == 1)
            and part.n >= max(part.rows, part.quota(part.n) + (part.k > 0))
        ]
        useful += [
            replace(part, folds=_FOLDS)
            for part in useful
            if part.k == 1 and part.rows == part.candidates > _FOLDS and not part.rows % _FOLDS
        ]
        return sorted((x for x in useful if x.size <= MAX_SIZE), key=lambda x: (x.k > 0, x.size))

    def instance(
        self, part: Part, weights: list[int], metric: Integers, effort: Effort
    ) -> CenterInstance:
        """Spare candidates repeat the first. Raises OutOfTime if it cannot be verified in time."""
        copy = np.arange(part.copies * part.points) // part.points
        tiled = np.tile(metric, (part.copies, part.copies))
        whole = np.where(copy[:, None] == copy, tiled, _FAR * max(metric.max(), 1))
        points = np.arange(len(whole)).reshape(part.copies, -1)
        rows, sites = points[:, : part.rows].ravel(), points[:, part.sites].ravel().tolist()
        weights = weights * part.copies
        sites += sites[:1] * ((self.candidates or 0) - len(sites))
        head = {"format": FORMAT, "claim": "instance-value", "axiom": "pf", "k": self.k}
        data: Certificate = {"weights": weights, "distances": whole[np.ix_(rows, rows)].tolist()}
        data["candidates"] = sites if part.at_agents else whole[sites][:, rows].tolist()
        head |= quota_field(self.rule)
        value = str(verify.verify(head | {"lower": 1} | data, None, lambda _: effort.check()).value)
        certificate = head | {"value": value} | data
        return CenterInstance(inf if value == "inf" else Fraction(value), certificate)
