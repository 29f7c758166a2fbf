"""Timing shared by the benchmarks. Run them on an idle machine."""

import statistics
import subprocess
import sys
import time
from typing import NamedTuple

# A small process starts the command, as a child's peak memory begins at its parent's.
STARTER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


class Finished(NamedTuple):
    seconds: float
    peak_mb: float
    lines: list[str]


def process(*arguments, folder=None):
    """Run Python with these arguments."""
    line = [sys.executable, "-c", STARTER, sys.executable, *map(str, arguments)]
    done = subprocess.run(line, capture_output=True, text=True, cwd=folder)
    if done.returncode:
        raise RuntimeError(done.stderr)
    *lines, last = done.stdout.splitlines()
    return Finished(*map(float, last.split()), lines)


def viewsmith(*arguments, folder=None):
    return process("-m", "viewsmith", *arguments, folder=folder)


def seconds(*jobs, rounds=3, warm_up=True):
    """Return each job's median time. They take turns, so that a slow spell touches all alike."""
    times = [[] for _ in jobs]
    for _ in range(rounds + warm_up):
        for job, taken in zip(jobs, times, strict=True):
            start = time.perf_counter()
            job()
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken[warm_up:]) for taken in times]


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells):
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def ratio_row(title, count, slow, *ours):
    """Each time is for `count` things. The yardstick's comes first."""
    row(title, f"{count / slow:.3g}", *(f"{count / taken:.3g} ({slow / taken:.1f}×)" for taken in ours))
