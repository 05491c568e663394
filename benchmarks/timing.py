"""How the benchmarks time a call and print a table."""

import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path


def timed(call, *, repeat_for=0.3):
    """The median wall time of the calls that fit in `repeat_for` seconds, and the last result."""
    times = []
    while not times or (sum(times) < repeat_for and len(times) < 200):
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return statistics.median(times), result


def in_new_process(function, *arguments, **options):
    """So that it has a peak memory of its own."""
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
        return fresh.submit(function, *arguments, **options).result()


def peak_memory():
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return f"{int(status['VmHWM'].split()[0]) / 2**20:.2f} GB"


def duration(seconds):
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def bounds(result):
    return f"{result.lower:.4f}" if result.optimal else f"[{result.lower:.4f}, {result.upper:.4f}]"


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))
