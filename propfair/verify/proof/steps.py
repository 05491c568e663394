"""A proof is a list of steps. Each applies one rule to the first open case.

A case stands for some of the groups that are yet to be ruled out. A rule gives the cases that take
its place: none, one or several. The proof is complete when no case is open.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, ClassVar

from ..reading import Refused, require
from ..submission import Submission

MAX_STEP = 10_000_000  # characters
MAX_OPEN = 5_000_000  # open cases times agents, which caps the memory


class Case:
    rules: ClassVar[dict[str, Callable[..., list[Any]]]]  # each takes the case and the step's words


class Steps:
    def __init__(self, given: Submission, proof: Any) -> None:
        is_text = type(proof) is list and all(type(x) is str and len(x) < MAX_STEP for x in proof)
        require(is_text, "a proof must be a list of steps, each a short text")
        self.proof, self.done, self.counted = proof, 0, given.counted

    def opening(self, rule: str) -> Iterator[list[str]]:
        """The words of the next steps, for as long as they are of this rule."""
        while self.done < len(self.proof) and self.proof[self.done].startswith(f"{rule} "):
            self.done += 1
            yield self.proof[self.done - 1].split()[1:]

    def refute(self, cases: Iterable[Case], agents: int) -> None:
        """Close these cases in turn, with all the steps that are left, or raise Refused."""
        steps = self.counted(range(self.done, len(self.proof)), "steps of the proof")
        for case in cases:
            pending = [case]
            while pending:
                if (place := next(steps, None)) is None:
                    raise Refused("the proof ends before every case is closed")
                pending += reversed(self.applied(place, pending.pop()))
                require(len(pending) * agents <= MAX_OPEN, "the proof has too many open cases")
        require(next(steps, None) is None, "the proof goes on after its last case")

    def applied(self, place: int, case: Case) -> list[Case]:
        rule, *words = self.proof[place].split() or [""]
        try:
            require(rule in case.rules, "that is no rule for this case")
            return case.rules[rule](case, words)
        except KeyError as name:
            problem = f"{name!s:.20} is no agent"
        except (ValueError, IndexError) as error:
            problem = f"{error!s:.200}"
        raise Refused(f"the proof fails at step {place + 1:,} ({rule[:20]!a}): {problem}")


def natural(word: str) -> int:
    require((value := int(word)) >= 0, "a number is negative")
    return value
