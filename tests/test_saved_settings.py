"""What audits save in each setting is confirmed, and opens as the same data."""

import json
import math
from fractions import Fraction

import numpy as np
import pytest
from claim_oracle import CASES, NEED_PARTS, Claim, random_claim, solved
from seeds import seeds

import propfair as pf
from propfair.audit.certificates import instance_certificate, write_certificate
from propfair.cli.main import main
from propfair.registry import AXIOMS, CENTER_AXIOMS, LOSSES
from propfair.verify import Refused, verify


def opened(file, path):
    write_certificate(path, file)
    return pf.load_dataset(path)


def result_of(file, data, at_agents=False):
    """The audit that a typed file is about, on the data that it opens as."""
    claim, options = Claim(file), {"workers": 1}
    for key in {"centers", "candidates"} & {*file}:
        options[key] = np.transpose(getattr(claim, key))
    if at_agents:
        rows = [i for i, _ in claim.agents][-file["k"] :]
        options = {"center_indices": rows} | ({"candidates": "agents"} if len(options) > 2 else {})
    if "losses" in file:
        options["loss"] = file["losses"][0]
    if file["claim"] == "cohesion":
        return pf.most_cohesive_cluster(data.instance, file["size"], **options)
    options |= {"k": data.k, "quota": data.quota} | ({"labels": data.labels} if data.labels else {})
    return AXIOMS.module(file["axiom"]).AXIOM.audit(data.instance, **options)


BUILT_IN = {*LOSSES, *CENTER_AXIOMS}


def test_the_checker_is_tested_on_every_built_in_loss_and_axiom():
    assert BUILT_IN - {name.partition(":")[0] for _, name in CASES} == set()


@pytest.mark.parametrize("claim, name", [x for x in CASES if x[1].partition(":")[0] in BUILT_IN])
def test_a_result_is_confirmed_and_opens_as_its_data(claim, name, tmp_path):
    for seed in seeds(6):
        file = random_claim(seed, claim, name, divisible=seed % 3 == 2)
        at_agents = claim == "centers-ratio" and seed % 4 == 1 and seed % 3 != 2
        result = result_of(file, data := opened(file, tmp_path / "typed.json"), at_agents)
        result.save(tmp_path / "saved.json")
        saved, again = (
            json.loads((tmp_path / "saved.json").read_text()),
            pf.load_dataset(tmp_path / "saved.json"),
        )
        assert saved["format"] == 2 and again.instance.matrix.tolist() == file["distances"]
        assert saved.get("weights", [1] * again.instance.n) == file["weights"]
        assert again.instance.directed == ("directed" in file)
        assert (again.k, again.quota) == (data.k, data.quota)
        is_endless = Claim(file).divisible and name in NEED_PARTS
        if "proof" in saved or not is_endless:
            value = float(Fraction(text) if (text := verify(saved).value) != "inf" else text)
            assert value == pytest.approx(result.lower), saved
            assert at_agents or is_endless or value == pytest.approx(solved(file)[0]), file
        elif claim == "cohesion" or result.lower > 1:
            assert verify(saved).status == (0 if result.lower in (0, math.inf) else 4), saved


def test_weights_in_the_millions_are_confirmed_from_whole_rows():
    rng = np.random.default_rng(0)
    points, weights = rng.integers(0, 50, (10, 2)), rng.integers(10**6, 10**7, 10)
    options = {"weights": weights, "quota": "droop"}
    for audit in (
        pf.audit_core(points, np.arange(10) % 3, loss="max", **options),
        pf.audit_prf(points, center_indices=[0, 0, 1], candidates="agents", **options),
    ):
        assert audit.ratio > 1 and verify(audit.certificate()).status == 0
    assert audit.certificate()["candidates"] == np.arange(10).repeat(3).tolist()
    average = pf.audit_core(points, np.arange(10) % 3, **options)
    assert verify(average.certificate()).status == 0


def test_a_large_directed_audit_saves_the_rows_of_its_coalition():
    rng = np.random.default_rng(0)
    distances = rng.integers(1, 1000, (510, 510)) * (1 - np.eye(510, dtype=int))
    instance = pf.Instance.from_distances(distances, directed=True)
    audit = pf.audit_pf(instance, center_indices=range(30), k=100, weights=rng.random(510))
    file = audit.certificate()
    assert None in file["distances"] and verify(file).status == 4


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cosine", "canberra"])
@pytest.mark.parametrize("scale", [1, 1e-130])
def test_the_most_cohesive_cluster_is_saved_in_the_units_of_the_data(metric, scale):
    points = np.random.default_rng(1).integers(1, 9, (7, 3)) * scale
    found = pf.most_cohesive_cluster(points, 3, metric=metric)
    assert float(verify(found.certificate()).value) == pytest.approx(found.value, abs=0, rel=1e-9)


class Spread(pf.Loss):
    def value(self, distances):
        return distances.std()


def test_an_own_loss_is_saved_as_a_table_which_cannot_hold_weights():
    assert (
        verify(pf.most_cohesive_cluster([0, 1, 10, 13], 2, loss=Spread()).certificate()).value
        == "0.5"
    )
    audit = pf.audit_core([0, 1, 10, 13], [0, 1, 0, 1], loss=Spread(), weights=[1, 2, 1, 1])
    with pytest.raises(pf.InputError, match="cannot hold weights"):
        audit.certificate()


def test_the_command_saves_the_most_cohesive_cluster(saved, tmp_path, capsys):
    data, path = str(saved("x\n0\n1\n10\n13\n")), str(tmp_path / "cluster.json")
    assert main(["cohesive", data, "--size", "3", "--loss", "max", "--save", path]) == 0
    assert main(["verify", path]) == 0
    assert "most cohesive cluster under max loss is 10." in capsys.readouterr().out


@pytest.mark.parametrize("quota, k, value", [("hare", "2", 1), ("droop", "1", 99)])
def test_the_commands_keep_a_tie_with_the_quota(saved, tmp_path, capsys, quota, k, value):
    """The first two rows weigh half of all: the Hare quota for k = 2, and Droop's for k = 1."""
    data, path = saved("x,w\n0,0.1\n1,0.2\n100,0.15\n200,0.15\n"), str(tmp_path / "a.json")
    asked = ["--weights", "w", "--quota", quota, "-k", k, "--loss", "max"]
    assert main(["cohesive", str(data), *asked, "--save", path]) == 0
    assert main(["verify", path]) == 0
    assert f"under max loss is {value}." in capsys.readouterr().out


def test_an_instance_keeps_its_setting(tmp_path):
    rows = [[0, 0, 1], [0, 0, 1], [2, 3, 0]]  # the first two differ only in how they are minded
    instance = pf.Instance.from_distances(rows, directed=True)
    for given in (instance, instance.with_weights([0.5, 0, 2])):
        file = instance_certificate(given, k=2, quota=Fraction(4, 3))
        data = opened(file, tmp_path / "a.json")
        assert (data.instance.matrix.tolist(), data.quota) == (rows, Fraction(4, 3))
        assert data.instance.directed and np.array_equal(data.instance.weights, given.weights)
    with pytest.raises(Refused, match="claims nothing"):
        verify(file)
