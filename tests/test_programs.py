"""The clique and self-supporting-set models, against enumeration from the definitions."""

import itertools
import math
import random
from fractions import Fraction

import numpy as np
import pytest

import propfair as pf
from propfair.effort import Effort
from propfair.instances.group import Group
from propfair.models.clique import conflicts
from propfair.models.clique.question import Clique
from propfair.models.loss import find_loss
from propfair.models.question import Status
from propfair.models.self_supporting.question import SelfSupporting
from propfair.solvers.engines import cpsat, milp
from propfair.solvers.integer import finished

engines = pytest.mark.parametrize("engine", [cpsat, milp], ids=["cpsat", "milp"])
kinds = pytest.mark.parametrize("kind", [Clique, SelfSupporting], ids=["max", "average"])


def asked(kind, instance, limits, size, required=None):
    loss = find_loss("max" if kind is Clique else "average")
    return kind(loss, instance, instance.everyone, limits, instance.number(1), size, required)


def losses(table, group, kind):
    rows = [[Fraction(table[i][j]) for j in group] for i in group]
    return [max(row) if kind is Clique else sum(row) / len(row) for row in rows]


def random_question(kind, seed, most=7):
    """Distances full of ties and copies, with limits at or just above the losses of one group."""
    rng = random.Random(seed)
    sites = rng.randint(1, most)
    scale = rng.choice([1, 1, 10**9, 2**70, 10**400, 1.0, 1e-9, 1e9])
    noise = rng.choice([0, 2, scale]) if isinstance(scale, int) else 0
    between = [[0] * sites for _ in range(sites)]
    for i, j in itertools.combinations(range(sites), 2):
        far = 10**15 if rng.random() < 0.05 else 1
        between[i][j] = between[j][i] = rng.randint(0, 5) * scale * far + rng.randint(0, noise)
    homes = [*range(sites), *rng.choices(range(sites), k=rng.randint(0, 2))]
    table = [[between[i][j] + 0 * scale for j in homes] for i in homes]
    n = len(homes)
    instance = pf.Instance.from_distances(table)
    planted = rng.sample(range(n), rng.randint(1, n))
    limits = [rng.choice([0, math.inf, scale * 2, scale * 3]) for _ in range(n)]
    for agent, loss in zip(planted, losses(table, planted, kind), strict=True):
        nudge = Fraction(1, 10**30) if instance.exact else (loss or scale) * Fraction(1, 10**10)
        limits[agent] = loss + nudge * (1 if rng.random() < 0.85 else -1 + instance.exact)
    limits = [max(limit, 0) for limit in limits]
    if instance.exact:
        stakes = np.array([x if x == math.inf else x / instance.unit for x in limits], dtype=object)
    else:
        limits = [float(limit) for limit in limits]
        stakes = np.array(limits) / instance.unit
    required = rng.choice([None, planted[0], rng.randrange(n)])
    size = rng.choice([len(planted), len(planted), rng.randint(1, n)])
    question = asked(kind, instance, stakes, size, required)
    return question, table, limits


def answers(question, table, limits):
    for count in range(question.size, len(table) + 1):
        for group in itertools.combinations(range(len(table)), count):
            if question.required in (None, *group):
                pairs = zip(group, losses(table, group, type(question)), strict=True)
                if all(loss < limits[agent] for agent, loss in pairs):
                    yield group


def check(engine, kind, seed, most=7):
    question, table, limits = random_question(kind, seed, most)
    answer = finished(engine.answer(question, Effort(presolve=False)))
    if answer.status is Status.FOUND:
        assert question.accepts(answer.group), seed
        assert len(set(answer.group.agents.tolist())) == len(answer.group)
    else:
        assert answer.status is Status.NONE, seed
        # A float loss that rounds to its limit is a tie.
        lost = [g for g in answers(question, table, limits) if question.accepts(Group(np.array(g)))]
        assert not lost, seed
    if question.instance.exact:
        assert (answer.status is Status.FOUND) == any(answers(question, table, limits)), seed
    return answer.status


@engines
@kinds
def test_answers_equal_enumeration(engine, kind):
    statuses = [check(engine, kind, seed) for seed in range(150)]
    assert min(statuses.count(Status.FOUND), statuses.count(Status.NONE)) >= 15


@engines
def test_conflicts_past_the_cover_get_one_row_a_variable(engine, monkeypatch):
    monkeypatch.setattr(conflicts, "_COVER_TERMS", 0)
    assert {check(engine, Clique, seed, 9) for seed in range(40)} == {Status.FOUND, Status.NONE}


@engines
def test_a_float_loss_that_equals_its_limit_is_cut_off(engine):
    instance = pf.Instance.from_points([0.0] * 20 + [1.0] * 20)
    for limit, status in (0.5, Status.NONE), (math.nextafter(0.5, 1), Status.FOUND):
        question = asked(SelfSupporting, instance, np.full(40, limit), 21)
        assert finished(engine.answer(question, Effort())).status is status


@pytest.mark.parametrize("solver", ["cpsat", "milp"])
@pytest.mark.parametrize("presolve", [True, False])
@pytest.mark.parametrize("apart", [1, 1.0, 2**70 + 1])
@pytest.mark.parametrize(("loss", "share"), [("average", Fraction(1, 2)), ("max", 1)])
def test_billions_of_tied_groups(solver, presolve, apart, loss, share):
    points = [0 * apart] * 20 + [apart] * 20
    best = pf.most_cohesive_cluster(points, 21, loss=loss, solver=solver, presolve=presolve)
    assert best.interval.upper == apart * share
    assert best.optimal


def test_cpsat_repeats_its_witness():
    instance = pf.Instance.from_points(list(itertools.product(range(5), repeat=2)))
    question = asked(SelfSupporting, instance, np.full(25, 1.6), 6)
    groups = {tuple(finished(cpsat.answer(question, Effort())).group.agents) for _ in range(5)}
    assert len(groups) == 1


@engines
def test_a_model_past_the_size_limit_is_unknown(engine):
    instance = pf.Instance.from_points(np.arange(3000.0))
    question = asked(SelfSupporting, instance, np.full(3000, 9.0), 10)
    assert finished(engine.answer(question, Effort())).status is Status.UNKNOWN
