"""The options that several commands share. Nothing heavy is imported until a command runs."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, fields, is_dataclass
from fractions import Fraction
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from propfair import clock
from propfair.effort import Effort
from propfair.errors import InputError
from propfair.registry import ENGINES, LABEL_AXIOMS, LOSSES, plain_name

_GRACE = 0.4  # seconds that solving still gets when starting up has used the whole limit


def or_own(*names: str) -> str:
    return f"{', '.join(names)}, or your own module:name."


def loss_help(*more: str) -> str:
    return f"{or_own(*LOSSES, *more)} Some take a number: quantile:0.9, semi-centroid:0.5."


K = Annotated[int | None, Option("-k", "--k", metavar="K", help="The number of clusters.")]
With = Annotated[
    str | None,
    Option(
        "--with",
        metavar="ALGORITHM",
        help="Cluster with kmeans, kmedoids, greedy-capture, greedy-cohesive, sear, "
        "greedy-capture-centers, fairest, line, or your own module:function.",
    ),
]
Candidates = Annotated[
    str | None,
    Option(
        metavar="FILE|WORD",
        help="Where centers may stand: a file of sites or of agent-site distances, agents, "
        "agents+centers, or precomputed if DATA has those distances. With it, PRF and UP are "
        "discrete.",
    ),
]
CandidateCount = Annotated[
    int | None,
    Option(
        "--candidates",
        metavar="M",
        help="How many further sites centers may stand at. By default they stand at the agents.",
    ),
]
LossName = Annotated[str, Option(metavar="L", help=loss_help())]
LossNames = Annotated[str, Option(metavar="L", help=loss_help("both"))]
AxiomName = Annotated[str, Option(metavar="A", help=or_own(*LABEL_AXIOMS))]
QuotaName = Annotated[
    str | None,
    Option(metavar="Q", help="What earns a cluster: hare (default), droop, or a size or weight."),
]
Seed = Annotated[int, Option(metavar="S", min=0, help="Seeds every random choice.")]
Solver = Annotated[str, Option(metavar="S", help=f"The engine: auto, {', '.join(ENGINES)}.")]
TimeLimit = Annotated[float, Option(metavar="SECONDS", help="For the whole command; inf waits.")]
Workers = Annotated[int | None, Option(metavar="N", help="Cores to use. All of them by default.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
CrossCheck = Annotated[
    bool, Option("--cross-check", help="Have a second engine confirm each proof.")
]
Size = Annotated[
    float | None, Option(metavar="N", help="The group's least size or weight. With -k, the quota.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON object instead of text.")]
Out = Annotated[Path | None, Option("--out", "-o", metavar="FILE", help="The file to write.")]
TableOut = Annotated[
    Path | None, Option("--out", "-o", metavar="FILE", help="A row per agent: CSV, TSV or xlsx.")
]
Save = Annotated[
    Path | None,
    Option(metavar="FILE.json", help="Write a certificate of one result, for propfair verify."),
]


@dataclass
class Budget:
    """The engine, the cores, the cluster and one time limit for a whole command."""

    solver: Solver = "auto"
    time_limit: TimeLimit = 60
    workers: Workers = None
    scheduler: Scheduler = None

    def __post_init__(self) -> None:
        self.deadline = Effort.start(**vars(self)).deadline

    def set_aside(self, seconds: float) -> None:
        """Keep time for writing the output. Call this once, when the input has been read."""
        self.deadline = max(self.deadline - seconds, clock.now() + min(self.time_limit, _GRACE))

    def share(self, jobs: int = 1) -> dict[str, Any]:
        """The options for the next of this many jobs. Time that it leaves goes to the rest."""
        left = max(0.0, self.deadline - clock.now())
        return asdict(self) | {"time_limit": left / jobs}


@dataclass(frozen=True)
class GivenLabels:
    """The clustering that a command is about."""

    labels: Annotated[
        str | None,
        Option(metavar="COLUMN|FILE", help="The clustering: a column of DATA, or a file."),
    ] = None
    algorithm: With = None
    k: K = None
    quota: QuotaName = None
    noise: Annotated[
        str | None, Option(metavar="singletons|drop|cluster", help="What the label -1 stands for.")
    ] = None
    seed: Seed = 0

    def __post_init__(self) -> None:
        quota_rule(self.quota)  # a slip is named before any file is read


@dataclass(frozen=True)
class Given(GivenLabels):
    """The same, or centers."""

    centers: Annotated[
        Path | None,
        Option(metavar="FILE", help="Centers in DATA's units, or ids of agents or candidates."),
    ] = None
    candidates: Candidates = None

    @property
    def files(self) -> list[str | Path | None]:
        return [self.labels, self.centers, self.candidates]


@dataclass(frozen=True)
class Source:
    """DATA and how to read it."""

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
        str | None, Option(metavar="A,B,C", help="The features. All numeric columns by default.")
    ] = None
    ignore: Annotated[str | None, Option(metavar="A,B", help="Columns to leave out.")] = None
    weights: Annotated[
        str | None,
        Option(
            metavar="COLUMN|FILE", help="How many agents each row stands for. It is no feature."
        ),
    ] = None
    standardize: Annotated[
        bool, Option("--standardize", help="Scale each feature to mean 0 and variance 1.")
    ] = False
    metric: Annotated[
        str | None,
        Option(
            metavar="M",
            help="A SciPy metric, haversine, gower for numbers and text, or precomputed for a "
            "matrix or list of distances. By default euclidean, or haversine for latitude and "
            "longitude.",
        ),
    ] = None
    directed: Annotated[
        bool,
        Option("--directed", help="DATA has one-way distances: how much a row minds a column."),
    ] = False
    header: Annotated[
        bool | None,
        Option("--header/--no-header", help="Whether DATA's first row names its columns."),
    ] = None
    decimal: Annotated[
        str | None, Option(metavar=".|,", help="The decimal mark, where a file leaves it open.")
    ] = None
    sheet: Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")] = None
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="Of text files, if it is not UTF-8.")
    ] = None

    @property
    def files(self) -> list[str | Path | None]:
        return [self.data, self.weights]


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Replace each parameter that is a dataclass, such as `Source`, by an option for each field."""
    own = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {p.name: p.annotation for p in own if is_dataclass(p.annotation)}

    @wraps(command)
    def expanded(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field.name: values.pop(field.name) for field in fields(group)})
        command(**values)

    parameters: list[inspect.Parameter] = []
    for p in own:
        members = inspect.signature(p.annotation).parameters.values() if p.name in groups else [p]
        parameters += [member.replace(kind=p.KEYWORD_ONLY) for member in members]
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


def quota_rule(text: str | None) -> str | Fraction | None:
    """What --quota says: a rule's name, or a number exactly as it was typed."""
    if text is None or plain_name(text) in ("hare", "droop"):
        return text
    try:
        return factor(text, "--quota")
    except InputError:
        raise InputError(f"--quota takes hare, droop or a number from 1 up, not {text!r}") from None


def listed(given: Sequence[str] | None) -> list[str]:
    """The values of an option that may be repeated, or list several with commas."""
    names = (name for text in given or () for name in text.split(","))
    return list(dict.fromkeys(name.strip() if ":" in name else plain_name(name) for name in names))
