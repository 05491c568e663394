"""The rows for quantile loss. A member is below its limit when a share q of the group is nearer."""

import math
from collections.abc import Iterable
from fractions import Fraction

from ..losses import STRICT_SHARE
from ..reading import INF, Number
from .conflicts import max_loss_cases
from .counts import Counts, Row
from .question import Question
from .steps import Case


def quantile_loss_cases(question: Question, q: Fraction = Fraction(1, 2)) -> Iterable[Case]:
    """The row is −1 for an agent who is near and q/(1 − q) for any other, and its bar is 0."""
    if q == 1:
        return max_loss_cases(question)
    is_divisible = question.given.agents.divisible
    share = q * STRICT_SHARE if is_divisible else least_share(q, sum(question.weights))
    far, one = share.numerator, share.denominator - share.numerator

    def row_of(v: int, limit: Number) -> Row:
        reach = math.ceil(limit) if question.exact and limit < INF else limit
        return [-one if d < reach else far for d in question.rows[v]], 0

    return [Counts(question, row_of, one)]


def least_share(q: Fraction, total: int) -> Fraction:
    """A share below 1 that any group reaches if it reaches q, and weighs `total` or less."""
    share = q.limit_denominator(total)
    if share < q:
        # The next fraction after a/b is the c/d with cb − ad = 1 that has the largest d.
        a, b = share.as_integer_ratio()
        d = -pow(a, -1, b) % b
        d += (total - d) // b * b
        share = Fraction((a * d + 1) // b, d)
    return min(share, 1 - Fraction(1, 2 * total))
