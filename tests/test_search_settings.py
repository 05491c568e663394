"""The search under every axiom, loss and space, against plain enumeration."""

import itertools
import json
import random
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from search_oracle import CENTER_RATIOS, Setting
from seeds import seeds

import propfair as pf
from propfair.audit.center_axiom import CenterAxiom
from propfair.effort import UNLIMITED
from propfair.registry import AXIOMS, CENTER_AXIOMS, LOSSES
from propfair.search.draft import Draft
from propfair.search.drafting import random_draft
from propfair.search.finds import certify
from propfair.search.moves import Weather
from propfair.search.outcomes import outcome_of
from propfair.search.polish import polish
from propfair.search.request import checked_goal
from propfair.search.scorer import Scorer
from propfair.search.spaces import DIMENSIONS, closed
from propfair.search.start import saved_request, starting_draft
from propfair.search.theorems import impossibility
from propfair.search.walker import Walker
from propfair.verify import verify

HALF = "semi-centroid:0.5"
RECORDS = Path(pf.__file__).parent / "instances" / "records"
CROWDS = {
    "format": 2,
    "claim": "instance",
    "points": [[0], [1], [2]],
    "counts": [2, 2, 1],
    "value": "inf",
}


class Lonely(pf.Loss):
    """It minds being alone, and depends on the units."""

    name, exact = "lonely", True

    def value(self, distances):
        return distances[-1] ** 2 + Fraction(60, len(distances))


class Negative(pf.Loss):
    def value(self, distances):
        return -distances.sum()


class Total(pf.Axiom):
    name, exact = "total", True

    def gain(self, before, after):
        return self.factor(before.sum(), after.sum())


OWN = {"lonely": Lonely(), "total": Total()}
PLAIN = ["average", "max", "both", "sum", "median", "quantile:0.7", "lonely"]
CENTERED = [HALF, "semi-centroid:0", "semi-centroid:0.1", "semi-centroid:1"]


def goal_of(axiom, loss, n, k, algorithm=None, **options):
    usual = {"quota": "hare", "candidates": None, "space": "metric", "exceeds": None, "far": None}
    named = {"axiom": OWN.get(axiom, axiom), "loss": OWN.get(loss, loss), "n": n, "k": k}
    return checked_goal(algorithm, **named, **usual | options, seed=0, by_milp=False)


def whole_draft(goal, rng, far=False):
    """Rich in ties, zeros and shared locations."""
    agents = goal.n - far
    counts = np.bincount([0, 1, *(rng.randrange(agents) for _ in range(agents - 2))])
    counts = tuple(counts[counts > 0].tolist())
    size, top = len(counts) + goal.candidates, rng.choice([3, 30])
    lengths = np.array([[rng.randint(top // 4, top) for _ in range(size)] for _ in range(size)])
    if goal.space == "line":
        return Draft(counts, 1.0 * lengths[:, :1], True, far)
    lengths = np.triu(lengths, 1) + np.tril(lengths if goal.space == "directed" else lengths.T, -1)
    draft = Draft(counts, lengths, False, far)
    return draft.moved(closed(lengths, goal.layout(draft)))


def setting_of(goal, draft, loss):
    placed = goal.placed(draft)
    rows = placed.distances.astype(int)[placed.homes]
    sites = rows[:, placed.places :].tolist() if placed.sites else None
    return Setting(goal.axiom_name, loss, rows[:, placed.homes].tolist(), sites, goal.k, goal.rule)


def random_goal(rng, axiom, loss, algorithm=None, sizes=(4, 5)):
    is_centered = loss in CENTERED
    k = rng.choice([1, 2, 2] if is_centered else [1, 2, 2, 3])
    takes_sites = is_centered or (loss is None and axiom != "individual-fairness")
    sites = rng.choice([None, k + 1, k + 1]) if takes_sites else None
    spaces = ["metric", "line", "symmetric", "directed"] + ["dual"] * bool(is_centered and sites)
    options = {"space": rng.choice(spaces), "quota": rng.choice(["hare", "hare", "droop", 2, 3])}
    return goal_of(axiom, loss, rng.choice(sizes), k, algorithm, candidates=sites, **options)


def capped(ratio, least=1, most=1000):
    return pytest.approx(float(min(max(ratio, least), most)))


KINDS = [(axiom, None) for axiom in CENTER_AXIOMS]
KINDS += [*itertools.product(["core", "fjr", "total"], PLAIN + CENTERED[:3])]


def test_the_oracle_knows_the_whole_registry():
    assert {*CENTER_RATIOS} == {*CENTER_AXIOMS} and {*AXIOMS} <= {axiom for axiom, _ in KINDS}
    assert {*LOSSES} <= {loss.partition(":")[0] for loss in PLAIN + CENTERED}


@pytest.mark.parametrize("axiom, loss", KINDS)
def test_values_and_theorems_match_enumeration(axiom, loss):
    for seed in seeds(12 if axiom == "pf" else 3):
        rng = random.Random(f"{axiom} {loss} {seed}")
        goal = random_goal(rng, axiom, loss, sizes=(4,) if loss in CENTERED else (4, 5))
        far = rng.choice(goal.far_choices) and goal.keeps_far_apart
        draft = whole_draft(goal, rng, far)
        truth, score = setting_of(goal, draft, loss).value(), Scorer(goal, draft)(draft, exact=True)
        ends = (1.1, 9) if far else ()  # the score takes a far agent to be infinitely far
        assert capped(truth, *ends) == capped(score, *ends).expected
        assert certify(goal, score, draft).value == pytest.approx(float(truth))
        assert truth == 1 or impossibility(goal) is None


def test_two_closest_pairs_to_a_cluster_are_in_the_median_core():
    for seed in seeds(12):
        rng = random.Random(seed)
        n, k = rng.choice([(5, 2), (6, 2), (7, 2), (8, 2), (7, 3)])
        goal = goal_of("core", "median", n, k, space="symmetric")
        setting, order = setting_of(goal, whole_draft(goal, rng), "median"), []
        for pair in sorted(
            itertools.combinations(range(n), 2), key=lambda x: setting.between[x[0]][x[1]]
        ):
            order += pair * {*pair}.isdisjoint(order)
        order += {*range(n)} - {*order}
        assert setting.ratio([order.index(i) // 4 for i in range(n)], ()) == 1
        assert "median-loss core" in impossibility(goal)


def first_ones(instance, k, candidates=None):
    return list(range(k))


def in_turns(instance, k, candidates=None):
    return {"labels": np.arange(instance.n) % k, "center_indices": list(range(k))}


def labels_in_turns(instance, k):
    return np.arange(instance.n) % k


@pytest.mark.parametrize("axiom, loss", KINDS)
def test_the_ratio_of_an_algorithm_matches_enumeration(axiom, loss):
    algorithm = first_ones if loss is None else in_turns if loss in CENTERED else labels_in_turns
    for seed in seeds(3):
        rng = random.Random(f"{axiom} {loss} {seed}")
        goal = random_goal(rng, axiom, loss, algorithm, sizes=(4, 5, 6))
        draft = whole_draft(goal, rng)
        if axiom in ("prf", "up") and not goal.candidates:
            continue  # these are then unconstrained, as in the next test
        chosen = range(goal.k if goal.has_centers else 0)
        truth = setting_of(goal, draft, loss).ratio([i % goal.k for i in range(goal.n)], chosen)
        score = Scorer(goal, draft)(draft, exact=True)
        assert capped(truth) == max(score, 1)
        assert certify(goal, score, draft).value == pytest.approx(float(truth))


@pytest.mark.parametrize(
    "algorithm, axiom, loss, sites, space",
    [
        ("kmeans", "pf", None, 3, "plane"),
        ("kmeans", "prf", None, None, "line"),
        ("kmeans", "core", HALF, None, "line"),
        ("kmedoids", "pf", None, 3, "directed"),
        ("kmedoids", "individual-fairness", None, None, "metric"),
        ("greedy-capture-centers", "prf", None, 4, "symmetric"),
        ("greedy-capture-centers", "up", None, None, "metric"),
        ("greedy-cohesive", "core", HALF, 3, "dual"),
        ("sear", "transferable-core", None, 4, "line"),
        (pf.sear, "pf", None, 4, "metric"),
        (lambda instance, k: instance.points[:k] / 3, "pf", None, 2, "line"),
    ],
)
def test_the_centers_of_a_find_can_be_audited_again(algorithm, axiom, loss, sites, space):
    goal = goal_of(axiom, loss, 6, 2, algorithm, candidates=sites, space=space, far=False)
    draft = random_draft(goal, np.random.default_rng(1)).scaled(20)
    whole = draft.geometry.round()
    draft = draft.moved(whole if draft.is_points else closed(whole, goal.layout(draft)))
    score = Scorer(goal, draft)(draft, exact=True)
    found = pf.Counterexample(goal, certify(goal, score, draft), [])
    offered = {"candidates": found.candidates} if sites else {}
    if loss is None:
        audit = goal.definition.audit(found.instance, found.centers, k=2, **offered)
    else:
        given = {"centers": found.centers, "loss": loss, "k": 2}
        audit = pf.audit_core(found.instance, found.labels, **given, **offered)
    assert audit.ratio == pytest.approx(found.value) and capped(found.value) == max(score, 1)
    assert "\ncenters " in str(found)


def test_every_setting_walks_within_its_space_or_is_refused_with_a_cause():
    random, ran = np.random.default_rng(0), 0
    losses = [
        None,
        "both",
        *(f"{x}:0.5" if x in ("quantile", "semi-centroid") else x for x in LOSSES),
    ]
    for axiom, loss, space, sites in itertools.product(AXIOMS, losses, DIMENSIONS, (None, 3)):
        about_centers = axiom in CENTER_AXIOMS
        causes = {
            "takes no loss": about_centers and loss,
            "candidates are for": sites and not about_centers and loss != HALF,
            "takes no candidates": sites and axiom == "individual-fairness",
            "semi-centroid loss only": space == "dual" and loss != HALF,
            "second metric": space == "dual" and not sites,
        }
        if cause := next(filter(causes.get, causes), None):
            with pytest.raises(pf.InputError, match=cause):
                goal_of(axiom, loss, 4, 2, space=space, candidates=sites)
            continue
        goal = goal_of(axiom, loss, 4, 2, space=space, candidates=sites, quota="droop")
        walker = Walker(goal, random_draft(goal, random).scaled(1), random)
        walker.advance(Weather(0.05), 20)
        draft = walker.draft.moved(walker.best).scaled(1000)
        whole = draft.geometry.round()
        draft = draft.moved(whole if draft.is_points else closed(whole, goal.layout(draft)))
        find = certify(goal, walker.scorer(draft, exact=True), draft)  # which checks the space
        again = starting_draft(goal, find.certificate)
        assert again.n == 4 and len(again.sites) == (sites or 0)
        ran += 1
    assert ran > 150


@pytest.mark.parametrize(
    "axiom, loss, sites, space",
    [
        ("core", "sum", None, "metric"),
        ("core", "quantile:0.7", None, "metric"),
        ("fjr", "average", None, "directed"),
        ("core", HALF, None, "metric"),
        ("core", HALF, 3, "dual"),
        ("core", HALF, 3, "plane"),
        ("pf", None, 4, "metric"),
    ],
)
def test_polishing_raises_a_ratio_and_stays_in_the_space(axiom, loss, sites, space):
    algorithm = first_ones if loss is None else in_turns if loss == HALF else labels_in_turns
    goal = goal_of(axiom, loss, 6, 2, algorithm, candidates=sites, space=space, far=False)
    drafts = (random_draft(goal, np.random.default_rng(seed)) for seed in range(100))
    draft = next(x for x in drafts if 1.01 < Scorer(goal, x)(x) < 10)
    scorer = Scorer(goal, draft)
    score, better = polish(scorer, draft, UNLIMITED, rounds=3)
    assert score == scorer(better) > 1.05 * scorer(draft)
    assert better.is_points or np.allclose(
        closed(better.geometry, goal.layout(better)), better.geometry
    )


def search(*algorithm, **options):
    """Each search here ends by reaching its target, so none depends on the machine's speed."""
    result = pf.find_counterexample(*algorithm, **{"workers": 1, "time_limit": 300, **options})
    assert result.found
    return result


def test_sear_comes_near_its_pf_bound():
    found = search("sear", axiom="pf", n=6, k=3, candidates=6, exceeds=2.37)
    centers = pf.sear(found.instance, 3, candidates=found.candidates)
    audit = pf.audit_pf(found.instance, centers, candidates=found.candidates)
    assert 2.37 < audit.fraction == found.fraction < 1 + 2**0.5


@pytest.mark.parametrize("method", ["anneal", "milp"])
def test_some_instance_has_no_centers_within_a_pf_ratio_of_2(method, tmp_path):
    out, asked = tmp_path / "find.json", {"axiom": "pf", "n": 6, "k": 3, "candidates": 6}
    found = search(**asked, method=method, exceeds=1.999, out=out)
    between, sites = (x.astype(int).tolist() for x in (found.instance.matrix, found.candidates))
    assert Setting("pf", None, between, sites, 3, "hare").value() == found.fraction >= 2
    assert verify(json.loads(out.read_text())).status == 0
    assert saved_request(out) == asked | {"space": "metric"}
    assert saved_request(out, axiom="core").keys() == {"axiom", "n", "k", "space"}
    assert search(**asked | {"n": 12}, start=found, exceeds=1.99).instance.n <= 12


def test_a_loss_of_ones_own_is_saved_as_a_table(tmp_path):
    out, asked = tmp_path / "find.json", {"loss": Lonely(), "k": 2, "exceeds": 1.05}
    found = search(labels_in_turns, **asked, n=4, out=out)
    saved = json.loads(out.read_text())
    assert saved == found.certificate and saved["losses"] == ["arbitrary"]
    assert verify(saved).status == 0
    audit = pf.audit_core(found.instance, found.labels, loss=Lonely(), k=2)
    assert audit.fraction == found.fraction
    assert starting_draft(found.goal, out).n == found.instance.n


def test_an_axiom_of_ones_own_gets_no_certificate(tmp_path):
    out = tmp_path / "find.json"
    found = search(axiom=Total(), n=4, k=2, exceeds=1.1, out=out)
    assert found.certificate is None and "It has no certificate" in str(found)
    assert pf.fairest_clustering(found.instance, 2, axiom=Total(), loss="max").ratio == found.value
    assert json.loads(out.read_text())["claim"] == "instance"
    assert starting_draft(found.goal, out).n == found.instance.n


def test_an_axiom_of_ones_own_may_need_two_centers_at_a_location():
    class TwoSeats(type(AXIOMS.find("prf", CenterAxiom))):
        centers_are_candidates = False

    goal = goal_of(TwoSeats(), None, 6, 3)
    crowds = Draft((4, 2), np.array([[0.0, 1], [1, 0]]), False)
    assert certify(goal, 1, crowds).value == 1


@pytest.mark.parametrize(
    ("start", "options"),
    [
        ("core-max-9", {"loss": "max", "n": 11, "k": 3}),
        ("pf-at-agents-89", {"axiom": "pf", "n": 100, "k": 1, "quota": "droop"}),
        (CROWDS, {"loss": "average", "n": 6, "k": 2, "quota": "droop", "space": "plane"}),
    ],
)
def test_a_start_that_fits_is_the_first_find(start, options):
    if isinstance(start, str):
        start = json.loads((RECORDS / f"{start}.json").read_text())
    first = search(**options, start=start, exceeds=1.01)
    assert first.tasks == 1 and first.certificate["value"] == start["value"]


def test_a_warm_start_carries_a_pattern_upward_in_few_calls():
    calls = []

    def rule(instance, k):
        calls.append(instance.n)
        return pf.greedy_capture(instance, k)

    start = search(rule, loss="average", n=12, k=2, exceeds=8.9, seed=5)
    calls.clear()
    found = search(rule, loss="average", n=20, k=2, exceeds=16.5, start=start.certificate)
    assert found.value <= 17 and len(calls) < 1000


def test_a_built_in_algorithm_runs_at_the_quota_if_it_can():
    draft = Draft((1,) * 6, np.array([[0.0], [1], [3], [7], [15], [31]]), True)
    for quota, sizes in ((4, [4, 2]), (2, [3, 3])):
        goal = goal_of("core", "max", 6, 2, "greedy-capture", quota=quota, space="line")
        assert np.bincount(outcome_of(goal, draft, True).labels).tolist() == sizes


@pytest.mark.parametrize(
    "options",
    [
        {"n": 5, "k": 3, "space": "directed"},  # a quota of 2, but no closest pair
        {"n": 6, "k": 3, "loss": HALF},
        {"n": 9, "k": 2, "loss": "median"},
        {"n": 9, "k": 2, "loss": "median", "quota": "droop"},
        {"n": 8, "k": 2, "loss": "median", "space": "directed"},
        {"n": 3, "k": 3, "loss": Lonely(), "start": pf.Instance.from_points([0, 1, 2])},
        {"n": 3, "k": 1, "axiom": "pf", "quota": "droop", "candidates": 3},
        {"n": 6, "k": 2, "axiom": "prf", "quota": 2},
        {"n": 4, "k": 2, "axiom": "prf-iii", "candidates": 4},
        {"n": 4, "k": 4, "axiom": "pf", "candidates": 5},
        {"n": 4, "k": 2, "axiom": Total()},
    ],
)
def test_no_theorem_is_quoted_past_its_assumptions(options):
    assert not pf.find_counterexample(**options, time_limit=0, workers=1).ruled_out


@pytest.mark.parametrize(
    "options, words",
    [
        ({"axiom": "prf", "quota": "droop", "space": "directed"}, "SEAR always satisfies PRF"),
        ({"axiom": "mpjr+", "candidates": 5}, "SEAR always satisfies mPJR+"),
        ({"axiom": "pf", "k": 1}, "Only the group of everyone"),
        ({"axiom": "fjr", "loss": HALF, "space": "dual", "candidates": 2}, "GreedyCohesive"),
        ({"axiom": "fjr", "loss": Lonely()}, "GreedyCohesive"),
        ({"k": 2, "space": "directed"}, "With k = 2"),
    ],
)
def test_theorems_of_the_other_settings(options, words):
    (sentence,) = pf.find_counterexample(**options, time_limit=None).ruled_out
    assert words in sentence


PF = {"axiom": "pf", "n": 6, "k": 2, "workers": 1}


@pytest.mark.parametrize(
    "options, cause",
    [
        (PF | {"candidates": 1}, "fewer candidates"),
        (PF | {"candidates": [[0], [1]]}, "number of candidates"),
        (PF | {"n": 30, "k": 10, "candidates": 30}, "too many choices of centers"),
        (PF | {"method": "complete"}, "only for the max-loss core"),
        (PF | {"method": "milp", "space": "line"}, "MILP method seeks"),
        (PF | {"method": "milp", "start": {}}, "no start"),
        (PF | {"algorithm": "greedy-capture"}, "gives no centers"),
        (PF | {"algorithm": labels_in_turns}, "did not return centers"),
        (PF | {"algorithm": lambda instance, k: None}, "it returned None"),
        (PF | {"algorithm": lambda instance, k: instance.matrix[:, :k]}, '"line" or "plane"'),
        (PF | {"algorithm": "kmedoids", "axiom": "prf", "candidates": 3}, "different candidate"),
        (PF | {"start": 3}, "a start is"),
        ({"method": "milp"}, "PF only"),
        ({"loss": Negative(), "n": 4, "k": 2, "workers": 1}, "not a number from 0 up"),
        ({"axiom": "misreport", "space": "symmetric"}, "only in a metric"),
        ({"start": pf.Instance.from_distances([[0, 1, 9], [1, 0, 1], [9, 1, 0]])}, "triangle"),
    ],
)
def test_bad_requests_name_the_cause(options, cause):
    with pytest.raises(pf.InputError, match=cause):
        pf.find_counterexample(**options)
