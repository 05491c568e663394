"""The core and FJR. From the members' old and new losses, each picks the pairs that must fall."""

from .losses import LossSubmission, gain
from .reading import File, Number, require
from .submission import Watcher

Pairs = list[tuple[Number, Number]]


def core(members: Pairs) -> Pairs:
    """Every member is better off."""
    return members


def fjr(members: Pairs) -> Pairs:
    """The worst-off member is better off than the best-off member is now."""
    return [(min(old for old, _ in members), max(new for _, new in members))]


CLUSTER_AXIOMS = {"core": core, "fjr": fjr}


class ClusterSubmission(LossSubmission):
    """A certificate about clusters. With several losses, a ratio is the largest under any."""

    def __init__(self, file: File, watcher: Watcher) -> None:
        require(file["axiom"] in CLUSTER_AXIOMS, f"unknown axiom {file['axiom']!r}")
        super().__init__(file, watcher)
        self.compared = CLUSTER_AXIOMS[file["axiom"]]

    def gain(self, members: Pairs) -> Number:
        return min(gain(old, new) for old, new in self.compared(members))
