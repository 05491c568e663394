"""The referee's checker: `python -I THIS_FOLDER FILE` confirms or refutes a certificate.

It needs only the standard library and shares no code with the solvers. Start at checker.py, which
names the file for each kind of claim. The definitions are in losses.py, cluster_axioms.py and
center_axioms.py, and quota.py says when a group is entitled.
"""

from .checker import REFUTED, Confirmation, main, verify
from .reading import Refused, Refuted, number, read

__all__ = ["REFUTED", "Confirmation", "Refused", "Refuted", "main", "number", "read", "verify"]
