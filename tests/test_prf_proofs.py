"""Saved PRF audits carry a proof of their upper bound, and no proof passes for a false one."""

import copy
import math
import random
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import center_oracle as oracle
import numpy as np
import pytest
from center_cases import varied_case
from forcing import forced
from seeds import seeds
from test_prf import SETTINGS, poor_outcome

import propfair as pf
from propfair.verify import Refused, verify
from propfair.verify.proof import windows
from propfair.verify.proof.sites import SiteTable
from propfair.verify.proof.steps import Steps
from propfair.verify.siting import Siting
from propfair.verify.submission import Watcher

pytestmark = pytest.mark.filterwarnings("error::propfair.ProofWarning")
LIGHT = "equal", "few", "many", "divisible"


def confirm(audit, note=None):
    file = audit.certificate()
    assert "proof" in file or audit.lower == math.inf or not len(audit.subject.sizes), note
    found = verify(file)
    assert found.status == 0 and "lower and upper" in found.lines[0], note
    return file


def rules(file):
    return {step.split()[0] for step in file.get("proof", [])}


def offered(discrete):
    return {"candidates": "agents+centers" if discrete else None}


@SETTINGS
def test_small_audits_in_every_setting(discrete):
    seen = Counter()
    with forced("merged centers"):
        for seed in seeds(200):
            case = varied_case(seed) if seed % 3 else varied_case(seed, (8, 30), LIGHT)
            file = confirm(case.audit(pf.audit_prf, discrete), seed)
            if "proof" in file:
                seen.update([*rules(file) & {"grain", "merge"}, *{*file} & {"directed", "quota"}])
                seen.update(short=len(case.chosen) < case.k, unfair=bool(file["coalition"]))
    assert len(seen) == 6 and min(seen.values()) > 0


@SETTINGS
def test_audits_of_30_to_300_agents(discrete):
    seen = set()
    for seed in seeds(16):
        X, centers = poor_outcome(seed, [30, 50, 80, 130, 40, 60, 300][seed % 7])
        rng, given = np.random.default_rng(seed), offered(discrete)
        heavy = rng.integers(0, 3000, len(X))
        given["weights"] = [None, heavy % 4, None, heavy / 7, heavy][seed % 5]
        given["quota"] = ["hare", "droop", "hare"][seed % 3]
        if seed % 8 == 4:  # distances that are equal, but for rounding
            X, centers = 0.1 * X + 0.7, 0.1 * centers + 0.7
        elif seed % 8 < 3:
            given["metric"] = rng.choice(["euclidean", "cityblock", "chebyshev"])
        seen |= rules(confirm(pf.audit_prf(X, centers, **given), seed))
    assert seen >= {"radius", "choose", "loads"} | (set() if discrete else {"colours", "anchor"})


@SETTINGS
@pytest.mark.parametrize("path", ["prf pauses", "prf long tries", "prf short tries"])
def test_a_search_that_pauses_or_gives_up_a_try(discrete, path):
    with forced(path, least=1):
        for seed in seeds(4):
            confirm(pf.audit_prf(*poor_outcome(seed, 60), **offered(discrete)), seed)


def test_a_center_that_repeats_a_heavy_row_is_no_further_candidate():
    """The solver keeps k candidates in one place, so the checker must see the rest as copies."""
    loaded = 0
    for seed in seeds(8):
        X, centers = poor_outcome(4 * seed + 1, 40)
        weights = np.random.default_rng(seed).random(40)
        sites = np.vstack([centers, *[X] * (len(centers) + 1)])
        for candidates in ("agents+centers", sites):
            audit = pf.audit_prf(
                X, centers, candidates=candidates, weights=weights * (weights > 0.1)
            )
            loaded += "loads" in rules(confirm(audit, seed))
    assert loaded > 1


def test_distances_to_candidates_alone():
    rng = np.random.default_rng(3)
    table = rng.integers(1, 30, (40, 25))
    assert confirm(pf.audit_prf(table, center_indices=[0, 1, 2, 3], candidates="precomputed"))


@pytest.mark.parametrize("solver", ["cpsat", "brute"])
def test_the_proof_is_made_whichever_engine_ran(solver):
    X, centers = poor_outcome(5, 12)
    assert confirm(pf.audit_prf(X, centers, solver=solver, presolve=False))["proof"]


@SETTINGS
def test_a_bound_that_is_not_the_ratio_is_proved_too(discrete):
    X, centers = poor_outcome(5, 100)
    audit = pf.audit_prf(X, centers, alpha=1, **offered(discrete))
    assert not audit.optimal and confirm(audit)["upper"] == audit.upper


def test_past_the_limit_on_sites_a_file_claims_no_upper_bound(monkeypatch):
    audit = pf.audit_prf(*poor_outcome(5, 40), **offered(True))
    file = audit.certificate()
    monkeypatch.setattr("propfair.verify.proof.sites.MAX_DISTANCES", 1000)
    with pytest.raises(Refused, match="1,000 distances at most"):
        verify(file)
    monkeypatch.setattr("propfair.audit.centers.prf.MAX_PROOF_DISTANCES", 1000)
    with pytest.warns(pf.ProofWarning, match="at most 1,000 distances"):
        assert audit.certificate()["upper"] == "inf"


def true_ratio(file):
    """By enumeration, with no package code."""

    def read(row):
        return [Fraction(x) if isinstance(x, str) else x for x in row]

    rows = [*map(read, file.get("points") or file["distances"])]
    measure = oracle.cityblock if file.get("metric") == "cityblock" else math.dist

    def column(site):
        if "points" in file:
            return [measure(p, read(site) if isinstance(site, list) else rows[site]) for p in rows]
        return read(site) if isinstance(site, list) else [row[site] for row in rows]

    def table(sites):
        return [*zip(*map(column, sites), strict=True)]

    sites, rule = file.get("candidates") or file["centers"], file.get("quota", "hare")
    offers, centers = [*map(column, sites)], [*map(column, file["centers"])]
    if any(x not in offers for x in centers) or ("candidates" in file and len(sites) < file["k"]):
        return 1  # the axiom then says nothing
    chosen = [*map(offers.index, centers)]
    case = oracle.Case(table(range(len(rows))), table(sites), chosen, file["k"], *[None] * 4)
    weights = [Fraction(w).limit_denominator(1000) for w in file.get("weights", [1] * case.n)]
    rule = rule if rule in ("hare", "droop") else Fraction(rule)
    return oracle.prf(replace(case, weights=weights, rule=rule), "candidates" in file)


def altered(file, rng):
    """The same file with one center, candidate, weight, distance or step changed, or k."""
    file = copy.deepcopy(file)
    rows, centers = file.get("points") or file["distances"], file["centers"]
    a, b = rng.randrange(len(rows)), rng.randrange(len(rows))
    match rng.choice(["center", "candidate", "weight", "k", "distance", "step", "step", "bound"]):
        case "center":
            centers[rng.randrange(len(centers))] = rng.choice(file.get("candidates") or [a])
        case "candidate" if "candidates" in file:
            file["candidates"].append(rng.choice([a, *file["candidates"]]))
        case "weight":
            weights = file.setdefault("weights", [1] * len(rows))
            weights[a] += rng.choice([1, max(weights)])
        case "k":
            file["k"] += 1
        case "distance" if "points" in file:
            rows[a][0] = rows[b][0]
        case "distance":
            rows[a][b] = rng.choice([0, rng.choice(rows[a])]) if a != b else 0
            rows[b][a] = rows[b][a] if file.get("directed") else rows[a][b]
        case "step":
            proof = file["proof"]
            place = rng.randrange(len(proof))
            words = proof[place].split()
            words[rng.randrange(len(words))] = str(rng.randrange(len(rows)))
            proof[place : place + 1] = rng.choice([[], [" ".join(words)], [rng.choice(proof)]])
    return file


def claiming(file, upper):
    bound = upper if isinstance(upper, float) else str(upper)
    return {**file, "lower": 1, "upper": bound, "coalition": [], "coalition_weights": []}


def submitted(file):
    """What the replay starts from. `verify` would also enumerate, and so hide a hole in it."""
    given = Siting(file, Watcher(None, None), squares=True, whole_rows=True)
    return given, given.bounds.proven[1]


def just_below(ratio, file):
    if ratio == math.inf:
        return 10**6
    is_exact = not isinstance(ratio, float) and not isinstance(file["upper"], float)
    return max(1, ratio * (1 - (Fraction(1, 10**40) if is_exact else 1e-7)))


def small_files(count, discrete):
    for seed in seeds(count):
        case = varied_case(seed, (4, 8))
        if seed % 2 and case.metric == "cityblock" and len(case.X[0]) > 1:
            case = replace(case, metric="euclidean")  # which the checker keeps squared
        if "proof" in (file := case.audit(pf.audit_prf, discrete).certificate()):
            yield random.Random(seed), file


@SETTINGS
def test_no_altered_file_proves_a_false_bound(discrete):
    false = Counter()
    for rng, original in small_files(60, discrete):
        for file in (altered(original, rng) for _ in range(4)):
            if (ratio := true_ratio(file)) <= 1 + 1e-6:
                continue
            bounds = {"lowered": just_below(ratio, file)}
            if Fraction(file["upper"]) < bounds["lowered"]:
                bounds["kept"] = file["upper"]
            for kind, upper in bounds.items():
                with pytest.raises(Refused):
                    given, alpha = submitted(claiming(file, upper))
                    false[kind] += 1
                    windows.replay(given, file, alpha)
    assert false["lowered"] > 40 and false["kept"] > 5


def forged(case, table, rng, depth):
    """Whether random steps close a case. Any that the checker refuses are tried again."""

    def applied(rule, *words):
        return case.rules[rule](case.split(), [*map(str, words)])

    agents, sites = [*table.index], [*table.named]
    for _ in range(6):
        kin = rng.choice([sites[: len(table.reach)], sites[len(table.reach) :]])
        pairs = [x for v in rng.choices(agents, k=12) for x in (rng.choice(kin), v)]
        with suppress(Refused):
            return not applied("loads", *pairs, rng.choice([0, *table.weights, sum(table.weights)]))
    with suppress(Refused):
        return not applied("few")
    with suppress(Refused):
        (clique,) = applied("clique")
        return not clique.drop(agents)[0].few([])
    center = rng.randrange(len(table.reach))
    steps = [["radius", rng.choice(agents), center]] * 2 + [["choose", rng.choice(sites)]]
    parts = applied(*rng.choice(steps)) if depth else []
    peeled = (part.peel([])[0] if rng.random() < 0.7 else part for part in parts)
    return depth > 0 and all(forged(part, table, rng, depth - 1) for part in peeled)


@SETTINGS
def test_random_steps_prove_true_bounds_only(discrete):
    proved = Counter()
    for rng, file in small_files(100, discrete):
        if (ratio := true_ratio(file)) <= 1 + 1e-6:
            continue
        for is_true, upper in (False, just_below(ratio, file)), (True, file["upper"]):
            given, alpha = submitted(claiming(file, upper))
            table = SiteTable(given, Steps(given, file["proof"]), file.get("candidates", []))
            proved[is_true] += all(
                any(forged(case, table, rng, 9) for _ in range(6))
                for case in windows.first_cases(table, alpha)
            )
    assert proved[False] == 0 and proved[True] > 10


@pytest.fixture(scope="module")
def saved():
    return pf.audit_prf(*poor_outcome(5, 40), **offered(True)).certificate()


@pytest.mark.parametrize(
    "step",
    [
        *["", "radius", "radius 0", "radius 40 0", "radius 0 20", "radius 0 -1", "radius 0 0 0"],
        *["choose", "choose 0 1", "choose 999", "choose x", "loads", "loads 1", "loads 0 0"],
        *["loads 0 0 -1", "loads 0 0 1e9", "loads 0 99 1", "clique", "few", "drop 0", "take 0"],
    ],
)
def test_a_malformed_step_is_refused_at_once(saved, step):
    with pytest.raises(Refused, match="the proof fails at step 1 "):
        verify({**saved, "proof": [step, *saved["proof"]]})


def test_a_proof_must_be_whole_and_about_prf(saved):
    steps = saved["proof"]
    for change, problem in [
        ({"proof": steps[:-1]}, "ends before every case is closed"),
        ({"proof": []}, "ends before every case is closed"),
        ({"proof": [*steps, "few"]}, "goes on after its last case"),
        ({"proof": "\n".join(steps)}, "must be a list of steps"),
        ({"axiom": "prf-ii"}, "no rules for a proof of the prf-ii ratio"),
        ({"format": 1}, "needs format 2"),
    ]:
        with pytest.raises(Refused, match=problem):
            verify(saved | change)
