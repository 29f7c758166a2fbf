"""Reading ahead in a thread, so that decoding overlaps the work on what was decoded."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")
_END: Any = object()


@contextmanager
def read_ahead(items: Iterable[T], depth: int = 6) -> Iterator[Iterator[T]]:
    """The thread has ended when the block does, so the source can then be closed."""
    source = iter(items)

    def in_order() -> Iterator[T]:
        pending = deque(thread.submit(next, source, _END) for _ in range(depth))
        while (item := pending.popleft().result()) is not _END:
            pending.append(thread.submit(next, source, _END))
            yield item

    with ThreadPoolExecutor(1) as thread:
        yield in_order()
