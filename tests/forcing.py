"""Sends small inputs down the paths that only large ones reach, and counts what really ran.

Every internal name that test_large_paths.py depends on is in `PATHS`.
"""

import inspect
import sys
from collections import Counter
from contextlib import ExitStack, contextmanager
from pkgutil import resolve_name
from typing import NamedTuple
from unittest.mock import patch

import pytest


class Path(NamedTuple):
    """`settings` gives names new values. None may be read inside a kernel, which would freeze it.

    `signs` names events: a call of a function, with a test of its arguments and then its result.
    """

    settings: dict
    signs: dict


def called(*_):
    return True


def nothing(*_):
    return None


def no_groups(*_):
    return ()


def lost_its_rows(search, lane, limits, result):
    """Whether a node that is waiting on the stack has had its basis emptied."""
    return (lane.arrays[1][: max(0, lane.cursor[0] - 1), 0] == 0).any()


PATHS = {
    # Local search finds most optima, which would hide a rule that loses them.
    "no local search": Path(
        {
            "audit.deviation:Deviation.guess": no_groups,
            "audit.centered_deviation:CenteredDeviation.guess": no_groups,
            "audit.centers.prf:Representation.guess": no_groups,
            "audit.strong_prf:StrongRepresentation.guess": no_groups,
        },
        {},
    ),
    "lanes": Path(
        {"solvers.engines.bnb.lanes:QUANTUM": 1},
        {"spread": ("solvers.engines.bnb.lanes:LaneKernel._give_anchors", called)},
    ),
    "shared anchors": Path(
        {}, {"shared": ("solvers.engines.bnb.lanes:LaneKernel._give_nodes", called)}
    ),
    "cluster": Path(
        {
            "solvers.engines.bnb.rounds:_WORTH_SENDING": 1,
            "solvers.engines.bnb.rounds:_CLUSTER_TURN": 1000,
        },
        {"came back": ("solvers.engines.bnb.cluster:Cluster.turns", lambda *call: bool(call[-1]))},
    ),
    "screen": Path(
        {"solvers.engines.bnb.clique:_CACHED": 0},
        {"screened": ("solvers.engines.bnb.clique:search", lambda *given: len(given[3]) > 0)},
    ),
    "conflict table": Path(
        {"solvers.engines.bnb.clique:_NEAR": 0},
        {"tabulated": ("solvers.engines.bnb.clique:search", lambda *given: given[5])},
    ),
    "row limit": Path(
        {"solvers.engines.bnb.self_supporting:_MAX_ROWS": 4},
        {
            "reset": (
                "solvers.engines.bnb.self_supporting:SelfSupportingSearch.advance",
                lost_its_rows,
            )
        },
    ),
    "deep stack": Path(
        {"solvers.engines.bnb.self_supporting:_FIRST_DEPTH": 2},
        {
            "grown twice": (
                "solvers.engines.bnb.self_supporting:SelfSupportingSearch.advance",
                lambda search, lane, *_: len(lane.arrays[0]) > 4,
            )
        },
    ),
    "anchor pools": Path(
        {"solvers.engines.bnb.self_supporting:_FEW": 0},
        {"pooled": ("models.below_limits.peeling:Peeler.levels", called)},
    ),
    "exact ties": Path(
        {},
        {
            "refuted": (
                "solvers.engines.bnb.self_supporting:tie_refutation",
                lambda *call: bool(call[-1]),
            )
        },
    ),
    "hand-over": Path(
        {"solvers.engines.bnb.anchor_search:_MOST_REJECTED": 0},
        {"cpsat": ("solvers.engines.cpsat:answer", called)},
    ),
    "probes": Path(
        {"solvers.thresholds:_probe_allowance": lambda work, wide: 3 * work},
        {
            "probed": (
                "solvers.thresholds:_ThresholdSearch._sweep",
                lambda s, level, _: level > s.objective.floor,
            )
        },
    ),
    "strips": Path(
        {"instances.instance:_BLOCK_ENTRIES": 14, "models.loss:_ONE_PASS": 0},
        {"cut": ("instances.instance:Instance._strip_height", lambda _, n, height: height < n)},
    ),
    "no matrix": Path(
        {"instances.instance:DENSE_LIMIT": 5},
        {
            "anchor ceilings": ("audit.deviation:anchor_ceilings", called),
            "peeling in rounds": ("models.below_limits.question:LossQuestion.best_gains", called),
        },
    ),
    "large data": Path(
        {
            "instances.instance:DENSE_LIMIT": 4,
            "audit.large_deviation:_SAMPLE": 3,
            "models.large.narrowing:_CELLS": (2, 4),
            "models.large.shaping:_CELLS": 4,
            "models.large.shaping:_TRIES": 1,
            "solvers.engines.bnb.large:_SMALL": 2,
            "solvers.engines.bnb.large:_FEW_CELLS": 4,
            "solvers.engines.bnb.large:_NARROW": 0.5,
            "models.large.regions:FINEST": 0.1,
            "solvers.engines.bnb.large:_PROMISING": 0.3,
            "solvers.engines.bnb.cell_cliques:_USEFUL": 2.0,
            "models.large.regions:MOST_CELLS": 4,
            "solvers.engines.bnb.layered_cliques:_THINNEST": 2,
            "solvers.thresholds:_PERCENTS": (25, 3),
        },
        {"engine": ("solvers.engines.bnb.large:answer", called)},
    ),
    "bounded losses": Path(
        {"models.large.loss_bounds:_WORK": 8, "models.large.loss_bounds:_LEAST_DETAIL": 2},
        {"bounded": ("models.large.loss_bounds:LossBounds.crowd", called)},
    ),
    "kept table": Path(
        {"models.large.narrowing:_COSTLY": 0, "instances.norms:_FEW_DIMENSIONS": 0},
        {"kept": ("instances.instance:Instance.keeping", called)},
    ),
    "regions": Path(
        {
            "instances.instance:DENSE_LIMIT": 30,
            "solvers.engines.bnb.large:_SMALL": 0,
            "solvers.engines.bnb.large:_FEW_CELLS": 2,
            "models.large.regions:FINEST": 0.02,
            "solvers.engines.bnb.large:_PROMISING": 0,
            "solvers.engines.bnb.cell_cliques:_USEFUL": 2.0,
            "models.large.regions:MOST_CELLS": 25,
            "solvers.engines.bnb.layered_cliques:_THINNEST": 4,
        },
        {"tightened": ("models.large.regions:Region.tightened", called)},
    ),
    "distance kernel": Path(
        {"instances.metrics:_WIDE": 0, "instances.metrics:_MANY_TERMS": 0},
        {"compiled": ("instances.squares_kernel:squared_distances", called)},
    ),
    "sampled starts": Path(
        {"models.below_limits.guesses:_SMALL": 0, "models.below_limits.guesses:_SAMPLE": 4},
        {
            "sampled": (
                "models.below_limits.guesses:GroupGuesser._from_sample",
                lambda self, *_: self.instance.n > 4,
            )
        },
    ),
    "short cover": Path(
        {"models.clique.conflicts:_COVER_TERMS": 0},
        {
            "pairs left": (
                "models.clique.question:forbid_pairs",
                lambda m, *_: m.rows[-1].when is not None,
            )
        },
    ),
    "digits": Path(
        {"solvers.engines.cpsat:CAPACITY": 64},
        {"carried": ("models.digits:Digits.add_to", lambda row, *_: row.dropped < row.lead)},
    ),
    "small models": Path(
        {"models.linear:MAX_TERMS": 40}, {"refused": ("models.linear:TooLarge.__init__", called)}
    ),
    "sharing in wide ranges": Path(
        {"solvers.engines.bnb.sharing:NARROW": 2},
        {
            "branched": (
                "solvers.engines.bnb.sharing:_with_and_without",
                lambda question, branch, *_: branch.low < branch.high,
            )
        },
    ),
    "prf pauses": Path(
        {"models.under_served.bitset_peeling:QUANTUM": 10},
        {
            "search paused": (
                "solvers.engines.bnb.under_served:search",
                lambda *call: call[-1][0] == 0,
            ),
            "peeling paused": (
                "models.under_served.bitset_peeling:peel",
                lambda *call: call[-1] == 2,
            ),
        },
    ),
    "prf long tries": Path(
        {"solvers.engines.bnb.under_served:_worth_trying": lambda *_: 1e9},
        {
            "wide window": (
                "solvers.engines.bnb.under_served:_relaxed_answer",
                lambda _, relaxed, *rest: relaxed.window.low < relaxed.window.high,
            )
        },
    ),
    "prf short tries": Path(
        {"solvers.engines.bnb.under_served:_PER_RADIUS": 1e-12},
        {"halved": ("models.under_served.question:UnderServed.split", called)},
    ),
    "prf sparse pools": Path(
        {}, {"handed on": ("solvers.engines.bnb.under_served:_clique", called)}
    ),
    "prf coarse steps": Path(
        {"models.under_served.bounds:_STEPS": 2},
        {
            "merged": (
                "models.under_served.bounds:radius_steps",
                lambda asked, steps: 1 < len(steps[0]) <= len(asked.reach) - asked.size,
            )
        },
    ),
    "prf large windows": Path(
        {"models.under_served.question:MAX_PAIRS": 20},
        {
            "skipped": (
                "models.under_served.question:UnderServed.peeled",
                lambda *call: call[-1] is not None and call[-1].rivals is None,
            )
        },
    ),
    "prf rims": Path(
        {"models.under_served.guesses:_RIM": 1},
        {
            "trimmed": (
                "models.under_served.guesses:_rim",
                lambda _, group, e, rim: len(rim) < len(group),
            )
        },
    ),
    "prf outlying members": Path(
        {"models.under_served.farthest:_FEW": 0},
        {"filtered": ("audit.centers.prf:most_shared", lambda spots, group, *_: len(group) > 64)},
    ),
    "unstored sites": Path(
        {"instances.sites:Sites.stored": lambda sites, effort: sites},
        {
            "unstored": (
                "models.under_served.question:too_far",
                lambda spots, *_: spots.rows is None,
            )
        },
    ),
    "site blocks": Path(
        {"instances.sites:_BLOCK_ENTRIES": 1},
        {
            "cut": (
                "instances.sites:Sites.block",
                lambda self, sites, *_: len(sites) == 16 < len(self),
            )
        },
    ),
    "boxes of sites": Path(
        {
            "models.balls.queue:_MANY_DISTANCES": 0,
            "models.balls.queue:_BATCH": 2,
            "instances.box_tree:_LEAF": 2,
        },
        {"bounded": ("models.balls.queue:SiteQueue._raise", called)},
    ),
    "no tried sites": Path(
        {
            "audit.scan:ScannedAxiom.try_site": no_groups,
            "audit.centers.mpjr_plus:MpjrPlus.try_site": no_groups,
        },
        {},
    ),
    "cells of centers": Path(
        {"audit.coarse_centers:_FIRST_CELLS": 2},
        {"relaxed": ("audit.coarse_centers:CellSearch._relaxed", called)},
    ),
    "cells alone": Path(
        {
            "audit.centers.prf:Prf.most_distances": 0,
            "audit.centers.prf:Prf.most_streamed": 0,
            "audit.strong_prf:StrongPrf.most_distances": -1,
        },
        {},
    ),
    "unmerged": Path({"instances.merged:_FEW": 10**9}, {}),
    "merged centers": Path(
        {"instances.merged:_FEW": 0},
        {"merged": ("instances.sites:Sites.seen_by", called)},
    ),
    "bundles": Path(
        {"models.centered.bundles:_FEWEST": 4},
        {"bundled": ("models.centered.offers:Offers._peel", called)},
    ),
    "no swaps": Path(
        {
            "algorithms.optimise.centers.swaps:Descent.run": nothing,
            "algorithms.optimise.centers.swaps:polish": nothing,
            "algorithms.optimise.centers.finder:Finder._guess": nothing,
        },
        {"split": ("algorithms.optimise.centers.branching:Tree._split", called)},
    ),
    "annealing": Path(
        {"algorithms.optimise.centers.finder:_MANY_SITES": 0},
        {"annealed": ("algorithms.optimise.centers.annealing:Annealing._turn", called)},
    ),
    # The tree then starts without a plan, and has to prove by itself that there is none.
    "no master": Path({"algorithms.optimise.centers.finder:Finder.make_cheap": called}, {}),
    "deep plans": Path(
        {
            "algorithms.optimise.centers.branching:_MAX_NUMBERS": 0,
            "algorithms.optimise.centers.relaxation:_WORK": 200,
            "algorithms.optimise.centers.relaxation:_BLOCK_ENTRIES": 8,
        },
        {},
    ),
    "flow pauses": Path(
        {"models.seat_flow:_WORK": 1},
        {"resumed": ("models.seat_flow:_grow", lambda *arguments: arguments[3] > 1)},
    ),
}


@contextmanager
def forced(*names, least=5):
    """Force these paths, and fail unless each of their signs is seen `least` times."""
    seen = Counter()
    with ExitStack() as stack:
        for name in names:
            for place, value in PATHS[name].settings.items():
                stack.enter_context(_set_everywhere(*_located(place), value))
            for sign, (place, test) in PATHS[name].signs.items():
                stack.enter_context(_counting(*_located(place), test, seen, (name, sign)))
        yield
    if min(seen.values(), default=least) < least:
        pytest.fail(f"a path was hardly taken: {dict(seen)}")


def _located(place):
    module, _, attribute = place.partition(":")
    owner, _, name = attribute.rpartition(".")
    return resolve_name(f"propfair.{module}:{owner}"), name


@contextmanager
def _set_everywhere(owner, name, value):
    """A module's name may have been imported by others, and may be before the test is over."""

    def swap(old, new):
        modules = [module for key, module in sys.modules.items() if key.startswith("propfair.")]
        for holder in modules if inspect.ismodule(owner) else [owner]:
            if vars(holder).get(name) is old:
                setattr(holder, name, new)

    original = vars(owner)[name]
    swap(original, value)
    try:
        yield
    finally:
        swap(value, original)


def _counting(owner, name, test, seen, sign):
    function, seen[sign] = getattr(owner, name), 0

    def counted(*arguments):
        result = function(*arguments)
        seen[sign] += bool(test(*arguments, result))
        return result

    return patch.object(owner, name, counted)
