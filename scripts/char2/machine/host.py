"""This is the host's side of `make docker`. It holds the lock and the settings while a container measures.

A container sees the host's settings and cannot change them, so the run inside only reads them, for its manifest.
This module and all that it imports use the standard library of Python 3.9 alone: the host has no environment.

    host.py run DOCKER [option of docker run...] IMAGE -- [argument of char2 run...]
    host.py restore [--sudo]
"""

from __future__ import annotations

import argparse
import os
import secrets
import shlex
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from char2.core.errors import Char2Error, InputError
from char2.machine import settings
from char2.machine.cores import choose_cores, cpu_numbers
from char2.machine.journal import restore_all, tuned
from char2.machine.lock import machine_lock
from char2.machine.settings import Writer
from char2.machine.signals import exit_on_stop_signals, ignore_stop_signals
from char2.machine.system import CPU, System

_RENEW_SECONDS = 60  # sudo's permission is renewed this often
_STOP_SECONDS = 60


def _say(text: str) -> None:
    """Prints a message in terms of make, since the host may have no `char2` command. The terminal may be gone."""
    with suppress(OSError):
        text = text.replace("char2 restore --sudo", "make restore SUDO=1").replace("char2 restore", "make restore")
        print(text, file=sys.stderr, flush=True)


def _waiting() -> None:
    _say("Another char2 command is using this machine; waiting for it to end.")


def _listed(cpus: Sequence[int]) -> str:
    return ",".join(map(str, cpus))


def _run_container(writer: Writer, docker: list[str], arguments: list[str]) -> int:
    """The container has stopped when this returns. It can outlive its client, and would measure a restored machine."""
    name = f"char2-{secrets.token_hex(4)}"
    client = subprocess.Popen([*docker, "run", "--name", name, *arguments])
    try:
        while client.returncode is None:
            try:
                client.wait(_RENEW_SECONDS)
            except subprocess.TimeoutExpired:
                writer.authorize(ask=False)
    finally:
        ignore_stop_signals()
        if client.returncode != 0:
            writer.system.succeeds([*docker, "stop", name], seconds=_STOP_SECONDS)
            with suppress(PermissionError):  # the client may be sudo
                client.terminate()  # in case the container was not yet there to stop
            with suppress(subprocess.TimeoutExpired):
                client.wait(_STOP_SECONDS)
        if client.returncode is None or client.returncode < 0 or client.returncode > 128:
            _say("To go on with a run in the image, repeat the make command, and add --resume to its ARGS.")
    return client.returncode if client.returncode >= 0 else 128 - client.returncode


def _run(system: System, docker: list[str], container: list[str], arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("make docker", add_help=False, allow_abbrev=False)
    parser.add_argument("--cpu", default="")
    parser.add_argument("--sudo", action="store_true")
    parser.add_argument("--no-tune", action="store_true")
    own, others = parser.parse_known_args(arguments)
    if own.sudo and own.no_tune:
        raise InputError("SUDO=1 changes settings and --no-tune forbids that; give only one")
    granted = os.sched_getaffinity(0)
    cpus = choose_cores(system, granted, cpu_numbers(own.cpu)).cpus
    usual = system.cpu_list(f"{CPU}/online") - system.cpu_list(f"{CPU}/isolated")
    if usual and granted != usual:  # as under taskset, which a container does not inherit
        container = ["--cpuset-cpus", _listed(sorted(granted)), *container]
    wanted = partial(settings.wanted, system, cpus, contained=True)
    if own.cpu or wanted():
        others = ["--cpu", _listed(cpus), *others]
    writer = Writer(system, sudo=own.sudo and os.geteuid() != 0)
    with machine_lock(system, _waiting), tuned(writer, wanted, not own.no_tune, _say) as failures:
        for failure in failures:
            if not failure.needs_rights:
                _say(f"The host cannot set {failure}")
        if any(failure.needs_rights for failure in failures):
            _say("Setting the host's turbo, governor and counter needs root: make docker SUDO=1")
        return _run_container(writer, docker, [*container, "char2", "run", "--no-tune", *others])


@exit_on_stop_signals()
def main(action: str, *words: str) -> int:
    system = System.current()
    try:
        if action == "run":
            end = words.index("--")
            return _run(system, shlex.split(words[0]), list(words[1:end]), list(words[end + 1 :]))
        with machine_lock(system, _waiting):
            print(restore_all(Writer(system, sudo="--sudo" in words and os.geteuid() != 0)))
        return 0
    except (Char2Error, OSError) as error:
        _say(f"error: {error}")
        return error.exit_status if isinstance(error, Char2Error) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
