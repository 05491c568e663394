"""What editors, mypy and readers of the docs see of the package."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import propfair as pf

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
PROGRAM = """import propfair as pf
reveal_type(pf.audit_core([0, 1], [0, 1], loss="max").ratio)
reveal_type(pf.audit_prf([0, 1], [[0]], time_limit=1).coalition)
pf.audit_core([0, 1], [0, 1], los="max")
pf.audit_fjr([0, 1], [0, 1], k="two")
pf.audit_cor
"""


def test_mypy_sees_the_type_of_every_public_name(tmp_path, monkeypatch):
    api = pytest.importorskip("mypy.api")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MYPYPATH", str(ROOT))
    Path("user.py").write_text(PROGRAM + "".join(f"reveal_type(pf.{x})\n" for x in pf.__all__))
    # Reading the other libraries would take most of the time.
    Path("mypy.ini").write_text(
        "[mypy]\nno_site_packages = true\nignore_missing_imports = true\nfollow_imports = silent\n"
    )
    lines = api.run(["user.py"])[0].splitlines()
    ratio, coalition, *names = re.findall(r'Revealed type is "(.*)"', "\n".join(lines))
    assert (ratio + " " + coalition).replace("builtins.", "") == "float list[int]"
    for name, seen in zip(pf.__all__, names, strict=True):
        assert seen.startswith("def (") and not seen.startswith("def (*Any, **Any)"), (name, seen)
    errors = [(line.split(":")[1], line.split()[-1]) for line in lines if ": error: " in line]
    assert errors == [("4", "[call-arg]"), ("5", "[arg-type]"), ("6", "[attr-defined]")]


def test_importing_the_package_imports_no_numpy():
    code = "import sys, propfair; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_imports_only_public_names(page):
    text = page.read_text(encoding="utf-8")
    assert re.findall(r"(?:from|import) propfair\.(?!verify import|verify$)\S+", text, re.M) == []
    taken = re.findall(r"\w+(?: as \w+)?", " ".join(re.findall(r"from propfair import (.*)", text)))
    assert {name.split()[0] for name in taken} <= {*pf.__all__, "verify"}
