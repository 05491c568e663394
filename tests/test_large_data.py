"""Core and FJR past the size for a table: every bound holds, at any size and on any path."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
import weighted_oracle
from forcing import forced
from scipy.spatial.distance import cdist
from seeds import seeds

import propfair as pf
from propfair.audit.label_axiom import find_axiom
from propfair.audit.large_deviation import LargeDeviation
from propfair.effort import UNLIMITED
from propfair.instances.cells import Cells, Splits
from propfair.instances.group import Group
from propfair.instances.norms import Norm
from propfair.models.crowd import Crowd
from propfair.models.large.cell_questions import of_cells
from propfair.models.large.centroid_peeling import Box, least_strains
from propfair.models.large.grids import Grids
from propfair.models.large.layers import Deck
from propfair.models.large.regions import Region
from propfair.models.loss import find_loss
from propfair.models.question import Answer, Status, within
from propfair.reading.inputs import as_clustering
from propfair.solvers.engines import bnb
from propfair.solvers.engines.bnb.averaged_regions import peeled
from propfair.solvers.engines.bnb.cell_cliques import in_cliques
from propfair.solvers.engines.bnb.layered_cliques import by_layers
from propfair.solvers.integer import finished

METRICS = ["euclidean", "cityblock", "chebyshev", "sqeuclidean", "cosine", "haversine"]


def scattered(seed, n):
    """Points with ties and copies, some far from the origin, and weights of each kind."""
    random, metric = np.random.default_rng(seed), METRICS[seed % 6]
    dimension = 2 if metric in ("haversine", "cosine") else random.integers(1, 5)
    points = random.normal(size=(n, dimension)) + 3 * random.integers(2, size=(n, 1))
    points = (points.round() if random.random() < 0.4 else points) + 0.1
    if metric not in ("haversine", "cosine"):
        points = points * random.choice([1e-9, 1, 1e9]) + random.choice([0, 0, 1e3])
    elif metric == "haversine":
        points = np.clip(points * random.choice([1e-3, 1, 30]), -90, 90)
    weights = [np.ones(n), random.integers(1, 5, n), random.lognormal(size=n)][random.integers(3)]
    return random, pf.Instance.from_points(points, metric=metric).with_weights(weights)


@pytest.mark.parametrize("name", ["average", "max", "sum", "median"])
def test_a_crowd_bounds_the_losses_of_its_members(name):
    loss, widths = find_loss(name), []
    for seed in seeds(60):
        random, instance = scattered(seed, 80)
        members, detail = Splits.of(instance.space.coordinates), random.choice([1, 2, 9, 80])
        copies = instance.copies[members.rows]
        crowd = Crowd(instance, Norm.of(instance.space), members, copies, detail, UNLIMITED)
        low, high = loss.in_crowd(crowd, members)
        true = loss.in_group(instance, Group(members.rows))
        assert (low <= true).all() and (true <= high).all(), seed
        widths += [high.sum() / low.sum()] if detail == 9 and name != "median" else []
    assert np.median(widths or [1]) < 1.2


def test_no_member_is_hopeless_if_the_box_has_its_centroid():
    dropped = 0
    for seed in seeds(240):
        random, instance = scattered(seed, 40)
        norm, splits = Norm.of(instance.space), Splits.of(instance.space.coordinates)
        points, copies = splits.points, instance.copies[splits.rows]
        lengths = cdist(points[random.integers(40, size=1)], points)[0]
        is_in = lengths <= np.quantile(lengths, random.uniform(0.2, 1))
        group = Group(splits.rows[is_in])
        losses = find_loss("average").with_group(instance, splits.rows, group, UNLIMITED)
        reaches = norm.lengths_above(losses * np.where(is_in, 1, 0.8))
        centroid = np.average(points[is_in], 0, copies[is_in])
        sides = random.choice([0, 1], (2, len(centroid))) * lengths.mean() + 1e-15 * abs(centroid)
        cells = Cells(norm, points, splits.starts(random.choice([1, 5, 15, 40])), copies)
        box, size = Box(centroid - sides[0], centroid + sides[1]), group.weight_in(instance)
        is_out = least_strains(cells, reaches, reaches >= 0, box, size, UNLIMITED)[0] >= 1
        assert not (is_out & is_in & (losses > 0)).any(), seed
        dropped += is_out.sum()
    assert dropped > 500


def test_each_copy_is_dealt_once_and_twins_make_a_layer():
    for seed in seeds(20):
        _, instance = scattered(seed, 30)
        objective = find_axiom("core").objective(as_clustering(instance, [0, 1] * 15), "max")
        objective.prepare(UNLIMITED)
        deck = Deck(objective.question(0, 1.0), instance.everyone)

        def dealt(hand, hands, deck=deck):
            rows, layer = deck.layer(hand, hands)
            return np.bincount(rows, layer.instance.copies, 30)

        assert (sum(dealt(hand, 4) for hand in range(4)) == instance.copies).all()
        assert deck.layer(1, 3).question.size == -(-deck.question.size // 3)
        assert (dealt(1, 4) + dealt(3, 4) == dealt(1, 2)).all()


def planted(seed, loss, n=24):
    """A group of near agents, and a question to which it is only just an answer."""
    random, instance = scattered(seed, n)
    lengths = instance.unit_matrix[random.integers(n)]
    group = Group(np.flatnonzero(lengths <= np.quantile(lengths, random.uniform(0.1, 0.7))))
    loss, shared = find_loss(loss), bool(random.integers(2))
    inside = loss.in_group(instance, group) * (1 + 1e-7) + 1e-12 * lengths.max()
    stakes = inside.max() * random.uniform(0.1, 1.5, n)
    stakes[group.agents] = np.maximum(
        inside, shared * inside.max() * (1 + stakes[0] / lengths.max())
    )
    if shared:
        stakes[group.agents[0]] = inside.max()
    asked = instance.everyone, stakes, 1.0, group.weight_in(instance)
    return random, group, loss.question(loss, instance, *asked, shared=shared)


@pytest.mark.parametrize("loss", ["average", "max", "sum", "median"])
def test_the_cells_of_a_group_are_an_answer(loss):
    for seed in seeds(30):
        random, group, question = planted(seed, loss)
        instance, splits = question.instance, Splits.of(question.instance.space.coordinates)
        starts = splits.starts(random.choice([3, 8, 16]))
        coarse, cells = of_cells(question, Norm.of(instance.space), splits, starts)
        is_in = np.isin(splits.rows, group.agents)
        taken = np.add.reduceat(instance.copies[splits.rows] * is_in, cells.starts)
        assert coarse.accepts(Group(np.flatnonzero(taken), taken[taken > 0])), seed


@pytest.mark.parametrize("loss", ["average", "max"])
def test_some_region_keeps_a_group_through_every_step(loss):
    for seed in seeds(60):
        random, group, question = planted(seed, loss)
        instance, norm = question.instance, Norm.of(question.instance.space)
        splits = Splits.of(points := instance.space.coordinates)
        grids = Grids(norm, splits, instance.copies, question.limits_above())
        region = Region.whole(grids, question.size, question.shared)
        centroid = np.average(points[group.agents], 0, instance.copies[group.agents])
        least, rounding = (
            grids.limits[np.isin(splits.rows, group.agents)].min(),
            1e-14 * abs(centroid),
        )

        def has_it(region, centroid=centroid, least=least, rounding=rounding):
            low, high = region.least or (0, np.inf)
            return (
                low <= least <= high
                and (abs(centroid.clip(*region.box) - centroid) <= rounding).all()
            )

        for turn in range(12):
            region = region.near_the_box()
            if loss == "average":
                region = finished(peeled(region, UNLIMITED), UNLIMITED)
            elif turn % 4 == 0:
                region = finished(in_cliques(question, region, UNLIMITED), UNLIMITED)
            assert np.isin(group.agents, region.places).all(), seed
            region = region.tightened()
            parts = [
                *filter(has_it, [region.finer()] if random.random() < 0.2 else region.halves())
            ]
            assert parts, seed
            region = parts[0]
        part = region.part_of(question)
        assert np.isin(group.agents, part.agents).all() and part.accepts(group), seed


def test_layers_find_a_group_that_is_only_just_large_enough():
    cases = [planted(seed, "max") for seed in seeds(40)]
    with forced("regions", least=0):
        for seed, (random, _, question) in enumerate(cases):
            answer = finished(by_layers(question, random.permutation(24), UNLIMITED), UNLIMITED)
            assert answer.status is Status.FOUND and question.accepts(answer.group), seed


@pytest.mark.parametrize("axiom", ["core", "fjr"])
@pytest.mark.parametrize("loss", ["average", "max", "sum"])
def test_regions_and_layers_refute_nothing_below_the_ratio(axiom, loss):
    """The ratio comes from the kernels, which never see a cell."""
    refuted, cases = 0, []
    for seed in seeds(12):
        random, instance = scattered(seed, 48)
        clustering = as_clustering(instance, random.integers(random.integers(2, 5), size=48))
        known = find_axiom(axiom).solve(clustering, loss, UNLIMITED.start(time_limit=0.2), None)
        objective = find_axiom(axiom).objective(clustering, loss)
        objective.prepare(UNLIMITED)
        if 1 < known.lower < np.inf:
            cases.append((seed, known, objective.question(0, known.lower * (1 - 1e-8))))
    with forced("regions", least=0):
        for seed, known, question in cases:
            answer = finished(within(bnb.answer(question, UNLIMITED), 0.04), UNLIMITED)
            assert answer.status is not Status.NONE, seed
            easy = replace(question, alpha=1.5 * known.lower, progress={})
            answer = finished(within(bnb.answer(easy, UNLIMITED), 0.04), UNLIMITED)
            refuted += answer.status is Status.NONE
    assert refuted > len(cases) / 2


@pytest.mark.parametrize("paths", ["", "bounded losses", "kept table"])
@pytest.mark.parametrize("loss", ["average", "max", "sum", "median"])
def test_intervals_hold_the_ratio_from_enumeration(loss, paths):
    closed = 0
    with forced("large data", *filter(None, [paths]), least=1):
        for seed in seeds(8):
            random, axiom = np.random.default_rng(seed), ("core", "fjr")[seed // 2 % 2]
            points = random.integers(0, random.choice([4, 40]), (7, 2)) * [1, 0.25][seed % 2]
            labels, weights = random.integers(0, 3, 7).tolist(), 1 + (random.random(7) < 0.15)
            matrix = abs(points[:, None] - points).sum(axis=2).tolist()
            true = weighted_oracle.optima(loss, matrix, labels, 3, weights.tolist(), "hare")[axiom]
            asked = {"loss": loss, "metric": "cityblock", "weights": weights}
            found = find_axiom(axiom).audit(points, labels, k=3, workers=1, **asked)
            assert found.lower <= true * (1 + 3e-9) and true <= found.upper * (1 + 3e-9), seed
            if found.coalition:
                amounts = {"member_weights": found.coalition_weights, "axiom": axiom}
                gain = pf.coalition_gain(points, labels, found.coalition, **amounts, **asked)
                assert (
                    gain >= found.lower * (1 - 1e-9) and sum(found.coalition_weights) >= found.quota
                )
            closed += found.optimal
    assert closed


@pytest.mark.parametrize("loss", ["average", "max"])
def test_shaken_copies_keep_the_ratio_of_a_small_instance(loss):
    random = np.random.default_rng(3)
    points, labels = random.random((12, 2)), np.array([0, 1, 2, 0, 0, 0, 0, 0, 1, 1, 2, 2])
    true = pf.audit_core(points, labels, loss=loss, weights=[2000] * 12).ratio
    shaken = points.repeat(2000, axis=0) + random.uniform(-1e-5, 1e-5, (24_000, 2))
    found = pf.audit_core(shaken, labels.repeat(2000), loss=loss, alpha=1.02 * true)
    assert (
        1 < found.lower <= true * 1.001 and true <= found.upper * 1.001 and found.holds(1.03 * true)
    )


@pytest.mark.parametrize("loss", ["average", "max"])
def test_a_planted_group_is_under_the_upper_bound_even_if_it_is_never_found(loss, monkeypatch):
    monkeypatch.setattr("propfair.audit.large_deviation.LargeDeviation.around", lambda *_: ())
    random = np.random.default_rng(4)
    points = np.vstack([random.random((6000, 2)), 0.5 + 0.05 * random.normal(size=(2000, 2))])
    labels = (points > 0.5) @ [1, 2]
    planted = pf.coalition_gain(points, labels, range(6000, 8000), loss=loss)
    found = pf.audit_core(points, labels, loss=loss, time_limit=0.5)
    assert 1 < planted <= found.upper


def test_bounded_losses_are_marked_and_never_flatter_the_coalition(monkeypatch):
    monkeypatch.setattr("propfair.models.large.loss_bounds._WORK", 2**18)
    random = np.random.default_rng(5)
    points, labels = random.random((7000, 2)), random.integers(4, size=7000)
    found = pf.audit_core(points, labels, alpha=1)
    inside = points[found.coalition]
    before = [
        cdist([x], points[labels == labels[i]]).mean()
        for i, x in zip(found.coalition[:50], inside[:50], strict=True)
    ]
    assert found.verdict == "violated" and found.to_dict()["losses_are_bounds"]
    assert (np.array(found.loss_before[:50]) <= before).all()
    assert (np.array(found.loss_after) >= cdist(inside, inside).mean(axis=1)).all()
    assert "is a bound" in " ".join(str(found).split())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("loss", ["average", "max"])
def test_limits_of_zero_or_infinity_and_empty_regions_raise_no_warning(loss):
    cases = [planted(seed, loss) for seed in seeds(30)]
    with forced("large data", least=0):
        for seed, (_, group, question) in enumerate(cases):
            stakes = question.stakes * np.isin(question.agents, group.agents)
            changed = replace(question, stakes=stakes) if seed % 3 else replace(question, alpha=0.0)
            answer = finished(within(bnb.answer(changed, UNLIMITED), 0.02), UNLIMITED)
            assert answer.status is not Status.NONE, seed


def test_a_second_engine_that_gets_stuck_refutes_nothing():
    points, labels = np.random.default_rng(6).random((12, 2)), [0, 1] * 6
    stuck = Answer(Status.UNKNOWN, Group(np.arange(6)))

    def answer(*_):
        yield 0.0
        return stuck

    with patch.object(bnb, "answer", answer):
        found = pf.audit_core(points, labels, solver="brute", cross_check="bnb")
    assert found.optimal and found.found.confirmed_by is None


def test_a_limit_of_zero_does_not_split_the_shared_limits_without_end():
    instance, loss = pf.Instance.from_points(np.linspace(0, 1, 40)), find_loss("max")
    stakes = np.append(0, np.ones(39))
    grids = Grids(Norm.of(instance.space), Splits.of(instance.points), instance.copies, stakes)
    question = loss.question(loss, instance, instance.everyone, stakes, 1.0, 20, shared=True)
    region = Region.whole(grids, 20, True).finer().finer().finer()
    assert len([*in_cliques(question, region, UNLIMITED)]) < 100


def test_one_loose_bound_on_a_farthest_member_is_tightened(monkeypatch):
    monkeypatch.setattr("propfair.models.crowd._SCANS", 4)
    monkeypatch.setattr("propfair.models.large.loss_bounds._WORK", 2**16)
    random = np.random.default_rng(6)
    points, labels = random.normal(size=(7000, 2)), random.integers(2, size=7000)
    clustering, group = as_clustering(points, labels), Group(np.flatnonzero((points**2).sum(1) < 2))
    plain = find_axiom("core").objective(clustering, "max")
    large = LargeDeviation(**vars(plain), clustering=clustering)
    large.prepare(UNLIMITED)
    next(large.falling_ceilings(UNLIMITED, 1.0))
    true = find_loss("max").in_group(clustering.instance, group)
    assert (large.losses_in(group) > 1.02 * true).any()
    list(large.sharpened(group, 1.1))
    assert (true <= large.losses_in(group)).all() and (large.losses_in(group) < 1.02 * true).all()
