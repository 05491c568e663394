import math

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics.pairwise import haversine_distances

import propfair as pf
from propfair.algorithms.baselines import kmeans
from propfair.cli.main import main

RADIUS = 6371.0088
FIJI = pd.DataFrame({"lat": [-17] * 4, "lon": [179.5, -179.5, 170, -170]})
TEAMS = ["r", "r", "s", "s"]


def places(n, seed=0):
    return np.random.default_rng(seed).uniform([-90, -180], [90, 180], (n, 2))


def kilometres(*degrees):
    return haversine_distances(*map(np.radians, degrees)) * RADIUS


def test_distances_are_kilometres_and_symmetric_across_blocks():
    points = places(900)
    matrix = pf.Instance.from_points(points, metric="haversine").matrix
    assert np.allclose(matrix, kilometres(points), rtol=1e-9, atol=0)
    assert (matrix == matrix.T).all()


def test_one_place_is_at_zero_and_its_opposite_at_half_the_way_round():
    pairs = [[90, 0], [90, 77], [-90, 3], [-90, -180], [5, 180], [5, -180], [8, -9.9], [8, 350.1]]
    matrix = pf.Instance.from_points([*pairs, [-8, 170.1]], metric="haversine").matrix
    assert matrix[[0, 2, 4, 6], [1, 3, 5, 7]].tolist() == [0, 0, 0, 0]
    assert matrix[6, 8] == pytest.approx(math.pi * RADIUS, rel=1e-14)


@pytest.mark.parametrize(
    "names",
    [
        ("lat", "lon"),
        ("Latitude", "Longitude"),
        ("pickup_lat", "pickup_lng"),
        ("startLat", "startLong"),
        ("Latitude (°N)", "Longitude (°E)"),
    ],
)
@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_latitude_and_longitude_are_known_by_name(names, order):
    frame = FIJI.set_axis(names, axis=1).iloc[:, order]
    audit = pf.audit_core(frame, TEAMS, loss="max")
    assert (audit.ratio, audit.metric) == (1, "haversine")
    assert "great-circle kilometres" in " ".join(audit.instance.notes)
    assert pf.audit_core(frame, TEAMS, loss="max", metric="euclidean").ratio > 35


@pytest.mark.parametrize("names", [("lat", "x"), ("plate", "clone"), ("from_lat", "to_lon")])
def test_other_names_stay_flat(names):
    assert pf.Instance.from_points(FIJI.to_numpy(), columns=names).metric == "euclidean"


def test_columns_that_say_radians_are_radians():
    instance = pf.Instance.from_points(np.radians(FIJI.to_numpy()), columns=["lat_rad", "lon_rad"])
    assert np.allclose(instance.matrix, kilometres(FIJI))


@pytest.mark.parametrize("points", [[[179, 5], [3, 4]], [[1, 2, 3]], [[5, 400]]])
def test_what_is_no_place_is_refused(points):
    with pytest.raises(pf.InputError, match="latitude and longitude"):
        pf.Instance.from_points(points, metric="haversine")


def test_centers_and_candidates_follow_the_columns_and_verify(tmp_path):
    agents, candidates = places(12), places(7, seed=1)
    frame = pd.DataFrame(agents[:, ::-1], columns=["lon", "lat"])
    audit = pf.audit_pf(frame, candidates[:3, ::-1], candidates=candidates[:, ::-1])
    plain = pf.audit_pf(
        kilometres(agents, candidates), center_indices=[0, 1, 2], candidates="precomputed"
    )
    assert audit.ratio == pytest.approx(plain.ratio) and audit.ratio > 1
    for result in (audit, pf.audit_core(frame, [0, 1, 2] * 4)):
        result.save(tmp_path / "saved.json")
        assert main(["verify", str(tmp_path / "saved.json")]) == 0


def test_kmeans_clusters_across_the_date_line():
    points = [[179, 10], [-179, 10], [0, 50], [0, 50]]
    labels, centers = kmeans(pf.Instance.from_points(points, columns=["lon", "lat"]), 2)
    assert labels.tolist() == [0, 0, 1, 1]
    assert np.allclose(abs(centers), [[180, 10], [0, 50]], atol=0.01)
