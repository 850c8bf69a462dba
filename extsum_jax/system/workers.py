"""Long jobs in plain Python move to all of the cores that this process may use."""

import multiprocessing
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import Any, TypeVar

import loky

Item = TypeVar("Item")
Result = TypeVar("Result")
_ALONE_SECONDS = 8.0  # a shorter job would not repay the start of its workers
_MOST_WORKERS = 16  # as many as one process that reads the input can feed
_ONE_CORE_EACH = {"JAX_PLATFORMS": "cpu", "TOKENIZERS_PARALLELISM": "false", "OMP_NUM_THREADS": "1"}
_in_worker: dict[str, Callable[[Any], Any]] = {}


def spread(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`: in order, and reading only a few items ahead."""
    items, workers, busy = iter(items), min(loky.cpu_count(), _MOST_WORKERS), 0.0
    if multiprocessing.current_process().daemon:  # which may have no children
        workers = 1
    for item in items:
        if workers > 1 and busy >= _ALONE_SECONDS:
            break
        began = time.monotonic()
        result = function(item)
        busy += time.monotonic() - began
        yield result
    else:
        return
    with loky.ProcessPoolExecutor(
        workers, initializer=_start, initargs=(function, os.getpid()), env=_ONE_CORE_EACH
    ) as pool:
        pending: deque[Future[Result]] = deque([pool.submit(_call, item)])
        for item in items:
            pending.append(pool.submit(_call, item))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _start(function: Callable[[Any], Any], parent: int) -> None:
    """The function is sent once, since it may hold a tokenizer or large tables."""
    _in_worker["function"] = function
    threading.Thread(target=_leave_with, args=(parent,), daemon=True).start()


def _leave_with(parent: int) -> None:
    """A killed parent cannot stop its workers."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _call(item: Any) -> Any:
    return _in_worker["function"](item)
