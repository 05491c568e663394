"""Shows that a faulty solver cannot get a false bound past the checker. planted_faults.py runs it.

As a pytest plugin in the faulty tree, it saves the last audits before a test fails, with the proofs
that the faulty code makes. As a script in the sound tree, it audits them again and counts.
"""

import pickle
import sys
import warnings
from collections import deque
from contextlib import suppress
from functools import wraps
from pathlib import Path

import pytest

from propfair.audit import cohesion
from propfair.audit.center_axiom import CenterAxiom
from propfair.audit.label_axiom import Axiom
from propfair.effort import Effort
from propfair.verify import Refused, Refuted, verify

results = deque(maxlen=6)


def remembered(function):
    @wraps(function)
    def run(*arguments):
        results.append(found := function(*arguments))
        return found

    return run


def pytest_configure():
    Axiom.solve = remembered(Axiom.solve)
    CenterAxiom.audit_placement = remembered(CenterAxiom.audit_placement)
    cohesion.most_cohesive = remembered(cohesion.most_cohesive)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    results.clear()
    try:
        return (yield)
    except (Exception, pytest.fail.Exception):
        saved = [(result, certificate_of(result)) for result in list(results)]
        with suppress(AttributeError, pickle.PicklingError):  # a test's own loss has no proof
            Path("last_audits.pickle").write_bytes(pickle.dumps(saved))
        raise


def certificate_of(result):
    """None if the faulty code finds no proof of the bound, or notices that it is false."""
    with warnings.catch_warnings(action="error"), suppress(Exception):
        return result.certificate(time_limit=10)


def is_false(result):
    effort = Effort.start()
    if isinstance(result, cohesion.Cohesion):
        size = cohesion.size_in_copies(result.instance, result.size)
        return cohesion.most_cohesive(result.instance, size, result.loss, effort).upper < (
            result.lower * (1 - 2e-8)
        )
    axiom, subject = result.definition, result.subject
    quota = subject.quota  # made afresh, since the faulty code has left its sizes in it
    vars(subject)["quota"] = type(quota).of(subject.instance, quota.k, quota.rule)
    if isinstance(axiom, Axiom):
        sound = axiom.solve(subject, result.loss_definition, effort, None)
    else:
        sound = axiom.audit_placement(subject, effort, None)
    upper = result.interval.upper
    return sound.interval.lower > (upper if sound.instance.exact else upper * (1 + 2e-8))


def is_confirmed(file):
    with suppress(Refused, Refuted):
        return file is not None and verify(file).status == 0
    return False


if __name__ == "__main__":
    false = [file for x, file in pickle.loads(Path(sys.argv[1]).read_bytes()) if is_false(x)]
    print(len(false), sum(map(is_confirmed, false)))
