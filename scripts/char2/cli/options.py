"""Declares and checks the options that several commands share."""

import importlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from char2.build.compilers import Compiler, choose_compilers
from char2.core.errors import Char2Error, InputError, shorten, unknown
from char2.core.isa import LEVELS
from char2.core.paths import user_path
from char2.machine.cores import Cores, choose_cores, cpu_numbers
from char2.machine.settings import Writer
from char2.machine.signals import reraise_stop
from char2.machine.system import System

Cc = Annotated[str, typer.Option("--cc", metavar="A[,B]", help="The compilers. Default: gcc, and icc, icx or clang.")]
Isa = Annotated[str, typer.Option("--isa", metavar="LEVEL", help=f"In place of each cell's own: {', '.join(LEVELS)}.")]
Cpu = Annotated[str, typer.Option("--cpu", metavar="N[,M]", help="The CPUs to measure on.")]
Out = Annotated[
    Path | None, typer.Option(metavar="DIR", parser=user_path, help="The run's folder. Default: a new one in results/.")
]
RunPath = Annotated[Path, typer.Argument(metavar="RUN", parser=user_path)]
NoTune = Annotated[bool, typer.Option("--no-tune", help="Change no setting of the machine.")]
Sudo = Annotated[
    bool, typer.Option("--sudo", help="Use sudo, only to set turbo, the governor and perf_event_paranoid.")
]


def load_reporting() -> None:
    """Imports the report's slow libraries now, so that a broken one stops a command before it has measured."""
    backends = ("matplotlib.backends.backend_agg", "matplotlib.backends.backend_pdf")
    for name in ("numpy", "pandas", *backends, "char2.features"):
        try:
            importlib.import_module(name)
        except Exception as error:
            reraise_stop()
            cure = "reinstall char2; in a clone: make clean setup"
            raise Char2Error(f"cannot import {name} ({shorten(' '.join(str(error).split()), 300)}); {cure}") from None


def split(text: str) -> list[str]:
    return [word.strip() for word in text.split(",") if word.strip()]


def compilers_from(text: str) -> list[Compiler]:
    return choose_compilers([str(user_path(name).absolute()) if "/" in name else name for name in split(text)])


def level_from(text: str) -> str:
    if text and text not in LEVELS:
        raise unknown("instruction-set level", text, LEVELS)
    return text


def writer_from(tune: bool, sudo: bool) -> Writer:
    if sudo and not tune:
        raise InputError("--sudo changes settings and --no-tune forbids that; give only one")
    return Writer(System.current(), sudo=sudo and os.geteuid() != 0)


def cores_from(text: str, otherwise: Sequence[int] = ()) -> Cores:
    return choose_cores(System.current(), os.sched_getaffinity(0), cpu_numbers(text) or otherwise)
