"""Plots the cost of a result against the number of lanes filled, and marks where two curves cross."""

import math
from collections.abc import Iterable
from itertools import cycle, pairwise

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from char2.analysis.recorded import RecordedRun
from char2.analysis.timing import mark, worst
from char2.report.canvas import MARKERS, PALETTE, mark_noisy
from char2.report.tables import Table
from char2.store.records import PlotRecord

Crossings = list[tuple[tuple[float, float], str]]  # each point, with its mark of noise


def crossing(first: dict[float, float], second: dict[float, float]) -> tuple[float, float] | None:
    """Finds where two curves meet, if they are straight between points on logarithmic axes, as c and c / x are."""
    for left, right in pairwise(sorted(first.keys() & second.keys())):
        before, after = (math.log(first[x] / second[x]) for x in (left, right))
        if before * after <= 0 and before != after:
            share = before / (before - after)
            return left * (right / left) ** share, first[left] * (first[right] / first[left]) ** share
    return None


def _continued(curve: dict[float, float]) -> dict[float, float]:
    """Adds one more point, for twice as many lanes in a batch of the same cost."""
    x, y = max(curve.items())
    return curve | {2 * x: y / 2}


def _mark_crossings(axes: Axes, rival: dict[float, float], curves: Iterable[tuple[dict[float, float], str]]) -> None:
    """Each curve comes with its mark of noise. The crossings with one rival lie close, so they share a label."""
    reached: Crossings = []
    beyond: Crossings = []
    for curve, noisy in curves:
        if met := crossing(curve, rival):
            axes.plot(*met, "o", color="black", mfc="none", ms=11, label="break-even")
            reached.append((met, noisy))
        elif met := crossing(_continued(curve), rival):
            axes.plot(*zip(max(curve.items()), met, strict=True), ":", color="gray")
            axes.plot(*met, "x", color="gray", label="break-even that needs more lanes than there are")
            beyond.append((met, noisy))
    if reached:
        axes.annotate(_lanes(reached), min(reached)[0], xytext=(-7, -13), textcoords="offset points", ha="right")
    if beyond:
        axes.annotate(_lanes(beyond), max(beyond)[0], xytext=(5, 5), textcoords="offset points", color="gray")


def _lanes(crossings: Crossings) -> str:
    return ", ".join(f"{lanes:.1f}{noisy}" for (lanes, _), noisy in sorted(crossings)) + " lanes"


def draw_break_even(figure: Figure, run: RecordedRun, table: Table, plot: PlotRecord) -> None:
    """Plots the other columns against the first. Bitsliced columns come before their rivals."""
    figure.set_size_inches(9, 6)
    axes, curves, qualities = figure.add_subplot(xscale="log", yscale="log"), [], []
    columns = [column for column in table.declared.columns if column.id in plot.columns]
    for column, colour, marker in zip(columns[1:], cycle(PALETTE), cycle(MARKERS)):
        pairs = ((table.cell(row, columns[0].id), table.cell(row, column.id)) for row in plot.rows)
        cells = [(x, y) for x, y in pairs if x and y]
        points = [(x, y) for x, y in cells if x.value > 0 and y.value > 0]
        if not points:
            axes.plot([], [], " ", label=f"{column.label}: {cells[0][1].status if cells else 'no figures'} here")
            continue
        curves.append({x.value: y.value for x, y in points})
        errors = [[abs(y.interval[end] - y.value) for _, y in points] for end in (0, 1)]
        xs, ys = ([cell.value for cell in side] for side in zip(*points, strict=True))
        axes.errorbar(xs, ys, errors, fmt=f"{marker}-", color=colour, ms=4, lw=1, label=column.label)
        mark_noisy(axes, xs, ys, (y.quality for _, y in points))
        qualities.append(worst(y.quality for _, y in points))
        axes.set(xlabel=columns[0].label, ylabel=f"{points[0][1].unit} for each result")
    for place, (rival, quality) in enumerate(zip(curves, qualities, strict=True)):
        marks = [mark(other, quality) for other in qualities[:place]]
        _mark_crossings(axes, rival, zip(curves[:place], marks, strict=True))
    if not curves:
        axes.set(xlim=(1, 10), ylim=(1, 10))
    axes.set_xticks(sorted(set().union(*curves)))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
        axis.set_minor_formatter(NullFormatter())
    axes.tick_params(axis="x", which="minor", length=0)
    axes.grid(color="#EEEEEE")
