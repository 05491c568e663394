"""The loss and the axiom of docs/extending.md, as files outside the package."""

import importlib
import itertools
import json
import math
import re
import sys
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from seeds import seeds

import propfair as pf
from propfair.cli.main import main
from propfair.studies import bounds
from propfair.verify import verify

PAGE = (Path(__file__).parents[1] / "docs" / "extending.md").read_text(encoding="utf-8")
POINTS, LABELS = [0, 1, 2, 9, 20, 40], [0, 1, 0, 1, 0, 1]
LOSS_OF = {
    "average": lambda row: sum(row) / len(row),
    "max": max,
    "mean-square": lambda row: sum(d * d for d in row) / len(row),
}


@pytest.fixture
def own(tmp_path, monkeypatch):
    """The loss and the axiom."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    files = dict(re.findall(r"^```python\n# (\w+)\.py\n(.*?)^```", PAGE, re.M | re.S))
    for name, code in files.items():
        Path(f"{name}.py").write_text(code)
    loss, axiom = map(importlib.import_module, files)
    yield loss.LOSS, axiom.AXIOM
    for name in files:
        del sys.modules[name]


def quotient(old, new):
    return 0 if old == 0 else math.inf if new == 0 else old / new


GAIN_OF = {
    "core": lambda old, new: min(map(quotient, old, new)),
    "fjr": lambda old, new: quotient(min(old), max(new)),
    "moving-cost": lambda old, new: min(map(quotient, [max(x - 2, 0) for x in old], new)),
    "Utilitarian": lambda old, new: quotient(sum(old), sum(new)),
}


class Utilitarian(pf.Axiom):
    def gain(self, before, after):
        return self.factor(before.sum(), after.sum())


@dataclass
class Plain(pf.Loss):
    """A value and nothing else, in floats. As a dataclass it cannot be hashed."""

    like: str

    def value(self, distances):
        return LOSS_OF[self.like](distances)


def case(seed, most=8):
    """Distances rich in ties, zeros and duplicates: whole, in thirds, in thousands, or floats."""
    random = np.random.default_rng(seed)
    n = int(random.integers(3, most + 1))
    k, places = int(random.integers(2, 4)), random.integers(0, n, n)
    upper = np.triu(random.integers(0, random.choice([3, 12, 50]), (n, n)), 1)
    scale = [1, Fraction(2, 3), 3000, 0.37][seed % 4]
    matrix = [[int(d) * scale for d in row] for row in (upper + upper.T)[np.ix_(places, places)]]
    return matrix, random.integers(0, k, n).tolist(), k


def ratio(matrix, labels, k, axiom, loss):
    everyone = range(len(labels))

    def lost(i, group):
        return LOSS_OF[loss]([Fraction(matrix[i][j]) for j in group])

    now = [lost(i, [j for j in everyone if labels[j] == labels[i]]) for i in everyone]
    sizes = range(-(-len(labels) // k), len(labels) + 1)
    groups = (group for size in sizes for group in itertools.combinations(everyone, size))
    gains = (GAIN_OF[axiom]([now[i] for i in g], [lost(i, g) for i in g]) for g in groups)
    return max(1, *gains)


def assert_equal(found, truth, seed):
    assert found.optimal, seed
    if found.instance.exact and truth < math.inf:
        assert found.fraction == truth, seed
    assert found.ratio == pytest.approx(float(truth), rel=1e-8), seed


@pytest.mark.parametrize("solver", ["auto", "cpsat", "milp", "brute"])
@pytest.mark.parametrize("axiom", ["core", "fjr", "moving-cost"])
def test_the_loss_equals_enumeration(own, axiom, solver):
    loss, audit = own[0], {"core": pf.audit_core, "fjr": pf.audit_fjr}.get(axiom, own[1].audit)
    violated = 0
    for seed in seeds(8 if solver == "milp" else 50):
        matrix, labels, k = case(seed)
        options = {"solver": solver, "presolve": seed % 3 > 0, "metric": "precomputed", "k": k}
        truth = ratio(matrix, labels, k, axiom, "mean-square")
        assert_equal(audit(matrix, labels, loss=loss, **options), truth, seed)
        violated += truth > 1
    assert violated > 3


@pytest.mark.parametrize("solver", ["bnb", "cpsat", "milp", "brute"])
@pytest.mark.parametrize("loss", ["average", "max"])
def test_the_axiom_equals_enumeration(own, loss, solver):
    for seed in seeds(8 if solver == "milp" else 50):
        matrix, labels, k = case(seed)
        options = {"solver": solver, "presolve": seed % 3 > 0, "metric": "precomputed", "k": k}
        found = own[1].audit(matrix, labels, loss=loss, **options)
        assert_equal(found, ratio(matrix, labels, k, "moving-cost", loss), seed)


@pytest.mark.parametrize("like", LOSS_OF)
def test_definitions_with_no_shortcut_equal_enumeration(like, monkeypatch):
    monkeypatch.setattr("propfair.audit.deviation._FEW", 5)  # so that local search has a part
    for seed in seeds(12):
        matrix, labels, k = case(seed)
        for name, audit in (("Utilitarian", Utilitarian().audit), ("fjr", pf.audit_fjr)):
            found = audit(matrix, labels, loss=Plain(like), k=k, metric="precomputed")
            assert not found.instance.exact
            assert_equal(found, ratio(matrix, labels, k, name, like), seed)


@pytest.mark.parametrize(
    ("axiom", "loss"),
    [("core", "mean-square"), ("moving-cost", "max"), ("Utilitarian", "average")],
)
def test_the_fairest_clustering_equals_enumeration(own, axiom, loss):
    given = {"mean-square": own[0], "average": Plain(loss)}.get(loss, loss)
    asked = {"moving-cost": own[1], "Utilitarian": Utilitarian()}.get(axiom, axiom)
    unfair = 0
    for seed in seeds(9):
        matrix, labels, k = case(seed, most=6)
        every = itertools.product(range(k), repeat=len(labels) - 1)
        truth = min(ratio(matrix, (0, *rest), k, axiom, loss) for rest in every)
        found = pf.fairest_clustering(matrix, k, axiom=asked, loss=given, metric="precomputed")
        assert_equal(found, truth, seed)
        assert_equal(found, ratio(matrix, found.labels, k, axiom, loss), seed)
        unfair += truth > 1
    assert unfair or axiom != "Utilitarian"


def test_the_fairest_clustering_without_shortcuts_finds_a_known_value():
    example = pf.gallery_instance("average-10")
    found = pf.fairest_clustering(example.instance, example.k, loss=Plain("average"))
    assert found.ratio == pytest.approx(40 / 27)


def test_the_report_speaks_of_both(own):
    audit = own[1].audit(POINTS, LABELS, loss=own[0])
    audit.report("page.html")
    for text in (str(audit), Path("page.html").read_text(), audit._repr_html_()):
        assert "Moving cost, mean-square loss: ratio" in text
        assert "3 agents could move, pay the cost" in text
    assert "mean squared distance" in " ".join(
        str(pf.audit_core(POINTS, LABELS, loss=own[0])).split()
    )
    assert (audit.to_dict()["axiom"], audit.to_dict()["loss"]) == ("moving-cost", "mean-square")


def test_a_name_stays_text():
    class Sly(Utilitarian):
        name = "<script>\x1b[2J"

    audit = Sly().audit(POINTS, LABELS)
    assert "<script>" not in audit._repr_html_() and "\x1b" not in str(audit)


def test_the_command_takes_both(own, capsys):
    Path("line.csv").write_text("x,team\n" + "".join(map("{},{}\n".format, POINTS, LABELS)))
    words = "line.csv --labels team --axiom moving_cost:AXIOM --loss mean_square:LOSS --json"
    assert main(["audit", *words.split()]) == 0
    (result,) = json.loads(capsys.readouterr().out)["results"]
    matrix = abs(np.subtract.outer(POINTS, POINTS)).tolist()
    assert result["fraction"] == str(ratio(matrix, LABELS, 2, "moving-cost", "mean-square"))


def test_the_other_commands_take_them(own, capsys):
    Path("line.csv").write_text("x,team\n" + "".join(map("{},{}\n".format, POINTS, LABELS)))
    loss, axiom = own

    def run(line):
        assert main([*line.split(), "--loss", "mean_square:LOSS"]) == 0
        return capsys.readouterr().out

    points, given = "line.csv --columns x --json", "--axiom moving_cost:AXIOM"
    assert json.loads(run(f"cohesive {points} --size 3"))["fraction"] == "5/3"
    for line in f"cluster {points} --with fairest -k 2", f"repair {points} --labels team":
        assert axiom.audit(POINTS, json.loads(run(f"{line} {given}"))["labels"], loss=loss).holds(1)
    written = " ".join(run(f"export line.csv --labels team {given} --out model.lp").split())
    assert "moving-cost ratio under mean-square loss" in written
    line = f"bounds --with greedy-capture --bound inf {given} --trials 0 --time-limit 0.1"
    (finding,) = json.loads(run(f"{line} --workers 1 --json"))["bounds"]
    assert (finding["name"], finding["status"]) == ("moving-cost-mean-square", "holds")
    saved = "bounds-results/moving-cost-mean-square.json"
    (again,) = json.loads(run(f"audit {saved} {given} --json"))["results"]
    assert again["ratio"] == finding["worst"]


def test_the_other_features_take_them(own, monkeypatch):
    loss, axiom = own
    repaired = pf.repair(POINTS, LABELS, axiom=axiom, loss=loss)
    assert repaired.reached and axiom.audit(POINTS, repaired.labels, loss=loss).holds(1)
    assert pf.audit_fjr(POINTS, pf.greedy_cohesive(POINTS, 2, loss=loss), loss=loss).holds(1)
    assert pf.most_cohesive_cluster(POINTS, 3, loss=loss).fraction == Fraction(5, 3)
    core = pf.audit_core(POINTS, LABELS, loss=loss, cross_check=True)
    assert core.to_dict()["confirmed_by"] == "milp"
    assert core.ratio <= pf.core_ceiling(POINTS, LABELS, loss=loss) < math.inf
    assert pf.coalition_gain(POINTS, LABELS, core.coalition, loss=loss) == core.fraction
    assert verify(core.certificate()).value == str(core.fraction)
    assert pf.export_model("model.lp", POINTS, LABELS, axiom=axiom, loss=loss).variables >= 6
    rows, model = np.c_[POINTS], pf.SEAR(2).fit(np.c_[POINTS])
    score = pf.fairness_scorer(2, axiom=axiom, loss=loss)(model, rows)
    assert score == -axiom.audit(rows, model, loss=loss).upper
    monkeypatch.setattr(bounds, "_TIGHT", bounds._TIGHT[-2:])  # the others take seconds each
    assert not pf.check_bounds(
        "kmedoids", 1, axiom=axiom, loss=loss, generators=[], workers=1
    ).holds


@pytest.mark.parametrize("like", ["average", "max"])
def test_a_value_alone_finds_a_witness_at_any_size(like):
    points = np.random.default_rng(0).random((150, 2))
    labels = (points[:, 0] * 4).astype(int)
    found, truth = (pf.audit_core(points, labels, loss=loss) for loss in (Plain(like), like))
    assert found.verdict == "violated" and found.upper == math.inf
    assert 0.85 * truth.ratio < found.lower <= truth.ratio * (1 + 1e-9)
    assert pf.coalition_gain(points, labels, found.coalition, loss=like) == pytest.approx(
        found.lower
    )


def test_a_best_case_gives_an_upper_bound_at_any_size():
    class Bounded(Plain):
        def best_case(self, nearest):
            return nearest.max()

    points = np.random.default_rng(0).random((100, 2))
    labels = (points[:, 0] * 4).astype(int)
    found, truth = (pf.audit_core(points, labels, loss=loss) for loss in (Bounded("max"), "max"))
    assert found.lower <= truth.ratio * (1 + 1e-9) <= found.upper * (1 + 2e-9) < 2 * truth.ratio


def test_no_shortcut_is_inherited(own):
    class Farthest(type(own[0])):
        def value(self, distances):
            return distances.max()

    class Summed(type(own[1])):
        def gain(self, before, after):
            return self.factor(before.sum(), after.sum())

    class Unchanged(type(own[1])):
        pass

    for seed in range(40):
        matrix, labels, k = case(seed)
        options = {"k": k, "metric": "precomputed"}
        for found, *names in (
            (pf.audit_core(matrix, labels, loss=Farthest(), **options), "core", "max"),
            (Summed(2).audit(matrix, labels, **options), "Utilitarian", "average"),
            (Unchanged(2).audit(matrix, labels, **options), "moving-cost", "average"),
        ):
            assert_equal(found, ratio(matrix, labels, k, *names), seed)
            assert set(found.to_dict()["engines"]) <= {"brute"}


def test_a_subclass_of_a_built_in_definition_inherits_nothing_either():
    built_in = pf.audit_core(POINTS, LABELS, loss="max")

    class Mean(type(built_in.loss_definition)):
        def value(self, distances):
            return distances.mean()

    class Summed(Utilitarian, type(built_in.definition)):
        pass

    for seed in range(30):
        matrix, labels, k = case(seed)
        found = Summed().audit(matrix, labels, loss=Mean(), k=k, metric="precomputed")
        assert_equal(found, ratio(matrix, labels, k, "Utilitarian", "average"), seed)
        assert (found.axiom, found.loss) == ("Summed", "Mean")


class Negative(pf.Loss):
    def value(self, distances):
        return -1


class Gloomy(Plain):
    def best_case(self, nearest):
        return 3 * nearest.max()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"loss": Negative()}, "loss Negative is -1, not a number from 0 up"),
        ({"loss": Negative}, "is a class: pass an object"),
        ({"loss": pf.Loss()}, "needs a method value"),
        ({"loss": max}, "is no loss"),
        ({"loss": "nowhere:LOSS"}, "cannot load"),
        ({"loss": Plain("max"), "solver": "bnb"}, "bnb cannot take this loss"),
        ({"loss": Plain("max"), "cross_check": "cpsat"}, "cpsat cannot take this loss"),
    ],
)
def test_a_bad_definition_is_named(options, cause):
    with pytest.raises(pf.InputError, match=cause):
        pf.audit_core(POINTS, LABELS, **options)


def test_a_group_that_beats_a_false_bound_is_an_error():
    points = np.random.default_rng(0).random((30, 1))
    with pytest.raises(pf.ProofError, match="above the bound"):
        pf.audit_core(points, np.arange(30) % 6, loss=Gloomy("max"))


def test_what_cannot_take_them_says_so(own):
    with pytest.raises(pf.InputError, match="does not know the axiom"):
        own[1].audit(POINTS, LABELS).save("audit.json")


def test_two_losses_of_one_name_share_no_bound(own, capsys):
    Path("twins.py").write_text(
        "from test_extending import Plain\nA, B = Plain('average'), Plain('mean-square')"
    )
    Path("line.csv").write_text("x,team\n" + "".join(map("{},{}\n".format, POINTS, LABELS)))
    assert (
        main(["audit", "line.csv", "--labels", "team", "--loss", "twins:A,twins:B", "--json"]) == 0
    )
    found = [result["ratio"] for result in json.loads(capsys.readouterr().out)["results"]]
    matrix, asked = abs(np.subtract.outer(POINTS, POINTS)).tolist(), ("average", "mean-square")
    truth = [ratio(matrix, LABELS, 2, axiom, loss) for axiom in ("core", "fjr") for loss in asked]
    assert found == pytest.approx(truth)


def test_enumeration_exposes_false_stakes():
    class Mistaken(Utilitarian):
        def stakes(self, before):
            return before

    assert Mistaken().audit([0, 1, 2, 3], [0, 1, 1, 0], solver="brute").ratio == 2
    with pytest.raises(pf.ProofError):
        Mistaken().audit([0, 1, 2, 3], [0, 1, 1, 0], cross_check="brute")


def test_a_shortcut_set_on_the_object_is_refused():
    axiom = Utilitarian()
    axiom.shared = True
    with pytest.raises(pf.InputError, match="class body"):
        axiom.audit(POINTS, LABELS)


def test_an_exact_definition_that_rounds_is_refused(own):
    axiom = type(own[1])(0.5)
    assert axiom.audit([0, 3, 6, 9], [0, 1, 0, 1], loss="max").fraction == Fraction(11, 6)
    axiom.cost = 0.5
    with pytest.raises(pf.InputError, match="use only Fractions"):
        axiom.audit([0, 3, 6, 9], [0, 1, 0, 1], loss="max")


@pytest.mark.parametrize("scale", [10**400, Fraction(1, 10**400)], ids=["huge", "tiny"])
def test_distances_that_floats_cannot_hold_are_refused(scale):
    with pytest.raises(pf.InputError, match="rescale"):
        pf.audit_core([x * scale for x in (0, 1, 10, 13)], [0, 1, 0, 1], loss=Plain("max"))


@pytest.mark.parametrize("in_fractions", [False, True])
def test_a_row_may_have_infinite_weights(in_fractions):
    class Capped(pf.Loss):
        exact = in_fractions

        def value(self, distances):
            return math.inf if distances[-1] > 5 else distances.sum()

        def row(self, distances, limit):
            return np.where(distances > 5, math.inf, distances), limit

    for seed in seeds(15):
        matrix, labels, k = case(seed)
        options = {"loss": Capped(), "k": k, "metric": "precomputed", "workers": 1}
        plain = pf.audit_core(matrix, labels, solver="brute", **options)
        assert pf.audit_core(matrix, labels, **options).ratio == pytest.approx(plain.ratio), seed


def test_fjr_under_a_row_has_no_single_model(own):
    with pytest.raises(pf.InputError, match="no one model"):
        pf.export_model("model.lp", POINTS, LABELS, axiom="fjr", loss=own[0])


@pytest.mark.parametrize("solver", ["bnb", "cpsat", "brute"])
def test_a_refutation_says_where_it_came_from(solver):
    audit = pf.audit_fjr(POINTS, LABELS, solver=solver, presolve=False)
    assert audit.to_dict()["proven_by"] == [solver]
