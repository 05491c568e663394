"""Propose a clustering, audit it, and rule out whatever its deviating group would also beat."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Unpack

import numpy as np

from propfair.algorithms.greedy import nearest_agents
from propfair.algorithms.optimise.about_centers import refuse_centers
from propfair.algorithms.optimise.audited_labels import AuditedLabels
from propfair.algorithms.optimise.clusterings import list_clusterings
from propfair.algorithms.optimise.enumeration import Enumeration
from propfair.algorithms.optimise.judge import Judge, Threat
from propfair.algorithms.optimise.local.reshaping import Shape
from propfair.algorithms.optimise.local.search import LocalSearch
from propfair.algorithms.optimise.local.single_moves import descend_by_moves
from propfair.audit.any_axiom import SolverOptions
from propfair.audit.certificates import fairest_certificate
from propfair.audit.label_axiom import Axiom
from propfair.audit.ratio import Ratio
from propfair.effort import Effort, until_stopped
from propfair.instances.arithmetic import TOLERANCE, Agents, Number
from propfair.instances.counts import checked_seed
from propfair.instances.instance import DENSE_LIMIT
from propfair.instances.interval import Interval
from propfair.instances.metrics import Metric
from propfair.instances.quota import Quota, QuotaRule
from propfair.interrupts import stoppable
from propfair.models.loss import Loss
from propfair.reading.inputs import as_instance
from propfair.report.summary import Preface
from propfair.report.text import ratio_text

MAX_CLUSTERS = 2**18
MAX_ENTRIES = 20_000_000  # of the table of clusterings, before equal ones are removed
MAX_MASTER = 100_000  # pairs of agents, times k


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fairest(AuditedLabels, Ratio):
    """The value of an instance: the least ratio of any clustering that keeps each row whole.

    Attributes
    ----------
    labels : ndarray of int
        The fairest clustering found. Its ratio is at most `upper`.
    lower, upper : float
        Proven bounds on the value. No clustering is below `lower`.
    ratio, fraction, optimal, interrupted, verdict
        As for an `Audit`. "violated" means that no such clustering satisfies the axiom.
    audit, audits
        The `Audit` of `labels`. Under `loss="both"` there is one of `audits` for each loss.
    axiom, loss, k, quota, rule
        What was asked for. `quota` is a weight, and `rule` is how it was given.

    Examples
    --------
    >>> import propfair as pf
    >>> print(pf.fairest_clustering([0, 1, 10, 13], 2))
    With k = 2, the least core ratio under average loss is 1.
    """

    @property
    def labels(self) -> Agents:
        """Each agent's cluster."""
        return self.clustering.labels

    def certificate(self, time_limit: float | None = 60) -> dict[str, Any]:
        """What `save` writes: that no clustering is below `lower`, and `labels` within `upper`."""
        effort, parts = Effort.start(time_limit=time_limit), []
        for done, audit in enumerate(self.audits):
            at_upper = replace(audit, interval=Interval(audit.interval.lower, self.interval.upper))
            seconds = effort.seconds_left / (len(self.audits) - done)
            parts.append(at_upper.certificate(seconds))
        return fairest_certificate(parts, self.interval.lower)

    @property
    def _preface(self) -> Preface:
        return Preface(str(self), ("cluster", "size"), self._size_rows)

    def to_dict(self) -> dict[str, Any]:
        asked = self._json("axiom", "loss", "k", "quota")
        whole_rows = {} if self.instance.weighting is None else {"whole_rows": True}
        return asked | whole_rows | super().to_dict() | self._json("labels")

    def to_frame(self) -> Any:
        """A row per agent, indexed by id, with its cluster."""
        return self._frame(cluster=self.labels)

    def __str__(self) -> str:
        quota = f" and a quota of {self.quota:,}" * (self.rule != "hare")
        among = " of any clustering that keeps each row whole" * bool(self.instance.weighting)
        least = f"the least {self.ratio_name}{among} is {ratio_text(self.interval)}"
        return f"With k = {self.k}{quota}, {least}."


@stoppable
def fairest_clustering(
    X: Any,
    k: int,
    *,
    axiom: str | Axiom = "core",
    loss: str | Loss = "average",
    metric: Metric | None = None,
    weights: Any = None,
    quota: QuotaRule = "hare",
    seed: int = 0,
    **solving: Unpack[SolverOptions],
) -> Fairest:
    """The least ratio over all clusterings into at most k clusters, and one that attains it.

    A ratio above 1 means that no clustering satisfies the axiom. With weights this is about the
    clusterings that keep each row whole: one that splits a row's agents may be fairer.

    Parameters
    ----------
    X : array-like, DataFrame, graph or Instance
        The agents, as for `audit_core`.
    k : int
        The most clusters. A group of ⌈n/k⌉ agents is entitled to one.
    axiom : str or Axiom, default "core"
        "core", "fjr", or an `Axiom` of your own.
    loss : str or Loss, default "average"
        Any loss of `audit_core`, or "both" for the larger of the ratios under average and max loss.
    metric, weights, quota
        As for `audit_core`. A row of weight 0 gets the label of its nearest agent.
    seed : int, default 0
        For the local search.
    solver, time_limit, workers, scheduler
        The engine, the seconds (60 by default) and the cores, as for `audit_core`.

    Returns
    -------
    Fairest
        When time runs out, it holds the proven interval and the best clustering found.

    Examples
    --------
    >>> import propfair as pf
    >>> fairest = pf.fairest_clustering([0, 1, 10, 13], 2)
    >>> fairest.ratio, fairest.labels.tolist()
    (1.0, [0, 0, 1, 1])
    """
    refuse_centers("fairest_centers", axiom, solving)
    effort = Effort.start(**solving)
    instance = as_instance(X, metric, weights=weights)
    judge = Judge(instance, Quota.of(instance, k, quota), axiom, loss, effort)
    search, nearest = FairestSearch(judge, checked_seed(seed)), instance.everyone
    with until_stopped():
        nearest = nearest_agents(judge.given, effort)
        search.run()
    best = judge.best if judge.best.audits else judge.audit(judge.best.labels)
    audits = judge.audits_of(judge.labelled(best.labels, nearest), best)
    return Fairest(
        judge.given, Interval(search.lower, best.ratio.upper), audits=audits, **judge.question
    )


class FairestSearch:
    def __init__(self, judge: Judge, seed: int) -> None:
        self.judge, self.instance, self.effort = judge, judge.instance, judge.effort
        self.lower, self.seed = judge.instance.number(1), seed
        self.threats: list[Threat] = []

    @property
    def solved(self) -> bool:
        return self.lower >= self.judge.best.ratio.upper

    @property
    def to_beat(self) -> Number:
        """A clustering is better than the best so far if every group gains less than this."""
        upper = self.judge.best.ratio.upper
        return upper if self.instance.exact else upper / (1 + TOLERANCE / 2)

    def run(self) -> None:
        instance, k = self.instance, self.judge.k
        searchable = instance.n <= DENSE_LIMIT
        share = 0.3 if searchable else 1
        for labels in self.judge.fair_starts():
            audited = self.judge.audit(labels, share=share)
            if self.solved or not searchable:
                return
            self.threats += self.judge.threats(audited)
            self.effort.check()
        counts = list(map(len, self.judge.rows_by_kind))
        few = math.prod(count + 1 for count in counts) <= MAX_CLUSTERS
        rows = list_clusterings(counts, k, MAX_ENTRIES) if few else None
        if rows is not None and not (self.judge.is_compiled and self.effort.solver == "cpsat"):
            self._enumerate(Enumeration(self.judge, rows))
        elif self.judge.is_compiled:
            if rows is None:
                self._search_locally()
            if math.comb(instance.n, 2) * k <= MAX_MASTER:
                self._climb()
        else:
            descend_by_moves(self.judge, self._shape, self.lower)

    def _enumerate(self, clusterings: Enumeration) -> None:
        threats: list[Threat] | None = self.threats
        while threats is not None and not self.solved:
            labels = clusterings.propose(threats, self.to_beat)
            if labels is None:
                self.lower = self.judge.best.ratio.upper
            else:
                threats = self._try(labels)

    @property
    def _shape(self) -> Shape:
        """Near the best so far, with no limit on sizes."""
        least, most = np.zeros(self.judge.k, dtype=np.intp), self.instance.population
        return Shape(self.instance, self.judge.best.labels, least, most, self.effort)

    def _search_locally(self) -> None:
        judge, search = self.judge, LocalSearch(self.judge, self._shape, self.seed)
        with judge.stage(0.9):
            search.descend(self.lower, tries=self.instance.n // 3)
        self.threats += judge.threats(judge.audit(judge.best.labels))

    def _climb(self) -> None:
        """Raise the lower bound in steps: a low level is the easiest to rule out."""
        from propfair.algorithms.optimise.master import Master

        for part in (Fraction(1, 100), Fraction(1, 2), None):
            step: Number = math.inf
            if part is not None:
                gap = min(self.judge.best.ratio.upper, 2 * self.lower) - self.lower
                step = self.lower + gap * part
            master, threats = None, self.threats
            while not self.solved and self.lower < (level := min(step, self.to_beat)):
                if master is None or master.level != level:
                    master = Master(self.judge, level)
                    threats = self.threats
                if (labels := master.propose(threats)) is None:
                    self.lower = self.judge.best.ratio.upper if level == self.to_beat else level
                elif (found := self._try(labels)) is None:
                    return
                else:
                    threats = found
                    self.threats = self.threats + found

    def _try(self, labels: Agents) -> list[Threat] | None:
        """The groups that gain most against `labels`, or None if the audit fell short."""
        self.effort.check()
        audited = self.judge.audit(labels)
        return self.judge.threats(audited) if audited.ratio.optimal else None
