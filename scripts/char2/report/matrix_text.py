"""Puts the matrix of claims by machine into words, for the terminal, Markdown and HTML alike."""

from collections import Counter
from dataclasses import dataclass

import pandas as pd

from char2.report import claim_matrix as kinds
from char2.report.claim_matrix import ClaimMatrix, Entry, Pair, Row

_HEADINGS = {
    kinds.CPU: "Opposite on another CPU",
    kinds.OPPOSITE: "Opposite on the same CPU, or in counts",
    kinds.UNDECIDED: "Undecided in a run",
    kinds.CHANGED: "Different, but the claim or its code has changed",
    kinds.ABSENT: "New or withdrawn",
}
_ALL_DIFFER, _OTHERS = (
    "Differing from the paper in every run that has it",
    "The other claims, whose verdicts are the same",
)
_ABSENT = {"new": "not yet a claim", "withdrawn": "withdrawn", "": "not in this run"}


@dataclass(frozen=True)
class Words:
    """Holds what is written for one claim in one run."""

    verdict: str  # empty if the run lacks the claim
    figure: str
    remarks: list[str]

    def __str__(self) -> str:
        return "; ".join([f"{self.verdict} {self.figure}".strip(), *self.remarks])


@dataclass(frozen=True)
class Line:
    name: str
    statement: str
    test: str
    printed: str
    runs: list[Words]


@dataclass(frozen=True)
class Group:
    heading: str
    lines: list[Line]
    is_notable: bool

    def frame(self, labels: list[str]) -> pd.DataFrame:
        body = [
            [line.name, line.statement + (line.test and f" [{line.test}]"), line.printed, *map(str, line.runs)]
            for line in self.lines
        ]
        return pd.DataFrame(body, columns=["", "Claim [the test shown]", "Printed", *labels])


def _words(row: Row, entry: Entry) -> Words:
    if not entry.judged or not entry.figures:
        return Words("", _ABSENT[entry.change.changed], [])
    figures, remarks = entry.figures, []
    is_another_test = figures.words not in ("", row.figures.words) or figures.printed != row.figures.printed
    if figures.measured and is_another_test:
        remarks.append(f"for {figures.words or 'its own test'}, printed {figures.printed}")
    if entry.verdict == "holds" and figures.printed.startswith(("at least", "at most")):
        remarks.append(f"band: {figures.band}")  # The tolerance lets a figure hold on the wrong side of its bound.
    if entry.cause:
        remarks.append(", ".join(filter(None, [entry.judged.direction, f"cause: {entry.judged.why.lower()}"])))
    if entry.change.changed:
        remarks.append(f"changed: {entry.change.changed}")
    elif entry.change.doubt and row.kind != kinds.AGREE:
        remarks.append(f"perhaps changed: {entry.change.doubt}")
    unit = f" {figures.unit}" if figures.measured and figures.unit not in ("", "ratio") else ""
    return Words(entry.verdict, figures.measured + unit, remarks)


def _heading(row: Row) -> str:
    verdicts = {entry.verdict for entry in row.entries.values() if entry.judged}
    return _HEADINGS.get(row.kind) or (_ALL_DIFFER if verdicts == {"differs"} else _OTHERS)


def groups(matrix: ClaimMatrix) -> list[Group]:
    lines: dict[str, list[Line]] = {heading: [] for heading in (*_HEADINGS.values(), _ALL_DIFFER, _OTHERS)}
    for row in matrix.rows:
        runs = [_words(row, entry) for entry in row.entries.values()]
        lines[_heading(row)].append(Line(row.name, row.statement, row.figures.words, row.figures.printed, runs))
    return [Group(f"{heading} ({len(own)})", own, heading != _OTHERS) for heading, own in lines.items() if own]


def _tally(pairs: list[Pair], runs: str) -> str:
    """Two runs that both leave a claim undecided do not agree on it."""
    tally = Counter(pair.kind for pair in pairs)
    agreeing = [pair for pair in pairs if pair.kind == kinds.AGREE and pair.is_decided]
    changed = sum(bool(pair.change.changed) for pair in agreeing)
    text = f"{len(agreeing)} of {len(pairs)} verdicts agree between {runs}"
    text += f", {changed} of them although the claim or its code has changed." if changed else "."
    rest = {heading: tally[kind] for kind, heading in _HEADINGS.items()}
    rest["Undecided alike in both"] = tally[kinds.AGREE] - len(agreeing)
    return text + "".join(f" {heading}: {number}." for heading, number in rest.items() if number)


def tallies(matrix: ClaimMatrix) -> list[str]:
    """For each later run, says how far its verdicts agree with the first's, and how much of its code has changed."""
    (base, first), *later = matrix.labels.items()
    lines = []
    for name, label in later:
        pairs, changes = matrix.pairs[base, name], matrix.changes[base, name]
        if pairs:
            lines.append(_tally(list(pairs.values()), f"{first} and {label}"))
        if not changes.same_source:
            cells = changes.cells.values()
            changed, doubts = sum(bool(cell.changed) for cell in cells), sum(bool(cell.doubt) for cell in cells)
            lines.append(
                f"{label} has another source than {first}. Of the {len(cells)} cells that both have, "
                f"{changed} have changed, and for {doubts} more a change cannot be ruled out."
            )
    return lines
