"""Hands a file to the check for its kind of claim, and holds the result against its bounds."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from . import (
    centers_ratio,
    centers_value,
    clustering_ratio,
    cohesion,
    fairest,
    instance_value,
    misreport,
    ruled_out,
)
from .center_axioms import CENTER_AXIOMS
from .geometry import TOLERANCE
from .keys import doubtful_keys, ignored_keys
from .reading import INF, File, Refused, Refuted, read, require
from .submission import Evidence, Progress, Show, Submission, Watcher

CONFIRMED, REFUTED, REFUSED, PARTLY_CONFIRMED, INTERRUPTED = 0, 1, 2, 4, 130
MALFORMED = (ArithmeticError, AttributeError, IndexError, RecursionError, TypeError, ValueError)

Check = Callable[[File, Watcher], Evidence | ruled_out.RuledOut]
KINDS: dict[str, tuple[Check, list[str]]] = {  # each kind's check, and the keys that it adds
    "instance-value": (instance_value.check, instance_value.KEYS),
    "fairest": (fairest.check, fairest.KEYS),
    "clustering-ratio": (clustering_ratio.check, clustering_ratio.KEYS),
    "algorithm-ratio": (clustering_ratio.check, [*clustering_ratio.KEYS, "algorithm", "space"]),
    "centers-ratio": (centers_ratio.check, centers_ratio.KEYS),
    "cohesion": (cohesion.check, cohesion.KEYS),
    "misreport": (misreport.check, misreport.KEYS),
    "ruled-out": (ruled_out.RuledOut, ruled_out.KEYS),
}
CENTER_KINDS: dict[str, tuple[Check, list[str]]] = {  # instead, for an axiom about centers
    "instance-value": (centers_value.check, centers_value.KEYS),
    "algorithm-ratio": (centers_ratio.check, [*centers_ratio.KEYS, "algorithm", "space"]),
}


class Confirmation(NamedTuple):
    """What `verify` returns. `lines` say it in words."""

    lines: list[str]
    value: str | None  # what the check itself computed, if it confirmed both bounds
    status: int  # CONFIRMED, or PARTLY_CONFIRMED if the file claims more than was checked


def verify(
    file: Any,
    show: Show | None = None,
    progress: Progress | None = None,
    path: str | Path | None = None,
) -> Confirmation:
    """Check a parsed certificate. Raises Refuted or Refused unless it confirms something.

    `path` is where it was read. Only a claim that has other files beside it needs that.
    """
    try:
        return check(file, Watcher(show, progress), path)
    except KeyError as missing:
        raise Refused(f"the certificate lacks {missing}") from None
    except Refused:
        raise
    except MALFORMED as error:
        raise Refused(f"the certificate is malformed: {error}") from None


def check(file: File, watcher: Watcher, path: str | Path | None) -> Confirmation:
    require(isinstance(file, dict), "the certificate is malformed: it must be a JSON object")
    require(file["format"] in (1, 2), f"format {file['format']!r} needs a later propfair")
    require(file["claim"] != "instance", "the file holds an instance but claims nothing about it")
    require(file["claim"] in KINDS, f"unknown claim {file['claim']!r}")
    check_kind, keys = KINDS[file["claim"]]
    if file["claim"] in CENTER_KINDS and file["axiom"] in CENTER_AXIOMS:
        fits = file["format"] == 2 and "losses" not in file
        require(fits, "with an axiom about centers, this claim needs format 2 and no 'losses'")
        check_kind, keys = CENTER_KINDS[file["claim"]]
    ignored = ignored_keys(file, keys)
    file = {key: entry for key, entry in file.items() if key not in ignored}
    doubts = [
        f"The key {key!a} may change the claim. If it does not, put it in 'notes'."
        for key in doubtful_keys(file, ignored)
    ]
    skipped = [f"Ignored keys: {', '.join(map(ascii, ignored))}."] * bool(ignored)

    require(type(file.get("proof", [])) is list, "a proof must be a list of steps")
    require(file["format"] == 1 or file.get("candidates") != [], "the list of candidates is empty")
    evidence = check_kind(file, watcher)
    if isinstance(evidence, ruled_out.RuledOut):  # it has no bounds, and a DRAT step remains
        return Confirmation([*evidence.compared(path), *doubts, *skipped], None, PARTLY_CONFIRMED)
    refute_if_false(evidence)
    done, unchecked = confirmed_bounds(evidence)
    unchecked += ["The algorithm is not checked, only its outcome."] * ("algorithm" in file)
    unchecked += doubts
    given, value = evidence.given, evidence.value
    return Confirmation(
        [done, *filter(None, [given.space]), *unchecked, setting(given), *skipped],
        None if value is None else given.bounds.text(value),
        PARTLY_CONFIRMED if unchecked else CONFIRMED,
    )


def refute_if_false(evidence: Evidence) -> None:
    given, subject, lower, upper = evidence
    if lower > given.bounds.upper:
        raise Refuted(f"the {subject} is above {given.bounds.written[1]}")
    if upper < given.bounds.lower:
        at_most = "at most " * (lower < upper)
        raise Refuted(f"the {subject} is {at_most}{given.bounds.text(upper)}")


def confirmed_bounds(evidence: Evidence) -> tuple[str, list[str]]:
    """Of bounds that are not refuted, what is confirmed and what is claimed but not checked."""
    given, subject, lower, upper = evidence
    bounds = given.bounds
    if lower == upper or (0 < lower >= bounds.lower and upper <= bounds.upper < INF):
        ends = f"from {bounds.text(lower)} to {bounds.text(upper)}"
        found = ends if evidence.value is None else bounds.text(evidence.value)
        return f"Confirmed, lower and upper bound: the {subject} is {found}.", []
    why = "the file has no proof, and is too large to enumerate or lacks some rows"
    if given.endless:
        why = "the file has no proof, and groups that take any part of a row cannot be enumerated"
    claims_lower, claims_upper = bounds.lower > bounds.floor, bounds.upper < INF
    if claims_lower and lower >= bounds.lower:
        done = f"Confirmed, lower bound only: the {subject} is at least {bounds.text(lower)}."
        return done, [f"The upper bound is not checked: {why}."] * claims_upper
    if claims_upper and upper <= bounds.upper:
        done = f"Confirmed, upper bound only: the {subject} is at most {bounds.text(upper)}."
        return done, [f"The lower bound is not checked: {why}."] * claims_lower
    raise Refused(f"no coalition proves a bound, and the rest is unchecked: {why}")


def setting(given: Submission) -> str:
    agents, quota = given.agents, given.quota
    total = f"{float(agents.total):.9g}" if agents.divisible else agents.total
    parts = [f"{agents.n} rows of total weight {total}" if agents.weighted else f"n = {agents.n}"]
    parts += [f"k = {quota.k}"] * (quota.name != "size") + [quota.text]
    parts += ["directed distances"] * given.geometry.directed
    how = f"to a relative {TOLERANCE:g}" if given.bounds.inexact else "in exact arithmetic"
    ties = f", with weights within {float(quota.tie):.1e} of the {quota.name} as ties"
    return f"{', '.join(parts)}; checked {how}{ties * agents.divisible}."


def main(arguments: list[str]) -> int:
    """Check the file that the arguments name, print the result, and return the exit status."""
    try:
        require(len(arguments) == 1, "give one argument, the certificate's file")
        path = arguments[0]
        result = verify(read(path), None, lambda line: print(line, file=sys.stderr), path)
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
