"""Lays the figures of Taverne et al. along one axis: each machine, its slowed multiplier, and each model."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from char2.analysis.cells import CellKey
from char2.analysis.reruns import Values, interval
from char2.analysis.slowed import product_cycles
from char2.analysis.timing import worst
from char2.core import cpus
from char2.cpu_model.feature import CpuModels
from char2.report.changes import Changes
from char2.report.findings import Report
from char2.report.text import with_interval

CPU_COLUMNS = "run,cpu,basis,interval"
_OPERATIONS = {
    ("taverne-2", "comb"): "comb multiplication",
    ("taverne-2", "sqr"): "squaring",
    ("taverne-2", "sqrt"): "square root",
    ("taverne-2", "halftrace"): "half-trace",
    ("taverne-2", "multisqr"): "multi-squaring",
    ("taverne-2", "inv"): "inversion",
    ("taverne-3", "double"): "doubling",
    ("taverne-3", "add-kim"): "mixed addition",
    ("taverne-3", "halve"): "halving",
}
_METHODS = {  # of Table 4 on one core, by the family of curves; the first is the one that the other is set against
    "B": {"dbl": "double-and-add", "halve": "halve-and-add"},
    "K": {"ltr": "τ-and-add, left to right", "rtl": "τ-and-add, right to left"},
}


@dataclass(frozen=True)
class Cpu:
    name: str
    basis: str  # measured, slowed or modelled
    interval: float  # the measured cycles between carry-less products
    figures: dict[CellKey, tuple[Values, str]]  # each cell's value and grade

    @property
    def place(self) -> dict[str, object]:
        return {"basis": self.basis, "interval": round(self.interval, 1)}


def cpus_of(report: Report) -> Iterator[Cpu]:
    own = product_cycles(report.run, 0, "streams") or math.nan
    measured = [(report.cpu, "measured", own, report.by_key)]
    measured += [
        (f"{report.cpu}, slowed to {s.interval:.0f}", "slowed", s.interval, s.cells) for s in report.slowing.steps
    ]
    for name, basis, cycles, cells in measured:
        yield Cpu(name, basis, cycles, {k: (c.values, c.quality) for k, c in cells.items() if c.values is not None})
    on_model: dict[str, dict[CellKey, tuple[Values, str]]] = {}
    for key, on_cpus in report.feature(CpuModels).modelled.cells.items():
        for cpu, cell in on_cpus.items():
            is_asked = cpu in (
                cell.measured.declared.cpu,
                *cell.measured.declared.also_on,
                *report.run.declared.modelled_on,
            )
            if is_asked and cell.values is not None:
                on_model.setdefault(cpu, {})[key] = cell.values, ""
    yield from (Cpu(f"{cpus.label(cpu)}, modelled", "modelled", math.nan, own) for cpu, own in on_model.items())


def has_other_code(report: Report, first: Report) -> bool:
    """Tells whether the code behind any of these figures has changed between the two runs."""
    changes, tables = Changes(first, report), {"taverne-4", *(table for table, _ in _OPERATIONS)}
    return not changes.same_source and any(key[0] in tables and one.changed for key, one in changes.cells.items())


def ratio_records(report: Report, cpu: Cpu) -> Iterator[dict[str, object]]:
    for key, (values, quality) in cpu.figures.items():
        if key[:2] in _OPERATIONS and (column := re.fullmatch(r"(?:B-)?(\d+)-gcc-opM", key[2])):
            what = {"field": int(column[1]), "operation": _OPERATIONS[key[:2]], "unit": "M", "quality": quality}
            published = float(report.by_key[key].declared.published or "nan")
            yield cpu.place | what | with_interval(values) | {"published": published}


def method_records(report: Report, cpu: Cpu) -> Iterator[dict[str, object]]:
    for family, methods in _METHODS.items():
        for m in (233, 409):
            widths = [{w: ("taverne-4", f"{row}-w{w}", f"{m}-gcc") for w in (3, 4, 5)} for row in methods]
            known = [{w: key for w, key in keys.items() if key in cpu.figures} for keys in widths]
            if not all(known):
                continue
            best = [min(keys, key=lambda w: cpu.figures[keys[w]][0][0]) for keys in known]
            costs, grades = zip(*(cpu.figures[keys[w]] for keys, w in zip(known, best, strict=True)), strict=True)
            printed = [min(float(report.by_key[k].declared.published or "nan") for k in own.values()) for own in known]
            rival, method = methods.values()
            low, high = interval(costs[0] / costs[1])
            yield (
                cpu.place
                | {"curve": f"{family}-{m}", "winner": method if low > 1 else rival if high < 1 else "undecided"}
                | {"method": method, "rival": rival, "unit": "speed-up", "quality": worst(grades)}
                | with_interval(costs[0] / costs[1])
                | {"published": printed[0] / printed[1]}
            )
