"""What propfair raises."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input. The message is one line that names the cause.

    Examples
    --------
    >>> import propfair as pf
    >>> try:
    ...     pf.audit_core([0, 1, 5], [0, 1])
    ... except pf.InputError as error:
    ...     print(error)
    there are 2 labels for 3 agents
    """


class UnservedQuota(InputError):
    """A quota that is too low for an algorithm, though an audit can take it."""


class Undecided(RuntimeError):
    """The search stopped before it could answer. The message quotes the interval reached.

    Examples
    --------
    >>> import propfair as pf
    >>> audit = pf.audit_core([0, 1, 10, 13], [0, 1, 0, 1], time_limit=0)
    >>> try:
    ...     audit.ratio
    ... except pf.Undecided:
    ...     print("at least", audit.lower)
    at least 1.0
    """


class ProofError(RuntimeError):
    """Two independent checks disagree, so no result can be trusted. This is a bug in a solver,
    or a shortcut that does not hold for a loss or an axiom of your own.

    Examples
    --------
    Code that handles bad input or a time limit does not hide it.

    >>> import propfair as pf
    >>> issubclass(pf.ProofError, (pf.InputError, pf.Undecided))
    False
    """


class ProofWarning(UserWarning):
    """A certificate claims less than its audit found, because no proof of the rest could be made.

    Examples
    --------
    `warnings.simplefilter("error", pf.ProofWarning)` makes saving fail instead.

    >>> import propfair as pf
    >>> issubclass(pf.ProofWarning, UserWarning)
    True
    """


def checked_choice(noun: str, given: str, choices: Collection[str]) -> str:
    if given not in choices:
        raise InputError(f"unknown {noun} {given!r}: choose {', '.join(choices)}")
    return given


@contextmanager
def prefixed(text: str) -> Iterator[None]:
    """Start the message of any InputError from the block with this, such as a file's name."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{text}{error}") from None
