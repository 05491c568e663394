"""Steps of a proof as text, with a line break before each. docs/proofs.md has the rules."""

from collections.abc import Iterable

from propfair.errors import Undecided

MAX_PROOF = 400_000_000  # characters; the checker reads no file that is much larger


class NoProof(Undecided):
    """The bound may well hold, but no proof of it can be written."""


def step(rule: str, numbers: Iterable[object] = ()) -> str:
    return " ".join(["\n" + rule, *map(str, numbers)])


def check_length(characters: int) -> None:
    if characters > MAX_PROOF:
        raise NoProof(f"it is past the limit of {MAX_PROOF:,} characters")
