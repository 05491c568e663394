"""The core and FJR. From the members' old and new losses, each picks the pairs that must fall."""

from .losses import LOSSES, gain
from .reading import File, Number, require
from .submission import Submission, Watcher

Pairs = list[tuple[Number, Number]]


def core(members: Pairs) -> Pairs:
    """Every member is better off."""
    return members


def fjr(members: Pairs) -> Pairs:
    """The worst-off member is better off than the best-off member is now."""
    return [(min(old for old, _ in members), max(new for _, new in members))]


CLUSTER_AXIOMS = {"core": core, "fjr": fjr}


class ClusterSubmission(Submission):
    """A certificate about clusters. With several losses, a ratio is the largest under any."""

    def __init__(self, file: File, watcher: Watcher) -> None:
        axiom, losses = file["axiom"], file["losses"]
        known = {"arbitrary"} if "table" in file else {*LOSSES} - {"arbitrary"}
        require(axiom in CLUSTER_AXIOMS, f"unknown axiom {axiom!r}")
        require(losses and {*losses} <= known, f"unknown losses {losses!r}")
        super().__init__(file, watcher, squares=all(LOSSES[name].squares for name in losses))
        self.compared = CLUSTER_AXIOMS[axiom]
        self.losses = {name: LOSSES[name].value for name in losses}
        self.under = f"under {' and '.join(losses)} loss"

    def gain(self, members: Pairs) -> Number:
        return min(gain(old, new) for old, new in self.compared(members))
