"""Files keep their permissions, and output that cannot be written is reported."""

import os
import stat
import subprocess
import sys

import pytest

import propfair as pf
from propfair.atomic import replacing
from propfair.cli.main import main

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs modes and pipes")
full_disk = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
buffering = pytest.mark.parametrize("unbuffered", ["", "1"], ids=["at the end", "midway"])


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o666, 0o400], ids=oct)
def test_overwriting_keeps_the_mode_and_the_scratch_file_is_private(mode, tmp_path):
    path = tmp_path / "result.json"
    path.touch()
    path.chmod(mode)
    with replacing(path) as scratch:
        assert mode_of(scratch) & 0o077 == 0
    pf.audit_core([0, 1, 10, 13], [0, 1, 0, 1], solver="brute").save(path)
    assert (mode_of(path), list(tmp_path.iterdir())) == (mode, [path])
    assert "core" in path.read_text()


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_a_new_table_gets_the_usual_mode_and_an_old_one_keeps_its_own(name, tmp_path):
    data, out = tmp_path / "x.csv", tmp_path / name
    data.write_text("x\n0\n1\n10\n13\n")
    command = ["cluster", str(data), "-k", "2", "--with", "greedy-capture", "--out", str(out)]
    assert (main(command), mode_of(out)) == (0, mode_of(data))
    out.chmod(0o600)
    assert (main(command), mode_of(out)) == (0, 0o600)


def test_overwriting_keeps_the_owner_and_the_group(tmp_path):
    if os.getuid() != 0:
        pytest.skip("only the superuser can give a file away")
    path = tmp_path / "file"
    path.touch()
    os.chown(path, 1234, 5678)
    with replacing(path) as scratch:
        scratch.write_text("new")
    assert (path.stat().st_uid, path.stat().st_gid) == (1234, 5678)


def run(unbuffered="", stderr=subprocess.PIPE, **options):
    command = [sys.executable, "-m", "propfair.cli.main", "gallery"]
    environment = os.environ | {"PYTHONUNBUFFERED": unbuffered}
    result = subprocess.run(command, env=environment, stderr=stderr, text=True, **options)
    return result.returncode, result.stderr


@full_disk
@buffering
def test_a_full_disk_gives_one_line_and_exit_2(unbuffered):
    with open("/dev/full", "w") as full:
        assert run(unbuffered, stdout=full) == (2, "error: No space left on device\n")
        assert run(unbuffered, stdout=full, stderr=full) == (2, None)


@buffering
def test_a_closed_pipe_is_silent_and_is_no_verdict(unbuffered):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as pipe:
        assert run(unbuffered, stdout=pipe) == (141, "")


def test_standard_output_may_be_closed_from_the_start():
    assert run(preexec_fn=lambda: os.close(1)) == (0, "")
