"""Handles the signals that stop a command, so that the machine is always restored."""

from __future__ import annotations

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
_RESEND_SECONDS = 0.25


class _Stopped(SystemExit):
    pass


def ignore_stop_signals() -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: None)


def _stop_under_way() -> _Stopped | None:
    """Finds the stop that is being handled, or that led to the error that is."""
    error = sys.exc_info()[1]
    while error is not None and not isinstance(error, _Stopped):
        error = error.__context__
    return error


def reraise_stop() -> None:
    """An import that a signal cuts short may fail with an error of its own, which must not be reported."""
    if stop := _stop_under_way():
        raise stop


def _stop(number: int, _frame: FrameType | None) -> None:
    """Unwinds, so that the machine is restored. A second signal must not cut that short.

    A finalizer or a library may drop the exception, so a timer sends the signal again until the command has ended.
    """
    signal.signal(signal.SIGALRM, lambda *_: signal.raise_signal(number))
    signal.setitimer(signal.ITIMER_REAL, _RESEND_SECONDS)
    if not _stop_under_way():
        raise _Stopped(128 + number)


def _show_unless_stop(dropped: sys.UnraisableHookArgs) -> None:
    if not isinstance(dropped.exc_value, _Stopped):
        sys.__unraisablehook__(dropped)


@contextmanager
def exit_on_stop_signals() -> Iterator[None]:
    """Wraps a whole command."""
    sys.unraisablehook = _show_unless_stop
    for number in STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, _stop)
    try:
        yield
    except (ImportError, RuntimeError):
        reraise_stop()
        raise
    finally:
        ignore_stop_signals()
        signal.setitimer(signal.ITIMER_REAL, 0)


@contextmanager
def signals_deferred() -> Iterator[None]:
    """Delays stop signals. The mask shields child processes, and the handlers catch signals sent to other threads.

    An error that leaves the block takes the place of a signal, so it must end the command.
    """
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
