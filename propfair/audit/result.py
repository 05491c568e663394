"""What an audit returns."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from propfair.audit.any_axiom import AnyAxiom
from propfair.audit.certificates import audit_certificate, write_certificate
from propfair.audit.proofs import proven
from propfair.audit.ratio import Ratio
from propfair.effort import Effort
from propfair.errors import InputError
from propfair.instances.arithmetic import Agents, Number, float_above
from propfair.instances.clustering import Clustering
from propfair.instances.great_circle import ANGLE_UNITS
from propfair.instances.interval import Interval
from propfair.instances.placement import Placement
from propfair.interrupts import stoppable
from propfair.models.loss import Loss
from propfair.registry import ENGINES
from propfair.report.escaping import json_ready
from propfair.report.groups import entitled, headcount, nearest, site_title, whereabouts
from propfair.report.members import Members
from propfair.report.profile import Profile, profile_of
from propfair.report.scene import Marked, Scene
from propfair.report.setting import Setting
from propfair.report.shortfall import Shortfall
from propfair.report.summary import Origin, Summary, audits_text
from propfair.report.text import amount, at_least, number, ratio_text
from propfair.solvers.thresholds import Maximum

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Audit(Ratio):
    """The best gain of any entitled group under one axiom, with the group that attains it.

    Attributes
    ----------
    lower, upper : float
        Proven bounds on the ratio. The coalition attains `lower`.
    ratio : float
        The ratio. It raises Undecided unless the bounds have met.
    fraction : Fraction or None
        The same in exact arithmetic, if it is proven and finite.
    optimal, interrupted : bool
        Whether the bounds have met, and whether Ctrl-C stopped the search.
    verdict : Verdict
        The outcome at α = 1. `holds(alpha)` answers for any other.
    coalition, coalition_ids : list
        The positions and the ids of the group that gains. Empty if none was found.
    coalition_weights : list
        How much of each of those rows it takes.
    coalition_center : int or None
        Under a loss with centers, the candidate that it picks: by default an agent's position.
    profile : Profile or None
        Who the coalition is, in the user's own columns.
    loss_before, loss_after : list of float
        The loss of each member now and in the group, in the units of the data.
    losses_are_bounds : bool
        True where the data was too large to measure those exactly. Each member then loses at least
        `loss_before` now and at most `loss_after` in the group, which gains at least `lower`.
    axiom, loss, n, k, k_inferred, quota, metric, columns, instance
        What was audited.

    Examples
    --------
    >>> import propfair as pf
    >>> audit = pf.audit_core([0, 1, 10, 13], [0, 1, 0, 1], loss="max")
    >>> audit.holds(10), audit.holds(9.9)
    (True, False)
    >>> audit.loss_before, audit.loss_after
    ([10.0, 12.0], [1.0, 1.0])
    """

    subject: Clustering | Placement
    found: Maximum
    definition: AnyAxiom
    loss_definition: Loss | None  # None for axioms about centers
    loss_before: list[float]  # of each member of the coalition, in the user's units
    loss_after: list[float]
    losses_are_bounds: bool = False

    @property
    def axiom(self) -> str:
        """The name of the axiom."""
        return self.definition.name

    @property
    def loss(self) -> str | None:
        """The name of the loss, or None for an axiom about centers."""
        return self.loss_definition.name if self.loss_definition else None

    @property
    def n(self) -> int:
        """The number of rows, each of which is one agent unless there are weights."""
        return self.instance.n

    @property
    def k(self) -> int:
        """The number of clusters or centers that sets the quota."""
        return self.subject.quota.k

    @property
    def k_inferred(self) -> bool:
        """Whether k was counted from the labels or centers, for want of being given."""
        return self.subject.k_inferred

    @property
    def quota(self) -> float:
        """The fewest agents, or the least weight, that is entitled to a cluster or a center."""
        return self.subject.quota.in_user_units

    @property
    def coalition(self) -> list[int]:
        """The positions of the agents who gain `lower`. Empty if no group was found to gain."""
        return self.found.group.agents.tolist()

    @property
    def coalition_ids(self) -> list[Hashable]:
        """The ids of `coalition`."""
        return self.instance.ids_of(self.found.group.agents)

    @property
    def coalition_weights(self) -> list[float]:
        """How much of each row in `coalition` takes part: 1 without weights."""
        return self.found.group.weights_in(self.instance)

    @property
    def coalition_center(self) -> int | None:
        """The position of the coalition's center among the candidates, if the loss has centers."""
        return self.found.group.center

    @property
    def metric(self) -> str:
        """The name of the distance."""
        return self.instance.metric

    @property
    def columns(self) -> list[str]:
        """The features that the distances come from, if they have names."""
        return list(self.instance.columns)

    @property
    def title(self) -> str:
        """The heading of this audit in reports."""
        return self.definition.heading + (f", {self.loss} loss" if self.loss else "")

    @cached_property
    def setting(self) -> Setting:
        """What reports say of the agents and the quota."""
        subject, instance, used = self.subject, self.instance, len(self.subject.names)
        if subject.centers is None and instance.weighting is not None:
            peopled = np.count_nonzero(np.bincount(subject.labels[instance.agents]))
            used = subject.quota.k if self.k_inferred else int(peopled)
        seat = "cluster" if self.loss else "center"
        return Setting(instance, subject.quota, self.k_inferred, used, seat=seat)

    @cached_property
    def profile(self) -> Profile | None:
        """Who the coalition is, in the user's own columns and units. None without a coalition."""
        group = self.found.group.agents
        return profile_of(self.instance, group, self.members.weights) if len(group) else None

    @cached_property
    def _labels(self) -> Agents:
        """Without a coalition, there may have been no time to find each agent's nearest center."""
        return self.subject.labels if len(self.found.group) else self.found.group.agents

    @cached_property
    def members(self) -> Members:
        """The coalition as tables list it."""
        group, names = self.found.group.agents, self.subject.names
        before, after = np.array(self.loss_before, float), np.array(self.loss_after, float)
        parts = np.array(self.coalition_weights)
        return Members(self.instance, group, self._labels[group], names, before, after, parts)

    def _origins(self, names: Sequence[Hashable]) -> list[Origin]:
        members, labels = self.members, self._labels
        weights = self.instance.copies if self.instance.weights is None else self.instance.weights
        leaving = np.bincount(members.labels, members.weights).astype(weights.dtype)
        sizes = np.bincount(labels, weights[: len(labels)]).astype(weights.dtype)
        most_first = sorted(np.flatnonzero(leaving).tolist(), key=lambda x: -leaving[x])
        return [Origin(names[x], leaving[x].item(), sizes[x].item()) for x in most_first]

    @cached_property
    def _shown_names(self) -> Sequence[Hashable]:
        """What reports call the clusters."""
        return self.subject.names

    @property
    def _wanted(self) -> list[int]:
        """The candidates that the coalition would open, each once."""
        return [] if self.coalition_center is None else [self.coalition_center]

    @property
    def _unit(self) -> str:
        """What follows a distance or a loss, if its unit is known."""
        is_length = self.loss_definition is None or self.loss_definition.is_built_in
        return " km" * (is_length and self.metric in ANGLE_UNITS)

    def _shortfall(self) -> Shortfall | None:
        return None

    @cached_property
    def summary(self) -> Summary:
        """What the reports show."""
        axiom, names = self.definition, self._shown_names
        return Summary(
            *(self.title, self.interval, self.verdict.value, self._meaning(), self.loss),
            members=replace(self.members, names=names),
            origins=self._origins(names),
            headcount=self._headcount,
            weighted=self.instance.weighting is not None,
            profile=self.profile,
            full_name=axiom.full_name,
            demand=axiom.demand,
            unit=self._unit,
            by_total=axiom.by_total,
            by_extremes=axiom.by_extremes,
            shortfall=self._shortfall(),
        )

    @cached_property
    def _headcount(self) -> str:
        return headcount(self.instance, len(self.found.group), sum(self.coalition_weights))

    def words(self) -> dict[str, object]:
        """What an axiom's sentences can name."""
        gain = number(self.interval.value) if self.optimal else at_least(self.lower)
        return {
            "quota": amount(self.quota),
            "entitled": entitled(self.subject.quota),
            "nearest": nearest(self.subject.quota),
            "group": self._headcount,
            "loss": self.loss_definition and self.loss_definition.meaning,
            "gain": "without limit" if self.lower == math.inf else f"by a factor of {gain} or more",
            "best_before": number(min(self.loss_before, default=0)) + self._unit,
            "worst_after": number(max(self.loss_after, default=0)) + self._unit,
        }

    def _meaning(self) -> str:
        finding = "No violation was found, but none is ruled out."
        if self.verdict == "satisfied" or len(self.found.group):
            finding = getattr(self.definition, "satisfied" if self.decides(1) else "violated")
        sentences = [finding.format(**self.words())]
        if self._wanted and (offered := self.subject.candidates):
            sites = whereabouts(offered, self._wanted)
            sentences.append(f"Their center{'s' * (len(self._wanted) > 1)} would be {sites}.")
        if not self.optimal:
            stop = "Ctrl-C stopped the search" if self.interrupted else "The search stopped early"
            sentences.append(f"{stop}; both ends of the interval are proven.")
        elif len(self.found.group) and self.lower < math.inf:
            sentences.append("No group has a stronger claim.")
        if self.losses_are_bounds:
            sentences.append("Each loss shown is a bound: at least so much before, at most after.")
        if second := self.found.confirmed_by:
            second = f"The {second} engine" if second in ENGINES else f"A {second}"
            sentences.append(f"{second} confirmed the bound.")
        return " ".join(sentences)

    def to_dict(self) -> dict[str, Any]:
        """The result in JSON's types. Infinity is "inf", and `ratio` is None unless proven."""
        witness = self._json("coalition", "coalition_ids", "loss_before", "loss_after")
        if self.instance.weighting is not None:
            weights = self.coalition_weights
            witness |= {"coalition_weights": weights, "coalition_weight": sum(weights)}
        if self.losses_are_bounds:
            witness |= self._json("losses_are_bounds")
        if self.loss_definition and self.loss_definition.centered:
            witness |= self._json("coalition_center")
        details = {
            "coalition_clusters": self.members.clusters(),
            "leaves": [origin._asdict() for origin in self._origins(self.subject.names)],
            "engines": self.found.engines,
            "proven_by": sorted({*map(str, self.found.proof)}),
            "confirmed_by": self.found.confirmed_by,
        }
        ratio = self._json("axiom", "loss") | super().to_dict()
        profile = {"profile": self.profile and self.profile.to_dict()}
        return ratio | profile | witness | json_ready(details) | self.setting.to_dict()

    def to_frame(self) -> "pd.DataFrame":
        """A row for each member of the coalition, indexed by id."""
        import pandas as pd

        members = self.members
        columns = {
            "position": self.found.group.agents,
            "cluster": members.clusters(),
            "loss_before": np.array(self.loss_before, dtype=float),
            "loss_after": np.array(self.loss_after, dtype=float),
            "gain": members.gains,
        }
        if self.instance.weighting is not None:
            columns["weight"] = np.array(self.coalition_weights)
        return pd.DataFrame(columns, pd.Index(self.coalition_ids, name="id", tupleize_cols=False))

    def __str__(self) -> str:
        return audits_text(self.setting, [self.summary])

    def __repr__(self) -> str:
        about = " ".join(filter(None, (self.axiom, self.loss)))
        return (
            f"<{type(self).__name__} {about}: ratio {ratio_text(self.interval)}, "
            f"{self.verdict}, n={self.n}, k={self.k}, coalition of {len(self.found.group)}>"
        )

    def _repr_html_(self) -> str:
        from propfair.report.html import fragment

        return fragment(self.setting, self.summary)

    def scene(self, closed: Marked | None = None) -> Scene:
        """The clustering in two dimensions, as the pictures show it, with any `closed` sites."""
        subject, offered, wanted = self.subject, self.subject.candidates, None
        if self._wanted and offered:
            titles = [site_title(offered, site) for site in self._wanted]
            wanted = Marked(offered.take(np.array(self._wanted)), titles)
        clusters = subject.labels, self._shown_names, self.found.group.agents
        return Scene.of(self.instance, *clusters, subject.centers, wanted, closed)

    def plot(self, path: str | PathLike[str] | None = None) -> "Figure":
        """The coalition on a 2-D view, beside its claim. Saved if given a path."""
        from propfair.report.audit_figure import audit_figure, presented

        return presented(audit_figure([self.scene()], [self.summary]), path)

    def report(self, path: str | PathLike[str], name: str = "a clustering") -> None:
        """Write one self-contained HTML page."""
        from propfair.report.html import write_page

        write_page(path, name, [self.scene()], self.setting, [self.summary])

    @stoppable
    def certificate(self, time_limit: float | None = 60) -> dict[str, Any]:
        """What `save` writes."""
        if not self.definition.is_built_in:
            raise InputError(f"the checker does not know the axiom {self.axiom}: save to_dict()")
        effort, bounds, steps = Effort.start(time_limit=time_limit), self.interval, list[str]()
        if task := self.definition.proof_task(self.subject, self.loss_definition):
            upper, steps = proven(*task, bounds.upper, effort, _at_most)
            bounds = Interval(bounds.lower, upper)
        claim = self.definition, self.loss_definition, self.found.group, bounds
        return audit_certificate(self.subject, *claim, steps)

    def save(self, path: str | PathLike[str], time_limit: float | None = 60) -> None:
        """Write a certificate for `propfair verify`, with a proof of the upper bound.

        If the proof takes over `time_limit` seconds, the file claims less, with a `ProofWarning`.
        """
        write_certificate(path, self.certificate(time_limit))


def _at_most(ratio: Number) -> str:
    return f"a ratio of at most {number(float_above(ratio))}"
