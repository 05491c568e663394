"""The claim "ruled-out": no instance of a family has an empty max-loss core.

The file names the family and some clusterings, and empty_core.py makes a formula of them. This
confirms that the DIMACS file beside it is that formula. A DRAT checker must do the rest.
"""

import shlex
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path

from .empty_core import Blocking, Clause, Distances, Formula, Levels, StrictOrder, braces
from .keys import COMMON
from .quota import Quota, positive
from .reading import File, Refused, require, whole
from .submission import Watcher

KEYS = ["n", "k", "quota", "far", "levels", "step", "cycles", "clusterings", "variables", "reasons"]
MOST_AGENTS = 17


class RuledOut:
    """Agents are numbered from 0. A far agent is the last, and the cycles begin with the first."""

    def __init__(self, file: File, watcher: Watcher) -> None:
        require(file["format"] == 2, "the claim 'ruled-out' needs format 2")
        for key in sorted({*file} & {*COMMON} - {"format", "claim"}):
            raise Refused(f"the claim 'ruled-out' takes no {key!a}")
        self.file, self.watcher = file, watcher
        self.n = whole(file["n"], "n", 2, MOST_AGENTS)
        self.quota = Quota(file, self.n, self.n, divisible=False)
        self.far = file.get("far", False)
        require(type(self.far) is bool and self.n - self.far >= 2, f"far cannot be {self.far!a}")
        self.cycles = [whole(x, "a cycle's length", 2, self.n) for x in file.get("cycles", [])]
        require(sum(self.cycles) <= self.n - self.far, "the cycles need more agents than there are")
        self.levels = whole(file["levels"], "levels", 2, 100) if "levels" in file else None
        self.step: Fraction | None = None
        if "step" in file:
            self.step = step = positive(file["step"], "the step")
            fine = self.levels and step > 1 and step.numerator < 10**18
            require(fine, "a step needs levels, must be above 1, and has at most 18 digits")

    def formula(self, emit: Callable[[Clause], object]) -> Formula:
        """Hand each clause to `emit`, in the order of the DIMACS file."""
        formula, d = Formula(emit), Distances(self.n - self.far, self.cycles)
        levels, step = self.levels, self.step
        order = Levels(formula, d, levels, step) if levels else StrictOrder(formula, d)
        blocking = Blocking(formula, order, min(int(self.quota.least), self.n + 1))
        for labels in self.watcher.counted(self.file["clusterings"], "clusterings"):
            require(len(labels) == self.n, "a clustering needs a label for each agent")
            used = dict.fromkeys(whole(x, "a label", 0, self.quota.k - 1) for x in labels)
            clusters = [tuple(i for i, x in enumerate(labels) if x == label) for label in used]
            # A far agent's mates may gain in any group, and none gains in a group with it.
            near = [cluster for cluster in clusters if cluster[-1] in d.agents]
            blocking.require(near, f"some group blocks the clustering {braces(clusters)}")
        return formula

    @property
    def sentence(self) -> str:
        whose = "the other distances" if self.far else "the distances"
        conditions = ["one agent is farther from everyone than any two others are"] * self.far
        if self.levels and self.step:
            powers = f"({self.step})^j, for j from 0 to {self.levels - 1}"
            conditions.append(f"{whose} form a metric with values {powers}")
        elif self.levels:
            conditions.append(f"{whose} take at most {self.levels} values")
        if self.cycles:
            lengths = self.cycles + [1] * (self.n - self.far - sum(self.cycles))
            conditions.append(f"{whose} are kept by a permutation with cycle lengths {lengths}")
        return (
            f"with n = {self.n}, k = {self.quota.k} and {self.quota.text}, the max-loss core is not"
            f" empty for any symmetric distances{' where ' * bool(conditions)}"
            + ", and ".join(conditions)
        )

    def compared(self, path: str | Path | None) -> list[str]:
        """Hold the formula against the files that have the certificate's name. Raises Refused at
        the first difference, so the work is bounded by the size of the DIMACS file.
        """
        if path is None:
            raise Refused("this claim needs the path of its file, to find the formula beside it")
        cnf, drat = Path(path).with_suffix(".cnf"), Path(path).with_suffix(".drat")
        require(cnf.is_file(), f"the formula {str(cnf)!a} is missing")
        with cnf.open(encoding="ascii", errors="replace") as lines:
            header, number = lines.readline(100), 1

            def compare(clause: Clause) -> None:
                nonlocal number
                number += 1
                if lines.readline(len(expected := line_of(clause))) != expected:
                    raise Refused(f"line {number} of the formula does not follow from the claim")

            formula = self.formula(compare)
            require(not lines.read(1), f"the formula has no reason to go on after line {number}")
        require(header == formula.header, "the first line of the formula is wrong")
        for key, entries in formula.legend.items():
            require(self.file[key] == entries, f"the {key} are not those of the formula")
        return [
            f"Confirmed, the formula only: if its {formula.size:,} clauses are unsatisfiable, then "
            f"{self.sentence}.",
            "That they are unsatisfiable is not checked. A DRAT checker must accept the proof:",
            f"  {shlex.join(['drat-trim', str(cnf), str(drat)])}",
        ]


def line_of(clause: Clause) -> str:
    return " ".join(map(str, [*clause, 0])) + "\n"
