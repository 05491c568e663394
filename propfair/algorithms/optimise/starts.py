"""Clusterings that are likely to be fair, to start a search from."""

from collections.abc import Iterator
from contextlib import suppress

from propfair.algorithms.capture import greedy_capture
from propfair.algorithms.cohesive import greedy_cohesive
from propfair.algorithms.line import is_line, line_clustering
from propfair.algorithms.optimise.judge import Judge
from propfair.errors import Undecided
from propfair.instances.arithmetic import Agents


def fair_starts(judge: Judge) -> Iterator[Agents]:
    """The quickest first. GreedyCohesive is left out when it would take too much of the time."""
    instance, effort = judge.instance, judge.effort
    if is_line(instance):
        yield line_clustering(instance, judge.quota.k)
    if instance.loss_function is None:
        yield greedy_capture(instance, judge.quota.k, time_limit=effort.seconds_left)
    for loss in judge.losses:
        with suppress(Undecided):
            yield greedy_cohesive(
                instance,
                judge.quota.k,
                loss=loss,
                solver=effort.solver,
                time_limit=effort.seconds_left / 5,
                workers=effort.workers,
            )
