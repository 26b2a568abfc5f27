"""`char2 compare` writes a comparison, prints its matrix of claims, and ends with whether a run reproduces ours."""

from pathlib import Path

import rich.box
import rich.table
from rich.console import Console

from char2.cli import destination, display
from char2.core.errors import InputError, shorten
from char2.features import analyse, comparison_of
from char2.report.claim_matrix import ClaimMatrix
from char2.report.matrix_text import groups, tallies
from char2.report.reproduction import NO_ANSWER, nearest_first, reproductions
from char2.report.side_by_side import difference_lines, write_comparison
from char2.store.kept import KeptRun, kept_runs
from char2.store.runfolder import RunFolder

_LONGEST_LINE = 2000


def _with_kept_runs(folder: Path, kept: list[KeptRun]) -> list[Path]:
    if not (others := nearest_first(RunFolder(folder).manifest(), kept)):
        raise InputError(
            "there is no kept run to compare it with; name two runs or more. The kept runs come with a clone, "
            "in results/reference and results/machines, and not with the installed package"
        )
    return [*(run.path for run in others), folder]


def _show_matrix(matrix: ClaimMatrix) -> None:
    wide = Console(markup=False, highlight=False, emoji=False, width=None if display.out.is_terminal else 160)
    for group in groups(matrix):
        if not group.is_notable:
            display.say(f"{group.heading}: see summary.md or report.html.\n")
            continue
        frame = group.frame(list(matrix.labels.values())).map(lambda text: shorten(str(text), _LONGEST_LINE))
        table = rich.table.Table(title=group.heading, title_justify="left", box=rich.box.SIMPLE_HEAD, expand=True)
        for column, ratio in zip(frame.columns, [None, 4, 1, *[3] * len(matrix.labels)], strict=True):
            table.add_column(shorten(column, _LONGEST_LINE), ratio=ratio, overflow="fold")
        for row in frame.itertuples(index=False):
            table.add_row(*row)
        wide.print(table)


def command(folders: list[Path], out: Path | None) -> None:
    if out:
        destination.check_unused(out)
    kept = kept_runs()
    comparison = comparison_of(folders if len(folders) > 1 else _with_kept_runs(folders[0], kept))
    answers = reproductions(comparison.reports, comparison.matrix.labels, kept, analyse)
    with destination.new_folder(out, prefix="compare-") as path:
        write_comparison(comparison, path, answers)
    for line in (*difference_lines(comparison), *(f"Warning: {warning}" for warning in comparison.warnings()), ""):
        display.say(shorten(line, _LONGEST_LINE))
    _show_matrix(comparison.matrix)
    lines = [*tallies(comparison.matrix), f"Files: {path} (start with report.html)"]
    for answer in answers:
        lines += ["", answer.question, *(f"  {reason}" for reason in answer.reasons), answer.answer]
    for line in lines if answers else [*lines, NO_ANSWER]:
        display.say(shorten(line, _LONGEST_LINE))
