"""Work spread over threads. Pillow, NumPy and hashlib all release the interpreter lock."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Answer = TypeVar("Answer")

WORKERS = min(os.cpu_count() or 1, 16)


def in_threads(work: Callable[[Item], Answer], items: Iterable[Item]) -> Iterator[Answer]:
    """Like `map`, in order, with only a few items under way at a time so that memory stays flat."""
    with ThreadPoolExecutor(WORKERS) as pool:
        pending: deque[Future[Answer]] = deque()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * WORKERS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
