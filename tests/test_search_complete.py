"""What the complete search rules out is proof-bearing, so each part is checked by enumeration."""

import itertools
import random

import numpy as np
import pytest
from oracle import distance_loss, optima
from pysat.solvers import Cadical195

from propfair.effort import UNLIMITED
from propfair.search.complete import Exhausted, Family, solve, statements
from propfair.search.driver import find_counterexample
from propfair.search.goal import Goal
from propfair.search.levels import AnyOrder, Blocking, Formula, Levels, Orbits
from propfair.search.score import tabulate, value


def model_of(agents, cycles, levels, step):
    solver = Cadical195()
    formula, orbits = Formula(solver.add_clause), Orbits(agents, cycles)
    if levels is None:
        order = AnyOrder(formula, orbits)
        return solver, formula, order, [x for x in order.before.values() if x > 0]
    order = Levels(formula, orbits, levels, step)
    return solver, formula, order, [x for word in order.above for x in word]


def all_choices(solver, variables):
    """Each setting of the variables that the clauses allow, as a whole model."""
    while solver.solve():
        model = solver.get_model()
        model = model + [-x for x in range(len(model) + 1, max(variables) + 1)]
        yield model
        solver.add_clause([-model[x - 1] for x in variables])


def up_to_names(matrix):
    ranks = np.unique(matrix.round(6), return_inverse=True)[1].reshape(matrix.shape)
    orders = np.array(list(itertools.permutations(range(len(matrix)))))
    renamed = ranks[orders[:, :, None], orders[:, None, :]].reshape(len(orders), -1)
    return tuple(renamed[np.lexsort(renamed.T)[0]].tolist()), round(matrix.sum(), 6)


@pytest.mark.parametrize(
    "agents, cycles, levels, step",
    [
        (4, (), 3, 2**0.5),
        (4, (), 3, 1.7),  # some triangles are ruled out
        (4, (2, 2), 4, 1.45),
        (5, (2, 2), 2, 2.0),
        (4, (), None, 1),
        (4, (2, 2), None, 1),
        (6, (3, 3), None, 1),
    ],
)
def test_breaking_symmetry_loses_no_metric(agents, cycles, levels, step):
    solver, _, order, variables = model_of(agents, cycles, levels, step)
    kept = {up_to_names(order.distances(model)) for model in all_choices(solver, variables)}
    classes = len(order.orbits.pairs)
    if levels is None:
        choices = itertools.permutations(2 ** (np.arange(classes) / classes))
    else:
        choices = itertools.product(step ** np.arange(levels), repeat=classes)
    every = map(order.orbits.matrix, choices)
    metrics = [d for d in every if (d[:, :, None] + d >= d[:, None] - 1e-9).all()]
    assert kept == set(map(up_to_names, metrics))


@pytest.mark.parametrize("seed", range(40))
def test_a_clause_holds_exactly_when_the_clustering_is_blocked(seed):
    rng = random.Random(seed)
    n, k, far = rng.choice([6, 7]), rng.choice([2, 3]), seed % 2
    agents, cycles = n - far, rng.choice([(), (2, 2), (3,)])
    solver, formula, order, variables = model_of(agents, cycles, rng.choice([None, 2, 4]), 1.25)
    fixed = []
    for variable in rng.sample(variables, len(variables)):
        literal = rng.choice([variable, -variable])
        fixed.append(literal if solver.solve([*fixed, literal]) else -literal)
    assert solver.solve(fixed)
    matrix = np.pad(order.distances(solver.get_model()), (0, far), constant_values=100)
    np.fill_diagonal(matrix, 0)
    labels = [*rng.sample([i % k for i in range(agents)], agents), *[0] * far]

    quota = -(-n // k)
    groups = [mask for mask in range(2**agents) if mask.bit_count() == quota]
    clusters = [sum(1 << i for i in range(agents) if labels[i] == j) for j in range(far, k)]
    Blocking(formula, order, groups).require(clusters)
    assert solver.solve(fixed) == (optima(distance_loss(matrix, "max"), labels, k)["core"] > 1)


@pytest.mark.parametrize("levels, has_empty_core", [(3, False), (4, False), (5, True)])
def test_a_whole_family_agrees_with_enumeration(levels, has_empty_core):
    family = Family(levels, 2 ** (1 / (levels - 1)), far=True, cycles=(4, 4))
    goal = Goal("core", ("max",), 9, 3)
    answer = solve(goal, family, np.random.default_rng(0), np.inf, UNLIMITED)
    assert isinstance(answer, Exhausted) != has_empty_core

    tables = tabulate(goal, [1] * 8, far=True)
    classes = Orbits(8, (4, 4)).matrix(range(1, 9)).astype(int)
    choices = itertools.product([0.0], *[family.step ** np.arange(levels)] * 8)
    matrices = [answer.geometry] if has_empty_core else (np.array(c)[classes] for c in choices)
    assert any(value(tables, d, 1.01)[0] > 1.01 for d in matrices) == has_empty_core


@pytest.mark.parametrize("n, k", [(2, 1), (3, 2), (4, 2), (4, 4), (6, 2), (7, 2), (6, 3), (7, 3)])
def test_small_cores_are_never_empty(n, k):
    result = find_counterexample(n=n, k=k, levels="any", far=False, cycles=[1], time_limit=None)
    assert not result.found
    assert result.ruled_out == [
        f"With n = {n}, k = {k} the max-loss core is not empty whatever the distances."
    ]


def test_running_out_of_time_rules_out_nothing():
    result = find_counterexample(n=9, k=3, levels=4, far=True, cycles=[1], time_limit=0.3)
    assert (result.found, result.ruled_out) == (False, [])


def test_statements_name_each_assumption_and_drop_what_follows():
    goal, four = Goal("core", ("max",), 9, 3), 2 ** (1 / 3)
    families = [Family(3, 2**0.5, True, (4, 4)), Family(4, four, True, ())]
    families += [Family(5, 1.3, False, (3, 3, 3)), Family(5, 1.4, False, (3, 3, 3))]
    assert [*statements(goal, families)] == [
        "With n = 9, k = 3 the max-loss core is not empty if one agent is farther from everyone "
        "than any two others are, and the other distances take at most 4 values.",
        "With n = 9, k = 3 the max-loss core is not empty if the distances form a metric with "
        "values 1.3^j, 0 ≤ j ≤ 4, and the distances are kept by a permutation with cycle "
        "lengths 3+3+3.",
    ]
    assert not Family(None, 1, True, ()).covers(Family(3, 2**0.5, False, ()))
    assert not Family(5, 1.3, True, ()).covers(Family(5, 1.25, True, ()))
    assert not Family(5, 2**0.25, False, ()).covers(Family(5, 2**0.25, True, ()))
    assert Family(None, 1, False, ()).covers(Family(5, 2**0.25, True, (4, 4)))
    assert not Family(None, 1, False, (4, 4)).covers(Family(5, 2**0.25, True, (4, 4)))


def test_a_statement_has_the_exact_step_and_the_fixed_agents():
    options = {"cycles": [7], "levels": 4, "far": True, "exceeds": 1.259922 / 1.0002}
    (sentence,) = find_counterexample(n=9, k=3, **options).ruled_out
    assert "values 1.25993^j" in sentence and sentence.endswith("cycle lengths 7+1.")
    assert find_counterexample(n=3, k=1, levels=3, workers=1).ruled_out
