"""Timing shared by the benchmarks. Run them on an idle machine."""

import statistics
import time


def seconds(*jobs, rounds=3):
    """Return each job's median time. They take turns, so that a slow spell touches all alike."""
    times = [[] for _ in jobs]
    for _ in range(rounds + 1):
        for job, taken in zip(jobs, times, strict=True):
            start = time.perf_counter()
            job()
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken[1:]) for taken in times]


def compare(title, count, unit, plain, ours, rounds=3):
    slow, fast = seconds(plain, ours, rounds=rounds)
    print(f"{title}: {count / fast:.3g} {unit}/s against {count / slow:.3g}, {slow / fast:.2f}×", flush=True)
