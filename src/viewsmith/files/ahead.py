"""Working ahead in threads, so that decoding, networks and encoding overlap."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import islice, repeat, takewhile
from typing import Any

import cv2

MOST_WORKERS = 4
"""More would only wait for the interpreter's lock."""
_END: Any = object()


@contextmanager
def read_ahead[T](items: Iterable[T], depth: int = 6) -> Iterator[Iterator[T]]:
    """The thread has ended when the block does, so the source can then be closed."""
    with _started(lambda source: next(source, _END), repeat(iter(items)), 1, depth) as futures:
        yield takewhile(lambda item: item is not _END, (future.result() for future in futures))


@contextmanager
def one_opencv_thread() -> Iterator[None]:
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        yield
    finally:
        cv2.setNumThreads(threads)


@contextmanager
def in_parallel[T, R](work: Callable[[T], R], items: Iterable[T]) -> Iterator[Iterator[Future[R]]]:
    """Yield the results' futures in order. Small pictures gain far more from a core each than from sharing all."""
    torch = sys.modules.get("torch")  # not imported, as flat views need none
    cores = torch.get_num_threads() if torch else cv2.getNumberOfCPUs()
    workers = min(cores, MOST_WORKERS)
    with ExitStack() as stack:
        stack.enter_context(one_opencv_thread())
        if torch:
            stack.callback(torch.set_num_threads, cores)
            torch.set_num_threads(cores // workers)
        yield stack.enter_context(_started(work, items, workers, workers + 1))


def mapped[T, R](work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    with in_parallel(work, items) as futures:
        return [future.result() for future in futures]


@contextmanager
def _started[T, R](
    work: Callable[[T], R], items: Iterable[T], workers: int, depth: int
) -> Iterator[Iterator[Future[R]]]:
    def in_order() -> Iterator[Future[R]]:
        futures = (threads.submit(work, item) for item in items)
        pending = deque(islice(futures, depth))
        while pending:
            pending.extend(islice(futures, 1))
            yield pending.popleft()

    threads = ThreadPoolExecutor(workers)
    try:
        yield in_order()
    finally:
        threads.shutdown(cancel_futures=True)
