"""The options that several commands share. Nothing heavy is imported until a command runs."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from propfair.errors import InputError
from propfair.registry import LABEL_AXIOMS, LOSSES, plain_name

if TYPE_CHECKING:
    from propfair.reading.files.datasets import Dataset

K = Annotated[int | None, Option("-k", "--k", metavar="K", help="The number of clusters.")]
Labels = Annotated[
    str | None,
    Option("--labels", metavar="COLUMN|FILE", help="The clustering: a column of DATA, or a file."),
]
With = Annotated[
    str | None,
    Option(
        "--with",
        metavar="ALGORITHM",
        help="Cluster with kmeans, kmedoids, greedy-capture, greedy-cohesive, sear, "
        "greedy-capture-centers, fairest, line, or your own module:function.",
    ),
]
CentersFile = Annotated[
    Path | None,
    Option(
        "--centers", metavar="FILE", help="Centers in DATA's units, or ids of agents or candidates."
    ),
]
Candidates = Annotated[
    str | None,
    Option(
        "--candidates",
        metavar="FILE|agents|agents+centers",
        help="Where centers may stand. With it, PRF and UP are discrete.",
    ),
]
LossName = Annotated[
    str, Option("--loss", metavar="L", help=f"{', '.join(LOSSES)}, or your own module:name.")
]
LossNames = Annotated[
    str, Option("--loss", metavar="L", help=f"{', '.join(LOSSES)}, both, or your own module:name.")
]
AxiomName = Annotated[
    str, Option("--axiom", metavar="A", help=f"{', '.join(LABEL_AXIOMS)}, or your own module:name.")
]
Noise = Annotated[
    str | None,
    Option("--noise", metavar="singletons|drop|cluster", help="What the label -1 stands for."),
]
Seed = Annotated[int, Option("--seed", metavar="S", min=0, help="Seeds every random choice.")]
Solver = Annotated[
    str, Option("--solver", metavar="S", help="The engine: auto, bnb, cpsat, milp or brute.")
]
TimeLimit = Annotated[
    float, Option("--time-limit", metavar="SECONDS", help="For the whole command; inf waits.")
]
Workers = Annotated[
    int | None, Option("--workers", metavar="N", help="Cores to use. All of them by default.")
]
CrossCheck = Annotated[
    bool, Option("--cross-check", help="Have a second engine confirm each proof.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON object instead of text.")]
Out = Annotated[Path | None, Option("--out", "-o", metavar="FILE", help="The file to write.")]


@dataclass(frozen=True)
class Source:
    """DATA and how to read it. A command's parameter `source: Source` stands for all of these."""

    data: Annotated[
        str,
        Argument(
            metavar="DATA",
            help="A CSV, TSV, xlsx, Parquet, ARFF, npy or saved JSON file, or one of iris, wine, "
            "diabetes, breast-cancer and digits.",
        ),
    ]
    id_column: Annotated[
        str | None, Option("--id", metavar="COLUMN", help="The column that names the agents.")
    ] = None
    columns: Annotated[
        str | None,
        Option("--columns", metavar="A,B,C", help="The features. All numeric columns by default."),
    ] = None
    ignore: Annotated[
        str | None, Option("--ignore", metavar="A,B", help="Columns that are not features.")
    ] = None
    standardize: Annotated[
        bool, Option("--standardize", help="Scale each feature to mean 0 and variance 1.")
    ] = False
    metric: Annotated[
        str | None,
        Option(
            "--metric",
            metavar="M",
            help="A SciPy metric, haversine, or precomputed for a matrix or list of distances. "
            "By default euclidean, or haversine for latitude and longitude.",
        ),
    ] = None
    header: Annotated[
        bool | None,
        Option("--header/--no-header", help="Whether DATA's first row names its columns."),
    ] = None
    decimal: Annotated[
        str | None,
        Option("--decimal", metavar=".|,", help="The decimal mark, where a file leaves it open."),
    ] = None
    sheet: Annotated[
        str | None, Option("--sheet", metavar="NAME", help="The sheet of an xlsx workbook.")
    ] = None
    encoding: Annotated[
        str | None, Option("--encoding", metavar="NAME", help="Of text files, if it is not UTF-8.")
    ] = None

    def load(self, labels: str | None = None) -> "Dataset":
        """Read the instance and, given `--labels`, one label per agent."""
        from propfair.cli.progress import announce_compilation
        from propfair.reading.files.datasets import load_dataset

        announce_compilation()
        return load_dataset(labels=labels, **vars(self))


def with_source_options(command: Callable[..., None]) -> Callable[..., None]:
    """Replace the parameter `source: Source`, if there is one, by an option for each field."""
    own = dict(inspect.signature(command, eval_str=True).parameters)
    if "source" not in own or own.pop("source").annotation is not Source:
        return command
    shared = inspect.signature(Source).parameters

    @wraps(command)
    def expanded(**values: Any) -> None:
        command(source=Source(**{name: values.pop(name) for name in shared}), **values)

    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own.values(), *shared.values())]
    expanded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    expanded.__annotations__ = {p.name: p.annotation for p in parameters}
    return expanded


def factor(text: str, option: str, least: int = 1) -> Fraction:
    """A number exactly as it was typed."""
    try:
        if 1e-300 < float(text.split("/")[0]) < 1e300 and (value := Fraction(text)) >= least:
            return value
    except (ValueError, ZeroDivisionError):
        pass
    bound = "from 1 up" if least else "above 0"
    raise InputError(f"{option} takes a number {bound}, such as 1.1 or 4/3, not {text!r}")


def listed(given: Sequence[str] | None) -> list[str]:
    """The values of an option that may be repeated, or list several with commas."""
    names = (name for text in given or () for name in text.split(","))
    return list(dict.fromkeys(name.strip() if ":" in name else plain_name(name) for name in names))
