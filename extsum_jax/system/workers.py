"""Long jobs in plain Python spread to all of the cores that this process may use."""

import gc
import logging
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, closing
from queue import SimpleQueue
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
Logged = tuple[Any, list[logging.LogRecord]]  # a result, and what was logged on the way to it

logger = logging.getLogger(__name__)
_SECONDS_PER_WORKER = 0.5  # of work before each is started, so that short jobs need little memory
_MOST_CORES = 16  # as many as one process that reads the input can feed
_QUEUED = 3  # items per worker: enough to last while this process does one itself
_ONE_CORE_EACH = {
    "JAX_PLATFORMS": "cpu",
    "PJRT_NPROC": "1",
    "TOKENIZERS_PARALLELISM": "false",
    "OMP_NUM_THREADS": "1",
}
_in_worker: dict[str, Any] = {}


def spread(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`: in order, and reading only a few items ahead.

    This process does whatever no worker has room for, so it never waits for one to start.
    """
    workers: list[_Worker] = []
    pending: deque[Future[Logged]] = deque()
    busy = 0.0
    with ExitStack() as stack:
        for item in items:
            if busy > _SECONDS_PER_WORKER * (len(workers) + 1) and len(workers) + 1 < _cores():
                workers.append(stack.enter_context(closing(_Worker(function, item))))
            if free := next(filter(_Worker.has_room, workers), None):
                pending.append(free.submit(item))
            else:
                began = time.monotonic()
                pending.append(_done_here(function, item))
                busy += time.monotonic() - began
            while pending and (pending[0].done() or len(pending) > 4 * _QUEUED * len(workers)):
                yield _delivered(pending.popleft())
        yield from map(_delivered, pending)


def _cores() -> int:
    import multiprocessing

    import loky

    may_have_children = not multiprocessing.current_process().daemon
    return min(loky.cpu_count(), _MOST_CORES) if may_have_children else 1


class _Worker:
    """A process that is given work once it has tried the function, and so loaded all it needs."""

    def __init__(self, function: Callable[[Any], Any], trial: Any) -> None:
        import loky

        start = {"initializer": _start, "initargs": (os.getpid(),), "env": _ONE_CORE_EACH}
        self._process = loky.ProcessPoolExecutor(1, **start)
        self._trial = self._process.submit(_try, function, trial)
        self._queued: list[Future[Logged]] = []

    def has_room(self) -> bool:
        self._queued = [future for future in self._queued if not future.done()]
        is_ready = self._trial.done() and not self._trial.exception()
        return is_ready and len(self._queued) < _QUEUED

    def submit(self, item: Any) -> Future[Logged]:
        self._queued.append(self._process.submit(_call, item))
        return self._queued[-1]

    def close(self) -> None:
        if self._trial.done() and (error := self._trial.exception()):
            logger.warning("a worker process could not start, so its core was idle: %s", error)
        self._process.shutdown(kill_workers=True)


def _done_here(function: Callable[[Any], Any], item: Any) -> Future[Logged]:
    future: Future[Logged] = Future()
    try:
        future.set_result((function(item), []))
    except Exception as error:  # raised in its turn, after the results before it
        future.set_exception(error)
    return future


def _delivered(future: Future[Logged]) -> Any:
    result, records = future.result()
    for record in records:
        if (own := logging.getLogger(record.name)).isEnabledFor(record.levelno):
            own.handle(record)
    return result


def _start(parent: int) -> None:
    from logging.handlers import QueueHandler

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to act on
    threading.Thread(target=_leave_with, args=(parent,), daemon=True).start()
    collect_garbage_seldom()
    ours, _in_worker["log"] = logging.getLogger("extsum_jax"), SimpleQueue()
    ours.handlers, ours.propagate = [QueueHandler(_in_worker["log"])], False
    ours.setLevel(logging.INFO)


def collect_garbage_seldom() -> None:
    """At Python's usual pace, a fifth of JAX's import goes on searching its objects for cycles."""
    gc.set_threshold(100_000)


def _leave_with(parent: int) -> None:
    """A killed parent cannot stop its workers."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _try(function: Callable[[Any], Any], item: Any) -> None:
    """The function is sent once, since it may hold a tokenizer or large tables."""
    _in_worker["function"] = function
    _call(item)


def _call(item: Any) -> Logged:
    result, log = _in_worker["function"](item), _in_worker["log"]
    return result, [log.get() for _ in range(log.qsize())]
