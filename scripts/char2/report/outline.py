"""Arranges the claims as a reader meets them: numbered, with their rules and causes, and gathered by paper."""

import math
import re
from dataclasses import dataclass, replace

from char2.analysis.causes import Cause, deciding, direction
from char2.analysis.evidence import Evidence
from char2.analysis.timing import mark
from char2.analysis.verdicts import Finding, Verdict
from char2.core import cpus
from char2.declare.papers import MainResult, Paper, described_papers
from char2.report.feature import SecondOpinion
from char2.report.tables import braces, number
from char2.report.text import figure
from char2.store.records import Commentary, TestRecord

BY_CONSTRUCTION = "by construction"


def band(test: TestRecord) -> str:
    low, high = (figure(None if end is None else round(end, 9), 4) for end in (test.low, test.high))
    text = low if low == high else f"{low} to {high}" if low and high else f"from {low}" if low else f"up to {high}"
    return text + (f"; a tie within {figure(test.tie, 2)}" if test.tie else "")


def _short(value: float) -> str:
    return figure(value, 3) if abs(value) < 1000 else f"{value:.0f}"


@dataclass(frozen=True)
class Figures:
    words: str
    printed: str
    second: str
    measured: str
    anchor: str
    cpu: str = ""
    unit: str = ""  # of the measured figure
    band: str = ""


@dataclass(frozen=True)
class Judged:
    verdict: Verdict
    second: Verdict | None  # on its paper's CPU
    number: str  # empty for a user's claim
    commentary: Commentary
    cause: Cause | None  # if it differs
    evidence: dict[Finding, Evidence]  # for each timed test that differs
    units: dict[Finding, str]

    @property
    def name(self) -> str:
        return self.number or self.verdict.claim.id

    @property
    def basis(self) -> str:
        if self.commentary.by_construction:
            return BY_CONSTRUCTION
        known = [finding for finding in self.verdict.findings if finding.verdict != "not-testable"]
        return "" if not known else "timed" if any(finding.quality for finding in known) else "counted"

    def direction_of(self, finding: Finding) -> str:
        """Only a timed test that differs has a direction, and not if the printed figure is an erratum."""
        is_erratum = self.cause is not None and self.cause.kind == "erratum"
        return direction(finding, self.commentary.measures) if finding in self.evidence and not is_erratum else ""

    @property
    def direction(self) -> str:
        return self.direction_of(self.cause.case) if self.cause else ""

    @property
    def why(self) -> str:
        """Names the cause, with the basis of its evidence."""
        assert self.cause
        shows_basis = self.cause.basis and self.cause.kind != "erratum"
        return self.cause.kind.capitalize() + (f", {self.cause.basis}" if shows_basis else "")

    @property
    def rule(self) -> str:
        count = sum(not finding.test.untestable for finding in self.verdict.findings) or len(self.verdict.findings)
        if count == 1:
            return "its test must hold"
        most = self.verdict.claim.quorum == "most"
        return (
            f"a majority, {count // 2 + 1} of its {count} tests, must hold" if most else f"all {count} tests must hold"
        )

    def second_finding(self, finding: Finding) -> Finding | None:
        return self.second.findings[self.verdict.findings.index(finding)] if self.second else None

    def figures_of(self, finding: Finding) -> Figures:
        there = self.second_finding(finding)
        return Figures(
            re.sub(r"(,| in) %$", "", finding.test.label),
            finding.test.published.rpartition("(printed: ")[2].removesuffix(")"),
            f"{{{_short(there.value)}}}" if there and there.verdict != "not-testable" else "",
            "" if math.isnan(finding.value) else _short(finding.value) + mark(finding.quality),
            self.verdict.anchor,
            unit=self.units[finding],
            band=band(finding.test),
        )

    @property
    def figures(self) -> Figures:
        return self.figures_of(self.cause.case if self.cause else deciding(self.verdict, self.commentary.measures))


@dataclass(frozen=True)
class Section:
    name: str
    authors: str
    title: str
    cited: str
    topics: dict[str, list[str]]
    results: list[Figures]
    claims: list[Judged]

    def count(self, *verdicts: str) -> int:
        return sum(claim.verdict.verdict in verdicts for claim in self.claims)


def _main_result(result: MainResult, claims: list[Judged], opinion: SecondOpinion) -> Figures | None:
    if result.claim:
        claim = next((claim for claim in claims if claim.verdict.claim.id == result.claim), None)
        return replace(claim.figures_of(claim.verdict.findings[0]), words=result.words, unit="") if claim else None
    table, row, column = result.cell
    if not (cell := opinion.cells.get((table, row, column))):
        return None
    there = [one for one in opinion.figures(cell) if one.is_papers]
    return Figures(
        result.words,
        cell.declared.published,
        braces(there),
        "" if cell.values is None else number(cell.value, cell.declared.digits) + mark(cell.quality),
        f"table-{table}",
        cpus.label(there[0].cpu) if there else "",
        "" if cell.unit in ("M", "ratio") else cell.unit,
    )


def _paper_of(claim: Judged) -> str:
    """A claim that was withdrawn after the run keeps its number, and its id begins with its paper's name."""
    name = claim.verdict.claim.id
    papers = (
        p.name for p in described_papers() if name in p.claims or (claim.number and name.startswith(f"{p.name}-"))
    )
    return next(papers, "")


def sections(claims: list[Judged], opinion: SecondOpinion) -> list[Section]:
    def of(paper: Paper) -> Section:
        own = [claim for claim in claims if _paper_of(claim) == paper.name]
        results = [found for result in paper.results if (found := _main_result(result, own, opinion))]
        return Section(paper.name, paper.authors, paper.title, paper.cited, paper.topics, results, own)

    others = [claim for claim in claims if not _paper_of(claim)]
    yours = Section("yours", "", "Your claims", "your drivers", {}, [], others)
    return [section for section in (*map(of, described_papers()), yours) if section.claims]
