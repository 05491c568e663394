"""The axioms that `audit` and `export` know, and what each is asked about."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from fractions import Fraction
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from propfair.cli.clustering import clustering_of, run
from propfair.cli.options import Source
from propfair.errors import InputError

if TYPE_CHECKING:
    from propfair.algorithms.registry import Outcome
    from propfair.reading.files.datasets import Dataset
    from propfair.reading.files.site_files import ListedSites

# The name on the command line, and the module and function in propfair.audit.
CLUSTER_AXIOMS = {"core": "core.audit_core", "fjr": "fjr.audit_fjr"}
CENTER_AXIOMS = {
    "prf": "prf.audit_prf",
    "pf": "pf.audit_pf",
    "up": "up.audit_up",
    "mpjr+": "mpjr.audit_mpjr_plus",
    "dc-mpjr+": "dc_mpjr.audit_dc_mpjr_plus",
    "individual-fairness": "individual.audit_individual_fairness",
    "transferable-core": "transferable.audit_transferable_core",
}
AXIOMS = CLUSTER_AXIOMS | CENTER_AXIOMS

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


def chosen(given: Sequence[str], known: Sequence[str], what: str) -> list[str]:
    """The values of an option that may be repeated, or list several with commas."""
    names = [name.strip().lower().replace("_", "-") for text in given for name in text.split(",")]
    for name in names:
        if name not in known:
            raise InputError(f"unknown {what} {name!r}: choose {', '.join(known)}")
    return list(dict.fromkeys(names))


def chosen_losses(given: Sequence[str]) -> list[str]:
    losses = chosen(given, ("average", "max", "both"), "loss")
    return ["average", "max"] if "both" in losses or not losses else losses


def factor(text: str, option: str, least: int = 1) -> Fraction:
    """A number exactly as it was typed."""
    try:
        if 1e-300 < float(text.split("/")[0]) < 1e300 and (value := Fraction(text)) >= least:
            return value
    except (ValueError, ZeroDivisionError):
        pass
    bound = "from 1 up" if least else "above 0"
    raise InputError(f"{option} takes a number {bound}, such as 1.1 or 4/3, not {text!r}")


def default_axioms(has_labels: bool, has_centers: bool, algorithm: str | None) -> list[str]:
    from propfair.algorithms.registry import CHOOSE_AMONG_CANDIDATES, plain_name

    about_centers = has_centers or plain_name(algorithm or "") in CHOOSE_AMONG_CANDIDATES
    axioms = ["core", "fjr"] if has_labels or not about_centers else []
    return axioms + (["prf", "pf", "up"] if about_centers else [])


def listed_sites(
    path: Path, source: Source, dataset: "Dataset", candidates: "ListedSites | None" = None
) -> "ListedSites":
    from propfair.reading.files.datasets import Reading
    from propfair.reading.files.site_files import read_sites

    reading = Reading(**{field.name: getattr(source, field.name) for field in fields(Reading)})
    return read_sites(path, dataset, reading, candidates)


def given_candidates(
    candidates: str | None, source: Source, dataset: "Dataset"
) -> tuple[Any, "ListedSites | None"]:
    """The candidates as the audits take them, and their file if they have one."""
    if candidates in (None, "agents", "agents+centers"):
        return candidates, None
    listed = listed_sites(Path(str(candidates)), source, dataset)
    return listed.values, listed


@dataclass(frozen=True, eq=False)
class Subject:
    """What a command examines, as keyword arguments for the audits."""

    dataset: "Dataset"
    clustering: dict[str, Any]
    centers: dict[str, Any]

    @classmethod
    def read(
        cls,
        source: Source,
        axioms: Sequence[str],
        *,
        labels: str | None,
        centers: Path | None,
        candidates: str | None,
        algorithm: str | None,
        k: int | None,
        noise: str | None,
        **settings: Any,
    ) -> "Subject":
        """`settings` go to the algorithm."""
        if algorithm is not None and (labels is not None or centers is not None):
            raise InputError("give either --with, or --labels or --centers, not both")
        about_centers = [axiom for axiom in axioms if axiom in CENTER_AXIOMS]
        if about_centers and centers is None and algorithm is None:
            raise InputError(f"{about_centers[0]} is about centers: give --centers or --with")
        if candidates is not None and not about_centers:
            raise InputError("--candidates is for axioms about centers, such as --axiom prf")
        dataset = source.load(labels)
        k = dataset.k if k is None else k
        (offered, offered_file), outcome = given_candidates(candidates, source, dataset), None
        if algorithm is not None:
            listed = None if isinstance(offered, str) else offered
            outcome = run(dataset, algorithm, k, candidates=listed, **settings)
        placed: dict[str, Any] = {}
        if centers is not None:
            sites = listed_sites(centers, source, dataset, offered_file)
            by_index = sites.agents is not None and (offered is None or isinstance(offered, str))
            placed = {"center_indices": sites.agents} if by_index else {"centers": sites.values}
        elif outcome is not None and about_centers:
            placed = _centers_of(outcome, str(algorithm), offered, dataset)
        placed |= {"X": dataset.instance, "k": k}
        if offered is not None:
            placed["candidates"] = offered
        if len(about_centers) == len(axioms):
            return cls(dataset, {}, placed)
        if centers is not None and labels is None:
            return cls(dataset, {"X": _nearest_center_clustering(placed)}, placed)
        return cls(dataset, {"X": clustering_of(dataset, outcome, k, noise)}, placed)

    def audit(self, axiom: str, loss: str | None) -> Callable[..., Any]:
        """The audit function, which still takes `alpha` and the solving options."""
        module, name = AXIOMS[axiom].split(".")
        function = getattr(import_module(f"propfair.audit.{module}"), name)
        if axiom in CLUSTER_AXIOMS:
            return partial(function, **self.clustering, loss=loss)
        arguments = dict(self.centers)
        if axiom in ("mpjr+", "dc-mpjr+") and "centers" in arguments:
            arguments.setdefault("candidates", "agents+centers")
        if axiom == "individual-fairness":
            arguments.pop("candidates", None)
        return partial(function, **arguments)


def _centers_of(
    outcome: "Outcome", algorithm: str, offered: Any, dataset: "Dataset"
) -> dict[str, Any]:
    from propfair.reading.files.site_files import sites_at

    if outcome.centers is not None:
        return {"centers": outcome.centers}
    if outcome.center_indices is None:
        raise InputError(f"{algorithm} gives no centers: use kmeans, kmedoids or sear")
    if offered is None or isinstance(offered, str):
        return {"center_indices": outcome.center_indices}
    return {"centers": sites_at(dataset.instance, outcome.center_indices.tolist())}


def _nearest_center_clustering(placed: dict[str, Any]) -> Any:
    from propfair.reading.inputs import as_clustering
    from propfair.reading.centers import as_outcome

    outcome = as_outcome(**placed)
    return as_clustering(placed["X"], outcome.labels, k=outcome.k)
