"""What the three commands for the best centers share."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from propfair.cli import options, output
from propfair.cli.exhibits import Exhibits, write_if_reached
from propfair.errors import InputError
from propfair.registry import CENTER_AXIOMS

if TYPE_CHECKING:
    from propfair.algorithms.optimise.centers.results import CenterPlan

Target = Annotated[str, Option(metavar="ALPHA", help="The ratio to reach; inf asks for none.")]
Keep = Annotated[
    list[str] | None, Option(metavar="A,B", help="The candidates that must be open, by name.")
]


@dataclass(frozen=True)
class Choice:
    """What a plan chooses from, and by what rule."""

    k: Annotated[int | None, Option("-k", "--k", metavar="K", help="The number of centers.")] = None
    candidates: options.Candidates = None
    axiom: Annotated[str, Option(metavar="A", help=options.or_own(*CENTER_AXIOMS))] = "pf"
    keep: Keep = None
    quota: options.QuotaName = None


@dataclass(frozen=True)
class Outputs(Exhibits):
    out: Annotated[
        Path | None,
        Option("--out", "-o", metavar="FILE", help="A row per center: CSV, TSV or xlsx."),
    ] = None
    labels_out: Annotated[
        Path | None, Option(metavar="FILE", help="A row per agent, with its nearest center.")
    ] = None


def target_ratio(text: str) -> Any:
    return float("inf") if text.strip().lower() == "inf" else options.factor(text, "--target")


class Planning:
    """One run of a command: the input as the library takes it, and then the output."""

    def __init__(
        self,
        source: options.Source,
        choice: Choice,
        outputs: Outputs,
        budget: options.Budget,
        centers: Path | None = None,
    ) -> None:
        options.quota_rule(choice.quota)
        outputs.check(
            [outputs.out, outputs.labels_out], [*source.files, choice.candidates, centers]
        )
        from propfair.cli.subject import load_with_candidates

        self.choice, self.outputs, self.budget = choice, outputs, budget
        self.dataset, self.listed = load_with_candidates(source, choice.candidates)

    @property
    def k(self) -> int:
        if (k := self.dataset.k if self.choice.k is None else self.choice.k) is None:
            raise InputError("give -k, the number of centers")
        return k

    def arguments(self) -> dict[str, Any]:
        """All but k, the target and the present centers. The time for the output is set aside."""
        from propfair.cli.subject import rule_of
        from propfair.reading.files.options import column_list

        choice, outputs, listed, instance = (
            self.choice,
            self.outputs,
            self.listed,
            self.dataset.instance,
        )
        names = listed.names(instance) if listed else None
        known = [*(names or instance.ids)]
        keep = [name for text in choice.keep or () for name in column_list(text, known)]
        return outputs.limits(self.budget) | {
            "X": instance,
            "candidates": listed.values if listed else choice.candidates,
            "names": names,
            "keep": [listed.name_for(name, instance) for name in keep] if listed else keep,
            "axiom": choice.axiom,
            "quota": rule_of(self.dataset, choice.quota),
        }

    def present(self, centers: Path) -> dict[str, Any]:
        """The centers in a file, as the library takes them."""
        from propfair.reading.files.site_files import read_sites

        sites = read_sites(centers, self.dataset, self.listed)
        indices = sites.candidates if self.listed else sites.agents
        if indices:
            return {"center_indices": indices}
        return {"centers": sites.named(self.dataset.instance)}

    def finish(self, plan: "CenterPlan", reached: bool = True) -> None:
        """A plan that misses its target is printed and reported, but not written as a table."""
        outputs = self.outputs
        outputs.write(plan, self.dataset.name, self.budget)
        for path, columns in (outputs.out, self._centers), (outputs.labels_out, _assignment):
            if path is not None:
                write_if_reached(path, columns(plan), reached)
        if not reached:
            raise Exit(output.NOT_PROVEN)

    def _centers(self, plan: "CenterPlan") -> dict[str, Any]:
        """As --centers reads it back."""
        from propfair.cli.subject import point_columns

        columns = {name: cells for name, cells in plan.columns.items() if name != "position"}
        centers = plan.centers
        points = self.dataset.in_file_units(centers.points, plan.audit.subject.centers.agents)
        place = {} if points is None else point_columns(points, self.dataset.instance)
        return (
            {"candidate": plan.names} | place | {x: columns[x] for x in columns if x not in place}
        )


def _assignment(plan: "CenterPlan") -> dict[str, Any]:
    names = plan.names
    return {"id": plan.instance.ids, "cluster": [names[center] for center in plan.labels.tolist()]}
