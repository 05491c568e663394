"""What an audit returns."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from propfair.audit.ratio import Ratio
from propfair.instances.arithmetic import Agents, Numbers
from propfair.reading.inputs import Clustering, quota
from propfair.report import summary as wording
from propfair.report.audits import audits_text
from propfair.report.escaping import json_ready
from propfair.report.setting import setting
from propfair.report.text import ratio_text

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from propfair.report.audit_figure import Scene


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Audit(Ratio):
    """The best gain of any entitled group under one axiom, with the group that attains it."""

    axiom: str
    loss: str | None  # None for axioms about centers
    k: int
    k_inferred: bool
    loss_before: list[float]  # of each member of the coalition, in the user's units
    loss_after: list[float]
    clustering: Clustering | None = None  # None for axioms about centers

    @property
    def n(self) -> int:
        return self.instance.n

    @property
    def quota(self) -> int:
        return quota(self.n, self.k)

    @property
    def coalition(self) -> list[int]:
        """The positions of the agents who gain `lower`. Empty if no group was found to gain."""
        return self.interval.group.tolist()

    @property
    def coalition_ids(self) -> list[Hashable]:
        return [self.instance.ids[agent] for agent in self.coalition]

    @property
    def metric(self) -> str:
        return self.instance.metric

    @property
    def columns(self) -> list[str]:
        """The features that the distances come from, if they have names."""
        return list(self.instance.columns)

    @property
    def labels(self) -> Agents:
        """Each agent's cluster, as a position in `names`."""
        assert self.clustering is not None
        return self.clustering.labels

    @property
    def names(self) -> Sequence[Hashable]:
        assert self.clustering is not None
        return self.clustering.names

    @property
    def center_points(self) -> Numbers | None:
        return None

    def setting(self) -> dict[str, Any]:
        """What was audited: n, k, the quota, the columns, the metric, and notes on the input."""
        return setting(self.instance, self.k, self.k_inferred, len(self.names))

    def to_dict(self) -> dict[str, Any]:
        # Without a coalition, there may have been no time to find each agent's nearest center.
        labels, names = self.labels if self.coalition else self.interval.group, self.names
        own = labels[self.interval.group]
        sizes, leaving = np.bincount(labels), np.bincount(own)
        sources = sorted(np.flatnonzero(leaving).tolist(), key=lambda label: -leaving[label])
        witness = {
            "coalition": self.coalition,
            "coalition_ids": self.coalition_ids,
            "coalition_clusters": [names[label] for label in own.tolist()],
            "loss_before": self.loss_before,
            "loss_after": self.loss_after,
            "leaves": [
                {"cluster": names[label], "members": leaving[label], "size": sizes[label]}
                for label in sources
            ],
            "engines": self.interval.engines,
            "confirmed_by": self.interval.confirmed_by,
        }
        about = {"axiom": self.axiom, "loss": self.loss}
        return about | super().to_dict() | json_ready(witness) | self.setting()

    def to_frame(self) -> "pd.DataFrame":
        """A row for each member of the coalition, indexed by id."""
        import pandas as pd

        labels, names = self.labels, self.names
        columns = {
            "position": self.interval.group,
            "cluster": [names[label] for label in labels[self.interval.group].tolist()],
            "loss_before": np.array(self.loss_before, dtype=float),
            "loss_after": np.array(self.loss_after, dtype=float),
            "gain": np.array([*map(wording.factor, self.loss_before, self.loss_after)], float),
        }
        return pd.DataFrame(columns, pd.Index(self.coalition_ids, name="id", tupleize_cols=False))

    def __str__(self) -> str:
        result = self.to_dict()
        return audits_text(result, [result])

    def __repr__(self) -> str:
        about = " ".join(filter(None, (self.axiom, self.loss)))
        return (
            f"<{type(self).__name__} {about}: ratio {ratio_text(Ratio.to_dict(self))}, "
            f"{self.verdict}, n={self.n}, k={self.k}, coalition of {len(self.interval.group)}>"
        )

    def _repr_html_(self) -> str:
        from propfair.report.html import fragment

        return fragment(self.to_dict())

    def scene(self) -> "Scene":
        """The clustering in two dimensions, as the pictures show it."""
        from propfair.report.audit_figure import Scene
        from propfair.report.projection import flat_view

        labels, names = self.labels, self.names
        return Scene(flat_view(self.instance, labels, self.center_points), labels, names)

    def plot(self, path: str | PathLike[str] | None = None) -> "Figure":
        """The coalition on a 2-D view, and its losses before and after. Saved if given a path."""
        from propfair.report.audit_figure import audit_figure, hand_to_pyplot
        from propfair.report.figure_files import save_figure

        figure = audit_figure([self.scene()], [self.to_dict()])
        if path is None:
            hand_to_pyplot(figure)
        else:
            save_figure(figure, path)
        return figure

    def report(self, path: str | PathLike[str], name: str = "a clustering") -> None:
        """Write one self-contained HTML page."""
        from propfair.report.html import write_page

        write_page(path, name, [self.scene()], self.setting(), [self.to_dict()])

    def certificate(self) -> dict[str, Any]:
        from propfair.audit.certificates import clustering_certificate

        return clustering_certificate(
            self.instance,
            k=self.k,
            axiom=self.axiom,
            losses=[str(self.loss)],
            labels=self.labels.tolist(),
            coalition=self.coalition,
            lower=self.interval.lower,
            upper=self.interval.upper,
        )

    def save(self, path: str | PathLike[str]) -> None:
        """Write a certificate for `propfair verify`."""
        from propfair.audit.certificates import write_certificate

        write_certificate(path, self.certificate())
