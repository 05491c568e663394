"""What a kernel writes down while it runs for a proof, and the same as steps for the checker.

A log is an array of rules, agents and plain numbers. Its first entries say where the next one goes,
which rule is under way, and where the last run of colours began. An empty array is no log, and a
kernel then writes nothing.
"""

import numpy as np
from numpy.typing import NDArray

from propfair.compiled import lean_kernel, lean_step
from propfair.instances.arithmetic import Agents
from propfair.solvers.proof_steps import NoProof

Log = NDArray[np.int64]

RULES: tuple[str, ...] = "anchor", "branch", "colours", "drop", "few", "narrow", "refute", "take"
ON_ANCHOR, BRANCH, COLOURS, DROP, FEW, NARROW, REFUTE, TAKE = range(-1, -1 - len(RULES), -1)
RULES += "choose", "clique", "loads", "peel"  # for PRF
CHOOSE, CLIQUE, LOADS, PEEL = range(3 - len(RULES), -1 - len(RULES), -1)
NO_LOG: Log = np.empty(0, np.int64)
_END, _RULE, _RUN, _FIRST = range(4)
_AGENT = -32  # agent v is written as this less v
_SPELLINGS = np.array([list(f"\n{rule}".encode().ljust(9, b"\0")) for rule in RULES], np.uint8)


def new_log(agents: int) -> Log:
    log = np.empty(20_000 + 400 * agents, np.int64)
    log[_END], log[_RULE] = _FIRST, 0
    return log


@lean_step
def note(log: Log, number: int) -> None:
    if len(log):
        if log[_END] < len(log):
            log[log[_END]] = number
        log[_END] += 1


@lean_step
def note_agent(log: Log, v: int) -> None:
    note(log, _AGENT - v)


@lean_step
def note_rule(log: Log, rule: int) -> None:
    """Begin a step. Agents who are dropped in a row, or taken, share one."""
    if len(log) and (log[_RULE] != rule or rule not in (DROP, TAKE)):
        note(log, rule)
        log[_RULE], log[_RUN] = rule, 0


@lean_step
def note_step(log: Log, rule: int, v: int) -> None:
    if len(log):
        note_rule(log, rule)
        note_agent(log, v)


@lean_step
def begin_colour(log: Log, halves: int, size: int) -> None:
    """Its members follow. A run of colours with one share and size has one head."""
    run = log[_RUN]
    if 0 < run < len(log) - 2 and log[run] == halves and log[run + 1] == size:
        log[run + 2] += 1
    else:
        log[_RUN] = log[_END]
        note(log, halves)
        note(log, size)
        note(log, 1)


@lean_step
def mark(log: Log) -> int:
    return log[_END] if len(log) else 0


@lean_step
def rewind(log: Log, to: int) -> None:
    if len(log):
        log[_END], log[_RULE] = to, 0


@lean_step
def rename(log: Log, since: int, names: Log) -> None:
    """Agent v becomes names[v] in all that was written since a mark."""
    for place in range(since, min(mark(log), len(log))):
        if log[place] <= _AGENT:
            log[place] = _AGENT - names[_AGENT - log[place]]


@lean_step
def has_room(log: Log) -> bool:
    return 2 * mark(log) <= len(log)


def drained(log: Log, names: Agents) -> str:
    """The log as text, with a line break before each step. It is then empty again."""
    if (end := log[_END]) > len(log):
        raise NoProof("one of its steps is too long")
    text = np.empty(21 * end, np.uint8)
    length = _spell(log[_FIRST:end], names, _SPELLINGS, text)
    log[_END], log[_RULE] = _FIRST, 0
    return text[:length].tobytes().decode()


@lean_kernel
def _spell(
    entries: Log, names: Agents, spellings: NDArray[np.uint8], text: NDArray[np.uint8]
) -> int:
    length = 0
    for entry in entries:
        if _AGENT < entry < 0:
            for letter in spellings[-1 - entry]:
                text[length], length = letter, length + (letter > 0)
            continue
        number, digits = entry if entry >= 0 else names[_AGENT - entry], 1
        rest = number // 10
        while rest:
            rest, digits = rest // 10, digits + 1
        text[length], length = ord(" "), length + 1 + digits
        for place in range(1, digits + 1):
            text[length - place], number = ord("0") + number % 10, number // 10
    return length
