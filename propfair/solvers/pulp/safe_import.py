"""PuLP, imported so that OR-Tools still works in this process."""

from contextlib import suppress
from importlib import import_module, metadata, util

# PuLP loads highspy if it can, and after highspy 1.15 OR-Tools no longer loads. In the other order
# it is highspy that fails to load, which PuLP tolerates.
with suppress(ImportError):
    if util.find_spec("highspy") and metadata.version("highspy").startswith("1.15."):
        import_module("ortools.sat.python.cp_model_helper")

pulp = import_module("pulp")
