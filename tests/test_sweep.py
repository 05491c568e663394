"""Sweeps of the search over sizes and losses."""

import json
import math
import signal
from fractions import Fraction
from types import SimpleNamespace
from unittest import mock

import pandas as pd
import pytest

import propfair as pf
from propfair import clock
from propfair.cli import ranges, sweeping
from propfair.cli.main import main
from propfair.studies.sweep_plan import SweepPlan
from propfair.studies.sweep_result import Step


class Script:
    """A search on a clock of its own. From a start it finds `warm[n]`, and otherwise `cold[n]`."""

    def __init__(self, monkeypatch):
        self.warm, self.cold, self.calls, self.now, self.stop_at = {}, {}, [], 0.0, None
        monkeypatch.setattr(clock, "now", lambda: self.now)
        monkeypatch.setattr(SweepPlan, "search", self.search)
        monkeypatch.setattr(pf.Sweep, "plot", lambda *_: None)

    def search(self, at, time_limit, start=None, **_):
        if not time_limit:
            return None
        began = start and start["value"]
        self.calls.append((at, began, time_limit))
        self.now += time_limit
        if at == self.stop_at:
            self.stop_at = None
            signal.raise_signal(signal.SIGINT)
        value, agents = (self.warm if start else self.cold).get(at, (1, 0))
        found = {"value": value, "fraction": None, "ruled_out": []}
        found["best"] = SimpleNamespace(file={"value": value})
        return SimpleNamespace(**found, instance=SimpleNamespace(population=agents))

    def starts(self):
        calls, self.calls = self.calls, []
        return [(at, began) for at, began, _ in calls]


@pytest.fixture
def script(monkeypatch):
    return Script(monkeypatch)


def test_each_size_starts_from_its_neighbour_and_the_time_is_for_all(script):
    script.cold, script.warm = {6: (3, 6), 10: (6, 10)}, {8: (5, 7)}
    found = pf.sweep(n=[10, 6, 8, 12, 8], time_limit=48)
    assert found.columns["value"] == [3, 5, 6, 6] and found.columns["agents"] == [6, 7, 10, 10]
    assert found.columns["seconds"] == [12] * 4 and script.now == 48
    up = [(6, None), (8, 3), (8, 5), (10, 5), (10, None), (12, 6), (12, None)]
    down = [(12, 6), (12, None), (10, 6), (10, None), (8, 6), (8, None), (6, 5), (6, None)]
    assert script.starts() == up + down


def test_a_find_counts_at_just_the_sizes_that_have_room_for_it(script):
    script.cold = {12: (4, 7)}
    assert pf.sweep(n=[6, 8, 12, 14]).columns["value"] == [1, 4, 4, 4]
    script.cold, script.warm = {8: (4, 8)}, {6: (4, 6)}
    assert pf.sweep(n=[6, 8]).columns["agents"] == [6, 6]


def test_a_finer_rounding_does_not_keep_fresh_instances_away(script):
    script.cold, script.warm = {6: (3, 6)}, {8: (3.001, 6)}
    pf.sweep(n=[6, 8])
    assert script.starts()[:3] == [(6, None), (8, 3), (8, None)]


def test_a_find_under_one_loss_is_only_a_start_under_the_next(script):
    script.cold = {"max": (2, 5)}
    assert pf.sweep(loss=["max", "average"]).columns["value"] == [2, 1]
    assert ("average", 2) in script.starts()


def test_a_value_that_is_enough_ends_the_larger_sizes(script):
    script.cold = {6: (2, 6), 8: (4, 8)}
    found = pf.sweep(n=[6, 8, 10], exceeds=3)
    assert found.columns["value"] == [2, 4, 4] and "not searched" in str(found)
    assert 10 not in dict(script.starts())


def test_steps_that_got_no_time_say_so(script):
    text = str(pf.sweep(n=[6, 8], time_limit=0))
    assert text.count("not searched") == 2 and "time ran out" in text and "none above" not in text


def test_a_start_also_goes_to_the_first_size_that_has_room_for_it(script):
    start = {"format": 2, "claim": "instance", "points": [[0], [1]], "counts": [4, 3], "value": 9}
    pf.sweep(n=[6, 8, 10], start=start)
    assert [at for at, began in script.starts() if began == 9] == [6, 8]


def test_the_complete_search_gets_no_start(script):
    script.cold = {6: (2, 6)}
    pf.sweep(n=[6, 8], method="complete")
    assert {began for _, began in script.starts()} == {None}


def test_ctrl_c_keeps_what_is_done_and_the_same_call_goes_on(script, tmp_path):
    script.cold, script.warm, script.stop_at = {6: (3, 6)}, {8: (5, 8), 10: (7, 10)}, 8
    stopped = pf.sweep(n=[6, 8, 10], out=tmp_path)
    assert stopped.interrupted and stopped.columns["passes"] == [1, 0, 0]
    assert pd.read_csv(tmp_path / "sweep.csv").value.tolist() == [3, 5, 5]
    script.starts()
    (tmp_path / "n6.json").unlink()
    resumed = pf.sweep(n=[6, 8, 10], out=tmp_path)
    assert script.starts()[0] == (8, 5) and resumed.columns["passes"] == [2, 2, 2]

    script.cold = script.warm = {6: (2, 6)}
    assert pf.sweep(n=[6, 8, 10, 12], out=tmp_path).columns["value"] == [3, 5, 7, 7]
    assert {at for at, _ in script.starts()} == {12}
    assert pf.sweep(n=[6, 8], out=tmp_path).columns["passes"] == [4, 4]
    saved = [json.loads((tmp_path / f"n{n}.json").read_text())["value"] for n in (6, 8, 10, 12)]
    assert saved == [3, 5, 7, 7]


@pytest.mark.parametrize(
    "change",
    [{"k": 2}, {"quota": "droop"}, {"loss": "average"}, {"axiom": "fjr"}, {"space": "line"}],
)
def test_a_folder_is_not_shared_with_another_question(change, script, tmp_path):
    script.cold = {6: (3, 6)}
    pf.sweep(n=[6, 8], out=tmp_path)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(pf.InputError, match=f"differs in its {next(iter(change))}"):
        pf.sweep(n=[6, 8], out=tmp_path, **change)
    with pytest.raises(pf.InputError, match="differs in its algorithm"):
        pf.sweep("greedy-capture", n=[6, 8], out=tmp_path)
    assert before == {file: file.read_bytes() for file in tmp_path.iterdir()}


@pytest.mark.parametrize(
    ("name", "cause"), [("n8.json", "not from"), ("sweep.csv", "not from"), ("sweep.state", "dam")]
)
def test_a_file_of_the_user_is_not_replaced(name, cause, tmp_path):
    (tmp_path / name).write_text("mine")
    with pytest.raises(pf.InputError, match=cause):
        pf.sweep(n=[6, 8], out=tmp_path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_a_better_find_that_the_user_put_in_the_folder_is_not_replaced(script, tmp_path):
    script.cold = {6: (3, 6)}
    pf.sweep(n=[6, 8], out=tmp_path)
    (tmp_path / "n8.json").write_text('{"value": 9}')
    script.warm = {8: (5, 8)}
    with pytest.raises(pf.InputError, match="is not from this sweep, or has changed"):
        pf.sweep(n=[6, 8], out=tmp_path)
    assert (tmp_path / "n8.json").read_text() == '{"value": 9}'


def test_a_certificate_that_a_kill_left_behind_is_brought_up_to_date(script, tmp_path):
    script.cold = {6: (3, 6)}
    pf.sweep(n=[6, 8], out=tmp_path)
    script.warm = {8: (5, 8)}
    with mock.patch.object(Step, "save", side_effect=OSError), pytest.raises(OSError):
        pf.sweep(n=[6, 8], out=tmp_path)
    script.warm = {}
    assert pf.sweep(n=[6, 8], out=tmp_path).at(8).value == 5
    assert json.loads((tmp_path / "n8.json").read_text()) == {"value": 5}


def test_a_theorem_names_the_steps_at_which_it_holds():
    found = pf.sweep(n=range(5, 8), k=2, quota=3, workers=1)
    assert found.at(7).value == math.inf
    assert "Ruled out for n = 5, 6: With k = 2 the max-loss core is never empty" in str(found)


def test_the_command_saves_a_certificate_for_each_size(tmp_path, capsys):
    options = "--with greedy-capture --loss average -k 2 -n 6..8 --exceeds 1.5 --workers 1 --json"
    folder = tmp_path / "found"
    assert main(["search", *options.split(), "--out", str(folder), "--time-limit", "600"]) == 0
    table = json.loads(capsys.readouterr().out)["table"]
    assert table["n"] == [6, 7, 8] and min(table["value"]) > 1.5
    for n, fraction, agents in zip(table["n"], table["fraction"], table["agents"], strict=True):
        assert main(["verify", str(folder / f"n{n}.json")]) == 0
        saved = pf.load_dataset(folder / f"n{n}.json").instance
        audit = pf.audit_core(saved, pf.greedy_capture(saved, 2), k=2)
        assert audit.fraction == Fraction(fraction) and saved.n == agents <= n
    assert (folder / "sweep.png").stat().st_size > 0


def test_the_command_sweeps_a_parameter_with_candidates_and_a_start(tmp_path):
    options = "--with sear --exceeds 1.1 --workers 1 --time-limit 600 --out"
    search, first = ["search", *options.split()], str(tmp_path / "first.json")
    setting = "-n 5 -k 2 --candidates 3 --space symmetric --loss semi-centroid:0.5"
    assert main([*search, first, *setting.split()]) == 0
    again = ["--start", first, "--loss", "semi-centroid:0.25,0.75"]
    assert main([*search, str(tmp_path), *again]) == 0
    for name in ("semi-centroid:0.25", "semi-centroid:0.75"):
        path = tmp_path / f"{name.replace(':', '-')}.json"
        saved = json.loads(path.read_text())
        assert (saved["losses"], saved["space"], saved["k"]) == ([name], "symmetric", 2)
        assert main(["verify", str(path)]) == 0 and Fraction(saved["value"].replace("inf", "9")) > 1


def test_infinite_values_are_drawn_on_the_top_edge():
    found = pf.sweep(loss=["average", "max"], n=5, k=2, quota="droop", workers=1, time_limit=600)
    assert found.to_frame().value.tolist() == [math.inf] * 2
    (axes,) = found.plot().axes
    assert [*axes.lines[0].get_ydata()] == [axes.get_ylim()[1]] * 2


def test_ranges_are_read_exactly():
    assert sweeping.sizes("6..12:3, 20") == [6, 9, 12, 20] and sweeping.sizes("7") == 7
    assert ranges.counts("5-7", "-k") == [5, 6, 7]
    assert sweeping.losses("quantile:0.5") == "quantile:0.5"
    listed = ["max", "quantile:1/10", "quantile:1/5", "quantile:3/10", "quantile:2/3", "my:loss"]
    assert sweeping.losses("max,quantile:0.1..0.3,2/3,my:loss") == listed


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("-n 9..6", "-n takes"),
        ("-n 6..9:0", "-n takes"),
        ("-n 6..9:1.5", "-n takes"),
        ("-n 6..", "-n takes"),
        ("-n 1/0", "-n takes"),
        ("-n 6..999", "from 1 to 200 values"),
        ("-n 6..999999", "past the limit"),
        ("-n 6,300", "300"),
        ("-n 2..6 -k 3", "k must be"),
        ("-n 9,200 -k 9 --loss average", "too many"),
        ("-n 6,7 --loss max,average", "not of both"),
        ("--loss max,mean", "unknown loss"),
        ("--loss quantile:0.9..0.1", "--loss takes"),
        ("-n 6,7 --time-limit inf", "needs a time limit"),
        ("-n 6,7 --out find.json", "names a folder"),
        ("-n 6,7 --out no/where", "does not exist"),
        ("-n 6,7 --plot curve.gif", "cannot draw"),
        ("-n 6 --plot curve.png", "draws a sweep"),
    ],
)
def test_bad_input_is_refused_before_any_work(options, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["search", "--out", "found", *options.split()]) == 2
    assert cause in capsys.readouterr().err and not any(tmp_path.iterdir())
