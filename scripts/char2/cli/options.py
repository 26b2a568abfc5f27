"""The options that several commands share."""

import os
from collections.abc import Sequence
from typing import Annotated

import typer

from char2.build.compilers import Compiler, choose_compilers
from char2.errors import InputError, unknown
from char2.isa import LEVELS
from char2.machine.cores import Cores, choose_cores, cpu_numbers
from char2.machine.settings import Writer
from char2.machine.system import System

Cc = Annotated[str, typer.Option("--cc", metavar="A[,B]", help="The compilers. Default: gcc, and icc, icx or clang.")]
Isa = Annotated[str, typer.Option("--isa", metavar="LEVEL", help=f"In place of each cell's own: {', '.join(LEVELS)}.")]
Cpu = Annotated[str, typer.Option("--cpu", metavar="N[,M]", help="The CPUs to measure on.")]
NoTune = Annotated[bool, typer.Option("--no-tune", help="Change no setting of the machine.")]
Sudo = Annotated[
    bool, typer.Option("--sudo", help="Write the turbo and governor settings, and only those, through sudo.")
]


def split(text: str) -> list[str]:
    return [word.strip() for word in text.split(",") if word.strip()]


def compilers_from(text: str) -> list[Compiler]:
    return choose_compilers(split(text))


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
