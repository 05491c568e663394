"""What a search looks for."""

import math
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from propfair.audit.any_axiom import AnyAxiom
from propfair.audit.center_axiom import CenterAxiom
from propfair.audit.centers.pf import ProportionalFairness
from propfair.audit.label_axiom import Axiom
from propfair.instances.quota import Quota, QuotaRule
from propfair.models.loss import Loss, find_loss
from propfair.registry import AXIOMS
from propfair.search.draft import Draft
from propfair.search.loss_table import Formula, farthest_share, formula_of
from propfair.search.spaces import WITHOUT_TRIANGLES, Layout

MISREPORT = "misreport"  # no axiom, but a profitable lie under SEAR


@dataclass(frozen=True)
class Goal:
    axiom: str | AnyAxiom  # as `find_counterexample` takes it, or MISREPORT
    losses: tuple[str | Loss, ...]  # none for an axiom about centers
    n: int
    k: int
    space: str = "metric"
    algorithm: Any = None  # from `find_algorithm`; None: the value of the instance
    exceeds: float = math.inf  # stop at the first find above this
    far: bool | None = None  # whether one agent is placed far from the rest; None tries both
    rule: QuotaRule = "hare"
    candidates: int = 0  # the most further sites. With none, centers stand at the agents

    def __getstate__(self) -> dict[str, Any]:
        """A worker imports a `module:name` for itself, since it may not find the module yet."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def is_misreport(self) -> bool:
        return self.axiom == MISREPORT

    @cached_property
    def definition(self) -> Any:
        """The axiom itself, or None for a misreport."""
        return None if self.is_misreport else AXIOMS.find(self.axiom, AnyAxiom)

    @cached_property
    def measures(self) -> list[Loss]:
        """The losses themselves."""
        return [find_loss(loss, centers=True) for loss in self.losses]

    @property
    def axiom_name(self) -> str:
        return MISREPORT if self.is_misreport else self.definition.name

    @property
    def loss_names(self) -> list[str]:
        return [loss.name for loss in self.measures]

    @cached_property
    def formulas(self) -> list[Formula]:
        return [*map(formula_of, self.measures)]

    @cached_property
    def is_about_centers(self) -> bool:
        return isinstance(self.definition, CenterAxiom)

    @cached_property
    def has_centers(self) -> bool:
        """Whether an outcome has centers, for the axiom's sake or the loss's."""
        return self.is_about_centers or any(loss.centered for loss in self.measures)

    @cached_property
    def compares_losses(self) -> bool:
        """Whether a gain is an old loss over a new one, as under the core and FJR."""
        return isinstance(self.definition, Axiom) and self.definition.stakes_are_losses

    @cached_property
    def shared(self) -> bool:
        """Whether a group's least current loss counts for all its members, as under FJR."""
        return self.compares_losses and self.definition.shared

    @cached_property
    def is_compiled(self) -> bool:
        """Whether a kernel computes the ratio of an outcome."""
        if self.is_about_centers:
            return type(self.definition) is ProportionalFairness
        return self.compares_losses and Formula.OTHER not in self.formulas

    @cached_property
    def walks_compiled(self) -> bool:
        """Whether the annealer needs no Python between its moves."""
        return self.is_compiled and self.algorithm is None

    @cached_property
    def ignores_units(self) -> bool:
        """Whether scaling all distances is known to change no ratio."""
        return self.is_compiled or self.is_about_centers or self.is_misreport

    @property
    def quota(self) -> int:
        return self.quota_for(self.n)

    def quota_for(self, agents: int) -> int:
        return Quota(agents, self.k, self.rule).size

    def is_below_hare(self, agents: int) -> bool:
        """Whether k clusters of a quota each leave some of so many agents over."""
        return self.k * self.quota_for(agents) < agents

    @property
    def fewest_below_hare(self) -> int | None:
        """The fewest agents, up to n, for whom the quota is below Hare's."""
        return next(filter(self.is_below_hare, range(2, self.n + 1)), None)

    @property
    def fewest_candidates(self) -> int:
        """Under a loss, clusters may share one. Otherwise k different ones may be wanted."""
        return min(self.candidates, self.k if self.is_about_centers or self.algorithm else 1)

    @property
    def setting(self) -> str:
        """What sentences say after the number of agents."""
        rule = "the Droop quota" if self.rule == "droop" else f"a quota of {self.rule}"
        return f"k = {self.k}" + f" under {rule}" * (self.rule != "hare")

    @property
    def quantity(self) -> str:
        """What is maximised, such as "core value under max loss"."""
        noun = "value" if self.algorithm is None else "ratio of the algorithm"
        under = f" under {' and '.join(self.loss_names)} loss" * bool(self.losses)
        return f"{self.axiom_name} {noun}{under}"

    @property
    def size(self) -> int:
        """The agents of a draft. For a misreport the last one stands for the false location."""
        return self.n + (self.is_misreport)

    @cached_property
    def far_stretch(self) -> float:
        """How much farther than usual a far agent must be to spoil its cluster, if it can."""
        shares = [*map(farthest_share, self.measures)]
        spoils = self.compares_losses and min(shares) >= 0.01
        return 1 / min(shares) if spoils else math.inf

    @property
    def keeps_far_apart(self) -> bool:
        """Whether a draft may have a far agent. Otherwise an outlier is a location like any."""
        return self.algorithm is not None or self.far_stretch < math.inf

    @property
    def far_choices(self) -> tuple[bool, ...]:
        if self.is_misreport or self.n < 3 or self.k == 1 or self.quota >= self.n:
            return (False,)
        if self.far is None:
            return (False,) if self.is_about_centers else (True, False)
        return (self.far,)

    def placed(self, draft: Draft) -> Draft:
        """The draft with its far agent, if it has one, at a location."""
        return draft.with_far_placed(self.far_stretch if self.far_stretch < math.inf else 1)

    def layout(self, draft: Draft) -> Layout:
        triangles = self.space not in WITHOUT_TRIANGLES
        blind = self.algorithm is None or getattr(self.algorithm, "reads_only_candidates", False)
        to_sites_only = self.is_about_centers and blind and triangles and bool(draft.sites)
        kinds = self.space == "directed", self.space == "dual"
        return Layout(draft.places, triangles, *kinds, to_sites_only)

    @property
    def claim(self) -> str:
        if self.is_misreport:
            return MISREPORT
        return "instance-value" if self.algorithm is None else "algorithm-ratio"

    @property
    def is_ordinal(self) -> bool:
        """Whether only the order of the distances decides if the value is above 1. That is the
        max-loss core: each member compares one distance with another of its own.
        """
        return self.walks_compiled and not self.shared and self.formulas == [Formula.MAX]
