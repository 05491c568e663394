"""What an optimiser of centers is asked: the candidates, their names, and those to keep."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, TypedDict

import numpy as np

from propfair.errors import InputError
from propfair.instances.metrics import Metric
from propfair.instances.placement import Placement
from propfair.instances.quota import QuotaRule
from propfair.instances.sites import Sites
from propfair.reading.candidate_names import candidate_names, named_positions
from propfair.reading.centers import as_placement, refuse_own_centers


class RequestOptions(TypedDict, total=False):
    candidates: Any
    keep: Any
    names: Sequence[Hashable] | None
    metric: Metric | None
    weights: Any
    quota: QuotaRule | None


@dataclass(frozen=True, eq=False)
class PlanRequest:
    offer: Placement  # its candidates are what a plan chooses from; its centers mean nothing
    discrete: bool  # whether the candidates were given, and are not the agents by default
    names: Sequence[Hashable]
    keep: list[int]
    current: list[int]  # the candidates that are open now

    @property
    def sites(self) -> Sites:
        assert self.offer.candidates is not None
        return self.offer.candidates

    @classmethod
    def for_new(cls, X: Any, k: int, options: RequestOptions) -> "PlanRequest":
        refuse_own_centers(options.get("candidates"))
        if k is None:
            raise InputError("give k, the number of centers")
        return cls._read(X, {"center_indices": [0], "k": k}, options)

    @classmethod
    def for_repair(cls, X: Any, placed: dict[str, Any], options: RequestOptions) -> "PlanRequest":
        """`placed` has `centers`, `center_indices` and `k`, as an audit takes them, or with names
        for the indices.
        """
        indices = placed["center_indices"]
        entries = list(indices) if np.iterable(indices) and not isinstance(indices, str) else []
        if entries and all(isinstance(entry, str) for entry in entries):
            named = cls._read(X, {"center_indices": [0]}, options | {"keep": None})
            placed = placed | {"center_indices": named_positions(entries, named.names, named.sites)}
        request = cls._read(X, placed, options)
        return replace(request, current=request.offer.chosen.tolist())

    @classmethod
    def _read(cls, X: Any, placed: dict[str, Any], options: RequestOptions) -> "PlanRequest":
        given: dict[str, Any] = dict(options)
        keep, names, candidates = (given.pop(x, None) for x in ("keep", "names", "candidates"))
        offer = as_placement(
            X, candidates="agents" if candidates is None else candidates, **placed, **given
        )
        assert offer.candidates is not None
        if names is None:
            names = candidate_names(offer.candidates)
        elif len(names := list(names)) != len(offer.candidates):
            raise InputError(f"there are {len(names)} names for {len(offer.candidates)} candidates")
        else:
            offer = replace(offer, candidates=offer.candidates.named(names))
        return cls(offer, candidates is not None, names, _kept(keep, names, offer), [])


def _kept(keep: Any, names: Sequence[Hashable], offer: Placement) -> list[int]:
    assert offer.candidates is not None
    entries = [] if keep is None else [keep] if np.isscalar(keep) else list(keep)
    texts = [entry for entry in entries if isinstance(entry, str)]
    named = iter(named_positions(texts, names, offer.candidates))
    kept = [next(named) if isinstance(x, str) else _position(x, names) for x in entries]
    if len(kept) > offer.k:
        raise InputError(f"there are {len(kept)} sites to keep, more than k = {offer.k}")
    supply = offer.candidates.supply_up_to(offer.k)
    for candidate, times in Counter(kept).items():
        if not supply[candidate]:
            raise InputError(f"cannot keep {names[candidate]}: a row of weight 0 is no candidate")
        if times > supply[candidate]:
            raise InputError(
                f"the candidate {names[candidate]} is kept {times} times, but has room for "
                f"{supply[candidate]}: list it among the candidates as often as it may be chosen"
            )
    return kept


def _position(entry: object, names: Sequence[Hashable]) -> int:
    if isinstance(entry, bool) or not (
        isinstance(entry, Integral) and 0 <= int(entry) < len(names)
    ):
        raise InputError(
            f"keep takes positions of candidates, from 0 to {len(names) - 1}, or their names as "
            f"text, not {entry!r}"
        )
    if (placed := str(names[int(entry)])) != str(entry) and str(entry) in map(str, names):
        raise InputError(
            f"in keep, {entry} is the name of one candidate and the position of another, which is "
            f'named {placed}: give names as text, such as "{entry}"'
        )
    return int(entry)
