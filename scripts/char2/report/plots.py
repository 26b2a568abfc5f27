"""Draws the kinds of plot that a driver can ask for. It needs no display."""

import math
import statistics
import textwrap
from collections.abc import Callable
from itertools import cycle
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from char2.analysis.cells import Cell, scaled_unit
from char2.analysis.recorded import RecordedRun
from char2.analysis.reruns import interval
from char2.analysis.timing import mark, worst
from char2.core import cpus
from char2.report.break_even import draw_break_even
from char2.report.calls import plot_calls
from char2.report.canvas import MARKERS, PALETTE, brief_ticks, canvas, finish, log_scale, mark_noisy, shortened
from char2.report.feature import SecondFigure
from char2.report.schedules import draw_schedules
from char2.report.tables import Table
from char2.store.records import Heading, PlotRecord

_OURS, _PUBLISHED, _SECOND, _FLOOR = *PALETTE[:3], "#D9D9D9"
_OTHER_CPUS = "^v<>ph"  # markers
_LINEAR_GAIN = 10  # per cent


def _chosen(headings: list[Heading], ids: list[str]) -> list[Heading]:
    return [Heading(heading.id, shortened(heading.label)) for heading in headings if heading.id in ids]


def _mark_ours(axes: Axes, cell: Cell, y: float) -> None:
    error = [[abs(end - cell.value)] for end in cell.interval]
    label, face = (
        ("ours, with the multiplier slowed", "white") if cell.slowed else ("ours, with any 95% interval", _OURS)
    )
    axes.errorbar(cell.value, y, xerr=error, fmt="o", color=_OURS, mfc=face, ms=5, label=label)
    mark_noisy(axes, [cell.value], [y], [cell.quality])


def _legend_name(table: Table, one: SecondFigure) -> str:
    return f"{table.opinion.adjective} on {cpus.label(one.cpu)}" + (f", {one.remark}" if one.remark else "")


def _mark_second(axes: Axes, table: Table, cell: Cell | None, y: float) -> None:
    for one in table.second_figures(cell):
        marker = "s" if one.is_papers else _OTHER_CPUS[table.other_cpus.index(one.cpu) % len(_OTHER_CPUS)]
        axes.plot(one.value, y, marker, color=_SECOND, mfc="none", ms=5, label=_legend_name(table, one))
        if one.mark:
            axes.annotate(one.mark, (one.value, y), (3, 1), textcoords="offset points", color=_SECOND, in_layout=False)
            axes.plot([], [], " ", label=table.opinion.mark_note)


def _dots(axes: Axes, table: Table, cells: list[Cell | None]) -> None:
    for y, cell in enumerate(cells):
        _mark_second(axes, table, cell, y)
        if cell and cell.declared.published:
            axes.plot(float(cell.declared.published), y, "D", color=_PUBLISHED, mfc="none", ms=6, label="published")
        if cell and cell.values is not None:
            _mark_ours(axes, cell, y)
        elif cell and any(other and other.values is not None for other in cells):
            axes.text(0.02, y, cell.status, transform=axes.get_yaxis_transform(), va="center", color="gray", size=7)
    axes.set_xlabel(" or ".join(dict.fromkeys(cell.plain_unit for cell in cells if cell)))
    if all(cell.unit == "ratio" for cell in cells if cell):
        axes.axvline(1, color="black", lw=0.6)
    axes.grid(color="#EEEEEE")
    axes.set_axisbelow(True)


def _panels(figure: Figure, table: Table, plot: PlotRecord) -> list[tuple[Axes, Heading, list[Cell | None]]]:
    """Draws one panel for each column, with the rows down the side."""
    columns = _chosen(table.declared.columns, plot.columns)
    rows = [
        row
        for row in _chosen(table.declared.rows, plot.rows)
        if row.id not in plot.floor_rows and any(table.cell(row.id, column.id) for column in columns)
    ]
    margin = 0.065 * max((len(row.label) for row in rows), default=0)
    figure.set_size_inches(max(7, margin + 2.7 * len(columns)), 1.9 + 0.24 * len(rows))
    panels = []
    for axes, column in zip(figure.subplots(1, len(columns), sharey=True, squeeze=False)[0], columns, strict=True):
        cells = [table.cell(row.id, column.id) for row in rows]
        _dots(axes, table, cells)
        absent = dict.fromkeys(c.status for c in cells if c) if all(c.values is None for c in cells if c) else {}
        axes.set_title(textwrap.fill(column.label + "".join(f" ({status} here)" for status in absent), 36), size=9)
        axes.set_yticks(range(len(rows)), [row.label for row in rows])
        axes.set_ylim(len(rows) - 0.4, -0.6)
        panels.append((axes, column, cells))
    return panels


def _beside(figure: Figure, run: RecordedRun, table: Table, plot: PlotRecord) -> None:
    """Panels that have the same unit have the same scale."""
    panels = [(axes, axes.get_xlabel(), cells) for axes, _, cells in _panels(figure, table, plot)]
    for axes, unit, _ in panels:
        cells = [cell for _, other, its_cells in panels if other == unit for cell in its_cells if cell]
        shown = [x for c in cells for x in (c.value, float(c.declared.published or "nan")) if not math.isnan(x)]
        shown += [one.value for cell in cells for one in table.second_figures(cell)]
        ends = [*shown, *(end for cell in cells if cell.values is not None for end in cell.interval)]
        if shown and min(ends) > 0 and max(shown) > 12 * min(shown):
            log_scale(axes, (1,) if max(shown) > 50 * min(shown) else (1, 3))
            axes.set_xlim(min(ends) / 1.5, max(ends) * 1.5)
        elif shown and min(shown) >= 0 < max(shown):
            axes.set_xlim(min(0, 1.1 * min(ends)), 1.1 * max(ends))
            axes.locator_params(axis="x", nbins=4)
            brief_ticks(axes)
        axes.set_xlabel(textwrap.fill(axes.get_xlabel(), 32))


def _threads(cell: Cell) -> int:
    return max((kernel.threads for kernel in cell.timed), default=1)


def _gain(figure: Figure, run: RecordedRun, table: Table, plot: PlotRecord) -> None:
    """A row's grey band is the most that identical code, on as many threads, gained or lost against itself."""
    label = "noise floor: the same code against its own copy"
    for axes, column, cells in _panels(figure, table, plot):
        twins = [cell for row in plot.floor_rows if (cell := table.cell(row, column.id)) and cell.values is not None]
        axes.use_sticky_edges = False
        for y, cell in enumerate(cells):
            alike = [twin for twin in twins if cell and _threads(twin) == _threads(cell)]
            if ends := [abs(end) for twin in alike for end in twin.interval]:
                mark_noisy(axes, [max(ends)], [y], [worst(twin.quality for twin in alike)])
                axes.barh(y, 2 * max(ends), 1, -max(ends), color=_FLOOR, zorder=0.6, label=label)
        if max(map(abs, axes.get_xlim())) > 3 * _LINEAR_GAIN:
            axes.set_xlim(left=min(2 * axes.get_xlim()[0], -_LINEAR_GAIN))
            axes.set_xscale("symlog", linthresh=_LINEAR_GAIN, linscale=2)
            axes.set_xticks([x for x in (-100, -10, -5, 0, 5, 10, 100) if axes.get_xlim()[0] < x < axes.get_xlim()[1]])
            axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:g}"))
            axes.set_xlabel(f"{axes.get_xlabel()} (log scale beyond {_LINEAR_GAIN})")
        axes.axvline(0, color="black", lw=0.6)


def _sweep(figure: Figure, run: RecordedRun, table: Table, plot: PlotRecord) -> None:
    swept = [
        (f"{column.label}, {row.label}", cell)
        for column in _chosen(table.declared.columns, plot.columns)
        for row in _chosen(table.declared.rows, plot.rows)
        if (cell := table.cell(row.id, column.id)) and cell.declared.sweep
    ]
    across = min(4, len(swept)) or 1
    down = math.ceil(len(swept) / across) or 1
    figure.set_size_inches(max(7, 3 * across), 1 + 2.5 * down)
    for place, (title, cell) in enumerate(swept, 1):
        axes = figure.add_subplot(down, across, place)
        axes.set(xlabel="n", ylabel=f"thousands of {run.unit}")
        axes.set_title(textwrap.fill(title, 30), size=9)
        if cell.values is None:
            axes.text(0.5, 0.5, cell.status, transform=axes.transAxes, ha="center", color="gray")
            continue
        costs = [run.timings[kernel].values / 1000 for kernel in cell.declared.sweep.values()]
        errors = [[abs(interval(cost)[end] - cost[0]) for cost in costs] for end in (0, 1)]
        xs, ys = list(cell.declared.sweep), [cost[0] for cost in costs]
        axes.errorbar(xs, ys, errors, fmt="o-", color=_OURS, ms=3, label="ours, with 95% interval")
        mark_noisy(axes, xs, ys, (run.timings[kernel].grade for kernel in cell.declared.sweep.values()))
        axes.axvline(cell.value, color=_OURS, ls=":", label="best n here")
        if cell.declared.published:
            axes.axvline(float(cell.declared.published), color=_PUBLISHED, ls="--", label="published n")


def _add_unmeasured_panel(figure: Figure, cell: Cell, adjective: str) -> None:
    """Another CPU's costs can be ten times ours, and would flatten them on a shared scale."""
    measured, grid = figure.axes[0], figure.add_gridspec(1, 2, width_ratios=(3, 2))
    measured.set_subplotspec(grid[0])
    unit = scaled_unit(cell.declared, "cycles" if cell.declared.unit == "time" else cell.declared.unit)
    axes = figure.add_subplot(grid[1], xlabel=measured.get_xlabel(), ylabel=f"{unit}, published or {adjective}")
    axes.set_title("Not measured here", size=9)


def _scatter_second(figure: Figure, table: Table, plot: PlotRecord, colours: dict[str, str]) -> None:
    """If the series are columns, adds each on its paper's CPU, and its printed figures if this machine has none."""
    across, *others = _chosen(table.declared.columns, plot.columns)
    spare = cycle(PALETTE[len(colours) % len(PALETTE) :])
    for column in others if len(others) > 1 else ():
        pairs = ((table.cell(row, across.id), table.cell(row, column.id)) for row in plot.rows)
        points = [
            (x.value, y) for x, cell in pairs for y in table.second_figures(cell) if x and not x.timed and y.is_papers
        ]
        if points:
            if colours and column.label not in colours and len(figure.axes) == 1:
                _add_unmeasured_panel(figure, points[0][1].cell, table.opinion.adjective)
            axes = figure.axes[0 if column.label in colours else -1]
            colour = colours.get(column.label) or next(spare)
            name = f"{column.label}, {_legend_name(table, points[0][1])}"
            xs, ys = [x for x, _ in points], [y.value for _, y in points]
            axes.plot(xs, ys, "x:", color=colour, ms=4, lw=0.8, label=name)
            printed = [(x, float(y.cell.declared.published)) for x, y in points if y.cell.declared.published]
            if printed and column.label not in colours:
                name = f"{column.label}, published"
                axes.plot(*zip(*printed, strict=True), "D", color=colour, mfc="none", ms=5, label=name)


def _scatter(figure: Figure, run: RecordedRun, table: Table, plot: PlotRecord) -> None:
    """Plots the other columns against the first. With just one other, rows whose ids start alike form a series."""
    across, *others = _chosen(table.declared.columns, plot.columns)
    figure.set_size_inches(9, 6)
    axes = figure.add_subplot()
    series: dict[str, list[tuple[Cell, Cell]]] = {}
    for column in others:
        for row in _chosen(table.declared.rows, plot.rows):
            x, y = table.cell(row.id, across.id), table.cell(row.id, column.id)
            if x and y and x.values is not None and y.values is not None:
                name = column.label if len(others) > 1 else row.id.rpartition("-")[0]
                series.setdefault(name, []).append((x, y))
                axes.set(xlabel=f"{across.label}, in {x.unit}", ylabel=y.unit)
    for (name, points), colour, marker in zip(series.items(), cycle(PALETTE), cycle(MARKERS)):
        xs, ys = [x.value for x, _ in points], [y.value for _, y in points]
        qualities = [worst([x.quality, y.quality]) for x, y in points]
        mark_noisy(axes, xs, ys, qualities)
        if plot.kind == "fit" and len(set(xs)) > 1:
            slope, intercept = statistics.linear_regression(xs, ys)
            axes.plot([min(xs), max(xs)], [slope * x + intercept for x in (min(xs), max(xs))], color=colour, lw=0.8)
            name = f"{name}: slope {slope:.3f}{mark(*qualities)}"
        errors = [[abs(y.interval[end] - y.value) for _, y in points] for end in (0, 1)]
        axes.errorbar(xs, ys, errors, fmt=marker, color=colour, ms=4, label=name)
        if published := [(x.value, float(y.declared.published)) for x, y in points if y.declared.published]:
            label = f"{name.partition(':')[0]}, published"
            axes.plot(*zip(*published, strict=True), marker, color=colour, mfc="none", ms=6, label=label)
    _scatter_second(figure, table, plot, dict(zip(series, cycle(PALETTE))))
    for panel in figure.axes:
        panel.set_ylim(bottom=0)
        panel.grid(color="#EEEEEE")


_KINDS: dict[str, Callable[[Figure, RecordedRun, Table, PlotRecord], None]] = {
    "beside": _beside,
    "gain": _gain,
    "sweep": _sweep,
    "scatter": _scatter,
    "fit": _scatter,
    "schedule": draw_schedules,
    "break-even": draw_break_even,
    "calls": plot_calls,
}


def write_plot(run: RecordedRun, table: Table, plot: PlotRecord, folder: Path | None) -> bytes:
    """Returns the PNG. Without a folder, nothing is saved."""
    with canvas() as figure:
        _KINDS[plot.kind](figure, run, table, plot)
        platforms = dict.fromkeys(platform.partition(",")[0] for platform in table.declared.platforms)
        times = platforms and not table.is_counted
        published = f" Published times are {table.published_unit} on: {'; '.join(platforms)}." if times else ""
        legend = (text for axes in figure.axes for text in axes.get_legend_handles_labels()[1])
        if any(f"{table.opinion.adjective} on" in text for text in legend):
            published += f" {table.opinion.plot_note}"
        titles = [f"{table.declared.id}: {plot.title}", table.provenance + published]
        return finish(figure, titles, folder / plot.id if folder else None)
