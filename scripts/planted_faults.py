"""Plant soundness faults, one at a time in a copy of the tree, and see that the tests catch each.

python scripts/planted_faults.py [WORD ...]   runs the faults whose name or file has such a word
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parent.parent
TIME_LIMIT = 300  # seconds for one run of pytest


class Fault(NamedTuple):
    """`new` in place of `old` can give a false bound. `tests` is -k's expression for `suite`."""

    name: str
    file: str
    old: str
    new: str
    tests: str
    suite: str = "test_large_paths.py"


SMALL_MAX, SMALL_AVERAGE = "test_small_cases and max", "test_small_cases and average"
WEIGHTS = "test_weights.py"
LANES = "test_lanes.py"
CLIQUES = "test_cliques.py"
QUANTILE = "test_quantile.py"
MAX, AVERAGE, PRF = "max_loss_where", "average_loss_where", "prf"
WEIGHTED_CENTERS = "test_weighted_centers.py"
PRF_PROOFS = "test_prf_proofs.py"
SEMI_CENTROID = "test_semi_centroid.py"
LARGE = "test_large_data.py"
WRONGED = "test_wronged.py"

# fmt: off
FAULTS = [
    Fault("lanes: the giver skips an anchor", "solvers/engines/bnb/lanes.py",
          "= first + stride, 2 * stride", "= first + 3 * stride, 2 * stride", MAX),
    Fault("lanes: the taker skips anchors", "solvers/engines/bnb/lanes.py",
          "= first, 2 * stride", "= first, 4 * stride", "splitting", LANES),
    Fault("lanes: the bottom node is lost", "solvers/engines/bnb/lanes.py",
          "taker.is_stuck = 1, 0, True", "taker.is_stuck = 0, 0, True", "shared_anchors", LANES),
    Fault("lanes: the top node is lost", "solvers/engines/bnb/lanes.py",
          "stack[1:] for", "stack[:-1] for", "shared_anchors", LANES),
    Fault("lanes: a shared anchor is not restarted", "solvers/engines/bnb/lanes.py",
          " == 1 and lane.cursor[NEXT_ANCHOR] in starts", " == 1", "splitting", LANES),
    Fault("lanes: one that finds a group is closed", "solvers/engines/bnb/anchor_search.py",
          "if status != DONE]", "if status == PAUSED]", MAX),
    Fault("lanes: one find per round is kept", "solvers/engines/bnb/anchor_search.py",
          "if group is not None]", "if group is not None][:1]", SMALL_AVERAGE),
    Fault("lanes: one without a turn is done", "solvers/engines/bnb/rounds.py",
          "statuses.get(place, PAUSED)", "statuses.get(place, 2)", "without_a_turn", LANES),
    Fault("cluster: a lost task is done", "solvers/engines/bnb/cluster.py",
          "statuses = {}", "statuses = dict.fromkeys(range(len(lanes)), 2)",
          "lost or failed", LANES),
    Fault("cluster: a found group stays there", "solvers/engines/bnb/cluster.py",
          "lanes[place], turn.saved), turn.status", "lanes[place], turn.saved), turn.status & 2",
          "travel and average", LANES),
    Fault("cluster: weights are left behind", "solvers/engines/bnb/clique.py",
          "yield scales.weights[:count]", "scales.weights[:count] = 1", "weighted", LANES),
    Fault("lanes: an open anchor is not restarted", "solvers/engines/bnb/clique.py",
          "= 0, lane.cursor[ANCHOR]", "= 0, lane.cursor[NEXT_ANCHOR]", MAX),
    Fault("screen: a tied grade is a conflict", "solvers/engines/bnb/clique.py",
          "astype(np.float64) + 1 if", "astype(np.float64) if", "screen"),
    Fault("screen: high grades wrap round", "solvers/engines/bnb/clique.py",
          "self.low + 255 * self.step", "self.low + 400 * self.step", "screen"),
    Fault("hand-over: near-ties count as none", "solvers/engines/bnb/anchor_search.py",
          "raise TooManyNearTies", "return NONE", "handed_over"),
    Fault("probes: a ceiling falls to the goal", "solvers/thresholds.py",
          "min(self.ceilings[part], alpha)", "min(self.ceilings[part], self.goal)", "probes"),
    Fault("blocks: too many agents count as none", "solvers/asking.py",
          "stuck_at = Status.UNKNOWN,", "stuck_at = Status.NONE,", "without_a_matrix"),
    Fault("blocks: rounds take the largest for the mean", "losses/average.py",
          "best_case, best_cases = value, values",
          "best_case, best_cases = value, lambda _, __, block, size: block.max(axis=1)",
          "without_a_matrix"),
    Fault("blocks: anchor ceilings leave out ties", "models/below_limits/ceilings.py",
          'rank, side="right")', 'rank, side="left") + 1', "without_a_matrix"),
    Fault("blocks: only the first has ceilings", "models/below_limits/ceilings.py",
          "range(0, len(distinct), height)", "range(0, min(1, len(distinct)), height)", "ceiling"),
    Fault("blocks: strips are not mirrored", "instances/instance.py",
          "= block.T, self", "= 0 * block.T + block.max(initial=0), self", "in_strips"),
    Fault("blocks: a sparse product may cancel", "instances/sparse_squares.py",
          "ACCURACY = 1e-12", "ACCURACY = 1e-6", "sparse_product", "test_fast_distances.py"),
    Fault("blocks: the kernel drops the last columns", "instances/squares_kernel.py",
          "range(depth - depth % 4, depth)", "range(depth, depth)",
          "kernel_is_accurate", "test_fast_distances.py"),
    Fault("blocks: a scan stops after the first", "audit/scan.py",
          "if self.goal == math.inf:\n", "if self.goal > 1:\n", "scans"),
    Fault("blocks: a shuffle draws with replacement", "audit/scan.py",
          ".permutation(order)", ".choice(order, len(order))", "scans"),
    Fault("boxes: the first full bin is passed", "models/balls/filling.py",
          "floor + full * window", "floor + (full + 2) * window", "boxes", "test_large_centers.py"),
    Fault("boxes: a box is as small as its middle", "models/balls/cuts.py",
          "self.lengths - self.cells.radii - self.slack", "self.lengths - self.cells.radii",
          "boxes", "test_large_centers.py"),
    Fault("boxes: a distance at a corner is not linear", "models/balls/cuts.py",
          "slopes * (ways @ corner)", "slopes * (ways @ corner).clip(0)",
          "boxes", "test_large_centers.py"),
    Fault("cells: a cell is as well served as its best member", "audit/coarse_centers.py",
          "np.maximum.reduceat(self.reach", "np.minimum.reduceat(self.reach",
          "cell", "test_large_centers.py"),
    Fault("presolve: exact limits round down", "models/below_limits/ordinal.py",
          "math.ceil(limit)", "math.floor(limit)", SMALL_MAX),
    Fault("presolve: limits are not widened", "models/self_supporting/question.py",
          "limits * OUTWARD", "limits / OUTWARD", SMALL_AVERAGE),
    Fault("presolve: classes ignore stakes", "models/below_limits/question.py",
          "members.setdefault(key, [])", "members.setdefault(key[0], [])", SMALL_AVERAGE),
    Fault("presolve: pools use the least limit", "models/below_limits/peeling.py",
          "(limits), limits[part[0]])", "(limits), limits[part[-1]])", "pools"),
    Fault("presolve: peeling forgets earlier bounds", "models/below_limits/peeling.py",
          "= max(bound, least), left", "= least, left", SMALL_MAX),
    Fault("presolve: peeling keeps a removed distance", "models/below_limits/peeling.py",
          "(last - _distance(column[i]))", "last", SMALL_AVERAGE),
    Fault("presolve: peeling skips the nearest too far", "models/below_limits/peeling.py",
          " and copies[left[place]] == 1", "", "enumeration and bnb", WEIGHTS),
    Fault("presolve: a strain has the other's stake", "models/below_limits/strains.py",
          "column[j] * inverse[j]", "row[j] * inverse[j]", "any_scale", CLIQUES),
    Fault("presolve: a tiny stake counts as none", "models/below_limits/strains.py",
          "1 / np.maximum(stakes, _LEAST)",
          "np.where(stakes > _LEAST, 1 / np.maximum(stakes, _LEAST), np.inf)", "scale", CLIQUES),
    Fault("clique: a tight candidate is dropped", "solvers/engines/bnb/clique_kernel.py",
          "if misses > count - need:", "if misses >= max(1, count - need):", MAX),
    Fault("clique: dominance is reversed", "solvers/engines/bnb/clique_kernel.py",
          "(conflicts[v], conflicts[branch],", "(conflicts[branch], conflicts[v],", MAX),
    Fault("clique: colours refute a tie", "solvers/engines/bnb/clique_bounds.py",
          "wanted, likely = colours - need + 1,", "wanted, likely = colours - need,", MAX),
    Fault("clique: one failed member makes a clash", "solvers/engines/bnb/clique_propagation.py",
          "                place += 1", "                place = end", "largest", CLIQUES),
    Fault("clique: clashes share their colours", "solvers/engines/bnb/clique_propagation.py",
          "if blamed[colour] == seed:", "if colour == seed:", "largest", CLIQUES),
    Fault("clique: one of two members is forced", "solvers/engines/bnb/clique_propagation.py",
          "(left[colour] == 1) &", "(left[colour] == starts[colour + 1] - starts[colour] - 1) &",
          "largest", CLIQUES),
    Fault("clique: sorting leaves the columns", "solvers/engines/bnb/clique_kernel.py",
          "(moved[place], conflicts[order[place]], words)\n    for",
          "(moved[place], conflicts[place], words)\n    for", "largest", CLIQUES),
    Fault("clique: the table has another's limit", "solvers/engines/bnb/clique.py",
          "= limits[self.order]\n", "= limits[self.order][::-1]\n", "screen and table"),
    Fault("clique: the matching needs an arrow less", "solvers/engines/bnb/clique_bounds.py",
          "2 * (count - need) + 1", "2 * (count - need)", MAX),
    Fault("average: a full stack drops its top node", "solvers/engines/bnb/self_supporting.py",
          "lane.arrays[:2] = [np.concatenate([stack, stack]) for stack in lane.arrays[:2]]",
          "lane.cursor[DEPTH] -= 1", AVERAGE),
    Fault("average: reduced costs fix too much", "solvers/engines/bnb/self_supporting_kernel.py",
          "-bound / abs(work.reduced[c])", "-0.5 * bound / abs(work.reduced[c])", AVERAGE),
    Fault("average: a branch skips a count", "solvers/engines/bnb/self_supporting_kernel.py",
          "at_least, at_least - 1", "at_least, min(low[branch], at_least - 1)", "average"),
    Fault("average: the row limit prunes", "solvers/engines/bnb/self_supporting_kernel.py",
          "    if bound > 0:", "    if bound > 0 or rows >= work.max_rows - 1:", AVERAGE),
    Fault("average: a node with a reset basis is pruned",
          "solvers/engines/bnb/self_supporting_kernel.py",
          "if most < size:", "if most < size or (basis[_TIGHT] == 0 and inside > 1):", AVERAGE),
    Fault("average: the bound ignores copies", "solvers/engines/bnb/relaxation.py",
          "0.0) * lp.widths[c]", "0.0) * min(lp.widths[c], 1.0)", "average"),
    Fault("quantile: an agent with just enough is dropped", "solvers/engines/bnb/near_counts.py",
          "near.within[v] < need", "near.within[v] <= need", "enumeration and bnb", QUANTILE),
    Fault("quantile: a member spares one copy too few", "solvers/engines/bnb/near_counts.py",
          "spare = near.within[member] - need", "spare = max(near.within[member] - need - 1, 0)",
          "counting", QUANTILE),
    Fault("quantile: a pair must share as much as one needs", "solvers/engines/bnb/near_counts.py",
          "2 * near.share - 1", "near.share", "counting", QUANTILE),
    Fault("quantile: a tie with the share is refuted", "solvers/engines/bnb/quasi_clique.py",
          "strict = False", "strict = True", "exact_step", QUANTILE),
    Fault("quantile: counts outlive their limit", "solvers/engines/bnb/near_counts.py",
          "near.within[agent] = limit, within", "near.within[agent] = limit, near.within[agent]",
          "counting", QUANTILE),
    Fault("weights: peeling loses the farthest row's spare", "models/below_limits/peeling.py",
          "= reach[i], spare[i], copies[gone], 0.0", "= reach[i], 0, copies[gone], 0.0",
          "enumeration and bnb", WEIGHTS),
    Fault("weights: a light candidate replaces a heavy one",
          "solvers/engines/bnb/clique_weights.py",
          "elif missed <= weights[v]:", "elif missed <= 2 * weights[v]:",
          "max or cliques", WEIGHTS),
    Fault("weights: a colour takes its largest share", "solvers/engines/bnb/clique_weights.py",
          "spare -= share * (size - 1)", "spare -= share * size", "cliques", WEIGHTS),
    Fault("weights: the flow counts in full", "solvers/engines/bnb/clique_weights.py",
          "(conflicts, 2 * spare,", "(conflicts, spare,", "cliques", WEIGHTS),
    Fault("weights: offers ignore a row's mass", "models/below_limits/mixing.py",
          "0) * self.shares(columns)", "0) * self.shares(columns) / 2", "divisible", WEIGHTS),
    Fault("direction: peeling reads rows as columns", "models/below_limits/peeling.py",
          "columns[gone].view(", "distances[gone].view(", "enumeration and bnb", WEIGHTS),
    Fault("prf: a try that ran out counts as none", "solvers/engines/bnb/under_served.py",
          "[] if found.status is Status.NONE else", "[] if found.group is None else", PRF),
    Fault("prf: a sparse pool needs a member more", "solvers/engines/bnb/under_served.py",
          "question.alpha, question.size)", "question.alpha, question.size + 1)", "prf_where"),
    Fault("prf: a window too large counts as none", "solvers/engines/bnb/under_served.py",
          "if rivals is None:\n        return UNKNOWN", "if rivals is None:\n        return NONE",
          "prf_windows"),
    Fault("prf: paused peeling refutes", "models/under_served/window.py",
          "== peeling.CHANGING:\n", "== peeling.CHANGING:\n            return None\n", PRF),
    Fault("prf: a center at the radius is touched", "models/under_served/question.py",
          "reach < window.low,", "reach <= window.low,", PRF),
    Fault("prf: a step leaves out its last agents", "models/under_served/bounds.py",
          "np.append(firsts[1:], len(own))", "firsts + 1", "prf_bounds"),
    Fault("prf: loads refute a tie", "solvers/engines/bnb/under_served_kernel.py",
          "need) > spare", "need) >= spare", PRF),
    Fault("prf: dominance is reversed", "solvers/engines/bnb/under_served_kernel.py",
          "(rivals[other], rivals[item],", "(rivals[item], rivals[other],", "prf_where"),
    Fault("prf: only the last word has anchors", "models/under_served/bitset_peeling.py",
          "anchors | (left & critical[place])", "left & critical[place]", "prf_on_copies"),
    Fault("prf: a spot's load is not shared", "solvers/engines/bnb/under_served_kernel.py",
          "loads[item] //= supply[item]", "loads[item] //= 1", "larger", WEIGHTED_CENTERS),
    Fault("prf: a weight that ties is too light", "models/under_served/bitset_peeling.py",
          "if wanted <= 0:", "if wanted < 0:", "each_engine and bnb", WEIGHTED_CENTERS),
    Fault("prf proof: a center more must suit", "verify/proof/windows.py",
          "- seats + 1", "- seats + 2", "altered", PRF_PROOFS),
    Fault("prf proof: an agent is loaded twice", "verify/proof/windows.py",
          "free ^ (1 << v)", "free", "random_steps", PRF_PROOFS),
    Fault("prf proof: a repeated candidate counts once", "verify/proof/sites.py",
          "[*Counter(places).values()]", "[1] * len(sites)", "altered", PRF_PROOFS),
    Fault("centers: agents judge by the way back", "instances/sites.py",
          "measure(agents, places).T.copy()", "measure(places, agents)", "own_way or and_back",
          WEIGHTED_CENTERS),
    Fault("flow: a group with every center ends it", "models/seat_flow.py",
          "for avoided in range(k):", "for avoided in range(0):", "looks_past", WEIGHTED_CENTERS),
    Fault("centers: given distances tell nobody apart", "instances/merged.py",
          "[rows.homes, kinds]", "[rows.homes]", "told_apart", WEIGHTED_CENTERS),
    Fault("semi-centroid: a bundle is as far as its farthest", "models/centered/offers.py",
          "block.min(axis=0)", "block.max(axis=0)", "larger", SEMI_CENTROID),
    Fault("semi-centroid: an agent cannot set the shared limit", "models/centered/bounds.py",
          'searchsorted(limits, "right")', 'searchsorted(limits, "left")', "bnb", SEMI_CENTROID),
    Fault("direction: a model takes the other's limit", "models/below_limits/ordinal.py",
          "question.limits, levels)[:, None]", "question.limits, levels)", "whoever", WEIGHTS),
    Fault("flow: a pause ends the search", "models/seat_flow.py",
          "while not stuck and count <= n:", "while not stuck and count == 0:", "scans and mpjr"),
    Fault("models: leftover conflicts count as mutual", "models/clique/conflicts.py",
          "(later.tolist(), 0, when=variable)", "([variable, *later.tolist()], 1)",
          "integer_models"),
    Fault("models: the big-M is too small", "models/self_supporting/count_program.py",
          "_Switched(excess, big, big - 1)", "_Switched(excess, big // 2, big // 2 - 1)",
          "integer_models"),
    Fault("models: digits cannot carry enough", "models/digits.py",
          ", 0, self.most_carry)", ", 0, 1)", "integer_models"),
    Fault("models: one too large counts as none", "solvers/integer.py",
          "TooLarge:\n        return UNKNOWN", "TooLarge:\n        return Answer(Status.NONE)",
          "model_that"),
    Fault("models: prf needs a center more", "models/under_served/question.py",
          "[*avoided, seats], k + 1)", "[*avoided, seats], k + 2)", "prf_integer"),
    Fault("quota: an exact share earns no seat", "instances/quota.py",
          "-(-int(seats) * top // bottom)", "int(seats) * top // bottom + 1",
          SMALL_MAX),
    Fault("quota: each seat is rounded up alone", "instances/quota.py",
          "-(-int(seats) * top // bottom)", "seats * -(-self.population // self.k)", PRF),
    Fault("quota: a group gets a seat too few", "instances/quota.py",
          'weight, side="right")', 'weight, side="left")',
          "recount and dc-mpjr", "test_center_checks.py"),
    Fault("ceilings: exact gains round down", "instances/arithmetic.py",
          "map(float_above, map(gain,", "map(float_below, map(gain,", "anchor_ceilings"),
    Fault("ceilings: a loss of 0 is no gain", "instances/arithmetic.py",
          "np.where(old > 0, np.fmax(", "np.where(old * new > 0, np.fmax(", "without_a_matrix"),
    Fault("ceilings: copies ignore their stakes", "models/below_limits/ceilings.py",
          "rank * instance.n + instance.locations", "instance.locations", "anchor_ceilings"),
    Fault("ceilings: an anchor needs an agent more", "models/below_limits/ceilings.py",
          "- 1] >= size", "- 1] > size", "anchor_ceilings"),
    Fault("blocks: rounds double the distances", "models/below_limits/question.py",
          "with_nearest(instance, block,", "with_nearest(instance, 2 * block,", "without_a_matrix"),
    Fault("strong prf: loads refute a tie", "models/sharing/peeling.py",
          "return lost <= (", "return lost < 0.999 * (", "to_spare", "test_strong_prf.py"),
    Fault("strong prf: a center at the radius is near", "models/sharing/service.py",
          "self.reach[agents] >= radius", "self.reach[agents] > radius", "presolve",
          "test_strong_prf.py"),
    Fault("strong prf: a candidate is never left out", "solvers/engines/bnb/sharing.py",
          "replace(branch, candidates=others),", "", "branches", "test_strong_prf.py"),
    Fault("clusterings: equal clusters are left out", "algorithms/optimise/clusterings.py",
          "rows[:, cluster] >= rows", "rows[:, cluster] > rows", "listed_once", "test_fairest.py"),
    Fault("fairest: rows of unequal weight are alike", "algorithms/optimise/judge.py",
          "locations, self.instance.copies]", "locations]", "fairest", "test_whole_rows.py"),
    Fault("fairest: the master counts a row's own copies once", "algorithms/optimise/master.py",
          "bound, bound * own", "bound, bound", "fairest and master", "test_whole_rows.py"),
    Fault("fairest: a divisible sum is taken for copies", "algorithms/optimise/judge.py",
          "offers / float(self.quota.grain)", "offers", "divisible", "test_whole_rows.py"),
    Fault("cheapest: a merger never saves", "algorithms/optimise/cheapest/walk.py",
          "_ROUNDING - saved", "_ROUNDING", "equals_enumeration", "test_cheapest.py"),
    Fault("cheapest: no later row can help a member", "algorithms/optimise/cheapest/walk_kernel.py",
          "total + threats.hopes[line, depth] <=", "total <=", "no_threat_blocks",
          "test_cheapest.py"),
    Fault("cohesive: one sound cluster vouches for all", "algorithms/cohesive.py",
          "if all(\n", "if any(\n", "cohesive or reach", "test_whole_rows.py"),
    Fault("least quota: a witness needs one seat only", "audit/least_quota.py",
          'weight // getattr(audit, "seats", 1)', "weight // 1", "centers", "test_least_quota.py"),
    Fault("ruled out: a tight triangle is broken", "verify/empty_core.py",
          "values[j + 1] > reach", "values[j + 1] >= reach", "every_instance", "test_ruled_out.py"),
    Fault("ruled out: a renaming breaks the rings", "verify/empty_core.py",
          "for a in self.rings for shift", "for a in [[*self.agents]] for shift", "every_instance",
          "test_ruled_out.py"),
    Fault("ruled out: agent 0 is nearer to everyone", "verify/empty_core.py",
          "less(d.name[0, 2], d.name[1, i])", "less(d.name[0, i], d.name[1, i])", "one_naming",
          "test_ruled_out.py"),
    Fault("ruled out: a member must beat all its mates", "verify/empty_core.py",
          "[some])", "[[x] for x in some])", "every_instance", "test_ruled_out.py"),
    Fault("search: the theorems hold under any quota", "search/theorems.py",
          "if goal.fewest_below_hare or ", "if ", "below_hares", "test_search_quota.py"),
    Fault("sharing: FJR bounds the core from above", "audit/schedule.py",
          "_with_witness(strong, weak)\n", "_with_witness(_capped(strong, weak), weak)\n",
          "share_bounds", "test_commands.py"),
    Fault("sharing: bounds pass between losses", "audit/schedule.py",
          "if related and alike:", "if related:", "share_bounds", "test_commands.py"),
    Fault("large: cells lose a radius", "models/large/cell_questions.py",
          "(radii[piece, None] + radii)", "radii[piece, None]", "cells_of_a_group", LARGE),
    Fault("large: a cell has its least stake", "models/large/cell_questions.py",
          "np.maximum.reduceat", "np.minimum.reduceat", "cells_of_a_group", LARGE),
    Fault("large: a region's cell has its least limit", "models/large/grids.py",
          "np.maximum.reduceat(self.limits", "np.minimum.reduceat(self.limits", "keeps_a", LARGE),
    Fault("large: nearness to a box ignores radii", "models/large/regions.py",
          "<= self.limits + radii", "<= self.limits", "keeps_a", LARGE),
    Fault("large: a half of the box is lost", "models/large/regions.py",
          "for box in boxes]", "for box in boxes[1:]]", "keeps_a", LARGE),
    Fault("large: a box is tightened to the centroids", "models/large/regions.py",
          "(x - radii).min()", "x.min()", "keeps_a", LARGE),
    Fault("large: peeling in a box ignores margins", "solvers/engines/bnb/averaged_regions.py",
          "(region.limits + cells.margins)", "region.limits", "keeps_a", LARGE),
    Fault("large: a region's anchors have their least stake", "models/large/regions.py",
          "anchors.max()", "anchors.min()", "keeps_a", LARGE),
    Fault("large: a layer asks for one too many", "models/large/layers.py",
          "(question.size - 1) // hands + 1", "question.size // hands + 1", "dealt_once", LARGE),
    Fault("large: a joined layer skips its twin", "solvers/engines/bnb/layered_cliques.py",
          "done // 2, hands // 2", "(done + 1) // 2, hands // 2", "layers_find", LARGE),
    Fault("large: cliques of cells skip an anchor", "solvers/engines/bnb/cell_cliques.py",
          "first_anchor=kept", "first_anchor=kept + 1", "keeps_a", LARGE),
    Fault("large: the lower stakes are never asked", "solvers/engines/bnb/large.py",
          "stakes > middle)), low)", "stakes > middle)),)", "intervals_hold", LARGE),
    Fault("large: a question takes the least loss", "audit/large_deviation.py",
          "everyone, self._bounds.high,", "everyone, self._bounds.low,", "intervals_hold", LARGE),
    Fault("large: a gain takes the least loss after", "audit/large_deviation.py",
          "np.minimum(high, self._losses", "np.minimum(low, self._losses", "flatter", LARGE),
    Fault("large: a layer has other agents' centers", "models/centered/pair_losses.py",
          "self.to_center[agents])", "self.to_center[: len(agents)])", "layers_of", SEMI_CENTROID),
    Fault("strains: direction is ignored", "models/below_limits/strains.py",
          "column[j] * inverse[j]", "row[j] * inverse[j]", "the_way_back", WEIGHTS),
    Fault("strains: heavy rows are skipped as one copy", "models/below_limits/peeling.py",
          "is_plain and copies[left[place]] == 1", "is_plain", "each_path and max", WEIGHTS),
    Fault("weights: one twin stands for its class", "solvers/engines/bnb/self_supporting.py",
          "if self.question.is_fluid:", "if False:", "divisible_twins", WEIGHTS),
    Fault("wronged: a required agent is minded as it minds", "models/clique/question.py",
          "(minding < self.limits)", "(minded < self.limits)", "its_own_way", WRONGED),
    Fault("wronged: the higher stakes lose an agent", "audit/wronged/pools.py",
          "stakes > middle))", "stakes > middle)[1:])", "enumeration or drop_nobody", WRONGED),
    Fault("wronged: support counts half", "models/membership/support.py",
          "- sums / size >", "- sums / size / 2 >", "enumeration or drop_nobody", WRONGED),
    Fault("wronged: just enough support is too little", "models/membership/support.py",
          "is_short = sums < (", "is_short = sums <= (", "enumeration or drop_nobody", WRONGED),
    Fault("wronged: nobody minds a joiner", "models/membership/joining.py",
          "(after < loads.allowance(weight + 1)).all(axis=0)", "True", "would_mind", WRONGED),
    Fault("wronged: PF needs more than the quota", "audit/wronged/centers.py",
          ">= placement.quota.size", "> placement.quota.size", "pf_equals", WRONGED),
]
# fmt: on


def copied(source: Path, target: Path) -> Path:
    """Numba's cache comes along, and is keyed on the sources of each kernel."""
    for folder in ("propfair", "tests", "scripts"):
        shutil.copytree(source / folder, target / folder)
    shutil.copy(source / "pyproject.toml", target)
    return target


def run_tests(tree: Path, faults: list[Fault]) -> tuple[str, str]:
    """How the tests ended, and in which test. A crash does not count as caught."""
    suites = sorted({f"tests/{fault.suite}" for fault in faults})
    selection = " or ".join(f"({fault.suite} and ({fault.tests}))" for fault in faults)
    command = [sys.executable, "-m", "pytest", "-x", *suites, "-k", selection]
    command += ["--junitxml=run.xml", "-p", "scripts.last_audits"]
    try:
        run = subprocess.run(
            command, cwd=tree, env=_settings(tree), capture_output=True, timeout=TIME_LIMIT
        )
    except subprocess.TimeoutExpired:
        return "TIMED OUT", ""
    if run.returncode != 1:
        return ("SURVIVED", "") if run.returncode == 0 else ("ERROR", f"exit {run.returncode}")
    last = ElementTree.parse(tree / "run.xml").findall(".//testcase")[-1]
    message = last[0].attrib["message"]
    refuted = "ProofError" in message and "above the bound" in message
    if refuted or message.startswith(("AssertionError", "assert ", "Failed: DID NOT RAISE")):
        return "caught", last.attrib["name"]
    return "ERROR", f"{last.attrib['name']}: {message.splitlines()[0]}"


def tried(fault: Fault, clean: Path) -> bool:
    start = time.monotonic()
    with TemporaryDirectory() as folder:
        tree = copied(clean, Path(folder))
        file = tree / "propfair" / fault.file
        before, after = file.read_text(encoding="utf-8").split(fault.old)
        file.write_text(before + fault.new + after, encoding="utf-8")
        verdict, test = run_tests(tree, [fault])
        false, confirmed = false_bounds(tree, clean)
    seconds, proofs = time.monotonic() - start, f"{confirmed} of {false} false bounds confirmed"
    print(f"{fault.name:52} {verdict:9} {seconds:4.0f} s  {proofs}  {test}", flush=True)
    return verdict == "caught" and not confirmed


def false_bounds(tree: Path, clean: Path) -> tuple[int, int]:
    """Of the audits that the faulty tree has saved: those too low, and those confirmed anyway."""
    if not (saved := tree / "last_audits.pickle").exists():
        return 0, 0
    command, settings = [sys.executable, "-m", "scripts.last_audits", saved], _settings(clean)
    run = subprocess.run(command, cwd=clean, env=settings, capture_output=True, check=True)
    false, confirmed = map(int, run.stdout.split())
    return false, confirmed


def _settings(tree: Path) -> dict[str, str]:
    return os.environ | {"PYTHONPATH": str(tree), "NUMBA_CACHE_DIR": ""}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("words", nargs="*", default=[""], help="parts of names or of files")
    parser.add_argument("--jobs", type=int, default=2, help="faults to try at once")
    options = parser.parse_args()
    faults = [f for f in FAULTS if any(word in f"{f.name} {f.file}" for word in options.words)]
    if not faults:
        parser.error("no fault has such a name or file")
    with TemporaryDirectory() as folder, ThreadPoolExecutor(options.jobs) as pool:
        clean = copied(ROOT, Path(folder))
        verdict, test = run_tests(clean, faults)
        if verdict != "SURVIVED":
            sys.exit(f"the tests do not pass without a fault: {test or verdict}")
        caught = sum(pool.map(tried, faults, [clean] * len(faults)))
    print(f"{caught} of {len(faults)} faults were caught, with no false bound confirmed")
    return caught < len(faults)


if __name__ == "__main__":
    sys.exit(main())
