"""The faults of scripts/planted_faults.py still fit the source."""

from pathlib import Path
from runpy import run_path

import pytest

ROOT = Path(__file__).parent.parent
FAULTS = run_path(str(ROOT / "scripts" / "planted_faults.py"))["FAULTS"]


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.name)
def test_a_fault_has_one_place_and_is_valid_python(fault):
    source = (ROOT / "propfair" / fault.file).read_text(encoding="utf-8")
    assert source.count(fault.old) == 1
    compile(source.replace(fault.old, fault.new), fault.file, "exec")
