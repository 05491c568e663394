"""What the optimisers of labels all return: a clustering with its audits."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from propfair.algorithms.optimise.newcomers import least_loss_clusters
from propfair.audit.certificates import write_certificate
from propfair.audit.ratio import Bounded, Ratio
from propfair.audit.result import Audit
from propfair.errors import InputError
from propfair.instances.clustering import Clustering
from propfair.instances.interval import combined
from propfair.instances.quota import QuotaRule
from propfair.reading.new_rows import NewRows
from propfair.report.scene import Scene
from propfair.report.summary import Preface, Summary
from propfair.report.text import Amount

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class AuditedLabels(Bounded):
    audits: Sequence[Audit]  # one for each loss
    new_rows: NewRows  # reads more rows as the input was read
    axiom: str
    loss: str
    k: int
    quota: float
    rule: QuotaRule
    ratio_name: str

    @property
    def audit(self) -> Audit:
        """The audit of `labels`. Of two, the one with the larger ratio."""
        return max(self.audits, key=lambda audit: audit.interval)

    @property
    def audited(self) -> Ratio:
        """The ratio of `labels`: the largest under any of the losses."""
        return Ratio(self.instance, combined(max, (audit.interval for audit in self.audits)))

    @property
    def clustering(self) -> Clustering:
        """`labels` with k and the quota, which any audit takes in place of X and labels."""
        subject = self.audits[0].subject
        assert isinstance(subject, Clustering)
        return subject

    def predict(self, X: Any) -> NDArray[Any]:
        """For each new row, the cluster in which it would lose least if it alone joined.

        X is read as the data were: the same columns, in the units before any scaling. If the data
        were distances, a row of X has those to each agent. Under `loss="both"` average loss
        decides. The first cluster wins a tie. No ratio is proven for the rows added.
        """
        loss = self.audits[0].loss_definition
        assert loss is not None
        found = least_loss_clusters(self.clustering, loss, self.new_rows.sites(X))
        return named_labels(self.clustering.names, found)

    def plot(self, path: str | PathLike[str] | None = None) -> "Figure":
        """The clusters on a 2-D view, as `Audit.plot` draws them. Saved if given a path."""
        from propfair.report.audit_figure import audit_figure, presented

        return presented(audit_figure([self._scene(self.audit)], [self._summary(self.audit)]), path)

    def report(self, path: str | PathLike[str], name: str = "a clustering") -> None:
        """Write one self-contained HTML page, with this result above its audits."""
        from propfair.report.html import write_page

        scenes, summaries = [*map(self._scene, self.audits)], [*map(self._summary, self.audits)]
        write_page(path, name, scenes, self.audit.setting, summaries, self._preface)

    def certificate(self, time_limit: float | None = 60) -> dict[str, Any]:
        """What `save` writes."""
        if len(self.audits) > 1:
            raise InputError(
                "a certificate of a clustering is about one loss: save each of .audits"
            )
        return self.audit.certificate(time_limit)

    def save(self, path: str | PathLike[str], time_limit: float | None = 60) -> None:
        """Write a certificate of the ratio for `propfair verify`, as `Audit.save` does."""
        write_certificate(path, self.certificate(time_limit))

    @property
    def _preface(self) -> Preface:
        raise NotImplementedError

    @property
    def _size_rows(self) -> list[tuple[int, Amount]]:
        return [*enumerate(map(Amount, cluster_sizes(self.clustering)))]

    def _summary(self, audit: Audit) -> Summary:
        return audit.summary

    def _scene(self, audit: Audit) -> Scene:
        return audit.scene()

    def _frame(self, **columns: Any) -> Any:
        import pandas as pd

        return pd.DataFrame(columns, index=pd.Index(self.instance.ids, name="id"))


def cluster_sizes(clustering: Clustering) -> list[float]:
    """The weight under each name."""
    instance = clustering.instance
    weights = instance.copies if instance.weights is None else instance.weights
    sizes = np.bincount(clustering.labels, weights, len(clustering.names))
    return sizes.astype(weights.dtype).tolist()


def named_labels(names: Sequence[Hashable], labels: NDArray[np.intp]) -> NDArray[Any]:
    whole = all(type(name) is int and abs(name) < 2**63 for name in names)
    return np.fromiter(names, np.int64 if whole else object, len(names))[labels]
