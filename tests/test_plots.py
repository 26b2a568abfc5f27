"""The kept runs' plots hide nothing: no interval is cut off, and no label covers another."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from matplotlib.container import ErrorbarContainer
from matplotlib.figure import Figure

from char2.report import plots


def drawn(report, kind, names=("",)):
    for table in report.tables:
        for plot in (plot for plot in table.declared.plots if plot.kind == kind and plot.id.startswith(names)):
            figure = Figure()
            plots._KINDS[kind](figure, report.run, table, plot)
            yield plot.id, figure


@pytest.mark.parametrize("spread", [0.8, 1.5])
def test_every_interval_lies_within_its_axis(kept_reports, spread):
    """The intervals are made wide, and with the larger spread they reach below zero."""
    report, factors = kept_reports["zen5"], np.append(1, np.linspace(1 - spread, 1 + spread, 400))
    wide = {k: c if c.values is None else replace(c, values=c.value * factors) for k, c in report.by_key.items()}
    report = replace(report, tables=[replace(table, cells=wide) for table in report.tables])
    shown = [
        (name, axes.get_xlim(), bar.lines[2][0].get_segments()[0][:, 0])
        for name, figure in drawn(report, "beside", ("taverne-pipeline", "taverne-3"))
        for axes in figure.axes
        for bar in axes.containers
        if isinstance(bar, ErrorbarContainer)
    ]
    assert shown
    assert [name for name, (left, right), (low, high) in shown if not left <= low <= high <= right] == []


def test_the_labels_of_break_even_points_do_not_overlap(kept_reports):
    for report in kept_reports.values():
        ((_, figure),) = drawn(report, "break-even")
        figure.draw_without_rendering()
        boxes = [text.get_window_extent() for text in figure.axes[0].texts if "lanes" in text.get_text()]
        assert boxes
        assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))


def test_a_cpu_that_was_not_measured_has_a_scale_of_its_own(kept_reports):
    ((_, figure),) = drawn(kept_reports["zen5"], "fit")
    measured, other = figure.axes
    assert (measured.get_ylabel(), other.get_ylabel()) == ("estimated cycles", "cycles, published or modelled")
    assert 5 * measured.get_ylim()[1] < other.get_ylim()[1]
