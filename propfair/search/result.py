"""What a search returns."""

import os
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

from propfair.audit.certificates import write_certificate
from propfair.errors import InputError
from propfair.instances.arithmetic import Numbers
from propfair.instances.instance import Instance
from propfair.reading.files.saved import Certificate, Saved, saved_of
from propfair.search.finds import Find
from propfair.search.goal import Goal

_NO_CERTIFICATE = (
    "It has no certificate, since the checker does not know this axiom or loss. Exact audits "
    "gave the value."
)


@dataclass(frozen=True, eq=False, repr=False)
class Counterexample:
    """The best find of a search, as it was confirmed, and what the search has ruled out.

    Attributes
    ----------
    found : bool
        Whether the value is above `exceeds` or, without that, above 1.
    value : float
        The value of the instance, the algorithm's ratio or the liar's gain. 1 if none was found.
    fraction : Fraction or None
        The same, if it is finite and known to be rational.
    instance, k, labels
        The find, or None. `labels` are the algorithm's.
    candidates, centers : ndarray or None
        The further sites, and the algorithm's centers, as an audit takes them.
    certificate : dict or None
        What `save` writes. None also where the checker does not know the axiom.
    ruled_out : list of str
        Sentences that the search has proven.
    proofs : dict
        With `out`, for each sentence of the complete search, the path of a certificate for each
        family in it, or None where no proof fitted in the time.
    tasks : int
        The number of reports from the workers.
    interrupted : bool
        Whether Ctrl-C stopped the search.

    Examples
    --------
    >>> import propfair as pf
    >>> print(pf.find_counterexample(n=6, k=3, workers=1))
    Found no value above 1.
    Ruled out: With a quota of 2, pairing the closest agents first gives a max-loss core.
    """

    goal: Goal
    best: Find | None
    ruled_out: list[str]
    tasks: int = 0
    interrupted: bool = False
    proofs: dict[str, list[str | None]] = field(default_factory=dict)

    @property
    def value(self) -> float:
        """The value of the instance, the algorithm's ratio or the liar's gain. 1 if none found."""
        return self.best.value if self.best else 1.0

    @property
    def found(self) -> bool:
        """Whether the value is above `exceeds` or, without that, above 1."""
        return self.value > (self.goal.exceeds if self.goal.exceeds < float("inf") else 1)

    @property
    def certificate(self) -> Certificate | None:
        """What `save` writes, or None without a find that the checker can confirm."""
        return self.best.certificate if self.best else None

    @property
    def fraction(self) -> Fraction | None:
        """The value as a fraction, if it is finite and known to be rational."""
        written = self.best.fields["value"] if self.best else "1"
        return Fraction(written) if isinstance(written, str) and written[0].isdigit() else None

    @cached_property
    def _saved(self) -> Saved | None:
        return saved_of(self.best.fields, "the find") if self.best else None

    @property
    def instance(self) -> Instance | None:
        """The agents of the find, or None without one."""
        return self._saved.instance if self._saved else None

    @property
    def k(self) -> int:
        """The number of clusters that was asked for."""
        return self.goal.k

    @property
    def labels(self) -> list[int] | None:
        """What the algorithm gave, in a search for its worst case."""
        return self.best.fields.get("labels") if self.best else None

    @property
    def candidates(self) -> Numbers | None:
        """The further sites: coordinates, or distances with a row for each agent."""
        return self._saved.sites() if self._saved and self.goal.candidates else None

    @property
    def centers(self) -> Numbers | None:
        """What the algorithm gave, in the same form, if the axiom or the loss has centers."""
        return self._saved.sites("centers") if self._saved else None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the certificate for `propfair verify` or, if there is none, the instance."""
        if self.best is None:
            raise InputError("the search found nothing to save")
        write_certificate(path, self.best.file)

    @property
    def headline(self) -> str:
        """The outcome in one sentence."""
        if self.best is None:
            return f"Found no value above 1{' before the interruption' * self.interrupted}."
        goal, fields = self.goal, self.best.fields
        if goal.is_misreport:
            subject = f"gain of agent {fields['agent']} from reporting the last location"
        else:
            subject = goal.quantity
        written, agents = fields["value"], sum(_counts(fields))
        figure = f"{written} ≈ {self.value:.6f}" if "/" in str(written) else written
        space = f", in a {fields['space']} space" if "space" in fields else ""
        return f"Found: the {subject} is {figure}, with n = {agents} and {goal.setting}{space}."

    def __str__(self) -> str:
        lines = [self.headline]
        if self.best is not None:
            lines += _shown(self.best.fields)
            if self.certificate is None:
                lines += [_NO_CERTIFICATE]
            if not self.found:
                lines += [f"That is not above {self.goal.exceeds:g}."]
        proven = []
        for sentence in self.ruled_out:
            proven += [f"Ruled out: {sentence}", *self._proof_lines(sentence)]
        return "\n".join(lines + (proven or ["Nothing is ruled out."] * (not self.found)))

    def _proof_lines(self, sentence: str) -> list[str]:
        paths = self.proofs.get(sentence, [])
        lines = [f"  Proof: {path}, with its .cnf and .drat" for path in paths if path]
        if missing := paths.count(None):
            which = f" for {missing} of these {len(paths)} families" * (len(paths) > 1)
            when = "before the interruption" if self.interrupted else "in the time limit"
            lines += [f"  No proof{which} fitted {when}."]
        return lines

    def __repr__(self) -> str:
        return f"<Counterexample: {self.headline}>"


def _counts(fields: Certificate) -> list[int]:
    return fields.get("counts") or fields["weights"]


def _shown(fields: Certificate) -> list[str]:
    """A line for each location and each further candidate, and then the algorithm's outcome."""
    name = "points" if "points" in fields else "distances"
    sites = [site for site in fields.get("candidates", []) if isinstance(site, list)]
    heads = [*_counts(fields), *(f"site {index}" for index in range(len(sites)))]
    width = max(len(str(entry)) for row in fields[name] + sites for entry in row)
    lines = [f"agents  {name}"] + [
        f"{head:>6}  " + " ".join(f"{entry:>{width}}" for entry in row)
        for head, row in zip(heads, fields[name] + sites, strict=True)
    ]

    def center(site: Any) -> str:
        if site in sites:
            return f"site {sites.index(site)}"
        return f"({', '.join(map(str, site))})" if isinstance(site, list) else f"agent {site}"

    if "labels" in fields:
        lines += [f"labels  {' '.join(map(str, fields['labels']))}"]
    if "centers" in fields:
        lines += [f"centers {', '.join(map(center, fields['centers']))}"]
    return lines
