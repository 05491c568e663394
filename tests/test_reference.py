"""Known values on real data."""

import json

import numpy as np
import oracle
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn import datasets

import propfair as pf

# The core ratio, the FJR ratio and the MCC value, by data set, k and loss.
BUNDLED = {
    ("iris", 10, "max"): (1.765605762, 1.573435700, 0.775943025),
    ("iris", 10, "average"): (1.392471929, 1.209133046, 0.510801252),
    ("iris", 20, "max"): (2.100861077, 2.088088247, 0.429250257),
    ("iris", 20, "average"): (1.407303018, 1.196489349, 0.298089231),
    ("wine", 10, "max"): (1.696478363, 1.595531978, 2.989914481),
    ("wine", 10, "average"): (1.243646825, 1.121513896, 2.255890505),
    ("wine", 20, "max"): (1.893047029, 1.735410662, 2.493239123),
    ("wine", 20, "average"): (1.366678333, 1.188282997, 1.851914199),
}


@pytest.mark.parametrize(("name", "k", "loss"), BUNDLED)
def test_iris_and_wine(name, k, loss):
    """Each witness attains its value, and NetworkX or a plain CP-SAT model finds none better."""
    points = getattr(datasets, f"load_{name}")().data
    points = (points - points.mean(axis=0)) / points.std(axis=0)
    matrix, n, size = cdist(points, points), len(points), -(-len(points) // k)
    labels = matrix[:, np.arange(k) * n // k].argmin(axis=1)
    core, fjr = (audit(points, labels, k=k, loss=loss) for audit in (pf.audit_core, pf.audit_fjr))
    cohesive = pf.most_cohesive_cluster(points, size, loss=loss)
    loss_of, wanted = oracle.distance_loss(matrix, loss), BUNDLED[name, k, loss]
    attained = (
        oracle.gains(loss_of, labels, core.coalition)["core"],
        oracle.gains(loss_of, labels, fjr.coalition)["fjr"],
        max(loss_of(i, cohesive.members) for i in cohesive.members),
    )
    assert (core.ratio, fjr.ratio, cohesive.value) == pytest.approx(wanted, abs=1e-8)
    assert attained == pytest.approx(wanted, abs=1e-8)

    now = np.array([loss_of(i, np.flatnonzero(labels == labels[i])) for i in range(n)], float)
    exists, margin = {
        "max": (oracle.has_close_group, 1 - 1e-8),
        "average": (oracle.has_close_group_on_average, 1 - 1e-4),
    }[loss]
    for limits, shared in (now / wanted[0], False), (now / wanted[1], True), (wanted[2], False):
        assert not exists(matrix, np.full(n, limits * margin), size, shared)
        assert exists(matrix, np.full(n, limits / margin), size, shared)


@pytest.mark.parametrize("loss", ["average", "max"])
@pytest.mark.parametrize("number", range(6))
def test_reference_values(shared_data, number, loss):
    case = json.loads((shared_data / "reference.json").read_text())[number]
    table = pd.read_csv(shared_data / case["file"], nrows=case["first_rows"])[case["columns"]]
    points, k = ((table - table.mean()) / table.std(ddof=0)).to_numpy(), case["k"]
    found = {
        "core": pf.audit_core(points, case["labels"], k=k, loss=loss).ratio,
        "fjr": pf.audit_fjr(points, case["labels"], k=k, loss=loss).ratio,
        "cohesion": pf.most_cohesive_cluster(points, -(-len(points) // k), loss=loss).value,
    }
    for name, value in found.items():
        assert value == pytest.approx(case["expected"][f"{name}/{loss}"], abs=1e-8)
    assert found["fjr"] <= found["core"]
