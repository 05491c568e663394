"""`solve` on any linear model, against trying every assignment."""

import itertools
import random

import numpy as np
import pytest

from propfair.effort import Effort
from propfair.models.digits import Digits
from propfair.models.linear import LinearModel
from propfair.models.question import Status
from propfair.solvers.engines import cpsat, milp
from propfair.solvers.integer import finished


@pytest.fixture(params=[cpsat, milp], ids=["cpsat", "milp"])
def engine(request):
    return request.param


def assignments(variables):
    return itertools.product(*(range(v.low, v.high + 1) for v in variables))


def allows(model, values):
    return all(
        sum(weight * values[v] for v, weight in zip(row.variables, row.coefficients, strict=True))
        <= row.limit
        for row in model.rows
        if row.when is None or values[row.when]
    )


def knife_edge_model(seed):
    """Rows of any weight that one assignment meets exactly, or misses by 1."""
    rng = random.Random(seed)
    model = LinearModel()
    switch = model.variable("switch")
    for name in "abcd":
        low = rng.choice([0, 0, -2, 3])
        model.variable(name, low, low + rng.choice([0, 1, 1, 3]))
    point = [rng.randint(v.low, v.high) for v in model.variables]
    scale = 2 ** rng.choice([1, 14, 31, 40, 70, 200])
    for _ in range(rng.randint(1, 3)):
        variables = rng.choices(range(5), k=rng.randint(0, 6))  # with repeats
        weights = [
            rng.randint(-3, 3) * scale + rng.randint(0, rng.choice([2, scale])) for _ in variables
        ]
        total = sum(weight * point[v] for v, weight in zip(variables, weights, strict=True))
        model.at_most(variables, total - (rng.random() < 0.3), weights, rng.choice([None, switch]))
        model.at_least(variables, total, weights)
    return model


def test_solve_equals_enumeration(engine):
    statuses = set()
    for seed in range(80):
        model = knife_edge_model(seed)
        solution = finished(engine.solve(model, Effort()))
        possible = [list(x) for x in assignments(model.variables) if allows(model, x)]
        assert solution.status is (Status.FOUND if possible else Status.NONE), seed
        assert not possible or solution.values in possible, seed
        statuses.add(solution.status)
    assert len(statuses) == 2


def test_digits_lose_no_solution_and_end_exact():
    rng = random.Random(0)
    for _ in range(40):
        model = LinearModel()
        variables = [model.variable("a"), model.variable("b", -1, 1)]
        weights = [rng.randint(-4000, 4000) for _ in variables]
        limit = rng.choice(weights) + rng.randint(-1, 1)
        model.at_most(variables, limit, weights)
        digits = Digits(model.rows[0], model.variables, capacity=32)
        wanted = {x for x in assignments(model.variables) if allows(model, x)}
        while True:
            split = LinearModel(list(model.variables))
            digits.add_to(split)
            allowed = {x[:2] for x in assignments(split.variables) if allows(split, x)}
            assert allowed >= wanted
            if allowed == wanted:
                break
            assert digits.exclude(min(allowed - wanted))


def test_a_model_may_gain_rows_between_solves(engine):
    model = LinearModel()
    bits = np.array([model.variable("bit") for _ in range(3)])  # names may repeat
    model.at_least(bits, np.int64(2))
    seen = []
    while values := finished(engine.solve(model, Effort())).values:
        seen.append(values)
        model.at_most(bits, sum(values) - 1, [1 if value else -1 for value in values])
    assert sorted(seen) == [[0, 1, 1], [1, 0, 1], [1, 1, 0], [1, 1, 1]]


def test_degenerate_models(engine):
    model = LinearModel()
    assert finished(engine.solve(model, Effort())).values == []
    model.variable("unused", 4, 4)
    assert finished(engine.solve(model, Effort())).values == [4]
    model.at_most([], -1)
    assert finished(engine.solve(model, Effort())).status is Status.NONE


def test_bounds_that_no_solver_holds_give_unknown(engine):
    model = LinearModel()
    model.at_least([model.variable("wide", 0, 2**70)], 2**69)
    assert finished(engine.solve(model, Effort())).status is Status.UNKNOWN
