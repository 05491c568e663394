"""What a command is about: a clustering, centers and candidates, or the size of a group.

This imports NumPy, so a command imports it only when it runs.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from propfair.algorithms.registry import (
    CHOOSE_AMONG_CANDIDATES,
    Clustered,
    at_quota_or_hare,
    find_algorithm,
)
from propfair.cli.options import Given, Source, quota_rule
from propfair.cli.output import notice
from propfair.errors import InputError
from propfair.instances.counts import checked_count
from propfair.instances.instance import Instance
from propfair.instances.quota import Quota, QuotaRule
from propfair.models.loss import find_losses
from propfair.reading.cells import name_key
from propfair.reading.centered_clustering import refuse_noise, with_centers
from propfair.reading.centers import as_placement
from propfair.reading.files.datasets import Dataset, load_dataset
from propfair.reading.inputs import as_clustering
from propfair.reading.site_arrays import is_known_by_candidates
from propfair.registry import CENTER_AXIOMS, plain_name

if TYPE_CHECKING:
    from propfair.reading.files.site_files import ListedSites


def load(source: Source, labels: str | None = None) -> Dataset:
    return load_dataset(labels=labels, **vars(source))


def is_centered(*losses: Any) -> bool:
    """Whether any of these losses needs centers."""
    return any(x.centered for loss in losses for x in find_losses(loss, centers=True))


def default_axioms(given: Given, has_loss: bool = False, centered: bool = False) -> list[str]:
    """Under a `centered` loss, the centers are there for the loss."""
    about_centers = given.centers or plain_name(given.algorithm or "") in CHOOSE_AMONG_CANDIDATES
    axioms = ["core", "fjr"] if given.labels or has_loss or not about_centers else []
    return axioms + (["prf", "pf", "up"] if about_centers and not centered else [])


def rule_of(dataset: Dataset, typed: str | None) -> QuotaRule | None:
    """What --quota says, or else a saved file."""
    return dataset.quota if typed is None else quota_rule(typed)


def group_size(dataset: Dataset, size: float | None, k: int | None, typed: str | None) -> float:
    """In the user's weights. `typed` is --quota."""
    k, instance = dataset.k if size is None and k is None else k, dataset.instance
    if (size is None) == (k is None):
        raise InputError("give either --size, or -k for a group of n/k agents")
    if size is None:
        quota = Quota.of(instance, k, rule_of(dataset, typed))
        if quota.size > instance.population:
            raise InputError(f"no group reaches the quota of {quota.in_user_units:,}")
        # Droop's is the one quota that a group must pass, by more than the rounding allowed for.
        passed = instance.divisible and quota.rule == "droop"
        return instance.in_user_weights(quota.size + quota.slack) if passed else quota.in_user_units
    if typed is not None:
        raise InputError("--quota goes with -k: --size says the size itself")
    whole = int(size) if size.is_integer() else size
    return whole if instance.divisible else checked_count(whole, instance.population, "--size")


def read_candidates(name: str | None, dataset: Dataset) -> "ListedSites | None":
    """The candidates, if they are in a file."""
    if name is None or name in ("agents", "agents+centers"):
        return None
    if name == "precomputed":
        raise InputError("this command takes no --candidates precomputed: give a file of sites")
    from propfair.reading.files.site_files import read_sites

    return read_sites(Path(name), dataset, key="candidates")


def load_with_candidates(
    source: Source, name: str | None, labels: str | None = None
) -> "tuple[Dataset, ListedSites | None]":
    """The data and the candidates. Given distances to those replace the data's own."""
    if name is None or name in ("agents", "agents+centers"):
        return load(source, labels), None
    from propfair.reading.files.site_distances import load_site_distances, read_routed

    if name == "precomputed":
        return load_site_distances(**vars(source))
    dataset = load(source, labels)
    return read_routed(Path(name), dataset) or (dataset, read_candidates(name, dataset))


def refuse_without_distances(dataset: Dataset, *asked: str) -> None:
    """For axioms and algorithms, of which some need more than the distances to the candidates."""
    for name in asked if is_known_by_candidates(dataset.instance) else ():
        takes = name in CENTER_AXIOMS and CENTER_AXIOMS.module(name).AXIOM.takes_candidates
        if not (takes or plain_name(name) in CHOOSE_AMONG_CANDIDATES):
            raise InputError(
                f"{name} needs the distances between agents, but only those to the candidates "
                "were given"
            )


def candidates_of(name: str | None, dataset: Dataset) -> Any:
    """What --candidates says, as the library takes it."""
    return listed.named(dataset.instance) if (listed := read_candidates(name, dataset)) else name


def run(
    dataset: Dataset, name: str, k: int | None, centers: bool, strict: bool, **settings: Any
) -> Clustered:
    """With `centers`, the algorithm must give some. If `strict`, it must serve the quota."""
    found = find_algorithm(name, limit_all=True, **settings)
    k = dataset.k if k is None else k
    if k is None:
        raise InputError(f"--with {name} needs the number of clusters: give -k")
    outcome = found(dataset.instance, k) if strict else at_quota_or_hare(found, dataset.instance, k)
    if outcome.remark:
        notice(outcome.remark)
    if centers and outcome.centers is None and outcome.center_indices is None:
        raise InputError(f"{name} gives no centers: use kmeans, kmedoids or sear")
    return outcome


class Subject:
    """The data, and what is given with it for these axioms and losses. `settings` go to the
    algorithm, and their loss is the one by default.
    """

    def __init__(
        self,
        source: Source,
        given: Given,
        axioms: list[str],
        losses: Sequence[Any] = (),
        **settings: Any,
    ) -> None:
        if given.algorithm is not None and (given.labels, given.centers) != (None, None):
            other = "--centers" if given.labels is None else "--labels"
            raise InputError(f"give either {other} or --with, not both")
        about_centers = [axiom for axiom in axioms if axiom in CENTER_AXIOMS]
        self.loss = settings.get("loss", "average")
        centered = [f"{loss} loss" for loss in losses or [self.loss] if is_centered(loss)]
        if (
            (needy := about_centers + centered)
            and given.centers is None
            and given.algorithm is None
        ):
            raise InputError(f"{needy[0]} is about centers: give --centers or --with")
        if given.candidates is not None and not needy:
            raise InputError(
                "--candidates is for axioms about centers, such as --axiom prf, and for the "
                "semi-centroid loss"
            )
        dataset, listed = load_with_candidates(source, given.candidates, given.labels)
        refuse_without_distances(dataset, *axioms, *filter(None, [given.algorithm]))
        self.dataset, titles = dataset, {}
        labels, k = dataset.labels, dataset.k if given.k is None else given.k
        rule = rule_of(dataset, given.quota)
        self.placed: dict[str, Any] = {"X": dataset.instance, "k": k, "quota": rule}
        if given.candidates is not None:
            self.placed["candidates"] = (
                listed.named(dataset.instance) if listed else given.candidates
            )
        if given.algorithm is not None:
            settings |= {"seed": given.seed, "quota": rule, "candidates": listed and listed.values}
            outcome = run(dataset, given.algorithm, k, bool(needy), strict=False, **settings)
            labels = outcome.labels
            self.placed |= _centers_of(outcome, dataset, by_index=not listed)
        elif given.centers is not None:
            from propfair.reading.files.site_files import read_sites

            sites = read_sites(given.centers, dataset, listed)
            titles = dict(sites.ids)
            if sites.agents is None or listed:
                self.placed["centers"] = sites.named(dataset.instance)
            else:
                self.placed["center_indices"] = sites.agents
        if len(about_centers) == len(axioms):
            return
        if given.centers is not None and given.labels is None:
            nearest = as_placement(**self.placed)
            labels, k = nearest.labels, nearest.k
        if labels is None:
            raise InputError("give a clustering: --labels COLUMN|FILE, or --with ALGORITHM and -k")
        self.clustering = as_clustering(
            dataset.instance, labels, k=k, noise=given.noise, quota=rule
        )
        if centered:
            refuse_noise(given.noise)
            names = titles.get(name_key(given.labels or "cluster")) or titles.get("cluster")
            labelled = self.clustering if given.labels or given.algorithm else None
            self.centered = with_centers(
                labelled, as_placement(**self.placed), names, [*titles.values()]
            )

    def arguments(self, axiom: str, loss: Any = None) -> dict[str, Any]:
        """What an audit of this axiom takes."""
        if axiom not in CENTER_AXIOMS:
            return {"X": self.centered if is_centered(loss or self.loss) else self.clustering}
        found = CENTER_AXIOMS.module(axiom).AXIOM
        if found.candidates and found.centers_are_candidates and "centers" in self.placed:
            return {"candidates": "agents+centers"} | self.placed
        return {x: v for x, v in self.placed.items() if x != "candidates" or found.takes_candidates}


def _centers_of(outcome: Clustered, dataset: Dataset, by_index: bool) -> dict[str, Any]:
    if outcome.center_indices is None or outcome.centers is not None:
        return {"centers": outcome.centers}
    if by_index:
        return {"center_indices": outcome.center_indices}
    from propfair.reading.files.site_files import sites_at

    return {"centers": sites_at(dataset.instance, outcome.center_indices.tolist())}


def point_columns(points: Any, instance: Instance) -> dict[str, Any]:
    names = instance.columns or [str(column + 1) for column in range(points.shape[1])]
    plain = len(set(names)) == len(names) and not any(name.isdigit() for name in names)
    names = names if plain else [f"feature {column + 1}" for column in range(len(names))]
    return dict(zip(names, points.T, strict=True))


def center_columns(outcome: Clustered, points: Any, instance: Instance) -> dict[str, Any]:
    if points is not None:
        return point_columns(points, instance)
    if outcome.center_indices is not None:
        return {"id": [instance.ids[agent] for agent in outcome.center_indices]}
    assert outcome.centers is not None
    distances = {f"to center {center}": column for center, column in enumerate(outcome.centers.T)}
    return {"id": instance.ids, **distances}
