"""Semi-centroid loss (Cookson, Shah and Yu 2026): λ times a member's distance to the farthest
member, plus 1 − λ times its distance to the center.
"""

from numbers import Real

from propfair.errors import InputError
from propfair.instances.arithmetic import Number, Numbers, as_typed, typed_fraction
from propfair.models.centered.loss import CenteredLoss
from propfair.models.clique.question import Clique


class SemiCentroid(CenteredLoss):
    """A loss for clusters that each have a center: `lam` times a member's distance to the farthest
    member, plus `1 - lam` times its distance to the center.

    An audit then needs `centers`, and a group that leaves picks one of the `candidates`. By name
    it is "semi-centroid:0.5".

    Parameters
    ----------
    lam : float or Fraction
        From 0 to 1. At 1 it is max loss, and at 0 only the center counts. A float means the decimal
        that was typed.

    Examples
    --------
    >>> import propfair as pf
    >>> loss = pf.SemiCentroid(0.5)
    >>> audit = pf.audit_core([0, 1, 10, 13], [0, 1, 0, 1], loss=loss, centers=[[5], [7]])
    >>> audit.ratio, audit.coalition, audit.coalition_center
    (9.0, [0, 1], 0)
    """

    meaning = "blend of its distances to its center and to the farthest agent in its cluster"
    exact, centered, question = True, True, Clique

    def __init__(self, lam: Number) -> None:
        if isinstance(lam, bool) or not (isinstance(lam, Real) and 0 <= lam <= 1):
            raise InputError(f"the semi-centroid loss needs a number from 0 to 1, not {lam}")
        self.lam = typed_fraction(lam)
        self.name, self.denominator = f"semi-centroid:{as_typed(self.lam)}", self.lam.denominator
        self.minds_members, self.minds_center = self.lam > 0, self.lam < 1
        self._floats = float(self.lam), float(1 - self.lam)
        self._wholes = self.lam.numerator, self.lam.denominator - self.lam.numerator

    def blend(self, farthest: Numbers, to_center: Numbers, exact: bool) -> Numbers:
        lam, rest = self._wholes if exact else self._floats
        return lam * farthest + rest * to_center

    def __repr__(self) -> str:
        return f"SemiCentroid({as_typed(self.lam)})"


LOSS = SemiCentroid
