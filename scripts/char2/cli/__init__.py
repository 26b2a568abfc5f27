"""Starts the `char2` command."""

import atexit
import errno
import gc
import os
import sys

from char2.core.errors import Char2Error
from char2.machine.signals import exit_on_stop_signals


@exit_on_stop_signals()
def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace", line_buffering=True)  # type: ignore[union-attr]
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would spin on the cores that are measured
    # Python would spend a fifth of a small run in searching the libraries' objects for garbage, above all at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    from char2.cli.commands import app

    try:
        app(prog_name="char2")
    except Char2Error as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
    except OSError as error:
        print(f"error: {error.strerror}{f': {error.filename}' if error.filename else ''}", file=sys.stderr)
        sys.exit(1 if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO) else 2)
