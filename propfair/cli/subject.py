"""What `audit` and `export` are asked about: a clustering, or centers and candidates."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from propfair.cli.clustering import clustering_of, run
from propfair.cli.options import Source
from propfair.errors import InputError
from propfair.registry import CENTER_AXIOMS, plain_name

if TYPE_CHECKING:
    from propfair.algorithms.registry import Clustered
    from propfair.reading.files.datasets import Dataset
    from propfair.reading.files.site_files import ListedSites


def default_axioms(has_labels: bool, has_centers: bool, algorithm: str | None) -> list[str]:
    from propfair.algorithms.registry import CHOOSE_AMONG_CANDIDATES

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

    def arguments(self, axiom: str) -> dict[str, Any]:
        if axiom not in CENTER_AXIOMS:
            return self.clustering
        definition = CENTER_AXIOMS.module(axiom).AXIOM
        if (
            definition.candidates
            and definition.centers_are_candidates
            and "centers" in self.centers
        ):
            return {"candidates": "agents+centers"} | self.centers
        return self.centers


def _centers_of(
    outcome: "Clustered", algorithm: str, offered: Any, dataset: "Dataset"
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
    from propfair.reading.centers import as_placement
    from propfair.reading.inputs import as_clustering

    outcome = as_placement(**placed)
    return as_clustering(placed["X"], outcome.labels, k=outcome.k)
