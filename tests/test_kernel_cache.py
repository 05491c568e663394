"""A cached kernel is used only while it is whole and up to date."""

import importlib
import os
import subprocess
import sys

import numba
import pytest

from propfair import compiled

SOURCES = {
    "__init__": "",
    "report": "TITLE = 'a'",
    "constants": """
import numpy as np
from typing import NamedTuple
FACTOR = 2
OFFSET = 100
TABLE = np.zeros(5000, np.int64)
TABLE[2500] = 1000
UNUSED = 1
class Pair(NamedTuple):
    left: int; right: int
""",
    "inner": """
from numba import int64
from numba.extending import intrinsic
from propfair.compiled import lean_step
from tiny.constants import FACTOR

@intrinsic
def bits(context, word):
    return int64(int64), lambda context, builder, signature, words: builder.ctpop(words[0])

@lean_step
def scaled(x, extra=0):
    return FACTOR * x + extra + bits(7)
""",
    "middle": """
from propfair.compiled import step
from tiny.inner import scaled

@step
def shifted(x):
    return scaled(x) + 10
""",
    "top": """
import tiny.constants
from propfair.compiled import kernel
from tiny import report
from tiny.constants import TABLE
from tiny.middle import shifted

@kernel
def total(pair):
    return shifted(pair.left) + tiny.constants.OFFSET + TABLE[2500]
""",
}
VALUE = 2 * 1 + 3 + 10 + 100 + 1000


class Package:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        for name, source in SOURCES.items():
            (folder / f"{name}.py").write_text(source)

    def edit(self, name, old, new):
        """Change a file and keep its time, as an installer may."""
        path = self.folder / f"{name}.py"
        before = path.stat()
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def forget(self):
        for name in [name for name in sys.modules if name.partition(".")[0] == "tiny"]:
            del sys.modules[name]

    def load(self):
        self.forget()
        return importlib.import_module("tiny.top").total

    def run(self, total=None, pair=(1, 5)):
        """The kernel's value after a fresh import, and whether it had to be compiled."""
        total = total or self.load()
        return total(sys.modules["tiny.constants"].Pair(*pair)), not total.stats.cache_hits

    def files(self):
        return sorted(self.folder.glob("__pycache__/*.nb?"))


@pytest.fixture
def package(tmp_path, monkeypatch):
    package = Package(tmp_path / "tiny")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    yield package
    package.forget()


@pytest.mark.parametrize(
    ("name", "old", "new", "change"),
    [
        ("top", "+ TABLE", "- TABLE", -2000),
        ("middle", "+ 10", "+ 20", 10),
        ("inner", "+ bits", "- bits", -6),
        ("inner", "extra=0", "extra=4", 4),
        ("inner", "ctpop", "not_", -11),
        ("constants", "FACTOR = 2", "FACTOR = 3", 1),
        ("constants", "OFFSET = 100", "OFFSET = 200", 100),
        ("constants", "= 1000", "= 3000", 2000),
        ("constants", "left: int; right: int", "right: int; left: int", 8),
    ],
)
def test_a_change_to_anything_a_kernel_draws_on_recompiles_it(package, name, old, new, change):
    assert package.run() == (VALUE, True)
    package.edit(name, old, new)
    assert package.run() == (VALUE + change, True)
    assert package.run() == (VALUE + change, False)


def test_other_edits_recompile_nothing(package):
    package.run()
    package.edit("report", "'a'", "'b'")
    package.edit("constants", "UNUSED = 1", "UNUSED = 2")
    package.edit("top", "@kernel", "# a comment\n@kernel")
    assert package.run() == (VALUE, False)


def test_other_compiler_options_recompile(package, monkeypatch):
    package.run()
    monkeypatch.setitem(compiled._OPTIONS, "error_model", "python")
    assert package.run() == (VALUE, True)


def test_a_process_from_before_an_upgrade_leaves_no_stale_kernel(package):
    old = package.load()
    package.edit("middle", "+ 10", "+ 20")
    assert package.run(old) == (VALUE, True)
    assert package.run() == (VALUE + 10, True)


def test_outdated_files_are_deleted_and_other_signatures_stay(package):
    package.run()
    package.run(pair=(1, 0.5))
    assert len(package.files()) == 2
    python = "py{}{}".format(*sys.version_info)
    for ending in "nbi", "1.nbc":  # as Numba itself names them
        (package.folder / f"__pycache__/top.total-8.{python}.{ending}").touch()
    package.edit("middle", "+ 10", "+ 20")
    package.run()
    assert len(package.files()) == 1


def test_a_damaged_file_is_rebuilt(package):
    package.run(pair=(1, 0.5))
    (another,) = package.files()
    package.run()
    (path,) = set(package.files()) - {another}
    whole = path.read_bytes()
    code = whole.index(b"\x7fELF") + 200 if b"\x7fELF" in whole else len(whole) // 2
    garbled = whole[:code] + bytes([whole[code] ^ 1]) + whole[code + 1 :]
    for damaged in b"", whole[: len(whole) // 2], garbled, another.read_bytes():
        path.write_bytes(damaged)
        assert package.run() == (VALUE, True)
        assert package.run() == (VALUE, False)


def test_a_file_that_cannot_be_read_or_written_only_costs_time(package):
    package.run()
    (path,) = package.files()
    path.unlink()
    path.mkdir()  # unlike a mode, this stops the superuser too
    assert package.run() == (VALUE, True)


def test_every_kernel_has_the_same_key_in_every_process():
    code = """
import importlib, pathlib, propfair
from propfair.kernel_cache import fingerprint
root = pathlib.Path(propfair.__file__).parent
for path in sorted(root.rglob("*.py")):
    if "@kernel" in path.read_text(encoding="utf-8"):
        name = ".".join(path.relative_to(root.parent).with_suffix("").parts)
        for value in vars(importlib.import_module(name)).values():
            if hasattr(getattr(value, "_cache", None), "settings"):
                print(value.__name__, fingerprint((value, value._cache.settings)))
"""
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": seed}, text=True
        )
        for seed in "12"
    )
    assert first == second != ""
