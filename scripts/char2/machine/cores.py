"""Which CPUs to measure on."""

from __future__ import annotations

import itertools
from collections.abc import Sequence, Set
from dataclasses import dataclass

from char2.errors import InputError
from char2.machine.system import CPU, System

_HYBRID_PMUS = ("sys/devices/cpu_core", "sys/devices/cpu_atom")


@dataclass(frozen=True)
class Cores:
    first: int
    second: int | None
    why_one: str  # why there is no second
    pmu: int  # the type of the first's PMU on a hybrid CPU, else 0

    @property
    def cpus(self) -> list[int]:
        return [self.first] if self.second is None else [self.first, self.second]


def _siblings(system: System, cpu: int) -> set[int]:
    topology = f"{CPU}/cpu{cpu}/topology"
    return system.cpu_list(f"{topology}/core_cpus_list") or system.cpu_list(f"{topology}/thread_siblings_list")


def _unfit_pair(system: System, a: int, b: int) -> str:
    if a == b or b in _siblings(system, a):
        return f"CPUs {a} and {b} are the same physical core"
    if len({system.read(f"{CPU}/cpu{cpu}/topology/physical_package_id") for cpu in (a, b)}) > 1:
        return f"CPUs {a} and {b} are in different packages"
    return ""


def _quota(system: System) -> float:
    """How many CPUs' time the control group allows."""
    version_1 = (system.read(f"sys/fs/cgroup/cpu/cpu.cfs_{name}_us") or "" for name in ("quota", "period"))
    quota, _, period = (system.read("sys/fs/cgroup/cpu.max") or " ".join(version_1)).partition(" ")
    return int(quota) / int(period) if quota.isdigit() and period.isdigit() and int(period) else float("inf")


def _ranked(system: System, granted: Set[int]) -> list[int]:
    """Performance cores first, then isolated ones, then the highest-numbered, since CPU 0 takes most interrupts."""
    isolated, efficient = system.cpu_list(f"{CPU}/isolated"), system.cpu_list("sys/devices/cpu_atom/cpus")

    def rank(cpu: int) -> tuple[bool, int, bool, bool, int]:
        capacity = system.read(f"{CPU}/cpu{cpu}/cpu_capacity") or ""
        size = round(int(capacity) / 256) if capacity.isdigit() else 0
        return cpu in efficient, -size, cpu not in isolated, 0 in _siblings(system, cpu), -cpu

    return sorted(granted, key=rank)


def cpu_numbers(text: str) -> list[int]:
    """The value of --cpu."""
    words = [word.strip() for word in text.split(",") if word.strip()]
    if not all(word.isascii() and word.isdigit() and len(word) < 9 for word in words):
        raise InputError(f"--cpu takes one or two CPU numbers, such as 2,3; not '{text}'")
    return [int(word) for word in words]


def choose_cores(system: System, granted: Set[int], asked: Sequence[int] = ()) -> Cores:
    if outside := [cpu for cpu in asked if cpu not in granted]:
        raise InputError(
            f"--cpu: this process may not use CPU {outside[0]}; it has {', '.join(map(str, sorted(granted)))}"
        )
    if len(asked) > 2:
        raise InputError("--cpu takes one or two CPUs")
    if len(asked) == 2 and (problem := _unfit_pair(system, *asked)):
        raise InputError(f"--cpu: {problem}; two threads need two cores of one package")
    ranked = list(asked) or _ranked(system, granted)
    pair = next((pair for pair in itertools.combinations(ranked, 2) if not _unfit_pair(system, *pair)), None)
    why_one = ""
    if pair is None:
        why_one = "--cpu names one CPU" if asked else "this process has no two physical cores in one package"
    elif _quota(system) < 2:
        why_one = f"this process has the time of only {_quota(system):g} CPUs"
    first, second = pair if pair and not why_one else (ranked[0], None)
    types = [system.read(f"{pmu}/type") or "" for pmu in _HYBRID_PMUS if first in system.cpu_list(f"{pmu}/cpus")]
    return Cores(first, second, why_one, int(types[0]) if types and types[0].isdigit() else 0)
