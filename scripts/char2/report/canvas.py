"""Gives all plots their style, title, legend and files, and draws a plain chart of dots with intervals."""

import io
import math
import re
import textwrap
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from PIL import Image

from char2.analysis.timing import NOISY, NOISY_NOTE
from char2.core.errors import shorten
from char2.report.mathematics import has_mathematics, in_dollars, unbreakable

PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#000000", "#E69F00", "#56B4E9")  # Okabe and Ito's
MARKERS = "osv^DPX*"
_STYLE: Any = {"font.size": 9, "text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}
_STYLE["pdf.fonttype"] = 42  # embedded TrueType: publishers refuse Type 3, which is the default
_LONGEST_LABEL, _LONGEST_TITLE = 90, 400
_DPI = 100
_BLENDS, _EXACT = 40, 24  # colours of a palette: those for the edges of shapes, and those that are kept as drawn
_PANELS_ACROSS = 4
_WIDE_RANGE = 12  # of values, beyond which the axis is logarithmic
_TALLEST = 150  # inches


def shortened(text: str) -> str:
    return shorten(unbreakable(" ".join(text.split())), _LONGEST_LABEL)


@contextmanager
def canvas() -> Iterator[Figure]:
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a user's label may have letters that the font lacks
        yield Figure(layout="constrained")


def _set_mathematics(figure: Figure) -> None:
    def marked(text: str) -> str:
        return in_dollars(text, lambda plain: plain.replace("$", r"\$"))

    axes = [axis for each in figure.axes for axis in (each.xaxis, each.yaxis)]
    ticks = [(axis, list(axis.get_majorticklocs())) for axis in axes]
    labels = [axis.get_major_formatter().format_ticks(places) for axis, places in ticks]  # first: axes share them
    for (axis, places), own in zip(ticks, labels, strict=True):
        if any(map(has_mathematics, own)):  # its formatter would undo the change below
            axis.set_ticks(places, map(marked, own), parse_math=True)
    for text in figure.findobj(Text):
        if has_mathematics(text.get_text()):
            text.set(text=marked(text.get_text()), parse_math=True)


def _with_palette(image: Image.Image) -> Image.Image:
    """The commonest colours stay exact, since a quantizer alone may merge a pale band with the white around it."""
    blended = image.quantize(_BLENDS, Image.Quantize.MAXCOVERAGE)
    places, palette = np.array(blended), (blended.getpalette() or [])[: 3 * _BLENDS]
    pixels = np.asarray(image.convert("RGBA")).view("<u4")[..., 0]
    colours, areas = np.unique(pixels, return_counts=True)
    for colour in colours[np.argsort(-areas, kind="stable")[:_EXACT]]:
        places[pixels == colour] = len(palette) // 3
        palette += int(colour).to_bytes(4, "little")[:3]
    exact = Image.fromarray(places)
    exact.putpalette(palette)
    return exact


def as_pdf(figure: Figure) -> bytes:
    """Renders a figure that `finish` has laid out."""
    pdf = io.BytesIO()
    figure.set_layout_engine("none")
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return pdf.getvalue()


def finish(figure: Figure, titles: list[str], files: Path | None = None) -> bytes:
    """Adds the titles and the legend, and gives the PNG. If `files` names them, it and a PDF are saved."""
    width = int(14 * figure.get_figwidth())
    figure.set_figheight(min(figure.get_figheight(), _TALLEST))
    if titles:
        figure.suptitle(
            "\n".join(textwrap.fill(shorten(unbreakable(line), _LONGEST_TITLE), width) for line in titles), size=9
        )
    legend = {
        shortened(name): handle
        for axes in figure.axes
        for handle, name in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if any(NOISY in text for text in (*legend, *(text.get_text() for axes in figure.axes for text in axes.texts))):
        legend[NOISY_NOTE] = Patch(visible=False)
    if legend:
        columns = max(1, min(4, width // (max(map(len, legend)) + 8)))
        figure.legend(legend.values(), legend.keys(), loc="outside lower center", ncols=columns, frameon=False)
    _set_mathematics(figure)
    drawn, small = io.BytesIO(), io.BytesIO()
    figure.savefig(drawn, format="png", dpi=_DPI, pil_kwargs={"compress_level": 0})
    with Image.open(drawn) as image:  # with a palette it takes a third of the space
        _with_palette(image.convert("RGB")).save(small, "png", optimize=True)
    if files:
        files.with_name(f"{files.name}.png").write_bytes(small.getvalue())
        files.with_name(f"{files.name}.pdf").write_bytes(as_pdf(figure))
    return small.getvalue()


def mark_noisy(axes: Axes, xs: Iterable[float], ys: Iterable[float], qualities: Iterable[str]) -> None:
    for x, y, quality in zip(xs, ys, qualities, strict=True):
        if quality == "noisy":
            axes.annotate(NOISY, (x, y), (2.5, 1), textcoords="offset points", weight="bold", in_layout=False)


def _brief(x: float, _place: object) -> str:
    """Keeps a tick's label short. It uses no k or M, since M means a multiplication."""
    return f"{x:,.10g}" if abs(x) < 1e5 else re.sub(r"\.?0*e\+0?", "e", f"{x:e}")


def brief_ticks(axes: Axes) -> None:
    axes.xaxis.set_major_formatter(FuncFormatter(_brief))


def log_scale(axes: Axes, steps: tuple[int, ...]) -> None:
    """Makes the x axis logarithmic, with plain numbers at these steps of each decade."""
    axes.set_xscale("log")
    axes.xaxis.set_major_locator(LogLocator(subs=steps))
    brief_ticks(axes)
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_xlabel(f"{axes.get_xlabel()} (log scale)")


def dots(
    figure: Figure, frame: pd.DataFrame, unit: str, mark: float | None = None, every_series: Sequence[str] = ()
) -> None:
    """The frame has panel, label, series, value, low, high and quality. A line is drawn at `mark`, or else at zero.

    With `every_series`, a series has the same colour in each of several plots.
    """
    panels, labels, names = (list(dict.fromkeys(frame[column])) for column in ("panel", "label", "series"))
    styles = dict(zip(every_series or names, zip(cycle(PALETTE), cycle(MARKERS)), strict=False))
    across = min(len(panels), _PANELS_ACROSS)
    down, margin = math.ceil(len(panels) / across), 0.065 * max(len(shortened(text)) for text in labels)
    height = 0.8 + len(labels) * (0.18 + 0.06 * len(names))
    figure.set_size_inches(max(7, margin + 2.7 * across), 1.1 + down * height)
    least, most = frame["value"].min(), frame["value"].max()
    wide = least > 0 and most > _WIDE_RANGE * least
    grid = figure.subplots(down, across, sharex=True, sharey=True, squeeze=False).flat
    for axes in grid[len(panels) :]:
        axes.remove()
    for axes, panel in zip(grid, panels, strict=False):
        for place, name in enumerate(names):
            colour, marker = styles[name]
            own = frame[(frame["panel"] == panel) & (frame["series"] == name)].dropna(subset="value")
            y = [labels.index(text) + 0.7 * ((place + 0.5) / len(names) - 0.5) for text in own["label"]]
            error = [(own["value"] - own["low"]).clip(lower=0), (own["high"] - own["value"]).clip(lower=0)]
            if len(own):
                axes.errorbar(own["value"], y, xerr=error, fmt=marker, color=colour, ms=4.5, label=name)
                mark_noisy(axes, own["value"], y, own["quality"])
        if mark or not wide:
            axes.axvline(mark or 0, color="black", lw=0.6)
        axes.set_title(textwrap.fill(shortened(panel), 36), size=9)
        axes.set_yticks(range(len(labels)), map(shortened, labels))
        axes.set(ylim=(len(labels) - 0.4, -0.6), xlabel=unit, axisbelow=True)
        if wide:
            log_scale(axes, (1, 3) if most < 300 * least else (1,))
        axes.tick_params(labelbottom=True)
        axes.grid(color="#EEEEEE")
