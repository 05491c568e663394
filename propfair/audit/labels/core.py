"""The core (Caragiannis, Micha and Shah 2024): no group of n/k agents can all gain by leaving."""

from typing import Any, Unpack

from propfair.audit.label_axiom import Axiom, LabelOptions
from propfair.audit.result import Audit
from propfair.instances.arithmetic import Number, Numbers, gain


class Core(Axiom):
    name, exact, stakes_are_losses = "core", True, True
    satisfied = (
        "No group of {quota} or more agents could form its own cluster and lower every member's "
        "{loss}."
    )
    violated = "{group} could form their own cluster, and each member's {loss} would fall {gain}."

    def gain(self, before: Numbers, after: Numbers) -> Number:
        """The least factor by which a member's loss falls."""
        return min(map(gain, before.tolist(), after.tolist()))


AXIOM = Core()


def audit_core(X: Any, labels: Any = None, **options: Unpack[LabelOptions]) -> Audit:
    """The largest factor by which every member of some group of ⌈n/k⌉ or more agents would
    lower its loss, if the group formed a cluster of its own.

    With `alpha`, the search stops as soon as `holds(alpha)` is decided. At the time limit or
    Ctrl-C, the result has the proven interval reached.
    """
    return AXIOM.audit(X, labels, **options)
