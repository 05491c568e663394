"""How soon the search reaches known values from scratch: `python benchmarks/search.py`.

Each run is the command in a new process, on all cores, stopped as soon as the target is passed.
The first run after an install includes compilation.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LIMIT, SEEDS = 40, range(5)
TARGETS = [  # the options, and the value to pass
    ("--axiom core --loss average -n 10 -k 2", 1.49),
    ("--axiom core --loss max -n 9 -k 3", 1.148),
    ("--axiom fjr --loss both -n 8 -k 2", 1.2),
    ("--with greedy-capture --loss max -n 8 -k 2", 0.95 * 2),
    ("--with greedy-capture --loss average -n 8 -k 2", 0.95 * 5),
    ("--with greedy-capture --loss average -n 12 -k 2", 0.95 * 9),
    ("--with sear --axiom pf -n 6 -k 3 --candidates 6", 2.37),
    ("--axiom pf -n 6 -k 3 --candidates 6", 1.9999),  # `--exceeds` is strict, and 2 is the mark
    ("--axiom core --loss sum -n 8 -k 2", 1.7),
    ("--axiom core --loss semi-centroid:0.5 -n 6 -k 3", 1.41),
    ("--axiom core --loss semi-centroid:0.5 -n 6 -k 3 --candidates 3 --space dual", 1.6),
    ("--axiom core --loss max -n 6 -k 3 --space directed", 100),
    ("--axiom prf-iii -n 4 -k 2 --candidates 4", 1.99),
]


def propfair(*arguments):
    command = [sys.executable, "-m", "propfair.cli.main", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def cpu_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def run(options, target, seed):
    """The confirmed value, the seconds on the clock, and the CPU seconds."""
    with tempfile.TemporaryDirectory() as folder:
        out, clock, cpu = Path(folder, "find.json"), time.perf_counter(), cpu_seconds()
        limits = ["--exceeds", target, "--seed", seed, "--time-limit", LIMIT, "--out", out]
        result = json.loads(propfair("search", *options.split(), *limits, "--json", *sys.argv[1:]))
        clock, cpu = time.perf_counter() - clock, cpu_seconds() - cpu
        if result["certificate"]:
            propfair("verify", out)
    return float(result["value"]), clock, cpu


if __name__ == "__main__":
    print(f"| search | target | seeds within {LIMIT} s | lowest value | seconds | most CPU s |")
    print("|---|---|---|---|---|---|")
    for options, target in TARGETS:
        values, clocks, cpus = zip(*(run(options, target, seed) for seed in SEEDS), strict=True)
        reached = sum(v > target and t <= LIMIT for v, t in zip(values, clocks, strict=True))
        print(
            f"| `{options}` | {target:g} | {reached} of {len(SEEDS)} | {min(values):.4f} "
            f"| {min(clocks):.1f} to {max(clocks):.1f} | {max(cpus):.1f} |",
            flush=True,
        )
