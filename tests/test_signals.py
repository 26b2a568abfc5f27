"""A stop signal ends a command even if its exception is dropped, and no later one cuts the restoring short."""

import subprocess
import sys

import pytest

from char2.machine.signals import STOP_SIGNALS

PROGRAM = """
import signal, time
from contextlib import suppress
from char2.machine.signals import STOP_SIGNALS, exit_on_stop_signals, signals_deferred

class Finalized:
    def __init__(self, action):
        self.action = action

    def __del__(self):
        self.action()

def stop():
    signal.raise_signal({number})

def stop_unheard():
    with suppress(BaseException):
        stop()

def stop_an_import(*_):
    try:
        stop()
    except BaseException as error:
        raise ImportError("initialization failed") from error

for number in STOP_SIGNALS:
    signal.signal(number, signal.SIG_DFL)
with exit_on_stop_signals():
{body}
"""
RESTORING = """
    try:
        {arrival}
        time.sleep(10)
        print("went on")
    finally:
        try:
            raise OSError
        except OSError:
            signal.raise_signal(signal.SIGINT)
        time.sleep(0.4)
        print("restored")
"""


def run(body, number=15):
    command = [sys.executable, "-c", PROGRAM.format(body=body, number=int(number))]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize("number", sorted(STOP_SIGNALS))
@pytest.mark.parametrize("arrival", ["stop()", "Finalized(stop)", "stop_unheard()"])
def test_a_signal_stops_the_command_and_a_second_spares_the_restoring(arrival, number):
    assert run(RESTORING.format(arrival=arrival), number) == (128 + number, "restored\n", "")


def test_a_signal_that_is_sent_again_waits_for_a_deferral():
    body = """
    stop_unheard()
    with signals_deferred():
        time.sleep(0.6)
        print("written")
    print("went on")
    """
    assert run(body) == (143, "written\n", "")


def test_a_signal_in_an_import_is_not_taken_for_a_broken_library():
    loading = """
    from char2.cli import options
    options.importlib.import_module = stop_an_import
    options.load_reporting()
    """
    assert run(loading) == run("    stop_an_import()") == (143, "", "")


def test_the_timer_ends_with_the_command():
    assert run("    stop_unheard()\nprint(signal.getitimer(signal.ITIMER_REAL))") == (0, "(0.0, 0.0)\n", "")


def test_other_errors_are_still_shown():
    status, _, errors = run("    import no_such_library")
    assert (status, "no_such_library" in errors) == (1, True)
    status, _, errors = run("    Finalized(lambda: 1 / 0)")
    assert (status, "ZeroDivisionError" in errors) == (0, True)
