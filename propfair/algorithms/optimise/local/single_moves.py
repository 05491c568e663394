"""The local search for any loss and axiom, in which an exact audit judges each move."""

from fractions import Fraction
from itertools import product

import numpy as np

from propfair.algorithms.optimise.judge import Judge
from propfair.algorithms.optimise.local.reshaping import Shape
from propfair.instances.arithmetic import Number


def descend_by_moves(judge: Judge, shape: Shape, target: Number) -> None:
    """Lower the judge's best ratio toward `target`, for as long as moving one row does."""
    current = None
    while current is not judge.best:
        current = judge.audit(judge.best.labels, share=0.3)
        if current.meets(target) or not current.ratio.optimal:
            return
        current, deviating = judge.best, [row for x in current.audits for row in x.coalition]
        nearly = max(target, min(current.ratio.upper, 10**6) * Fraction(999, 1000))
        rows = dict.fromkeys([*deviating, *range(judge.instance.n)])
        for row, cluster in product(rows, range(len(shape.least))):
            judge.effort.check()
            labels = current.labels.copy()
            labels[row] = cluster
            if not np.array_equal(labels := shape.within_limits(labels), current.labels):
                judge.audit(labels, nearly, share=0.3)
            if judge.best is not current:
                break
