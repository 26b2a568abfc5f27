"""The turbo and governor files of intel_pstate, acpi-cpufreq and amd-pstate, and three ways to write them.

Files are probed, not driver names: intel_pstate in passive mode calls itself intel_cpufreq, and amd-pstate has boost
files only from Linux 6.11.
"""

from __future__ import annotations

import errno
import os
import re
import signal
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from char2.errors import InputError
from char2.machine.system import CPU, System

NO_TURBO, BOOST = f"{CPU}/intel_pstate/no_turbo", f"{CPU}/cpufreq/boost"
_PER_CPU = ("scaling_governor", "energy_performance_preference", "boost")
SETTING_NAME = re.compile(rf"{NO_TURBO}|{BOOST}|{CPU}/cpu(\d+)/cpufreq/({'|'.join(_PER_CPU)})")


def _file(cpu: int, name: str) -> str:
    return f"{CPU}/cpu{cpu}/cpufreq/{name}"


def _turbo_files(system: System, cpus: Sequence[int]) -> dict[str, str]:
    """The files that control turbo, each with the value that means off."""
    for files in ({NO_TURBO: "1"}, {BOOST: "0"}, {_file(cpu, "boost"): "0" for cpu in cpus}):
        if all(system.read(name) is not None for name in files):
            return files
    return {}


def wanted(system: System, cpus: Sequence[int]) -> dict[str, str]:
    """In the order of writing. The governor is first, since changing it can reset turbo."""
    governors = [_file(cpu, "scaling_governor") for cpu in cpus]
    return {name: "performance" for name in governors if system.read(name) is not None} | _turbo_files(system, cpus)


def snapshot(system: System, cpus: Sequence[int]) -> dict[str, str]:
    """All that tuning can change, in the order of restoring.

    The performance governor also overwrites the energy preference, and the global boost file every CPU's own.
    """
    every = sorted(int(path.name[3:]) for path in (system.root / CPU).glob("cpu[0-9]*"))
    names = [
        *(_file(cpu, name) for name in _PER_CPU[:2] for cpu in cpus),
        *(NO_TURBO, BOOST),
        *(_file(cpu, "boost") for cpu in every),
    ]
    return {name: value for name in names if (value := system.read(name))}


def turbo_state(system: System, cpus: Sequence[int]) -> Literal["off", "on", "unknown"]:
    files = _turbo_files(system, cpus)
    return "unknown" if not files else "off" if all(system.read(n) == off for n, off in files.items()) else "on"


def governor_state(system: System, cpus: Sequence[int]) -> str:
    return ", ".join(dict.fromkeys(system.read(_file(cpu, "scaling_governor")) or "unknown" for cpu in cpus))


@dataclass(frozen=True)
class Failure:
    name: str
    cause: str
    needs_rights: bool = False

    def __str__(self) -> str:
        return f"/{self.name}: {self.cause}"


@dataclass(frozen=True)
class Writer:
    system: System
    sudo: bool

    def _prefix(self) -> list[str]:
        return [self.system.tool("sudo") or "sudo", "-n"] if self.sudo else []

    def authorize(self, ask: bool) -> bool:
        """Gets or renews sudo's permission; only with `ask` may sudo ask for a password."""
        sudo = self.system.tool("sudo")
        if not self.sudo or (sudo and self.system.succeeds([sudo, "-n", "true"])):
            return True
        if not sudo:
            raise InputError("--sudo: sudo is not installed; run as root instead, or leave the option out")
        # Restoring blocks the stop signals, but Ctrl-C must still end a prompt for a password.
        unblock = partial(signal.pthread_sigmask, signal.SIG_SETMASK, [])
        return ask and subprocess.run([sudo, "-v"], check=False, preexec_fn=unblock).returncode == 0

    def set(self, name: str, value: str) -> Failure | None:
        """Only reading the value back counts as success."""
        if self.system.read(name) == value:
            return None
        match, cpupower = SETTING_NAME.fullmatch(name), self.system.tool("cpupower")
        if match and match[2] == "scaling_governor" and cpupower:
            self.system.succeeds([*self._prefix(), cpupower, "-c", match[1], "frequency-set", "-g", value])
            if self.system.read(name) == value:
                return None
        if failure := self._write(name, value):
            return failure
        found = self.system.read(name)
        return None if found == value else Failure(name, f"it still reads {found} after {value} was written")

    def _write(self, name: str, value: str) -> Failure | None:
        if self.sudo:
            written = self.system.succeeds([*self._prefix(), "tee", str(self.system.root / name)], value + "\n")
            return None if written else Failure(name, "it cannot be written, even through sudo")
        try:
            self.system.write(name, value)
        except OSError as error:
            return Failure(name, str(error.strerror), error.errno == errno.EACCES and os.geteuid() != 0)
        return None
