"""The referee's checker on typed files with weights, quotas, directions and each loss and axiom."""

import json
import math
import random
from fractions import Fraction

import pytest
from claim_oracle import CASES, LOSSES, NEED_PARTS, random_claim, solved
from seeds import seeds

import propfair as pf
from propfair.cli.main import main
from propfair.verify import Refused, Refuted, verify


def status(file):
    try:
        return verify(file).status
    except Refuted:
        return 1
    except Refused:
        return 2


def altered(file, rng):
    """The file with another weight, quota, direction, label or distance."""
    file, row = json.loads(json.dumps(file)), rng.randrange(len(file["distances"]))
    change, d = rng.choice(["weight", "quota", "direction", "label", "distance"]), file["distances"]
    if change == "weight":
        file["weights"][row] = rng.randint(0, 3)
    elif change == "quota":
        file |= {"size": rng.randint(1, 3)} if "size" in file else {"quota": rng.choice([1, 2, 3])}
    elif change == "direction":
        file["distances"] = [*map(list, zip(*d, strict=True))]
    elif change == "label" and "labels" in file:
        file["labels"][row] = rng.randrange(file["k"])
    else:
        d[row][row - 1], file["directed"] = rng.randint(0, 9), True
    return file


@pytest.mark.parametrize("claim, name", CASES)
def test_a_claim_is_confirmed_exactly_when_it_is_true(claim, name):
    for seed in seeds(9):
        divisible = seed % 3 == 2 and name not in NEED_PARTS
        file = random_claim(seed, claim, name, divisible=divisible)
        value, coalition = solved(file)
        true = file | {"value": str(value)}
        assert verify(true).value == verify(true | coalition).value == str(value), true
        near = Fraction(1, 10**12)
        for wrong in (value - near, value + near) if value < math.inf else [10**9]:
            assert status(file | coalition | {"value": str(abs(wrong))}) == 1, true
        other = altered(true, random.Random(seed))
        if status(other) == 0:
            assert solved(other)[0] == value, other
        elif status(other) == 1:
            assert solved(other)[0] != value, other


@pytest.mark.parametrize("claim, name", CASES)
def test_a_coalition_alone_proves_its_bound_and_no_more(claim, name):
    """With weights in the billions, and with weights that are not whole."""
    for seed in seeds(6):
        file = random_claim(seed, claim, name)
        file = {key: entry for key, entry in file.items() if key != "quota"}
        value, coalition = solved(file)
        if value in (0, 1, math.inf) or name == "up":
            continue
        scale = [10**9, 0.1 + 1 / 7][seed % 2]
        file |= coalition
        for key in ("weights", "coalition_weights"):
            file[key] = [scale * weight for weight in file[key]]
        if claim == "cohesion":
            file["size"] *= scale
            value *= Fraction(scale) if name == "sum" else 1
        side, beyond = ("upper", 0.999999) if claim == "cohesion" else ("lower", 1.000001)
        assert status(file | {side: str(value)}) == 0, file
        assert status(file | {side: float(value) * beyond}) == 1, file
        assert status(file | {"value": str(value)}) == (4 if name in NEED_PARTS else 0), file


@pytest.mark.parametrize("loss", LOSSES)
def test_the_value_of_an_instance(loss):
    for seed in seeds(2):
        file = random_claim(seed, "instance-value", loss, largest=6)
        assert verify(file | {"lower": 1}).value == str(solved(file)[0]), file


LINE = {"format": 2, "claim": "clustering-ratio", "axiom": "core", "losses": ["max"], "k": 2}
LINE |= {"points": [0, 1, 10, 13], "labels": [0, 1, 0, 1], "value": 10}
ARROWS = {key: entry for key, entry in LINE.items() if key != "points"}
ARROWS |= {"distances": [[0, 1, 4, 9], [2, 0, 9, 6], [50, 9, 0, 9], [9, 9, 9, 0]], "value": 3}
VALUE = {key: entry for key, entry in ARROWS.items() if key != "labels"}
VALUE |= {"claim": "instance-value", "value": 1}
SEMI = LINE | {"losses": ["semi-centroid:1/2"], "centers": [[5], [7]], "candidates": [[1], [11]]}
SEMI |= {"value": "15/2", "coalition": [0, 1]}
PAIR = {"format": 2, "claim": "cohesion", "losses": ["sum"], "size": 2, "points": [0, 2, 10, 13]}
MANY = PAIR | {"points": [3 * x for x in range(40)], "coalition": [0, 1]}
LIE = {"format": 2, "claim": "misreport", "k": 1, "agent": 3, "report": 4, "value": 2}
LIE |= {"points": [0, 4, 7, 10, 14]}
TIED = {"format": 2, "claim": "centers-ratio", "axiom": "prf-ii", "k": 2, "points": [0, 2]}
TIED |= {"weights": [2, 2], "centers": [[0], [2]], "candidates": [[0], [1], [1], [2]], "value": 2}
HALVES = LINE | {"k": 1, "labels": [0, 0, 0], "points": [0, 1, 100], "weights": [0.1, 0.2, 0.3]}


@pytest.mark.parametrize(
    "file, expected, words",
    [
        (LINE, 0, "n = 4, k = 2, quota 2; checked in exact arithmetic."),
        (LINE | {"quota": "hare", "directed": False, "found_by": "x", "notes": {}}, 0, "is 10."),
        (LINE | {"quota": "droop", "k": 3}, 0, "Droop quota 2"),
        (LINE | {"quota": 3, "value": 1}, 0, "quota 3"),
        (LINE | {"quota": 1}, 1, "is above"),
        (
            LINE | {"points": [*range(40)], "labels": [0, 1] * 20, "quota": 41, "value": 1},
            0,
            "is 1.",
        ),
        (LINE | {"weights": [5e6, 5e6, 1, 2]}, 0, "quota 5000002"),
        (LINE | {"weights": [5e6 + 3, 5e6, 1, 2]}, 1, "is above"),
        (LINE | {"weights": [10**30] * 4}, 0, f"4 rows of total weight {4 * 10**30}"),
        (LINE | {"weights": [1, 1, 1, 0], "labels": [0, 1, 0, 2], "value": 1}, 0, "is 1."),
        (TIED, 0, "prf-ii ratio is 2."),
        (TIED | {"axiom": "prf-iii"}, 0, "prf-iii ratio is 2."),
        (TIED | {"axiom": "prf"}, 1, "is 1"),
        (ARROWS | {"directed": True}, 0, "directed distances"),
        (ARROWS, 1, "differs from column"),
        (ARROWS | {"directed": True, "claim": "algorithm-ratio"}, 1, "triangle inequality"),
        (VALUE | {"directed": True}, 0, "is 1."),
        (SEMI | {"coalition_center": 0}, 0, "is 15/2."),
        (SEMI | {"coalition_center": 1}, 1, "the coalition gains 5/4,"),
        (PAIR | {"value": 2}, 0, "most cohesive cluster under sum loss is 2."),
        (PAIR | {"value": 3, "coalition": [2, 3]}, 1, "is 2"),
        (PAIR | {"value": 2, "coalition": [2, 3]}, 1, "in the coalition is 3"),
        (PAIR | {"value": 0, "coalition": [2]}, 1, "under the size"),
        (PAIR | {"losses": ["max"], "points": [[0, 0], [1, 1]], "value": "sqrt(2)"}, 0, "exact"),
        (MANY | {"value": 3}, 4, "lower bound is not checked"),
        (MANY | {"lower": 0, "upper": 4}, 0, "at most 3."),
        (MANY | {"lower": 4}, 1, "is at most 3"),
        (MANY | {"lower": 2}, 2, "unchecked"),
        # In floats 0.1 + 0.2 is above 0.3, and 0.3 is below half of the total. Both are ties.
        (HALVES | {"quota": "droop", "value": 1}, 0, "of the Droop quota as ties"),
        (HALVES | {"k": 2, "value": "inf"}, 0, "is inf"),
        (HALVES | {"k": 2, "weights": [0.1, 0.2, 0.3 - 1e-11], "value": 99}, 0, "is 99"),
        (HALVES | {"losses": ["average"], "value": 1}, 2, "any part of a row"),
        (LINE | {"exempt": [0]}, 4, "'exempt' may change the claim"),
        (LINE | {"weight": [1] * 4}, 2, "a slip for 'weights'"),
        (LINE | {"weights": [1, 1, 1]}, 2, "weights needs a number for each row"),
        (LINE | {"weights": None}, 2, "weights needs a number for each row"),
        (LINE | {"weights": [1, 1, 1, -1]}, 2, "negative"),
        (LINE | {"weights": [1, 1, 1, "inf"]}, 2, "infinite"),
        (LINE | {"weights": [1, 1, 1, True]}, 2, "not a number"),
        (LINE | {"weights": [1, 1, 1, math.nan]}, 2, "not a number"),
        (LINE | {"weights": [0] * 4}, 2, "are zero"),
        (LINE | {"weights": [1] * 4, "counts": [1] * 4}, 2, "not both"),
        (LINE | {"weights": [1, 0, 0, 0]}, 2, "k cannot be 2"),
        (LINE | {"weights": [1e20, 0.5, 1, 1], "quota": 1}, 2, "lost in the rounding"),
        (
            PAIR | {"points": [0, 1e300], "weights": [1e10] * 2, "coalition": [0, 1], "value": 1},
            2,
            "range",
        ),
        (LINE | {"coalition": [0, 1], "coalition_weights": [1]}, 2, "for each member"),
        (LINE | {"coalition": [0, 1], "coalition_weights": [1, 0.5]}, 2, "only whole parts"),
        (LINE | {"coalition": [0], "coalition_weights": [2]}, 1, "more of 0 than there is"),
        (LINE | {"coalition": [0, 1], "weights": [2, 0, 1, 1]}, 1, "1 has no weight"),
        (LINE | {"coalition": [0, 1], "coalition_weights": [1, 2], "weights": [2] * 4}, 1, "under"),
        (LINE | {"quota": "imperiali"}, 2, "must be a number, not 'imperiali'"),
        (LINE | {"quota": None}, 2, "must be a number, not None"),
        (LINE | {"quota": 0.5}, 2, "1 or more"),
        (LINE | {"quota": "inf"}, 2, "finite"),
        (LINE | {"directed": True}, 2, "only distances"),
        (ARROWS | {"directed": "no"}, 2, "true or false"),
        (LINE | {"losses": ["quantile:0"]}, 2, "above 0"),
        (LINE | {"losses": ["quantile:1.5"]}, 2, "from 0 to 1"),
        (LINE | {"losses": ["quantile"]}, 2, "from 0 to 1"),
        (LINE | {"losses": ["sum:2"]}, 2, "unknown loss"),
        (LINE | {"losses": ["semi-centroid:0.5"]}, 2, "candidates are missing"),
        (LINE | {"centers": [0, 1]}, 2, "semi-centroid loss only"),
        (SEMI, 2, "lacks 'coalition_center'"),
        (SEMI | {"coalition_center": 2}, 2, "coalition_center cannot be 2"),
        (SEMI | {"labels": [0, 1, 0, -1], "k": 3}, 2, "with 2 centers, a label cannot be -1"),
        (SEMI | {"centers": [0, 1, 2]}, 2, "from 1 to k centers"),
        (TIED | {"candidates": []}, 2, "candidates is empty"),
        (VALUE | {"weights": [0.5] * 4}, 2, "not whole"),
        (
            VALUE | {"losses": SEMI["losses"], "candidates": [[1] * 4], "distances": [[0] * 4] * 4},
            0,
            "one metric",
        ),
        (PAIR | {"value": 2, "size": 5}, 2, "more than all"),
        (PAIR | {"value": 2, "size": 0}, 2, "above 0"),
        (PAIR | {"value": 2, "losses": ["max", "sum"]}, 2, "one loss"),
        (PAIR | {"value": 2, "quota": 3}, 2, "takes no 'quota'"),
        (LIE | {"weights": [1, 1, 1, 1, 0]}, 2, "takes no 'weights'"),
        (LIE | {"counts": [1, 1, 1, 1, 0]}, 0, "is 2."),
        *(
            (LINE | {"format": 1, key: entry}, 2, f"'{key}' needs format 2")
            for key, entry in [("quota", "hare"), ("weights", [1] * 4), ("directed", False)]
        ),
        (LINE | {"format": 1, "coalition_weights": []}, 2, "needs format 2"),
        (LINE | {"format": 1, "coalition_center": 0}, 2, "needs format 2"),
        (LINE | {"format": 1, "centers": [0], "weight": 3}, 0, "keys: 'centers', 'weight'."),
    ],
)
def test_the_status_and_its_cause(saved, capsys, file, expected, words):
    got = main(["verify", str(saved(json.dumps(file), "claim.json"))])
    assert words in "".join(capsys.readouterr()) and got == expected


def test_lists_weights_and_candidates(saved, capsys):
    file = SEMI | {"weights": [1.5, 1, 1.5, 1], "coalition": []}
    assert main(["verify", str(saved(json.dumps(file), "a.json")), "--list", "--latex"]) == 0
    output = capsys.readouterr().out
    assert "{0×1.5, 2×1.5} {1, 3}: {0×1.5, 1}@0 gains 15/2" in output and "0 & 1.5 & 0" in output


@pytest.mark.parametrize(
    "fields, cause",
    [
        ({"format": 1, "weights": [1, 2, 1, 1]}, "'weights' needs format 2"),
        ({"weights": [1, 2]}, "one weight for each"),
        ({"weights": [1] * 4, "counts": [1] * 4}, "not both"),
        ({"quota": "imperiali"}, "unknown quota"),
        ({"quota": "1/2"}, "from 1 up"),
        ({"directed": 1}, "true or false"),
        ({"directed": True}, "only"),
    ],
)
def test_a_malformed_setting_does_not_open_as_data(saved, fields, cause):
    with pytest.raises(pf.InputError, match=cause):
        pf.load_dataset(saved(json.dumps(LINE | fields), "a.json"))
