"""The paths that only large inputs reach, forced on small ones and compared with enumeration."""

import math
import random
from dataclasses import replace
from functools import cache, partial

import center_oracle
import numpy as np
import oracle
import pytest
from forcing import forced
from scipy.spatial.distance import cdist

import propfair as pf
from propfair.effort import UNLIMITED
from propfair.models.below_limits.ceilings import anchor_ceilings
from propfair.models.loss import find_loss

QUANTITIES = ("core", "fjr", "cohesion")
LOSSES = pytest.mark.parametrize("loss", ["max", "average"])
SETTINGS = pytest.mark.parametrize("discrete", [False, True], ids=["unconstrained", "discrete"])
ALONE = "no local search"


def each(*paths):
    """One test for each of these paths, or combinations of them."""
    return pytest.mark.parametrize("paths", [p.split(" + ") for p in paths], ids=paths)


def solved(instance, labels, k, loss, quantity, **options):
    options = {"loss": loss, "time_limit": None, "workers": 1} | options
    if quantity == "cohesion":
        return pf.most_cohesive_cluster(instance, -(-len(labels) // k), **options)
    return getattr(pf, f"audit_{quantity}")(instance, labels, k=k, **options)


def proves(result, wanted):
    if not result.optimal:
        return False
    found = result.interval.upper if isinstance(result, pf.Cohesion) else result.interval.lower
    return found == wanted if result.instance.exact else math.isclose(found, wanted, rel_tol=3e-9)


def encloses(result, wanted):
    wanted = wanted if wanted < 1e308 else math.inf
    return result.lower * (1 - 3e-9) <= wanted <= result.upper * (1 + 3e-9)


@cache
def small(seed, loss):
    matrix, labels, k = oracle.random_case(seed)
    return matrix, labels, k, oracle.optima(oracle.distance_loss(matrix, loss), labels, k)


def small_results(loss, seeds=range(120), **options):
    """Each result on seven agents or fewer, with the value from enumeration and what was asked."""
    for seed in seeds:
        matrix, labels, k, wanted = small(seed, loss)
        instance = pf.Instance.from_distances(matrix)
        for quantity in QUANTITIES:
            result = solved(instance, labels, k, loss, quantity, **options)
            yield result, wanted[quantity], (seed, quantity)


def check_small(loss, seeds=range(120), **options):
    for result, wanted, asked in small_results(loss, seeds, **options):
        assert proves(result, wanted), asked


@LOSSES
@each("lanes", "lanes + probes", "strips")
@pytest.mark.parametrize("presolve", [False, True], ids=["bare", "presolved"])
def test_small_cases(paths, loss, presolve):
    with forced(ALONE, *paths):
        check_small(loss, presolve=presolve)


@pytest.mark.parametrize("path", ["screen", "conflict table"])
def test_small_cases_through_the_screen(path):
    with forced(ALONE, path):
        check_small("max", presolve=False)
        check_small("max")


def test_small_cases_with_anchor_pools():
    with forced(ALONE, "anchor pools"):
        check_small("average")


@LOSSES
def test_small_cases_from_sampled_starts(loss):
    with forced("sampled starts"):
        check_small(loss)


def test_near_ties_are_handed_over_to_cpsat():
    def huge(seed):
        return any(isinstance(x, int) and x > 2**31 for x in oracle.random_case(seed)[0][0])

    with forced(ALONE, "hand-over", least=20):
        check_small("average", filter(huge, range(240)))


@pytest.mark.parametrize(("loss", "path"), [("max", "short cover"), ("average", "digits")])
def test_integer_models(loss, path):
    with forced(ALONE, path):
        check_small(loss, range(40), solver="cpsat", presolve=False)


def test_a_model_that_is_too_large_proves_nothing():
    with forced(ALONE, "small models"):
        for result, wanted, asked in small_results("average", range(40), solver="cpsat"):
            assert proves(result, wanted) if result.optimal else encloses(result, wanted), asked


@cache
def points_case(seed, loss):
    rng = np.random.default_rng(seed)
    n, k = rng.integers(6, 9), int(rng.integers(2, 5))
    points = rng.integers(0, rng.choice([3, 6, 40]), (n, rng.integers(1, 4))) * [1, 0.1][seed % 2]
    matrix = abs(points[:, None] - points).sum(axis=2).tolist()
    labels = rng.integers(0, k, n).tolist()
    return points, labels, k, oracle.optima(oracle.distance_loss(matrix, loss), labels, k)


@LOSSES
@pytest.mark.parametrize("starts", [ALONE, "sampled starts"])
def test_points_without_a_matrix(loss, starts):
    """What is left after peeling may be too much for an engine, and then the interval is open."""
    closed = []
    with forced(starts, "large data", "no matrix", "strips"):
        for seed in range(8, 20):
            points, labels, k, wanted = points_case(seed, loss)
            for quantity in QUANTITIES:
                instance = pf.Instance.from_points(points, metric="cityblock")
                result = solved(instance, labels, k, loss, quantity)
                assert encloses(result, wanted[quantity]), (seed, quantity)
                closed.append(result.optimal)
    assert 20 < sum(closed) < len(closed)


@LOSSES
def test_a_matrix_built_in_strips(loss):
    with forced(ALONE, "strips"):
        for seed in range(40):
            points, labels, k, wanted = points_case(seed, loss)
            instance = pf.Instance.from_points(points, metric="cityblock")
            assert proves(solved(instance, labels, k, loss, "core"), wanted["core"]), seed


@LOSSES
def test_the_ceiling_of_more_agents_than_fit_in_a_block(loss):
    rng = np.random.default_rng(0)
    points, labels = rng.normal(size=(900, 2)), rng.integers(0, 9, 900)
    points[:100] *= 1e-3  # a crowd whose members lose least, and so come in the last block
    matrix, summary = cdist(points, points), {"max": np.max, "average": np.mean}[loss]
    now = np.array([summary(row[labels == x]) for row, x in zip(matrix, labels, strict=True)])
    rows = [(x, np.sort(row[now >= x])) for row, x in zip(matrix, now, strict=True)]
    wanted = max(x / summary(row[:100]) for x, row in rows if len(row) >= 100)
    assert pf.core_ceiling(points, labels, loss=loss) == pytest.approx(wanted)


@LOSSES
def test_anchor_ceilings_are_never_below_the_ratio_even_by_a_rounding(loss):
    for seed in range(300):
        matrix, labels, k, wanted = small(seed, loss)
        instance, measure = pf.Instance.from_distances(matrix), find_loss(loss)
        stakes = measure.in_clusters(instance, np.unique(labels, return_inverse=True)[1], UNLIMITED)
        bounds = anchor_ceilings(instance, stakes, -(-len(labels) // k), measure, UNLIMITED)
        assert max(1, float(bounds.max())) >= wanted["core"], seed


def test_copies_that_fill_several_words_and_strips():
    """Under max loss, giving every agent the same number of copies changes no value."""
    with forced(ALONE):
        for seed in range(12):
            points, labels, k, wanted = points_case(seed, "max")
            agents = np.random.default_rng(seed).permutation(45 * len(labels)) % len(labels)
            instance = pf.Instance.from_points(points[agents], metric="cityblock")
            for quantity in QUANTITIES:
                result = solved(instance, np.take(labels, agents), k, "max", quantity)
                assert proves(result, wanted[quantity]), (seed, quantity)


@cache
def tangled(seed):
    matrix, labels, k = oracle.tangled_case(seed, (12, 16))
    return pf.Instance.from_distances(matrix), labels, k, oracle.average_optima(matrix, labels, k)


@each("deep stack", "lanes + row limit", "anchor pools", "lanes + probes + deep stack")
def test_average_loss_where_the_search_branches(paths):
    with forced(ALONE, *paths):
        for seed in range(60):
            instance, labels, k, wanted = tangled(seed)
            for quantity in QUANTITIES:
                presolve = "anchor pools" in paths or seed % 4 == 0
                result = solved(instance, labels, k, "average", quantity, presolve=presolve)
                assert result.optimal and encloses(result, wanted[quantity]), (seed, quantity)


@cache
def confirmed_by_networkx(seed, quantity, value):
    matrix, labels, k = oracle.tangled_case(seed, (20, 45))
    now, size = (matrix * np.equal.outer(labels, labels)).max(axis=1), -(-len(labels) // k)
    limits = np.full(len(now), value) if quantity == "cohesion" else now / value
    return not oracle.has_close_group(matrix, limits * (1 - 1e-8), size, quantity == "fjr")


@each("lanes", "screen", "lanes + screen + probes", "lanes + conflict table + probes")
def test_max_loss_where_the_search_branches(paths):
    """Colours and matchings need tens of agents, so NetworkX looks for a better group."""
    with forced(ALONE, *paths):
        for seed in range(60):
            matrix, labels, k = oracle.tangled_case(seed, (20, 45))
            instance = pf.Instance.from_distances(matrix)
            for quantity in QUANTITIES:
                result = solved(instance, labels, k, "max", quantity, presolve=seed % 4 == 0)
                assert result.optimal, (seed, quantity)
                assert confirmed_by_networkx(seed, quantity, result.upper), (seed, quantity)


def test_the_screen_just_below_the_ratio():
    """Grades are set at the first threshold, so they are finest when that is near the ratio.

    Two agents have limits far above the grades, and a crowd that is one short needs one of them.
    """
    with forced(ALONE, "screen"):
        for seed in range(20):
            rng = np.random.default_rng(seed)
            points, labels = rng.random((120, 2)), rng.integers(0, 3, 120)
            if seed % 2:
                points[2:16], points[0] = (2, 2), (2, 2.1)
            matrix, labels[:2] = cdist(points, points), 3
            matrix[0, 1] = matrix[1, 0] = 100
            audit = partial(pf.audit_core, matrix, labels, k=8, loss="max", metric="precomputed")
            now, ratio = (matrix * np.equal.outer(labels, labels)).max(axis=1), audit().ratio
            assert not oracle.has_close_group(matrix, now / ratio * (1 - 1e-8), 15), seed
            below = ratio * (1 - 1e-6)
            assert not audit(alpha=below, presolve=False).holds(below), seed


@LOSSES
def test_lanes_give_the_same_witness_on_one_thread_and_two(loss):
    with forced(ALONE, "lanes"):
        for seed in range(6):
            instance, labels, k, _ = tangled(seed)
            one, two = (solved(instance, labels, k, loss, "core", workers=w) for w in (1, 2))
            assert (one.ratio, one.coalition) == (two.ratio, two.coalition)


@cache
def prf_case(seed, discrete):
    case = center_oracle.random_case(seed, (5, 9))
    return case, center_oracle.prf(case, discrete)


def prf_results(discrete, seeds=range(150), **options):
    for seed in seeds:
        case, wanted = prf_case(seed, discrete)
        yield case.audit(pf.audit_prf, discrete, workers=1, **options), wanted, seed


def check_prf(discrete, seeds=range(150), **options):
    for audit, wanted, seed in prf_results(discrete, seeds, **options):
        assert audit.optimal and center_oracle.agrees(audit, wanted), seed


@SETTINGS
@each("prf pauses + prf long tries", "prf short tries + probes", "unstored sites")
def test_prf(paths, discrete):
    with forced(ALONE, *paths):
        check_prf(discrete, presolve=False)
        check_prf(discrete)


def test_prf_bounds_in_coarse_steps():
    with forced(ALONE, "prf coarse steps"):
        check_prf(False)


def test_prf_guesses_from_a_rim():
    with forced("unstored sites", "prf rims"):
        check_prf(False)


@SETTINGS
def test_prf_integer_model(discrete):
    with forced(ALONE):
        check_prf(discrete, range(40), solver="cpsat")


@SETTINGS
def test_prf_windows_that_are_too_large_prove_nothing(discrete):
    with forced(ALONE, "prf large windows"):
        for audit, wanted, seed in prf_results(discrete, range(60)):
            assert encloses(audit, wanted), seed


@each("prf pauses", "prf sparse pools + lanes + screen")
def test_prf_where_the_search_branches_on_agents(paths):
    """With every center equally far from all, the ratio is set by the tightest quota."""
    with forced(ALONE, *paths, least=2):
        for seed in range(0, 120, 3):
            matrix, labels, k = oracle.tangled_case(seed, (24, 40))
            n, k, far = len(labels), 2 if paths == ["prf pauses"] else k + 3, 2 * matrix.max()
            audit = pf.audit_prf(matrix, np.full((n, k), far), metric="precomputed", workers=1)
            limits = np.full(n, far / audit.ratio * (1 - 1e-8))
            assert not oracle.has_close_group(matrix, limits, -(-n // k)), seed


def test_prf_where_the_search_branches_on_candidates():
    with forced(ALONE, "prf pauses"):
        for seed in range(60):
            rng, k = np.random.default_rng(seed), 4 + seed % 2
            offered = rng.integers(1, [8, 1000][seed % 3 > 0], (24, 14)) * [1, 0.1][seed % 4 > 1]
            offered[:, :k] *= rng.integers(1, 9, k)
            audit = pf.audit_prf(
                1 - np.eye(24, dtype=int),
                offered[:, :k],
                candidates=offered,
                metric="precomputed",
                workers=1,
            )
            assert audit.ratio == pytest.approx(oracle.discrete_prf(offered, k), rel=3e-9), seed


@cache
def crowded(seed):
    """Few agents and 70 candidates, and the same with 70 copies of each agent.

    The copies change no ratio but that of the transferable core.
    """
    rng = random.Random(seed)
    n, k, unit = rng.randint(5, 7), rng.randint(2, 4), [1, 0.25][seed % 2]
    agents, sites = (
        [[rng.randint(-top, top) * unit for _ in range(3)] for _ in range(count)]
        for top, count in ((5, n), (8, 70))
    )
    between, offered = (
        [[center_oracle.cityblock(p, q) for q in others] for p in agents]
        for others in (agents, sites)
    )
    chosen = rng.sample(range(70), k)
    centers = [sites[c] for c in chosen]
    case = center_oracle.Case(between, offered, chosen, k, agents, sites, centers, "cityblock")
    return case, replace(case, X=rng.sample(agents * 70, 70 * n))


@SETTINGS
def test_prf_on_copies_that_fill_several_words(discrete):
    with forced(ALONE, "unmerged", *["prf outlying members"] * discrete):
        for seed in range(24):
            case, copied = crowded(seed)
            audit = copied.audit(pf.audit_prf, discrete, workers=1)
            assert center_oracle.agrees(audit, center_oracle.prf(case, discrete)), seed


SCANS = {
    "pf": center_oracle.pf,
    "transferable_core": center_oracle.transferable_core,
    "individual_fairness": center_oracle.individual_fairness,
    "mpjr_plus": center_oracle.mpjr_plus,
    "dc_mpjr_plus": lambda case: center_oracle.mpjr_plus(case, balls_only=True),
}


@pytest.mark.parametrize("axiom", SCANS)
def test_scans_in_shuffled_blocks(axiom):
    with forced("site blocks", "unmerged", *["flow pauses"] * (axiom == "mpjr_plus")):
        for seed in range(16):
            case, copied = crowded(seed)
            given = case if axiom == "transferable_core" else copied
            audit = given.audit(getattr(pf, f"audit_{axiom}"), axiom != "individual_fairness")
            assert center_oracle.agrees(audit, SCANS[axiom](case)), seed
