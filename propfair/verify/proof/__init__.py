"""Replays a proof that no entitled group has all its losses below their limits.

steps.py runs a proof. question.py builds what it must refute, from the data alone. The rules are in
conflicts.py and counts.py, and docs/proofs.md says why each is sound.
For PRF, sites.py builds the question and windows.py has the rules.
"""
