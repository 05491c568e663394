"""What `sweep` returns."""

from dataclasses import dataclass, field
from fractions import Fraction
from os import PathLike
from typing import TYPE_CHECKING, Any

from propfair.audit.certificates import write_certificate
from propfair.errors import InputError
from propfair.instances.interval import Interval
from propfair.reading.files.saved import Certificate
from propfair.report.escaping import json_ready
from propfair.report.text import bounds_text, paragraph, table
from propfair.search.result import Counterexample

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_CAUTION = "Each value is a lower bound. A flat stretch may only mean that the search needs longer."
_UNCERTIFIED = "The checker does not know this axiom or loss, so exact audits gave the values."


@dataclass(frozen=True)
class Witnessed:
    """An instance that the search has found, and its value."""

    value: float
    fraction: str | None  # the same, if it is rational
    agents: int
    file: Certificate  # as `Counterexample.save` writes it

    @classmethod
    def of(cls, result: Counterexample) -> "Witnessed":
        assert result.instance is not None and result.best is not None
        fraction = None if result.fraction is None else str(result.fraction)
        return cls(result.value, fraction, result.instance.population, result.best.file)


@dataclass(frozen=True)
class Step:
    """One size or loss of a sweep, with the best that is known for it."""

    at: int | str
    best: Witnessed | None = None
    seconds: float = 0.0
    passes: int = 0  # the visits that have run to the end of their time
    ruled_out: list[str] = field(default_factory=list)

    @property
    def value(self) -> float:
        return self.best.value if self.best else 1.0

    @property
    def certificate(self) -> Certificate | None:
        """None without a find that the checker can confirm."""
        return self.best.file if self.best and self.best.file.get("claim") != "instance" else None

    def save(self, path: str | PathLike[str]) -> None:
        """Write the certificate for `propfair verify` or, if there is none, the instance."""
        if self.best is None:
            raise InputError(f"the sweep found nothing to save at {self.at}")
        write_certificate(path, self.best.file)


@dataclass(frozen=True, eq=False, repr=False)
class Sweep:
    """The highest value that the search found at each size, or under each loss.

    Attributes
    ----------
    steps : list of Step
        One for each size or loss, which `at(n)` picks. It has `value`, `certificate`, `save(path)`
        and `ruled_out`, as a `Counterexample` does.
    over : {"n", "loss"}
        What varies.
    quantity, setting : str
        What was measured, and what stayed the same.
    interrupted : bool
        Whether Ctrl-C stopped the sweep.

    Examples
    --------
    >>> import propfair as pf
    >>> found = pf.sweep(n=[4, 6], k=3, workers=1)
    >>> found.to_frame()["value"].tolist()
    [1.0, 1.0]
    >>> found.at(6).ruled_out
    ['With a quota of 2, pairing the closest agents first gives a max-loss core.']
    """

    steps: list[Step]
    over: str
    quantity: str
    setting: str
    interrupted: bool = False

    def at(self, place: object) -> Step:
        """The step for one of the sizes, or one of the losses."""
        for step in self.steps:
            if str(step.at) == str(place):
                return step
        known = ", ".join(str(step.at) for step in self.steps)
        raise InputError(f"this sweep has no step at {place}: it has {known}")

    @property
    def columns(self) -> dict[str, list[Any]]:
        """The table of `to_frame`."""
        steps = self.steps
        return {
            self.over: [x.at for x in steps],
            "value": [x.value for x in steps],
            "fraction": [x.best and x.best.fraction for x in steps],
            "agents": [x.best and x.best.agents for x in steps],
            "seconds": [round(x.seconds, 2) for x in steps],
            "passes": [x.passes for x in steps],
        }

    def to_frame(self) -> "pd.DataFrame":
        """A row for each step. `agents` is how many its find has, which may be fewer than n."""
        import pandas as pd

        return pd.DataFrame(self.columns).astype({"agents": "Int64"}).set_index(self.over)

    def to_dict(self) -> dict[str, Any]:
        """The result in JSON's types, with a certificate for each step. Infinity is "inf"."""
        about = {x: getattr(self, x) for x in ("over", "quantity", "setting", "interrupted")}
        found = {
            "table": self.columns,
            "certificates": [step.certificate for step in self.steps],
            "ruled_out": [step.ruled_out for step in self.steps],
        }
        return json_ready(about | found)

    def plot(self, path: str | PathLike[str] | None = None) -> "Figure":
        """Value against n, or against the loss. Saved if given a path."""
        from propfair.report.audit_figure import presented
        from propfair.report.sweep_figure import sweep_figure

        return presented(sweep_figure(self.columns, self.over, self.quantity, self.setting), path)

    def __str__(self) -> str:
        header = self.over, "value", "agents", "seconds"
        parts = [
            paragraph(f"The highest found for {self.quantity}, with {self.setting}."),
            table(header, map(_row, self.steps), right=(2, 3)),
        ]
        if ruled_out := dict.fromkeys(line for step in self.steps for line in step.ruled_out):
            parts.append("\n".join(map(self._with_its_steps, ruled_out)))
        if not self.interrupted and not all(step.passes for step in self.steps):
            parts.append("The time ran out before some steps: allow more, or take fewer steps.")
        if any(step.best and not step.certificate for step in self.steps):
            parts.append(_UNCERTIFIED)
        return "\n\n".join([*parts, _CAUTION] + ["Ctrl-C stopped the sweep."] * self.interrupted)

    def _with_its_steps(self, sentence: str) -> str:
        """A sentence may rest on the quota or the loss of its step, and be false at another."""
        places = ", ".join(str(step.at) for step in self.steps if sentence in step.ruled_out)
        return f"Ruled out for {self.over} = {places}: {sentence}"

    def __repr__(self) -> str:
        return f"<Sweep: {self.quantity} at {len(self.steps)} values of {self.over}>"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


def _row(step: Step) -> tuple[object, ...]:
    seconds = f"{step.seconds:.1f}" if step.seconds else "not searched"
    if step.best is None:
        return step.at, "none above 1" * bool(step.seconds), "", seconds
    value = step.best.value if step.best.fraction is None else Fraction(step.best.fraction)
    return step.at, bounds_text(Interval(value, value)), step.best.agents, seconds
