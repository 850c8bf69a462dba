"""The signals that spot VMs and schedulers send shortly before they take a machine back."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

# When a VM shuts down, systemd follows SIGTERM at once with SIGHUP. Windows has only the first.
_NOTICES = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]


@contextmanager
def preemption_notice() -> Iterator[threading.Event]:
    """Put off SIGTERM and SIGHUP: they set the event, and end the process after the block."""
    signalled = threading.Event()
    with ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():  # which alone gets signals
            for number in _NOTICES:
                if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                    previous = signal.signal(number, lambda *_: signalled.set())
                    restore.callback(signal.signal, number, previous)
        yield signalled
    if signalled.is_set():
        raise SystemExit(128 + signal.SIGTERM)
