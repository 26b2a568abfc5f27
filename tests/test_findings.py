"""Each of the README's findings holds on every kept run, or on the machines that it names.

A comment after each sentence says what it rests on, with `;` between the parts. `C61 differs hardware measured` gives a
claim's verdict, and then as much of its cause as matters. `TABLE ROWS COLUMN above 1` bounds every cell whose row
matches a regular expression; `below` does so too. `C75 opposite` says that the claim holds on the Zen 3 and differs on
the Zen 5, in the two runs of the same code.
"""

import re
from functools import cache

import pytest

from char2.core import paths
from char2.features import analyse
from char2.report.changes import Changes
from char2.store.kept import cpu_label, kept_runs

FINDINGS = re.findall(r"(?ms)^- \*\*.*?\*\*(.*?)(?=^- |^$)", (paths.ROOT / "README.md").read_text(encoding="utf-8"))
SENTENCE = re.compile(r"(?s)(.+?)<!-- (.*?) -->")


def is_true(report, part):
    words = part.split()
    if re.fullmatch(r"C\d+", words[0]):
        claim = next(claim for claim in report.judged if claim.number == words[0])
        found = [claim.verdict.verdict, *((claim.cause.kind, claim.cause.basis) if claim.cause else ())]
        return found[: len(words) - 1] == words[1:]
    table, rows, column, side, bound = words
    cells = [c for c in report.cells if (c.table, c.key[2]) == (table, column) and re.fullmatch(rows, c.key[1])]
    within = {"above": lambda low, high: low > float(bound), "below": lambda low, high: high < float(bound)}[side]
    return bool(cells) and all(within(*cell.interval) for cell in cells)


@cache
def runs_of_the_same_code():
    return analyse(paths.ROOT / "tests" / "format-2"), analyse(paths.ROOT / "results" / "zen5-4f06e3b")


def is_opposite(claim):
    zen3, zen5 = runs_of_the_same_code()
    return Changes(zen3, zen5).same_source and is_true(zen3, f"{claim} holds") and is_true(zen5, f"{claim} differs")


def false_findings(text, reports):
    cpus = {cpu_label(run.manifest): reports[run.name] for run in kept_runs()}
    for sentence, parts in SENTENCE.findall(text):
        named = [cpu for cpu in cpus if cpu in " ".join(sentence.split())]
        for part in map(str.strip, parts.split(";")):
            if part.endswith(" opposite"):
                yield from [] if is_opposite(part.split()[0]) else [("both", part)]
            else:
                yield from ((cpu, part) for cpu in named or cpus if not is_true(cpus[cpu], part))


def test_each_sentence_says_what_it_rests_on():
    assert len(FINDINGS) == 5
    for text in FINDINGS:
        assert not SENTENCE.sub("", text).strip()
        assert all(len(re.findall(r"\.(?:\s|$)", sentence)) == 1 for sentence, _ in SENTENCE.findall(text))


@pytest.mark.parametrize("text", FINDINGS, ids=range(len(FINDINGS)))
def test_it_holds_on_every_kept_run_or_on_those_that_it_names(text, kept_reports):
    assert list(false_findings(text, kept_reports)) == []


def test_a_finding_of_one_machine_is_caught_if_it_does_not_name_it(kept_reports):
    assert list(false_findings("On Zen 3, halving wins. <!-- C75 holds -->", kept_reports)) == []
    assert ("Zen 5", "C75 holds") in list(false_findings("Halving wins. <!-- C75 holds -->", kept_reports))
    assert list(false_findings("They disagree. <!-- C61 opposite -->", kept_reports)) == [("both", "C61 opposite")]
