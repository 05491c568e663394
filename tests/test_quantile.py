"""Core, FJR and cohesion under quantile loss."""

import json
import math
import pickle
from fractions import Fraction
from functools import partial
from itertools import product

import numpy as np
import pytest
import weighted_oracle as oracle
from forcing import forced
from oracle import tangled_case
from seeds import seeds
from test_programs_export import case, highs
from test_weights import AUDITS, check, check_divisible, check_repeated, directed

import propfair as pf
from propfair.cli.main import main
from propfair.models.loss import find_loss
from propfair.models.quasi_clique.question import _raised
from propfair.solvers.engines.bnb.quasi_clique import _QuasiCliqueSearch
from propfair.verify import verify

SHARES = ["1/2", "0.9", "3/4", "1/3", "2/3", "0.6", "1/4", "0.500000000001", "0.999", "0.8", "0.01"]
CASES = {"bnb": 66, "brute": 11, "cpsat": 22, "milp": 4}
LINE, LABELS = [0, 1, 2, 10, 11, 12], [0, 1, 2, 0, 1, 2]


def loss_for(seed, shares=SHARES):
    return f"quantile:{shares[seed % len(shares)]}"


def extent_for(seed):
    """Few heavy rows or more equal ones, by turns."""
    return [(5, 3), (8, 1), (3, 9)][seed % 3]


@pytest.mark.parametrize("solver", CASES)
def test_engines_equal_enumeration(solver):
    with forced("no local search"):
        for seed in seeds(CASES[solver], start=10_000 * len(solver)):
            check(seed, loss_for(seed), extent_for(seed), solver=solver, presolve=seed % 2 > 0)


@pytest.mark.parametrize(
    "paths", [("sampled starts",), ("no matrix", "strips"), ("lanes", "anchor pools", "probes")]
)
def test_each_path_equals_enumeration(paths):
    with forced(*paths, least=0):
        for seed in seeds(15, start=10**6):
            solver = "cpsat" if "no matrix" in paths else "auto"
            check(seed, loss_for(seed), extent_for(seed), solver=solver)


@pytest.mark.parametrize("solver", CASES)
def test_divisible_weights_equal_the_best_vertex(solver):
    for seed in seeds(CASES[solver] // 3 + 1, start=10_000 * len(solver)):
        check_divisible(seed, loss_for(seed, SHARES[:7]), solver)


def test_whole_weights_equal_repeated_rows():
    for seed in seeds(22):
        check_repeated(seed, loss_for(seed))


def mid_sized(seed, sizes):
    """An instance, directed for some seeds, and options with weights for some."""
    matrix, labels, k = tangled_case(seed, sizes)
    rng = np.random.default_rng(seed)
    matrix = matrix + matrix * (rng.random(matrix.shape) < 0.3) * (seed % 5 == 0)
    weights = rng.integers(1, [2, 2, 5, 5000][seed % 4], len(labels))
    return directed(matrix), labels, {"k": k, "weights": weights, "workers": 1}


def test_bnb_equals_cpsat_where_counting_matters():
    for seed in seeds(21):
        instance, labels, given = mid_sized(seed, (20, 51))
        for audit_of in AUDITS.values():
            audit = partial(audit_of, instance, labels, loss=loss_for(seed, SHARES[:7]), **given)
            paths = ("lanes", "deep stack") * (seed % 3 == 0) + ("row limit",) * (seed % 4 == 1)
            with forced("no local search", *paths, least=0):
                ratio = audit(presolve=seed % 2 > 0).ratio
            assert ratio == pytest.approx(audit(solver="cpsat").ratio, rel=3e-9), seed


def test_parts_of_very_heavy_rows_balance_to_the_last_copy():
    # In the last three, a single copy of one member upsets a balance, which floats cannot see.
    for seed, top in [*((seed, 10**11) for seed in seeds(30)), *product([7, 739, 1359], [10**10])]:
        matrix, labels, k = tangled_case(seed, (5, 30))
        weights = np.random.default_rng(seed).integers(1, top, len(labels))
        given = {"k": k, "loss": loss_for(seed, ["1/2", "1/3", "1/4"]), "time_limit": 10}
        whole, mass = (
            pf.audit_core(directed(matrix), labels, weights=x, **given)
            for x in (weights, weights + 0.5)
        )
        assert whole.ratio == pytest.approx(mass.ratio), seed
        assert verify(whole.certificate()).status == 0, seed


def test_the_exact_step_keeps_a_group_that_just_has_its_share(monkeypatch):
    monkeypatch.setattr(_QuasiCliqueSearch, "has_ties", lambda *_: True)
    with forced("no local search"):
        for seed in seeds(30):
            check(seed, loss_for(seed, ["1/2", "1/3", "2/3"]), (4, 4), presolve=False)


def test_the_last_quantile_is_max_loss():
    for seed in seeds(8):
        instance, labels, given = mid_sized(seed, (12, 40))
        given["weights"] = given["weights"] / [1, 1, 1.1][seed % 3]
        for audit_of in AUDITS.values():
            last, most = (
                audit_of(instance, labels, loss=x, **given) for x in ("quantile:1", "max")
            )
            assert (last.ratio, last.coalition) == (most.ratio, most.coalition)


def test_a_share_that_no_group_can_miss_is_max_loss():
    for seed in seeds(8):
        instance, labels, given = mid_sized(seed, (12, 30))
        audit = partial(pf.audit_core, instance, labels, **given)
        assert audit(loss=pf.Quantile(1 - 1e-12)).ratio == pytest.approx(audit(loss="max").ratio)


def test_a_share_is_raised_to_the_least_that_a_group_can_have():
    for seed in seeds(200):
        share, most = Fraction(1 + seed * 37 % 211, 211), 1 + seed % 29
        least = min(Fraction(math.ceil(share * size), size) for size in range(1, most + 1))
        assert _raised(share, most) == least


def test_the_best_group_may_be_larger_than_the_quota_and_far_apart():
    found = pf.most_cohesive_cluster([0, 1, 50, 100, 101], 3, loss="median")
    assert (found.members, found.value) == ([0, 1, 3, 4], 1)


@pytest.mark.parametrize("solver", CASES)
@pytest.mark.parametrize("scale", [1, 0.1, 10**6 + 1])
def test_exact_thirds_of_unequal_rows_make_a_group(solver, scale):
    if solver == "brute" and scale > 1:
        return pytest.skip("too many groups")
    given = {"loss": pf.Quantile(1 / 3), "weights": np.multiply([3, 4, 4], scale), "solver": solver}
    found = pf.most_cohesive_cluster([0, 10, 30], 9 * scale, **given)
    assert found.value == 0 and found.member_weights == pytest.approx([3 * scale] * 3)
    assert pf.most_cohesive_cluster([0, 10, 30], 9 * scale + min(scale, 1), **given).value > 0


def test_greedy_cohesive_satisfies_fjr():
    for seed in seeds(22):
        matrix, _, k, _, _ = oracle.weighted_case(seed, 7)
        loss, k = loss_for(seed), min(k, len(matrix))
        labels = pf.greedy_cohesive(directed(matrix), k, loss=loss).tolist()
        assert oracle.optima(loss, matrix, labels, k, [1] * len(labels), "hare")["fjr"] == 1


@pytest.mark.parametrize("axiom", AUDITS)
def test_a_file_is_feasible_just_below_the_ratio_and_not_at_it(axiom, tmp_path):
    below, path = 0, tmp_path / "a.lp"
    for seed in seeds(10):
        points, labels = case(seed)
        weights = np.random.default_rng(seed).integers(1, 2 + seed % 2 * 4, 8)
        given = {"loss": loss_for(seed, SHARES[:5]), "weights": weights, "k": 3}
        audit = AUDITS[axiom](points, labels, **given)
        export = partial(pf.export_model, path, points, labels, axiom=axiom, **given)
        if (ratio := audit.fraction or audit.ratio) < math.inf:
            assert export(alpha=ratio, presolve=seed % 4 == 3).exact and highs(path) is None, seed
        if ratio > 1:
            less = ratio - Fraction(1, 10**30) if audit.fraction else min(ratio * 0.9999999, 1e12)
            export(alpha=less, presolve=seed % 4 == 3)
            assert highs(path), seed
            below += 1
    assert below >= 5


@pytest.mark.parametrize(
    ("given", "name"),
    [
        (pf.Quantile(0.9), "quantile:0.9"),
        (pf.Quantile(np.float32(0.9)), "quantile:0.9"),
        (pf.Quantile(np.int64(1)), "quantile:1"),
        (pf.Quantile(1 / 3), "quantile:1/3"),
        (pf.Quantile(1e-9), "quantile:0.000000001"),
        ("Quantile: .50", "median"),
        ("quantile:6/8", "quantile:0.75"),
    ],
)
def test_a_name_stands_for_its_loss(given, name):
    loss = find_loss(given)
    assert loss.name == name and {loss} == {find_loss(name), pickle.loads(pickle.dumps(loss))}


def test_a_decimal_is_not_the_float_next_to_it():
    assert math.ceil(0.28 * 25) == 8
    assert pf.most_cohesive_cluster(range(25), 25, loss=pf.Quantile(0.28)).value == 6


@pytest.mark.parametrize("q", [0, -0.5, 90, math.nan, True, "0.9", None])
def test_an_unfit_share_is_refused(q):
    with pytest.raises(pf.InputError, match="above 0 and at most 1"):
        pf.Quantile(q)


def test_a_subclass_has_none_of_the_shortcuts():
    class Padded(pf.Quantile):
        def value(self, distances):
            return super().value(distances) + 1

    audit = pf.audit_core(LINE, LABELS, loss=Padded(0.9))
    assert (audit.loss, audit.ratio) == ("Padded", pytest.approx(11 / 2))


def test_the_optimisers_take_it():
    assert pf.fairest_clustering(LINE, 2, loss="quantile:0.9").upper == 1
    audit = partial(pf.audit_core, LINE, k=3, loss="quantile:0.6")
    assert (
        audit(LABELS).ratio > audit(pf.repair(LINE, LABELS, loss="quantile:0.6").labels).ratio == 1
    )
    line, labels = [0, 1, 10, 11, 20, 21, 30, 31], [0, 1] * 4
    audit = partial(pf.audit_core, line, k=2, loss="median")
    assert audit(labels).ratio > audit(pf.repair(line, labels, loss="median").labels).ratio == 1


@pytest.mark.parametrize("loss", ["median", "quantile:2/3"])
def test_the_command_reports_and_saves_it(loss, saved, tmp_path, capsys):
    rows = "".join(f"{x},{label}\n" for x, label in zip(LINE, LABELS, strict=True))
    asked = ["audit", str(saved("x,cluster\n" + rows)), "--labels", "cluster", "--loss", loss]
    path, page = tmp_path / "a.json", tmp_path / "a.html"
    assert main([*asked, "--axiom", "core", "--save", str(path), "--report", str(page)]) == 0
    for text in capsys.readouterr().out, page.read_text(encoding="utf-8"):
        assert f"{loss} loss" in text
    assert json.loads(path.read_text())["losses"] == [loss]
    assert main(["verify", str(path)]) == 0
