"""Notes and progress bars, on stderr so that stdout holds results alone."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

LOG_EVERY_S = 30


def note(message: str) -> None:
    with suppress(BrokenPipeError):  # the work goes on when nobody reads its notes
        print(message, file=sys.stderr, flush=True)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float | None, str], None]]:
    """Yield `show(fraction, status)`. A terminal gets a bar with the time left, a log file an odd line."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

        text = TextColumn("{task.description}", markup=False)
        columns = text, BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
        with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(title, total=1)
            yield lambda fraction, status: bar.update(task, completed=fraction, description=f"{title} {status}")
        return
    last_time, last_fraction = time.monotonic(), None

    def show(fraction: float | None, status: str) -> None:
        nonlocal last_time, last_fraction
        last_fraction = fraction if last_fraction is None else last_fraction
        if (waited := time.monotonic() - last_time) < LOG_EVERY_S:
            return
        if fraction is not None and last_fraction is not None and fraction > last_fraction:
            left = timedelta(seconds=round(waited * (1 - fraction) / (fraction - last_fraction)))
            status = f"{status}, {fraction:.0%}, {left} left"
        note(f"{title} {status}")
        last_time, last_fraction = time.monotonic(), fraction

    yield show


def tracked[T](items: Iterable[T], title: str, total: int | None) -> Iterator[T]:
    with progress_bar(title) as show:
        for done, item in enumerate(items, 1):
            yield item
            show(min(done / total, 1) if total else None, f"{done}/{total}" if total else str(done))
