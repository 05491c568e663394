"""What `wronged_agents` returns."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from propfair.audit.center_result import CenterAudit
from propfair.audit.result import Audit
from propfair.errors import InputError, Undecided
from propfair.instances.arithmetic import Agents, Numbers
from propfair.reading.user_columns import UserColumns
from propfair.report.breakdown import VERDICTS, Breakdown, Tally, tallies
from propfair.report.escaping import json_ready
from propfair.report.profile import Profile, profile_of
from propfair.report.scene import Scene
from propfair.report.wronged_summary import WrongedSummary

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from propfair.report.audit_figure import Picture

By = Hashable | list[Hashable]


@dataclass(frozen=True, eq=False, repr=False)
class WrongedAgents:
    """For each agent, whether it is in some entitled group that gains more than `alpha`.

    Attributes
    ----------
    wronged, safe, undecided : list of int
        The positions of those who are proven to be in such a group, proven to be in none, and left
        open. A row of weight 0 is in no list.
    lower, upper : float
        Proven bounds on the share of the population that is wronged, by weight.
    share : float
        That share. It raises Undecided unless everyone is decided.
    optimal, interrupted : bool
        Whether everyone is decided, and whether Ctrl-C stopped the search.
    profile : Profile or None
        Who the proven wronged are, in the user's own columns.
    audit : Audit
        The audit at `alpha` that came first. Its coalition is one example of a group that gains.

    Examples
    --------
    >>> import pandas as pd
    >>> import propfair as pf
    >>> people = pd.DataFrame({"age": [20, 21, 22, 50, 70, 110], "town": [*"AAABBB"]})
    >>> found = pf.wronged_agents(people, [0, 1, 2, 0, 1, 2], alpha=5)
    >>> found.share, found.profile.rule
    (0.5, 'age is at most 22')
    >>> found.to_frame(by="town")["share_lower"].to_dict()
    {'A': 1.0, 'B': 0.0}
    """

    audit: Audit
    alpha: float
    is_wronged: NDArray[np.bool_]
    is_safe: NDArray[np.bool_]
    interrupted: bool = False

    @cached_property
    def _verdicts(self) -> Agents:
        """Positions in `VERDICTS`. A row without weight adds nothing to the last."""
        return np.where(self.is_wronged, 0, np.where(self.is_safe, 1, 2))

    @property
    def _weights(self) -> Numbers:
        instance = self.audit.instance
        return instance.copies if instance.weights is None else instance.weights

    @cached_property
    def _names(self) -> Sequence[Hashable]:
        """Of the clusters, or of the centers."""
        audit = self.audit
        return audit.center_names if isinstance(audit, CenterAudit) else audit.subject.names

    @cached_property
    def _total(self) -> Tally:
        return tallies(["all"], 0 * self._verdicts, self._verdicts, self._weights)[0]

    @property
    def wronged(self) -> list[int]:
        """The positions of the agents who are proven to be in a group that gains."""
        return np.flatnonzero(self.is_wronged).tolist()

    @property
    def safe(self) -> list[int]:
        """The positions of the agents who are proven to be in no such group."""
        return np.flatnonzero(self.is_safe).tolist()

    @property
    def undecided(self) -> list[int]:
        """The positions of the other agents."""
        return np.flatnonzero((self._verdicts == 2) & (self._weights > 0)).tolist()

    @property
    def lower(self) -> float:
        """The share of the weight that is proven wronged."""
        return self._total.lower

    @property
    def upper(self) -> float:
        """The share of the weight that is not proven safe."""
        return self._total.upper

    @property
    def optimal(self) -> bool:
        """Whether everyone is decided."""
        return not self._total.undecided

    @property
    def share(self) -> float:
        """The share of the weight that is wronged."""
        if not self.optimal:
            raise Undecided(
                f"the share wronged is only known to be {self._total.share_text}: read lower and "
                "upper, or allow more time"
            )
        return self.lower

    @cached_property
    def profile(self) -> Profile | None:
        """Who the proven wronged are, in the user's own columns. None if there are none."""
        rows = np.flatnonzero(self.is_wronged)
        return profile_of(self.audit.instance, rows) if len(rows) else None

    def _breakdowns(self, by: By) -> list[Breakdown]:
        names, own = by if isinstance(by, list) else [by], UserColumns(self.audit.instance)
        if not all(isinstance(name, Hashable) for name in names):
            raise InputError("by takes the name of a column of X: add these values to X as one")
        columns = [own.named(name) for name in names if name is not None]
        return [Breakdown.of(column, self._verdicts, self._weights) for column in columns]

    def summary(self, by: By = None) -> WrongedSummary:
        """What the reports show, broken down by these columns or else by cluster. It prints."""
        audit, subject = self.audit, self.audit.subject
        if not (breakdowns := self._breakdowns(by)):
            found = tallies(self._names, subject.labels, self._verdicts, self._weights)
            breakdowns = [Breakdown("cluster" if audit.loss else "nearest center", found)]
        about = audit.title, audit.setting, self.alpha, self._total, self.profile, breakdowns
        return WrongedSummary(*about, audit.definition.demand, audit.loss is None, self.interrupted)

    def to_dict(self, by: By = None) -> dict[str, Any]:
        """The result in JSON's types, broken down by these columns or else by cluster."""
        audit, total = self.audit, self._total
        own: dict[str, Any] = {"axiom": audit.axiom, "loss": audit.loss, "alpha": self.alpha}
        own |= {x: getattr(self, x) for x in ("lower", "upper", "optimal", "interrupted")}
        own["profile"] = self.profile and self.profile.to_dict()
        own |= {f"{x}_weight": getattr(total, x) for x in VERDICTS}
        own["by"] = [x.to_dict() for x in self.summary(by).breakdowns]
        own |= {x: getattr(self, x) for x in VERDICTS}
        return json_ready(own) | audit.setting.to_dict()

    def rows(self) -> dict[str, list[Any]]:
        """The id, cluster and verdict of each row, as columns. A row of weight 0 is "no agent"."""
        instance, subject = self.audit.instance, self.audit.subject
        words = np.array([*VERDICTS, "no agent"], dtype=object)
        columns = {
            "id": instance.ids_of(instance.everyone),
            "cluster": [self._names[x] for x in subject.labels.tolist()],
            "verdict": words[np.where(self._weights > 0, self._verdicts, -1)].tolist(),
        }
        return columns | ({"weight": self._weights.tolist()} if instance.weighting else {})

    def to_frame(self, by: Hashable = None) -> "pd.DataFrame":
        """A row for each agent, indexed by id; or the weights and shares for each value of the
        column `by`. Numbers and dates come in bands.
        """
        import pandas as pd

        if by is None:
            columns = self.rows()
            ids = pd.Index(columns.pop("id"), name="id", tupleize_cols=False)
            return pd.DataFrame(columns, ids)
        column, found = self._breakdowns([by])[0]
        index = pd.Index([x.name for x in found], name=column)
        return pd.DataFrame([x.to_dict() for x in found], index)

    def _figure(self, summary: WrongedSummary, titled: bool) -> "Picture":
        from propfair.report.wronged_figure import wronged_figure

        subject, nobody = self.audit.subject, np.empty(0, np.intp)
        scene = Scene.of(subject.instance, subject.labels, self._names, nobody, subject.centers)
        return wronged_figure(scene, self._verdicts, summary, titled)

    def plot(self, path: str | PathLike[str] | None = None, by: By = None) -> "Figure":
        """The verdicts on a 2-D view, beside their shares by a column. Saved if given a path."""
        from propfair.report.audit_figure import presented

        return presented(self._figure(self.summary(by), titled=True), path)

    def report(self, path: str | PathLike[str], name: str = "a clustering", by: By = None) -> None:
        """Write one self-contained HTML page."""
        from propfair.report.html import write_wronged_page

        summary = self.summary(by)
        write_wronged_page(path, name, self._figure(summary, titled=False), summary)

    def __str__(self) -> str:
        return str(self.summary())

    def __repr__(self) -> str:
        about = " ".join(filter(None, (self.audit.axiom, self.audit.loss)))
        share, count = self._total.share_text, len(self.undecided)
        return f"<WrongedAgents {about}: {share} wronged, {count} of {self.audit.n} rows undecided>"

    def _repr_html_(self) -> str:
        from propfair.report.html import wronged_fragment

        return wronged_fragment(self.summary())
