"""Hands a file to the check for its kind of claim, and holds the result against its bounds."""

import sys
from typing import Any, NamedTuple

from . import centers_ratio, clustering_ratio, instance_value, misreport
from .geometry import TOLERANCE
from .reading import INF, File, Refused, Refuted, ignored_keys, read, require
from .submission import Evidence, Progress, Show, Watcher

CONFIRMED, REFUTED, REFUSED, PARTLY_CONFIRMED, INTERRUPTED = 0, 1, 2, 4, 130
MALFORMED = (ArithmeticError, AttributeError, IndexError, RecursionError, TypeError, ValueError)

KEYS = ["format", "claim", "k", "value", "lower", "upper", "counts", "distances", "points"]
KINDS = {  # each kind's check, and the keys that it adds
    "instance-value": (instance_value.check, instance_value.KEYS),
    "clustering-ratio": (clustering_ratio.check, clustering_ratio.KEYS),
    "algorithm-ratio": (clustering_ratio.check, [*clustering_ratio.KEYS, "algorithm"]),
    "centers-ratio": (centers_ratio.check, centers_ratio.KEYS),
    "misreport": (misreport.check, misreport.KEYS),
}


class Confirmation(NamedTuple):
    """What `verify` returns. `lines` say it in words."""

    lines: list[str]
    value: str | None  # what the check itself computed, if it confirmed both bounds
    status: int  # CONFIRMED, or PARTLY_CONFIRMED if the file claims more than was checked


def verify(file: Any, show: Show | None = None, progress: Progress | None = None) -> Confirmation:
    """Check a parsed certificate. Raises Refuted or Refused unless it confirms something."""
    try:
        return check(file, Watcher(show, progress))
    except KeyError as missing:
        raise Refused(f"the certificate lacks {missing}") from None
    except Refused:
        raise
    except MALFORMED as error:
        raise Refused(f"the certificate is malformed: {error}") from None


def check(file: File, watcher: Watcher) -> Confirmation:
    require(isinstance(file, dict), "the certificate is malformed: it must be a JSON object")
    require(file["format"] == 1, f"format {file['format']!r} needs a later propfair")
    require(file["claim"] != "instance", "the file holds an instance but claims nothing about it")
    require(file["claim"] in KINDS, f"unknown claim {file['claim']!r}")
    check_kind, keys = KINDS[file["claim"]]
    ignored = ignored_keys(file, KEYS + keys + ["metric"] * ("points" in file))
    file = {key: entry for key, entry in file.items() if key not in ignored}

    evidence = check_kind(file, watcher)
    if evidence.attained == INF:  # nothing can gain more
        evidence = evidence._replace(value=INF)
    refute_if_false(evidence, has_coalition=bool(file.get("coalition")))
    return confirm(evidence, "algorithm" in file, ignored)


def refute_if_false(evidence: Evidence, has_coalition: bool) -> None:
    given, subject, attained, value = evidence
    bounds, (lower, upper) = given.bounds, given.bounds.written
    if attained > bounds.upper or (value is not None and value > bounds.upper):
        raise Refuted(f"the {subject} is above {upper}")
    if has_coalition and attained < bounds.lower:
        raise Refuted(f"the coalition gains {bounds.text(attained)}, not {lower}")
    if value is not None and value < bounds.lower:
        raise Refuted(f"the {subject} is {bounds.text(value)}")


def confirm(evidence: Evidence, names_algorithm: bool, ignored: list[str]) -> Confirmation:
    """Say how much is confirmed, of a claim that is not refuted."""
    given, subject, attained, value = evidence
    bounds, agents = given.bounds, given.agents
    unchecked = ["The algorithm is not checked, only the labels."] * names_algorithm
    if value is not None:
        done = f"Confirmed, lower and upper bound: the {subject} is {bounds.text(value)}."
    else:
        why = "it is too large to enumerate, or the file holds only the coalition's rows"
        proves = attained >= bounds.lower > 1
        require(proves, f"no coalition proves a lower bound, and the upper is unchecked: {why}")
        done = f"Confirmed, lower bound only: the {subject} is at least {bounds.text(attained)}."
        unchecked += [f"The upper bound is not checked: {why}."] * (bounds.upper < INF)
    how = f"to a relative {TOLERANCE:g}" if bounds.inexact else "in exact arithmetic"
    setting = f"n = {agents.n}, k = {agents.k}, quota {agents.quota}; checked {how}."
    skipped = [f"Ignored keys: {', '.join(map(ascii, ignored))}."] * bool(ignored)
    return Confirmation(
        [done, *unchecked, setting, *skipped],
        None if value is None else bounds.text(value),
        PARTLY_CONFIRMED if unchecked else CONFIRMED,
    )


def main(arguments: list[str]) -> int:
    """Check the file that the arguments name, print the result, and return the exit status."""
    try:
        require(len(arguments) == 1, "give one argument, the certificate's file")
        result = verify(read(arguments[0]), progress=lambda line: print(line, file=sys.stderr))
        print("\n".join(result.lines), flush=True)
    except Refuted as reason:
        print(f"Refuted: {reason}.")
        return REFUTED
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception as error:  # left to Python, it would exit with the status of a refutation
        print(f"Refused: {str(error) or type(error).__name__}.", file=sys.stderr)
        return REFUSED
    return result.status
