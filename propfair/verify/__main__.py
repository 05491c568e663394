"""Runs this folder as a package, wherever it was copied and whatever it is called."""

import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

if __name__ == "__main__":
    spec = spec_from_file_location("referee", Path(__file__).with_name("__init__.py"))
    assert spec and spec.loader
    referee = sys.modules["referee"] = module_from_spec(spec)
    spec.loader.exec_module(referee)
    sys.exit(referee.main(sys.argv[1:]))
