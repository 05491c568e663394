"""The gallery, the clique gadgets and the generators."""

import json
from fractions import Fraction
from itertools import combinations
from pathlib import Path

import networkx as nx
import pytest

import propfair as pf
from propfair.cli.main import main
from propfair.gallery.checks import ClaimCheck
from propfair.gallery.constructions import GALLERY, Claim
from propfair.gallery.gadgets import read_dimacs
from propfair.gallery.generators import GENERATORS, METRICS
from propfair.instances.interval import Interval

DIMACS = Path(__file__).parents[2] / "shared" / "data" / "dimacs"

FAMILIES = [
    *(("theorem-2", {"tau": tau}) for tau in (3, 5, 8, 30)),
    *(
        ("theorem-2", {"tau": tau, "x": Fraction(tau, part)})
        for tau in (3, 4, 7)
        for part in (2, 3)
    ),
    *(("theorem-3", {"tau": tau}) for tau in (3, 4, 25)),
    *((name, {"tau": tau}) for name in ("lemma-1", "corollary-1") for tau in (4, 40)),
    ("theorem-6", {"size": 9}),
    *(
        (name, {"t": t})
        for name in ("sear-factor-discrete", "prf-factor")
        for t in (
            Fraction(1, 10**6),
            0.3,
            2**0.5 - 1,
            (17**0.5 - 3) / 2,
            Fraction(999999, 10**6),
            1,
        )
    ),
]


@pytest.mark.parametrize(("name", "parameters"), [(name, {}) for name in GALLERY] + FAMILIES)
def test_each_claim_is_reproduced(name, parameters):
    assert {check.status for check in pf.check_gallery(name, **parameters)} == {"reproduced"}


def test_theorem_2_claims_the_known_values():
    values = [pf.gallery_instance("theorem-2", tau=t).claims[0].value for t in (3, 4, 20, 200)]
    assert values[:2] == [Fraction(6, 5), Fraction(227, 175)]
    assert values == sorted(values) and 1.364 < values[-1] < (1 + 3**0.5) / 2


@pytest.mark.parametrize(
    ("name", "t", "factor"),
    [
        ("sear-factor-discrete", 2**0.5 - 1, 1 + 2**0.5),
        ("prf-factor", (17**0.5 - 3) / 2, (3 + 17**0.5) / 2),
    ],
)
def test_the_families_about_pf_reach_their_factors(name, t, factor):
    assert factor - 1e-9 < pf.gallery_instance(name, t=t).claims[0].value < factor
    for bad in (0, 1.5, "half", True, float("nan")):
        with pytest.raises(pf.InputError, match="t must be"):
            pf.gallery_instance(name, t=bad)


@pytest.mark.parametrize(
    ("above", "bounds", "status"),
    [
        (False, (3, 3), "differs"),
        (False, (1, 3), "undecided"),
        (False, (3, 4), "differs"),
        (True, (2, 2), "differs"),
        (True, (2, 3), "undecided"),
    ],
)
def test_only_a_proof_reproduces_a_claim(above, bounds, status):
    assert ClaimCheck(Claim("value", 2, above=above), Interval(*bounds)).status == status


@pytest.mark.parametrize(
    "name",
    [
        *("theorem-1", "theorem-2", "theorem-3", "theorem-6", "max-9", "fjr-both-8"),
        *("equal-shares", "sear-factor-3", "sear-factor-discrete", "prf-factor"),
    ],
)
def test_a_saved_construction_passes_the_referee(name, tmp_path):
    path = str(tmp_path / "saved.json")
    assert main(["gallery", name, "--out", path]) == 0
    assert main(["verify", path]) == 0


@pytest.mark.parametrize("name", GALLERY)
def test_each_construction_can_be_saved(name, tmp_path):
    assert main(["gallery", name, "--out", str(tmp_path / "saved.json")]) == 0
    saved, example = pf.load_dataset(tmp_path / "saved.json"), pf.gallery_instance(name)
    assert (saved.instance.n, saved.k) == (example.instance.n, example.k)


def test_a_saved_construction_can_be_audited(tmp_path, capsys):
    path = str(tmp_path / "tight.json")
    assert main(["gallery", "theorem-3", "--set", "tau=7", "--out", path]) == 0
    capsys.readouterr()
    options = ["--with", "greedy-capture", "--axiom", "core", "--loss", "average", "--json"]
    assert main(["audit", path, *options]) == 0
    assert json.loads(capsys.readouterr().out)["results"][0]["ratio"] == 11


def test_the_command_lists_and_refuses(capsys):
    assert main(["gallery"]) == 0
    assert {line.split()[0] for line in capsys.readouterr().out.splitlines()} > set(GALLERY)
    assert main(["gallery", "average-24", "--time-limit", "0"]) == 1
    for setting in ("tau=5", "tau=x", "solver=1", "tau=4.5", "tau=1000000"):
        assert main(["gallery", "lemma-1", "--set", setting]) == 2
    assert main(["gallery", "theorem-9"]) == 2


def check_gadget(graph, largest):
    for size in (max(2, largest), largest + 1):
        gadget = pf.clique_gadget(graph, size)
        graph = graph if isinstance(graph, nx.Graph) else read_dimacs(graph)
        for audit in (pf.audit_core, pf.audit_fjr):
            result = audit(gadget.instance, gadget.labels, loss="max")
            clique = gadget.clique(result.coalition)
            assert (result.ratio, len(clique)) == ((2, size) if size <= largest else (1, 0))
            assert all(graph.has_edge(*pair) for pair in combinations(clique, 2))


def test_gadgets_agree_with_networkx():
    for seed in range(40):
        graph = nx.gnp_random_graph(1 + seed, (seed % 9 + 1) / 10, seed=seed)
        check_gadget(nx.relabel_nodes(graph, "v{}".format), max(map(len, nx.find_cliques(graph))))


@pytest.mark.skipif(not DIMACS.exists(), reason="needs the DIMACS graphs")
@pytest.mark.parametrize("name", ["johnson8-2-4", "hamming6-4"])
def test_gadgets_agree_with_known_clique_numbers(name):
    check_gadget(DIMACS / f"{name}.clq", 4)


def test_only_a_clique_leads_back():
    gadget = pf.clique_gadget(nx.path_graph(3), 2)
    for coalition in ([0, 2], [0, 3], [-1]):
        with pytest.raises(pf.InputError, match="no clique"):
            gadget.clique(coalition)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("e 1 2", "line 1: expected 'p edge"),
        ("p edge 2 1\ne 1 3", "line 2: expected 'e U V'"),
        ("p edge 3 3\ne 1 2", "declares 3 edges but lists 1"),
        ("c nothing", "must declare"),
    ],
)
def test_a_bad_dimacs_file_is_refused(text, cause, tmp_path):
    (path := tmp_path / "graph.clq").write_text(text)
    with pytest.raises(pf.InputError, match=cause):
        pf.clique_gadget(path, 2)


@pytest.mark.parametrize("family", GENERATORS)
def test_generators_are_seeded_and_in_their_space(family):
    one, again, other = (pf.generate(family, 15, seed).matrix for seed in (1, 1, 2))
    assert (one == again).all() and (one != other).any()
    assert (one[:, None] <= one[:, :, None] + one + 1e-9).all() == (family in METRICS)
    assert (one == one.T).all() == (family != "directed")
