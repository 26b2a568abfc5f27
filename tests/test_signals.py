"""A stop signal ends a command even if it arrives where Python drops exceptions."""

import subprocess
import sys

import pytest

from char2.machine.signals import STOP_SIGNALS

PROGRAM = """
import signal, time
from char2.machine.signals import exit_on_stop_signals

class Finalized:
    def __del__(self):
        {in_finalizer}

for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
    signal.signal(number, signal.SIG_DFL)
exit_on_stop_signals()
try:
    Finalized()
    {then}
finally:
    if {is_stopped}:
        signal.raise_signal(signal.SIGINT)
    time.sleep(0.2)
    print("restored")
"""


def run(in_finalizer, then, is_stopped=True):
    program = PROGRAM.format(in_finalizer=in_finalizer, then=then, is_stopped=is_stopped)
    return subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=60, check=False)


@pytest.mark.parametrize("number", sorted(STOP_SIGNALS))
def test_a_signal_in_a_finalizer_stops_the_command_and_a_second_spares_the_restoring(number):
    done = run(f"signal.raise_signal({int(number)})", "time.sleep(10); print('went on')")
    assert (done.returncode, done.stdout, done.stderr) == (128 + number, "restored\n", "")


def test_other_dropped_exceptions_are_still_shown_and_stop_nothing():
    done = run("raise SystemExit(3)", "time.sleep(0.2); print('went on')", is_stopped=False)
    assert (done.returncode, done.stdout) == (0, "went on\nrestored\n")
    assert "SystemExit: 3" in done.stderr
