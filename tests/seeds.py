"""How many seeded cases a property test runs. PROPFAIR_CASES=20 runs twenty times as many."""

import os


def seeds(count, start=0):
    return range(start, start + count * int(os.environ.get("PROPFAIR_CASES", "1")))
