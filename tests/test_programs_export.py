"""Exported files, as an outside solver reads them."""

import subprocess
from fractions import Fraction
from functools import partial

import numpy as np
import pulp
import pytest
from scipy.optimize._highspy._core import HighsModelStatus, HighsStatus, _Highs

import propfair as pf

AUDITS = {"core": pf.audit_core, "fjr": pf.audit_fjr}
suffixes = pytest.mark.parametrize("suffix", ["lp", "mps"])
losses = pytest.mark.parametrize("loss", ["average", "max"])


def highs(path):
    """The positive variables of a solution by SciPy's copy of HiGHS, or None if there is none."""
    solver = _Highs()
    solver.setOptionValue("output_flag", False)
    assert solver.readModel(str(path)) != HighsStatus.kError
    solver.run()
    if solver.getModelStatus() == HighsModelStatus.kInfeasible:
        return None
    assert solver.getModelStatus() == HighsModelStatus.kOptimal
    values = zip(solver.getLp().col_names_, solver.getSolution().col_value, strict=True)
    return [name for name, value in values if value > 0.5]


def case(seed):
    """Eight points with copies: floats, small integers and integers above 2**53 by turns."""
    rng = np.random.default_rng(seed)
    if seed % 3 == 0:
        points = rng.random((6, 2))[rng.integers(0, 6, 8)] * 10.0 ** rng.choice([-9, 0, 9])
    else:
        scale = 1 if seed % 3 == 1 else 2**60
        points = [int(x) * scale + int(rng.integers(2)) for x in rng.integers(0, 9, 8)]
    return points, rng.permutation(np.arange(8) % 3)


@losses
@pytest.mark.parametrize("axiom", AUDITS)
def test_a_file_is_feasible_just_below_the_ratio_and_not_at_it(axiom, loss, tmp_path):
    below = 0
    for seed in range(9):
        points, labels = case(seed)
        truth = AUDITS[axiom](points, labels, loss=loss, solver="brute")
        path, presolve = tmp_path / ("a.lp", "a.mps")[seed % 2], seed % 4 == 3
        export = partial(pf.export_model, path, points, labels, axiom=axiom, loss=loss)
        ratio = truth.fraction or truth.ratio
        if ratio == np.inf:
            export(alpha=10**12, presolve=presolve)
            assert highs(path), seed
            continue
        assert export(alpha=ratio, presolve=presolve).exact
        assert highs(path) is None, seed
        if ratio > 1:
            less = ratio - Fraction(1, 10**30) if truth.fraction else ratio * (1 - 1e-8)
            export(alpha=less, presolve=presolve)
            assert highs(path), seed
            below += 1
    assert below >= 5


@losses
@suffixes
def test_cohesion_is_in_the_users_units(loss, suffix, tmp_path):
    instance = pf.Instance.from_points([Fraction(x, 10) for x in (0, 9, 10, 12, 30)])
    path = tmp_path / f"a.{suffix}"
    export = partial(pf.export_model, path, instance, axiom="cohesion", size=3, loss=loss)
    value = {"average": Fraction(1, 6), "max": 0.3}[loss]
    export(below=value)
    assert highs(path) is None
    export(below=float(value) + 1e-6)
    assert sorted(name for name in highs(path) if name[0] == "x") == ["x1", "x2", "x3"]


@suffixes
@pytest.mark.parametrize("audit", [pf.audit_prf_ii, pf.audit_prf_iii])
def test_strong_prf_with_its_default_candidates(audit, suffix, tmp_path):
    points, centers, path = [0, 1, 2, 10, 11, 30], [[11], [30]], tmp_path / f"a.{suffix}"
    found = audit(points, centers)
    for alpha in found.fraction, found.fraction - Fraction(1, 1000):
        assert pf.export_model(path, points, centers, axiom=found.axiom, alpha=alpha).exact
        assert (highs(path) is None) == (alpha == found.fraction)


@suffixes
def test_prf(suffix, tmp_path):
    points, centers, path = [0, 1, 2, 10, 11, 30], [[20], [30]], tmp_path / f"a.{suffix}"
    ratio = pf.audit_prf(points, centers).fraction
    for alpha in ratio, ratio - Fraction(1, 1000):
        assert pf.export_model(path, points, centers, axiom="prf", alpha=alpha).exact
        assert (highs(path) is None) == (alpha == ratio)


@suffixes
def test_cbc_reads_the_files_too(suffix, tmp_path):
    for alpha, word in (9, "Optimal solution found"), (10, "infeasible"):
        pf.export_model(tmp_path / f"a.{suffix}", [0, 1, 10, 11], [0, 1, 0, 1], alpha=alpha)
        command = [pulp.PULP_CBC_CMD.pulp_cbc_path, f"a.{suffix}", "-solve"]
        assert word in subprocess.check_output(command, cwd=tmp_path, text=True, timeout=60)


def test_a_rounded_file_says_so_and_loses_no_group(tmp_path):
    points, labels = case(0)
    alpha = pf.audit_core(points, labels, solver="brute").ratio * (1 - 1e-8)
    whole = pf.export_model(tmp_path / "whole.lp", points, labels, alpha=alpha)
    rounded = pf.export_model(tmp_path / "rounded.lp", points, labels, alpha=alpha, rounded=True)
    assert not rounded.exact and rounded.rows < whole.rows
    assert (tmp_path / "rounded.lp").read_text().startswith("\\ This model is a rounded relaxation")
    assert (tmp_path / "whole.lp").read_text().startswith("\\ This model is feasible exactly when")
    assert highs(tmp_path / "rounded.lp")


@pytest.mark.parametrize(
    ("name", "threshold", "cause"),
    [("a.txt", 1, "end in .lp or .mps"), ("no/a.lp", 1, "cannot write"), ("a.lp", 0, "above 0")],
)
def test_bad_input_writes_nothing(name, threshold, cause, tmp_path):
    with pytest.raises(pf.InputError, match=cause):
        pf.export_model(
            tmp_path / name, [0, 1, 3], axiom="cohesion", size=2, loss="max", below=threshold
        )
    assert not list(tmp_path.iterdir())


def test_an_arbitrary_loss_has_no_model(tmp_path):
    instance = pf.Instance.from_losses(3, lambda i, group: i)
    with pytest.raises(pf.InputError, match="no integer model: it can only be enumerated"):
        pf.export_model(tmp_path / "a.lp", instance, axiom="cohesion", size=2, below=1)
