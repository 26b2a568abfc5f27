"""CSV, Markdown and LaTeX in which text from a user's file stays text."""

import itertools
import math
import re
import textwrap
import unicodedata
from pathlib import Path
from typing import Any

import pandas as pd

from char2.report.mathematics import has_mathematics, in_dollars, unbreakable

_PAGE_CHARACTERS, _PAGE_ROWS = 88, 36  # what an article's page holds at this size, with room for the notes
_LINE, _NARROWEST, _GAP, _MOST_LINES = 36, 10, 3, 12  # of a column, in characters; and of a cell
_LONGEST_LATEX = 1000  # characters of a caption; TeX has no box wider than about six metres
_LATEX = {
    **{c: "\\" + c for c in "&%$#_{}"},
    **{c: f"${c}$" for c in "<>|"},
    **{c: f"{{{c}}}" for c in "[]*`"},  # these would start an argument of a row's end, or a ligature
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", '"': r"\texttt{\char34}"},
    **{"†": r"\dag{}", "τ": r"$\tau$", "ω": r"$\omega$", "λ": r"$\lambda$"},
    **{"×": r"$\times$", "µ": r"$\mu$"},  # noqa: RUF001
    **{c: c for c in "ßøØæÆœŒłŁ"},
}
_ACCENTS = "\u0300\u0301\u0302\u0303\u0308\u030a\u0327"  # those that pdflatex sets on any Latin-1 letter
_NUMBER = r"(?:-?\d+(?:\.\d+)?(?:e[-+]\d+)?|-)"
_FIGURES = re.compile(rf"{_NUMBER}(?:(?:; | to ){_NUMBER})*")


def figure(value: float | None, digits: int = 6) -> str:
    """To so many significant digits, and without an exponent unless it is huge or tiny."""
    return "" if value is None or math.isnan(value) else f"{float(f'{value:.{digits}g}') + 0:.10g}"


def _float(value: Any) -> str:
    return figure(value)


def _inert(field: object) -> object:
    """A spreadsheet takes a field that starts with one of these for a formula, unless an apostrophe comes first."""
    if isinstance(field, str) and field.lstrip().startswith(("=", "+", "-", "@")) and not _FIGURES.fullmatch(field):
        return f"'{field}"
    return field.replace("\r", " ") if isinstance(field, str) else field


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    safe = frame.map(_inert).rename(columns=_inert)
    safe.to_csv(path, index=False, lineterminator="\n", encoding="utf-8", float_format=_float)


def _plain_markdown(text: str) -> str:
    """GitHub looks for mathematics after it has undone backslashes, and so asks for a span around a dollar sign."""
    return re.sub(r"[\\*_`\[|<~]|&(?=#?\w+;)", r"\\\g<0>", text).replace("$", "<span>$</span>")


def _inline_markdown(text: str, bar: str) -> str:
    """A formula stands in backticks within its dollars, where GitHub takes none of its characters for Markdown."""

    def form(formula: str) -> str:
        return "$`" + formula.replace("`", r"\text{'}").replace("|", bar) + "`$"

    return in_dollars(" ".join(text.split()), _plain_markdown, form)


def escape_markdown(text: str) -> str:
    """For a heading or an item of a list, where a mark at either end could start a block or close the heading."""
    marked = re.sub(r"^(\d+(?=[.)](?: |$))|(?=[#>+-]))", r"\1\\", _inline_markdown(text, "|"))
    return re.sub(r"(?<= )#+$", r"\\\g<0>", marked)


def _escape_cell(text: str) -> str:
    """A table takes the backslash from before each bar, even within a formula."""
    return _inline_markdown(text, r"\|")


def markdown_table(frame: pd.DataFrame, figures: bool = True) -> str:
    align = ["left", *["right" if figures else "left"] * (len(frame.columns) - 1)]
    safe = frame.map(_escape_cell).rename(columns=_escape_cell)
    return safe.to_markdown(index=False, disable_numparse=True, colalign=align if len(frame) else None)


def escape_latex(text: str) -> str:
    return in_dollars(" ".join(text.split()), _plain_latex)


def _plain_latex(text: str) -> str:
    """pdflatex knows Latin letters; any other character is given by its code point."""

    def known(c: str) -> bool:
        accented = c <= "\xff" and unicodedata.normalize("NFD", c)[-1] in _ACCENTS
        return c.isprintable() and (c.isascii() or accented)

    escaped = "".join(_LATEX.get(c, c if known(c) else f"{{[}}U+{ord(c):04X}{{]}}") for c in text)
    return re.sub(r"-(?=-)", "-{}", escaped)


def _boxed(text: str) -> str:
    return escape_latex(text if len(text) <= _LONGEST_LATEX else text[:_LONGEST_LATEX] + "...")


def _stacked(lines: list[str], side: str) -> str:
    body = r"\\".join(map(escape_latex, lines))
    return rf"\begin{{tabular}}[t]{{@{{}}{side}@{{}}}}{body}\end{{tabular}}" if len(lines) > 1 else body


def _tabular(heads: list[list[str]], rows: list[list[list[str]]]) -> str:
    """Each head and cell is a list of lines."""
    sides = "l".ljust(len(heads), "r")
    labels = [_stacked(*pair).replace("{", "{{").replace("}", "}}") for pair in zip(heads, sides, strict=True)]
    style = pd.DataFrame([[_stacked(*pair) for pair in zip(row, sides, strict=True)] for row in rows]).style
    return style.hide(axis="index").relabel_index(labels, axis="columns").to_latex(hrules=True, column_format=sides)


def _runs(sizes: list[int], room: int) -> list[range]:
    """Of neighbours that fit the room together."""
    starts = [0]
    for place in range(1, len(sizes)):
        starts += [place] * (sum(sizes[starts[-1] : place + 1]) > room)
    return [range(start, end) for start, end in itertools.pairwise([*starts, len(sizes)]) if start < end]


def latex_floats(frame: pd.DataFrame, caption: str, name: str, notes: list[str], shrink: bool = False) -> str:
    """Long text is wrapped. A table too wide or too long for a page goes on in further floats, with its labels.

    With `shrink`, one that is too wide is scaled down instead.
    """

    def wrapped(text: str, width: int) -> list[str]:
        if has_mathematics(text):
            return textwrap.wrap(unbreakable(text), width, break_long_words=False, break_on_hyphens=False)[:_MOST_LINES]
        return textwrap.wrap(text, width, max_lines=_MOST_LINES, placeholder="...") or [""]

    rows = [[wrapped(text, _LINE) for text in row] for row in frame.itertuples(index=False)]
    widths = [max([_NARROWEST, *(len(line) for row in rows for line in row[i])]) for i in range(frame.shape[1])]
    heads = [wrapped(label, _LINE if shrink else width) for label, width in zip(frame.columns, widths, strict=True)]
    across = _runs([width + _GAP for width in widths[1:]], _PAGE_CHARACTERS - widths[0] - _GAP)
    across = [range(len(widths) - 1)] if shrink else across
    down = _runs([max(map(len, row)) for row in rows], _PAGE_ROWS - max(map(len, heads)))
    mathematical = any(map(has_mathematics, (caption, *notes, *frame.columns, *frame.iloc[:, 0])))
    floats = [rf"% Needs \usepackage{{booktabs,graphicx{',amsmath,amssymb' * mathematical}}}"]
    for later, (columns, part) in enumerate(itertools.product(across, down)):
        places = [0, *(column + 1 for column in columns)]
        floats += [
            *([r"\clearpage"] if later % 8 == 7 else []),  # LaTeX keeps only so many floats waiting
            r"\begin{table}",
            r"\centering\footnotesize",
            rf"\caption{{{_boxed(caption)}{', continued' if later else ''}}}" + rf"\label{{tab:{name}}}" * (not later),
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            _tabular([heads[i] for i in places], [[rows[row][i] for i in places] for row in part]) + "}",
            *([r"\par\smallskip\raggedright", *map(escape_latex, notes)] if notes and not later else []),
            r"\end{table}",
        ]
    return "\n".join([*floats, ""])


def write_table(frame: pd.DataFrame, folder: Path, name: str, caption: str, notes: list[str]) -> None:
    """As Markdown and as LaTeX."""
    listed = "\n".join(f"- {escape_markdown(note)}" for note in notes)
    page = f"# {name}: {escape_markdown(caption)}\n\n{markdown_table(frame)}\n\n{listed}\n"
    (folder / f"{name}.md").write_text(page, encoding="utf-8")
    (folder / f"{name}.tex").write_text(latex_floats(frame, caption, name, notes), encoding="utf-8")
