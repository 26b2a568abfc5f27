"""Handles the signals that stop a command, so that the machine is always restored."""

from __future__ import annotations

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}


class _Stopped(SystemExit):
    def __init__(self, number: int) -> None:
        super().__init__(128 + number)
        self.number = number


def ignore_stop_signals() -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: None)


def _stop(number: int, _frame: FrameType | None) -> None:
    """Unwinds, so that the machine is restored. A second signal must not cut that short."""
    ignore_stop_signals()
    raise _Stopped(number)


def _stop_again(dropped: sys.UnraisableHookArgs) -> None:
    """Python drops an exception in a finalizer or a library's callback, so a timer sends the signal again."""
    stopped = dropped.exc_value
    if not isinstance(stopped, _Stopped):
        sys.__unraisablehook__(dropped)
        return
    exit_on_stop_signals()
    signal.signal(signal.SIGALRM, lambda *_: signal.raise_signal(stopped.number))
    signal.setitimer(signal.ITIMER_REAL, 0.01)


def exit_on_stop_signals() -> None:
    sys.unraisablehook = _stop_again
    for number in STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, _stop)


@contextmanager
def signals_deferred() -> Iterator[None]:
    """Delays stop signals. The mask shields child processes, and the handlers catch signals sent to other threads."""
    caught: list[int] = []
    handlers = {number: signal.signal(number, lambda taken, _: caught.append(taken)) for number in STOP_SIGNALS}
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if caught:
        signal.raise_signal(caught[0])
