"""What the commands that optimise labels share."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from propfair.cli import options
from propfair.cli.exhibits import Exhibits, write_if_reached
from propfair.errors import InputError
from propfair.registry import plain_name

if TYPE_CHECKING:
    from propfair.instances.instance import Instance
    from propfair.reading.files.datasets import Dataset


@dataclass(frozen=True)
class Question:
    """Which clusterings there are, and what makes one fair."""

    k: options.K = None
    axiom: options.AxiomName = "core"
    loss: options.LossNames = "average"
    quota: options.QuotaName = None
    seed: options.Seed = 0

    def __post_init__(self) -> None:
        options.quota_rule(self.quota)  # a slip is named before any file is read

    def arguments(self, dataset: "Dataset") -> dict[str, Any]:
        from propfair.cli.subject import rule_of

        if (k := dataset.k if self.k is None else self.k) is None:
            raise InputError("give -k, the number of clusters")
        rule = rule_of(dataset, self.quota) or "hare"
        return vars(self) | {"X": dataset.instance, "k": k, "quota": rule}


@dataclass(frozen=True)
class Outputs(Exhibits):
    out: options.TableOut = None
    predict: Annotated[
        Path | None, Option(metavar="FILE", help="New rows, with DATA's columns and units.")
    ] = None
    predict_out: Annotated[
        Path | None, Option(metavar="FILE", help="The cluster in which each would lose least.")
    ] = None

    def check_files(self, inputs: list[str | Path | None], certified_loss: str = "") -> None:
        """`certified_loss` is the loss, if a certificate can be about only one."""
        if (self.predict is None) != (self.predict_out is None):
            raise InputError("--predict and --predict-out go together")
        if self.save is not None and plain_name(certified_loss) == "both":
            raise InputError(
                "--save is about one loss: write the labels with --out, and audit them under each"
            )
        self.check([self.out, self.predict_out], [*inputs, self.predict])


class Labelling:
    """One run of a command, from when the data are read. New rows are read before the search."""

    def __init__(self, dataset: "Dataset", outputs: Outputs, budget: options.Budget) -> None:
        self.dataset, self.outputs, self.budget = dataset, outputs, budget
        self.new_rows = None if outputs.predict is None else _new_rows(outputs.predict, dataset)
        self.limits = outputs.limits(budget)

    def finish(self, result: Any, with_tables: bool = True) -> None:
        outputs, rows = self.outputs, self.new_rows
        outputs.write(result, self.dataset.name, self.budget)
        if outputs.out is not None:
            columns = {"id": result.instance.ids, "cluster": result.labels.tolist()}
            write_if_reached(outputs.out, columns, with_tables)
        if outputs.predict_out is not None and rows is not None:
            columns = {"id": rows.ids, "cluster": result.predict(rows).tolist()}
            write_if_reached(outputs.predict_out, columns, with_tables)


def _new_rows(path: Path, like: "Dataset") -> "Instance":
    from propfair.instances.metrics import takes_text
    from propfair.reading.files.datasets import load_dataset

    instance, reading = like.instance, like.reading
    if instance.points is None:
        raise InputError("--predict is for points, and DATA has only distances")
    same = {name: getattr(reading, name) for name in ("id_column", "header", "decimal", "encoding")}
    metric = "hamming" if takes_text(instance.metric) else "euclidean"  # nothing is measured by it
    return load_dataset(path, columns=instance.columns or None, metric=metric, **same).instance
