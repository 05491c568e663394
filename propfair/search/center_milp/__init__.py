"""Instances on which every choice of centers is far from PF, by integer programming.

docs/center-values.md has the method. Start at `climb.center_instances`.
"""

from propfair.search.center_milp.climb import center_instances
from propfair.search.center_milp.request import CenterInstance

__all__ = ["CenterInstance", "center_instances"]
