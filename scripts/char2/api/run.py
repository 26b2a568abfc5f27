"""Gives a run's results as pandas frames."""

import math
import os
import sys
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from char2.analysis.timing import NOISY, mark, worst
from char2.api import by_cpu, folders
from char2.api.bitslicing import bitsliced
from char2.api.views import Picture, chart, say_lacking
from char2.core.errors import InputError
from char2.core.formula import kernels_in
from char2.core.paths import user_path
from char2.cost_model.feature import CostModel
from char2.cost_model.prices import RATIOS, Item, UnpricedError, degree
from char2.cost_model.what_if import WhatIf
from char2.cpu_model import wording
from char2.cpu_model.feature import CpuModels
from char2.features import analyse
from char2.measure.called import places
from char2.operations import variant_of
from char2.report.compare import Comparison, names_of
from char2.report.explain import explain, find_cell
from char2.report.plots import write_plot
from char2.report.text import frame_of, with_interval
from char2.slowed.feature import SlowedMultiplier
from char2.store.kept import REFERENCE, kept_runs
from char2.store.records import KernelRecord
from char2.store.runfolder import PROBE

Folder = str | os.PathLike[str]
Ratio = float | None
_SLIDERS = {"squaring": ("sqr", 1.0, 0.01), "inversion": ("inv", 100.0, 0.5), "half_trace": ("halftrace", 6.0, 0.05)}
_WHAT_IF_COLUMNS = "curve,method,coordinates,w,value,low,high,unit,wins,quality"
_RATIO_COLUMNS = "run,machine,compiler,level,field,operation,mode,value,low,high,unit,published,quality,modelled"
_OPERATIONS = {
    "sqr": "squaring",
    "sqrt": "square root",
    "halftrace": "half-trace",
    "multisqr": "multi-squaring",
    "inv": "inversion",
    "double": "doubling",
    "add-mixed": "mixed addition",
    "halve": "halving",
}
_RATIO_TABLES = "taverne-2 taverne-3"
_MODEL_FIELDS = (233, 251, 409)  # those of the tables below
_MODEL_TABLES = "taverne-2 taverne-4 taverne-costs"


def _or_say(frame: pd.DataFrame, what: str, tables: str) -> pd.DataFrame:
    if frame.empty:
        say_lacking(what, tables)
    return frame


def _numeric(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.assign(published=pd.to_numeric(frame["published"], errors="coerce").astype(float))


class Run:
    """A Run reads a finished run from its recorded files. `char2.load` gives one.

    A method whose tables the run lacks says how to measure them, and gives an empty frame or picture.
    """

    def __init__(self, path: Folder) -> None:
        self.path = user_path(path)
        self._report = analyse(self.path)
        self._cost_model, self._cpu_models = self._report.feature(CostModel), self._report.feature(CpuModels)

    def __repr__(self) -> str:
        report = self._report
        start = f"char2 run {self.path}: {report.run.manifest.profile} profile, begun {report.run.manifest.started}."
        return "\n".join([start, *report.facts, *(f"Warning: {warning}" for warning in report.warnings)])

    def _has(self, table: str) -> bool:
        if table not in (known := [t.declared.id for t in self._report.tables]):
            say_lacking(f"table {table} (it has {', '.join(known)})", table)
        return table in known

    def tables(self) -> pd.DataFrame:
        """Lists each table's id, title, source and plots."""
        declared = self._report.run.declared.tables
        rows = [(table.id, table.title, table.source, " ".join(plot.id for plot in table.plots)) for table in declared]
        return pd.DataFrame(rows, columns=["table", "title", "source", "plots"])

    def table(self, table: str) -> pd.DataFrame:
        """Returns a table as text: our figure, the published one in parentheses, and modelled ones in braces."""
        if not self._has(table):
            return pd.DataFrame()
        shown = self._report.table(table)
        unit, *notes = shown.notes()
        corner = " ".join([unit, *(note for note in notes if note.startswith((NOISY, "Figures in braces")))])
        return shown.shown().set_index("").rename_axis(index=None, columns=corner)

    def cells(self, table: str = "") -> pd.DataFrame:
        """Returns the frame of cells.csv, for one table or for all."""
        frame = _numeric(self._report.cell_frame())
        if table:
            self._has(table)
        return frame[frame["table"] == table].reset_index(drop=True) if table else frame

    def claims(self) -> pd.DataFrame:
        """Returns the frame of claims.csv."""
        return _or_say(self._report.claim_frame(), "claims", "taverne")

    def samples(self, table: str, row: str, column: str) -> pd.DataFrame:
        """Returns a cell's batches, with each one's cost for an operation and whether it was undisturbed."""
        run, formula = self._report.run, ""
        if self._has(table):
            formula = find_cell(self._report, table, row, column).declared.formula
        rows = run.samples[run.samples["kernel"].isin(kernels_in(formula)) & (run.samples["chunk"] != PROBE)]
        kept = rows[["kernel", "round", "chunk", "iterations", "ticks", "cost", "usable"]]
        return kept.assign(unit=run.unit).reset_index(drop=True)

    def explain(self, table: str, row: str, column: str) -> str:
        """Returns what `char2 explain` prints."""
        return explain(self._report, table, row, column, places) if self._has(table) else ""

    def plot(self, plot: str) -> Picture:
        """Draws one of the plots that `tables` lists, or "slowed", "model", "modelled-ratios" or "modelled-error"."""
        for table in self._report.tables:
            for declared in table.declared.plots:
                if declared.id == plot:
                    return Picture(declared.title, write_plot(self._report.run, table, declared, None))
        for feature in self._report.features:
            if plot in feature.plots and (png := feature.draw(plot)):
                return Picture(f"The plot {plot}", png)
        needs = dict.fromkeys(CostModel.plots, _MODEL_TABLES) | dict.fromkeys(CpuModels.plots, _RATIO_TABLES)
        needs |= dict.fromkeys(SlowedMultiplier.plots, "taverne")
        say_lacking(f"plot {plot}", needs.get(plot, plot))
        return Picture("There is nothing to draw.")

    def model(self) -> pd.DataFrame:
        """Returns the frame of model.csv, which has the cost model's predictions."""
        return _or_say(_numeric(self._cost_model.frame()), "scalar multiplications", _MODEL_TABLES)

    def modelled(self, table: str = "") -> pd.DataFrame:
        """Returns the frame of modelled.csv, which has the CPU models' figures, for one table or for all."""
        frame = _numeric(wording.frame(self._cpu_models.modelled))
        frame = frame[frame["table"] == table].reset_index(drop=True) if table else frame
        return _or_say(frame, "modelled cells", f"{table} --model CPU" if table else _RATIO_TABLES)

    def crossovers(self) -> pd.DataFrame:
        """Returns the frame of crossovers.csv."""
        return _or_say(self._cost_model.crossover_frame(), "cost model", _MODEL_TABLES)

    def bitslicing(self) -> pd.DataFrame:
        """Lists each bitsliced product, multiplication and key, for one lane, beside the carry-less multiplier."""
        return _or_say(bitsliced(self._cost_model.ours), "bitsliced cells", "brumley")

    def what_if(
        self, field: int = 233, squaring: Ratio = None, inversion: Ratio = None, half_trace: Ratio = None
    ) -> pd.DataFrame:
        """Predicts each one-core method's cost in M, at its best width, for the given S/M, I/M and half-trace/M.

        A ratio that is not given stays as measured. `wins` marks the fastest on each curve, if it has a rival.
        """
        wanted = {"sqr": squaring, "inv": inversion, "halftrace": half_trace}
        if any(ratio is not None and not 0 <= ratio < math.inf for ratio in wanted.values()):
            raise InputError("a ratio must be a finite number, from zero up")
        what_if = WhatIf(self._cost_model.ours, field)
        factors = {RATIOS[op]: ratio / what_if.measured(op) for op, ratio in wanted.items() if ratio is not None}
        if unknown := [name for name, factor in factors.items() if math.isnan(factor)]:
            self._say_unpriced(f"measured {' or '.join(unknown)} to start from", field)
            return frame_of([], _WHAT_IF_COLUMNS)
        frame = frame_of(what_if.records(factors, partial(print, file=sys.stderr)), _WHAT_IF_COLUMNS).dropna(
            subset="value"
        )
        if frame.empty:
            self._say_unpriced("cost model", field)
        return frame

    def _say_unpriced(self, what: str, field: int) -> None:
        has = [table.declared.id for table in self._report.tables]
        if field in _MODEL_FIELDS and not set(_MODEL_TABLES.split()) <= set(has):
            say_lacking(f"{what} at m = {field}", _MODEL_TABLES)
        else:
            cure = "No further built-in table gives that; a driver like taverne-costs would"
            print(f"This run has no {what} at m = {field}. {cure}.", file=sys.stderr)

    def sliders(self, field: int = 233) -> Any:
        """Shows `what_if` as a notebook's widget, with a slider for each ratio. It starts at the measured ones."""
        try:
            import ipywidgets
            from IPython.display import display
        except ImportError:
            raise InputError("sliders need Jupyter: `make notebooks`, or pip install 'char2[notebooks]'") from None
        if self.what_if(field).empty:
            return None

        def show(**chosen: float) -> None:
            frame = self.what_if(field, **chosen)
            for best in frame[frame["wins"]].itertuples():
                cost = f"{best.value:.0f}{mark(str(best.quality))} M"
                print(f"On {best.curve}, {best.method} wins, in {best.coordinates} coordinates: {cost}.")
            display(chart(frame, "method", series="coordinates", panel="curve"))  # type: ignore[no-untyped-call]

        look = {"continuous_update": False, "style": {"description_width": "7em"}, "layout": {"width": "36em"}}
        controls = {
            name: ipywidgets.FloatSlider(now, max=max(most, math.ceil(now)), step=step, description=RATIOS[op], **look)
            for name, (op, most, step) in _SLIDERS.items()
            if math.isfinite(now := WhatIf(self._cost_model.ours, field).measured(op))
        }
        return ipywidgets.VBox([*controls.values(), ipywidgets.interactive_output(show, controls)])


def load(path: Folder | None = None) -> Run:
    """Reads the run in a folder. By default that is the latest in results/, or else the reference run."""
    return Run(folders.latest() if path is None else path)


def _named(runs: tuple[Run | Folder, ...]) -> dict[str, Run]:
    loaded = [run if isinstance(run, Run) else Run(run) for run in runs] or [load()]
    return dict(zip(names_of([run.path for run in loaded]), loaded, strict=True))


def compare(*runs: Run | Folder) -> pd.DataFrame:
    """Returns the frame of compare.csv, which has each cell of each run and its ratio to the first run's."""
    return Comparison({name: run._report for name, run in _named(runs).items()}).frame


def _on_westmere(run: Run, kernel: KernelRecord) -> float:
    return run._cpu_models.modelled.replay(kernel.id, "westmere").cycles or math.nan


def _ratio_rows(run: Run) -> list[dict[str, object]]:
    ours, recorded = run._cost_model.ours, run._report.run
    paper, rows = run._cost_model.printed, {}
    for kernel in (recorded.declared.kernels[number] for number in ours.costs):
        variant, built = kernel.variant, variant_of(kernel)
        chosen = {key for key, value in built.options().items() if value != built.defaults()[key]}
        usual = not (chosen - {"addition"} if kernel.op != "add-mixed" else chosen) and not built.copy
        comb = kernel.op == "mul" and chosen == {"multiplier"} and variant["multiplier"] == "comb" and not built.copy
        if not comb and (kernel.op not in _OPERATIONS or not usual or built.curve.endswith("k1")):
            continue
        beside = replace(kernel, variant=variant | {"multiplier": "karatsuba"}) if comb else kernel
        try:
            product = ours.source(beside, Item("mul", kernel.mode))
        except UnpricedError:
            continue
        known = kernel.id in paper.costs
        place = {"compiler": variant["compiler"], "level": variant["isa"], "field": degree(kernel), "mode": kernel.mode}
        place["operation"] = _OPERATIONS.get(kernel.op, "comb multiplication")
        if known or tuple(place.values()) not in rows:
            rows[tuple(place.values())] = {
                **place | with_interval(ours.costs[kernel.id] / ours.costs[product.id]),
                "machine": recorded.manifest.machine.microarchitecture,
                "unit": "M",
                "published": paper.costs[kernel.id][0] / paper.of(beside, Item("mul"))[0] if known else math.nan,
                "quality": worst(recorded.timings[k.id].grade for k in (kernel, product)),
                "modelled": _on_westmere(run, kernel) / _on_westmere(run, product),
            }
    return list(rows.values())


def ratios(*runs: Run | Folder) -> pd.DataFrame:
    """Returns the op/M ratios of some runs, by default of the latest. M is the same build's multiplication."""
    records = (record | {"run": name} for name, run in _named(runs).items() for record in _ratio_rows(run))
    return _or_say(frame_of(records, _RATIO_COLUMNS), "op/M ratios", _RATIO_TABLES)


def _by_cpu(
    runs: tuple[Run | Folder, ...], records: Callable[..., Iterable[dict[str, object]]]
) -> list[dict[str, object]]:
    """A model's figures come from the first run that has them. Two runs on one CPU are told apart by their names.

    A run whose code is not that of the first says so in its label, or the change would be taken for its CPU's.
    """
    own = [folder for folder in folders.runs()[:1] if folder.name != REFERENCE]
    found: dict[str, list[dict[str, object]]] = {}
    named = _named(runs or (*own, *(kept.path for kept in kept_runs())))
    for name, run in named.items():
        code = ", other code" if by_cpu.has_other_code(run._report, next(iter(named.values()))._report) else ""
        ending = f" ({name})" if run._report.cpu in found else ""
        for cpu in by_cpu.cpus_of(run._report):
            key = cpu.name + ("" if cpu.basis == "modelled" else ending)
            if rows := [record | {"run": name, "cpu": key + code} for record in records(run._report, cpu)]:
                found.setdefault(key, rows)
    return sorted((row for rows in found.values() for row in rows), key=lambda row: row["basis"] == "modelled")


def ratios_by_cpu(*runs: Run | Folder) -> pd.DataFrame:
    """Returns op/M on each machine, at each step of its slowed multiplier, and on each modelled CPU.

    By default the runs are your latest and those that the project keeps.
    """
    columns = f"{by_cpu.CPU_COLUMNS},field,operation,value,low,high,unit,published,quality"
    return _or_say(frame_of(_by_cpu(runs, by_cpu.ratio_records), columns), "op/M ratios", _RATIO_TABLES)


def winners_by_cpu(*runs: Run | Folder) -> pd.DataFrame:
    """Returns the faster one-core method on each curve of Taverne et al., for the CPUs of `ratios_by_cpu`.

    `value` is the speed-up of `method` over `rival`, each at its best width. If its interval includes 1, the winner is
    "undecided".
    """
    columns = f"{by_cpu.CPU_COLUMNS},curve,winner,method,rival,value,low,high,unit,published,quality"
    return _or_say(frame_of(_by_cpu(runs, by_cpu.method_records), columns), "scalar multiplications", "taverne-4")
