"""Writes the files of a comparison."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from char2.analysis.cells import Cell
from char2.analysis.timing import NOISY_NOTE, mark, worst
from char2.report.canvas import canvas, dots, finish
from char2.report.compare import Comparison
from char2.report.html import render
from char2.report.matrix_text import groups, tallies
from char2.report.reproduction import NO_ANSWER, Reproduction
from char2.report.tables import number
from char2.report.text import escape_markdown, markdown_table, write_csv, write_table

_FEW_CELLS = 40  # the main plot shows up to so many one by one
_UNEQUAL = 1.25  # the factor by which two ratios must be apart, intervals and all, for their table to have a plot
_CHANGED, _PERHAPS_CHANGED = ", with changed code", ", perhaps with changed code"


@dataclass(frozen=True)
class _Sheet:
    id: str
    caption: str
    frame: pd.DataFrame
    notes: list[str]
    picture: bytes | None


def _value(cell: Cell | None) -> str:
    if cell is None or cell.values is None:
        return cell.status if cell else "absent"
    return number(cell.value, cell.declared.digits) + mark(cell.quality)


def _labelled(comparison: Comparison) -> pd.DataFrame:
    frame = comparison.frame.copy()
    for kind in ("row", "column"):
        labels = {(t, h.id): h.label for t in comparison.tables for h in comparison.headings(t, f"{kind}s")}
        frame[f"{kind}_label"] = [labels.get(key, key[1]) for key in zip(frame["table"], frame[kind], strict=True)]
    frame["series"] = frame["run"].map(comparison.matrix.labels)
    frame.loc[frame["changed"] != "", "series"] += _CHANGED
    frame.loc[frame["doubt"] != "", "series"] += _PERHAPS_CHANGED
    return frame


def _remarks(record: Mapping[Hashable, Any] | None) -> list[str]:
    if not record:
        return []
    change = "" if record["changed"] in record["note"] else f"changed: {record['changed']}"
    doubt = record["doubt"] and f"perhaps changed: {record['doubt']}"
    return [remark for remark in (record["note"], change, doubt) if remark]


def _shown(comparison: Comparison, rows: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Gives each cell a row, with its value in each run and then each later run's ratio to the first."""
    base, *later = comparison.reports
    body, notes = [], dict[str, int]()
    for _, group in rows.groupby(["row", "column"], sort=False):
        runs = {str(record["run"]): record for record in group.to_dict("records")}
        first = next(iter(runs.values()))
        key = (first["table"], first["row"], first["column"])
        ratios = []
        for record in (runs.get(name) for name in later):
            form = "{ratio:.3f}{mark} ({ratio_low:.3f} to {ratio_high:.3f})"
            text = form.format_map(record | {"mark": mark(record["ratio_quality"])}) if record else "nan"
            note = " ".join(f"[{notes.setdefault(remark, len(notes) + 1)}]" for remark in _remarks(record))
            ratios.append(f"{'' if text.startswith('nan') else text} {note}".strip())
        units = group["unit"].tolist()
        values = [_value(report.by_key.get(key)) for report in comparison.reports.values()]
        unit = " / ".join(units if len(set(units)) > 1 else units[:1])
        body.append([f"{first['row_label']}; {first['column_label']}", unit, *values, *ratios])
    header = ["", "Unit", *comparison.reports, *(f"{name} / {base}" for name in later)]
    remarks = [f"The runs: {'; '.join(comparison.matrix.labels.values())}."]
    remarks += [f"A ratio is followed by its 95% interval. {NOISY_NOTE}."]
    return pd.DataFrame(body, columns=header), [*remarks, *(f"[{i}] {text}." for text, i in notes.items())]


def _plot(comparison: Comparison, points: pd.DataFrame, title: str, files: Path) -> bytes | None:
    if points.empty:
        return None
    labels = comparison.matrix.labels
    clocks = "; ".join(f"{labels[name]}: {report.run.unit}" for name, report in comparison.reports.items())
    first, *later = labels.values()
    series = [label + ending for label in later for ending in ("", _CHANGED, _PERHAPS_CHANGED)]
    with canvas() as figure:
        dots(figure, points, f"ratio to {first}", mark=1, every_series=series)
        return finish(figure, [title, f"Times are in these units. {clocks}."], files)


def _points(rows: pd.DataFrame, panel: "pd.Series[str] | str", label: "pd.Series[str]") -> pd.DataFrame:
    columns = {"value": "ratio", "low": "ratio_low", "high": "ratio_high", "quality": "ratio_quality"}
    return pd.DataFrame(
        {"panel": panel, "label": label, "series": rows["series"]} | {new: rows[old] for new, old in columns.items()}
    )


def _main_plot(comparison: Comparison, frame: pd.DataFrame, folder: Path) -> bytes | None:
    rows = frame[frame["ratio"].notna() & (frame["status"] == "measured")]
    if len(rows.drop_duplicates(["table", "row", "column"])) <= _FEW_CELLS:
        points = _points(rows, "", rows["table"] + ": " + rows["row_label"] + "; " + rows["column_label"])
        return _plot(comparison, points, "Each measured cost, with its 95% interval", folder / "compare")
    ratios = rows.groupby(["table", "series"], sort=False)
    spread = ratios["ratio"].agg(ratio="median", ratio_low="min", ratio_high="max")
    spread = spread.join(ratios["ratio_quality"].agg(worst)).reset_index()
    title = "The ratios of each table's measured costs: their median, and their whole range"
    return _plot(comparison, _points(spread, "", spread["table"]), title, folder / "compare")


def _moved_unequally(rows: pd.DataFrame) -> bool:
    """Costs that moved alike are in the main plot, and other figures show nothing if they hardly moved."""
    costs = rows[rows["status"] == "measured"].groupby("run")
    others = rows[rows["status"] != "measured"]
    apart = costs["ratio_low"].max() > _UNEQUAL * costs["ratio_high"].min()
    moved = (others["ratio_low"] > _UNEQUAL) | (others["ratio_high"] < 1 / _UNEQUAL)
    return bool(apart.any() or moved.any())


def _sheet(comparison: Comparison, table: str, rows: pd.DataFrame, folder: Path) -> _Sheet:
    caption = next(iter(comparison.reports.values())).table(table).caption
    shown, notes = _shown(comparison, rows)
    write_table(shown, folder / "tables", table, caption, [*notes, *difference_lines(comparison)])
    timed = rows[rows["ratio"].notna() & (rows["quality"] != "")]
    has_twin = timed.groupby("row_label")["row"].transform("nunique") > 1
    labels = timed["row_label"].mask(has_twin, timed["row_label"] + " (" + timed["row"] + ")")
    points = _points(timed, timed["column_label"], labels)
    title, files = f"{table}: {caption}, with 95% intervals", folder / "plots" / table
    picture = _plot(comparison, points, title, files) if _moved_unequally(timed) else None
    return _Sheet(table, caption, shown, notes, picture)


def difference_lines(comparison: Comparison) -> list[str]:
    lines = [
        f"{setting} differs. " + "; ".join(f"{name}: {value}" for name, value in values.items()) + "."
        for setting, values in comparison.differences.iterrows()
    ]
    return lines or ["The runs' machines, settings, compilers and sources are the same."]


def _summary(comparison: Comparison, reproductions: Sequence[Reproduction]) -> str:
    def listed(lines: Iterable[str]) -> str:
        return "\n".join(f"- {escape_markdown(line)}" for line in lines)

    matrix = comparison.matrix
    blocks = ["# char2 comparison", *map(escape_markdown, tallies(matrix))]
    blocks += ["## The runs", listed([*comparison.warnings(), *difference_lines(comparison)])]
    blocks += ["## Claims by machine"] if matrix.rows else []
    for group in groups(matrix):
        blocks += [f"### {group.heading}", markdown_table(group.frame(list(matrix.labels.values())), figures=False)]
    blocks += ["## Reproduction", "" if reproductions else NO_ANSWER]
    for one in reproductions:
        blocks += [escape_markdown(one.question), listed(one.reasons), f"**{one.answer}**"]
    return "\n\n".join(filter(None, blocks)) + "\n"


def write_comparison(comparison: Comparison, folder: Path, reproductions: Sequence[Reproduction] = ()) -> None:
    for name in ("tables", "plots"):
        (folder / name).mkdir(parents=True)
    frame, matrix = _labelled(comparison), comparison.matrix
    write_csv(comparison.frame, folder / "compare.csv")
    write_csv(matrix.frame, folder / "claims-by-machine.csv")
    page = render(
        "compare.html",
        labels=list(matrix.labels.values()),
        tallies=tallies(matrix),
        reproductions=reproductions,
        no_answer=NO_ANSWER,
        warnings=list(comparison.warnings()),
        groups=groups(matrix),
        differences=comparison.differences.rename(columns=matrix.labels).reset_index(names=""),
        same=comparison.settings.drop(comparison.differences.index).iloc[:, 0],
        overview=_main_plot(comparison, frame, folder),
        sheets=[_sheet(comparison, str(table), rows, folder) for table, rows in frame.groupby("table", sort=False)],
    )
    (folder / "report.html").write_text(page, encoding="utf-8")
    (folder / "summary.md").write_text(_summary(comparison, reproductions), encoding="utf-8")
