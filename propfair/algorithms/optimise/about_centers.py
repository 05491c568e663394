"""The optimisers of labels send whoever brings centers to those of centers."""

from collections.abc import Iterable

from propfair.audit.center_axiom import CenterAxiom
from propfair.errors import InputError
from propfair.instances.centers import Centers
from propfair.registry import CENTER_AXIOMS, plain_name


def refuse_centers(
    instead: str, axiom: object, options: Iterable[str], given: object = None
) -> None:
    named = isinstance(axiom, str) and plain_name(axiom) in CENTER_AXIOMS
    placed = not {"centers", "center_indices", "candidates"}.isdisjoint(options)
    if named or placed or isinstance(axiom, CenterAxiom) or isinstance(given, Centers):
        raise InputError(
            f"this is for clusterings given as labels: for centers and their axioms, use {instead} "
            f"(the command {instead.replace('_', '-')})"
        )
