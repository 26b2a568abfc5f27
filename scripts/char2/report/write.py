"""Writes everything that is derived from a run's recorded files."""

import re
from collections.abc import Callable
from pathlib import Path

from char2.analysis.run import RecordedRun
from char2.errors import InputError, shorten
from char2.report import trial
from char2.report.findings import Report, analyse
from char2.report.model import model_plot
from char2.report.page import run_page
from char2.report.plots import write_plot
from char2.report.text import escape_markdown, markdown_table, write_csv


def _summary(report: Report) -> str:
    claims = report.claim_frame()
    claims["detail"] = [" ".join(filter(None, parts)) for parts in zip(claims["reason"], claims["moved"], strict=True)]
    shown = claims[["claim", "verdict", "statement", "detail"]].rename(columns=str.capitalize)
    lines = [f"- **{escape_markdown(text)}**" for text in report.warnings]
    lines += [f"- {escape_markdown(text)}" for text in report.facts]
    table = f"\n{markdown_table(shown, figures=False)}\n" if report.verdicts else ""
    return f"# char2 run of {report.run.manifest.started}\n\n" + "\n".join(lines) + f"\n{table}"


def check_ids(run: RecordedRun) -> None:
    for name in (name for table in run.declared.tables for name in (table.id, *(plot.id for plot in table.plots))):
        if not re.fullmatch(r"[A-Za-z0-9][\w.+-]*", name, re.ASCII):
            problem = f"the id '{shorten(name)}' cannot be part of a file's name"
            raise InputError(f"{run.path / 'declarations.json'}: {problem}")


def write_tables(report: Report, path: Path) -> None:
    check_ids(report.run)
    for name, frame in (
        ("cells.csv", report.cell_frame()),
        ("claims.csv", report.claim_frame()),
        ("claim-tests.csv", report.test_frame()),
        ("kernels.csv", report.kernel_frame()),
        ("model.csv", report.model_frame()),
        ("crossovers.csv", report.crossover_frame()),
    ):
        write_csv(frame, path / name)
    (path / "tables").mkdir(exist_ok=True)
    for table in report.tables:
        table.write(path / "tables")


def write_report(path: Path, progress: Callable[[int, int], None] = lambda done, total: None) -> Report:
    report = analyse(path)
    run = report.run
    write_tables(report, path)
    (path / "plots").mkdir(exist_ok=True)
    pictures: dict[str, bytes] = {}
    for done, table in enumerate(report.tables, 1):
        pictures |= {plot.id: write_plot(run, table, plot, path / "plots") for plot in table.declared.plots}
        progress(done, len(report.tables))
    if run.manifest.profile == "try":
        trial.write(run, report.table("try"))
    page = run_page(report, pictures, model_plot(report, path / "model"))
    (path / "report.html").write_text(page, encoding="utf-8")
    (path / "summary.md").write_text(_summary(report), encoding="utf-8")  # last: it marks the run as finished
    return report
