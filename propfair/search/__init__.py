"""The search for instances on which fairness fails."""

from propfair.search.driver import find_counterexample
from propfair.search.result import Counterexample

__all__ = ["Counterexample", "find_counterexample"]
