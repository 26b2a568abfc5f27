"""Usage: update_docs.py. Rewrites the generated parts of README.md and docs/, from the drivers and the kept runs.

A page marks such a part with <!-- generated: NAME --> and <!-- end -->, and docs.md.j2 has a block of that name.
Run this after changing a driver or claim, and after either of these:

- If derived files change: `char2 report` on each run in results/ that has them.
- If measurements change: `make reproduce`, then `char2 pack` that run as results/reference and `char2 report` it.
  Review the text around the figures. Keep a run of each released format.
"""

import math
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from char2.core import paths
from char2.core.profiles import PROFILES
from char2.declare.catalog import built_in, declare
from char2.declare.kernels import Target
from char2.features import analyse
from char2.report.changes import Changes
from char2.report.claim_matrix import ClaimMatrix
from char2.report.findings import Report
from char2.report.matrix_text import groups, tallies
from char2.store.kept import kept_runs
from char2.store.records import ClaimRecord
from char2.store.runfolder import RunFolder

REFERENCE = paths.ROOT / "results" / "reference"
PART = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
_CHANGED = r"\*"
_TARGET = Target(("gcc", "clang"), "x86_64", PROFILES["standard"])


@dataclass(frozen=True)
class Figure:
    """It prints with three digits or as published, and with a dagger if it rests on a noisy kernel."""

    value: float
    noisy: bool = False
    places: int | None = None  # after the point, as published

    def __truediv__(self, other: "Figure") -> "Figure":
        return Figure(self.value / other.value, self.noisy or other.noisy)

    def __mul__(self, scale: int) -> "Figure":
        """The scale is 1 or 1000."""
        return Figure(self.value * scale, self.noisy, self.places if scale == 1 or self.places is None else 0)

    def __format__(self, form: str) -> str:
        if math.isnan(self.value):
            return "not measured"
        if self.places is not None and not form:
            return f"{self.value:,.{self.places}f}"
        rounded = float(f"{self.value:.3g}")
        places = max(0, 2 - math.floor(math.log10(abs(rounded) or 1)))
        return (format(self.value, form) if form else f"{rounded:,.{places}f}") + ("†" if self.noisy else "")

    def __str__(self) -> str:
        return format(self)


@cache
def sheet(name: str, run: str = REFERENCE.name) -> pd.DataFrame:
    return pd.read_csv(REFERENCE.parent / run / name, dtype=dict.fromkeys(("row", "column", "published"), str))


def folder(run: str) -> RunFolder:
    return RunFolder(REFERENCE.parent / run)


def _cells(table: str, rows: str, column: str, run: str = REFERENCE.name) -> pd.DataFrame:
    cells = sheet("cells.csv", run)
    found = cells[(cells["table"] == table) & cells["row"].str.fullmatch(rows) & cells["column"].str.fullmatch(column)]
    if found.empty:
        raise LookupError(f"results/{run} has no cell {table} {rows} {column}")
    return found


def ours(table: str, rows: str, column: str, pick: str = "min", run: str = REFERENCE.name) -> Figure:
    """Rows and columns are regular expressions. Of several cells, `pick` takes the "min" or the "max"."""
    cell = _cells(table, rows, column, run).sort_values("value", ascending=pick == "min").iloc[0]
    return Figure(cell["value"], cell["quality"] == "noisy")


def printed(table: str, rows: str, column: str, pick: str = "min") -> Figure:
    text = (min if pick == "min" else max)(_cells(table, rows, column)["published"].dropna(), key=float)
    return Figure(float(text), places=len(text.partition(".")[2]))


@dataclass(frozen=True)
class Machine:
    """A machine is a kept run. A figure is marked if its code is not the reference's."""

    label: str
    report: Report
    changes: Changes

    def ratio(self, table: str, row: str, column: str, over: str = "") -> str:
        """Returns a cell, divided by that of the row `over` if one is named."""
        keys = [(table, name, column) for name in (row, over) if name]
        cells = [self.report.by_key.get(key) for key in keys]
        figures = [Figure(cell.value, cell.quality == "noisy") if cell else Figure(math.nan) for cell in cells]
        changed = any(key in self.changes.cells and self.changes.cells[key].changed for key in keys)
        text = f"{figures[0] / figures[1] if over else figures[0]}" + (_CHANGED if changed else "")
        is_time = not over and cells[0] and cells[0].values is not None and cells[0].declared.unit == "time"
        return f"{text} {self.report.run.unit}" if is_time else text

    def count(self, verdict: str, paper: str = "") -> int:
        return sum(one.verdict == verdict and one.claim.id.startswith(paper) for one in self.report.verdicts)

    def verdict(self, claim: str) -> str:
        newest, own = (
            next((one for one in report.verdicts if one.claim.id == claim), None)
            for report in (self.changes.one, self.report)
        )
        if not newest or not own:
            return "not yet a claim"
        return own.verdict + (_CHANGED if self.changes.of_claim(newest, own).changed else "")


@cache
def _report(run: Path) -> Report:
    return analyse(run)


@cache
def machines() -> list[Machine]:
    reports = {run.label: _report(run.path.resolve()) for run in kept_runs()}
    return [Machine(label, report, Changes(next(iter(reports.values())), report)) for label, report in reports.items()]


def matrix_of(*runs: str) -> ClaimMatrix:
    return ClaimMatrix({run: _report(paths.ROOT / run) for run in runs})


@dataclass(frozen=True)
class Experiment:
    name: str
    tables: list[str]


def experiments() -> list[Experiment]:
    tables: dict[str, list[str]] = {}
    for table, path in built_in().items():
        tables.setdefault(path.parent.name, []).append(table)
    return [Experiment(name, ids) for name, ids in tables.items()]


@cache
def claims() -> dict[str, tuple[ClaimRecord, list[str]]]:
    """Returns each claim by its id, with the tables that it reads."""
    found = {}
    for claim in declare([], _TARGET).claims:
        formulas = " ".join(test.formula for test in (*claim.given, *claim.tests))
        found[claim.id] = claim, [table for table in built_in() if f"'{table}'" in formulas]
    return found


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters["form"] = format
    return environment.from_string(Path(__file__).with_name("docs.md.j2").read_text(encoding="utf-8"))


def updated(page: Path) -> str:
    functions = (ours, printed, sheet, folder, experiments, claims, machines, matrix_of, groups, tallies)
    names: dict[str, Any] = {function.__name__: function for function in functions}
    context = _template().new_context(names | {"manifest": RunFolder(REFERENCE).manifest()})

    def fill(part: re.Match[str]) -> str:
        return part[1] + "".join(_template().blocks[part[2]](context)).strip("\n") + "\n" + part[3]

    return PART.sub(fill, page.read_text(encoding="utf-8"))


def pages() -> list[Path]:
    return [paths.ROOT / "README.md", *sorted((paths.ROOT / "docs").glob("*.md"))]


if __name__ == "__main__":
    for path in pages():
        path.write_text(updated(path), encoding="utf-8")
