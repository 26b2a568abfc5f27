"""Claims by machine: what counts as a finding about a CPU, and whether a run reproduces ours."""

from dataclasses import replace
from pathlib import Path

import pytest

from char2.report.changes import Change, Changes
from char2.report.claim_matrix import ClaimMatrix
from char2.report.matrix_text import groups, tallies
from char2.report.reproduction import reproductions
from char2.store.kept import KeptRun
from char2.store.runfolder import Count

TIMED, COUNTED = "C75", "C36"  # in the run of format 1, the first holds and the second differs
LATER = "2099-01-01T00:00:00+00:00"


def another(report, core="zen3", source=None, started=LATER, **parts):
    """The same figures, as if from another run."""
    old = report.run.manifest
    machine = replace(old.machine, microarchitecture=core)
    manifest = replace(old, started=started, machine=machine, source_hash=source or old.source_hash)
    return replace(report, run=replace(report.run, manifest=manifest, **parts))


def verdict_of(report, number):
    return next(claim.verdict for claim in report.judged if claim.name == number)


def with_verdict(report, number, verdict, **claim):
    old = verdict_of(report, number)
    findings = [replace(finding, verdict=verdict, value=0.75) for finding in old.findings]
    new = replace(old, verdict=verdict, findings=findings, claim=replace(old.claim, **claim))
    return replace(report, verdicts=[new if one is old else one for one in report.verdicts])


def row_of(number, **reports):
    return next(row for row in ClaimMatrix(reports).rows if row.name == number)


def kernel_behind(report, key):
    return report.by_key[key].timed[0]


def with_counts(report, kernel, factor):
    scaled = {name: Count(count.mean * factor, count.most) for name, count in report.run.counts[kernel].items()}
    return report.run.counts | {kernel: scaled}


@pytest.mark.parametrize(
    ("number", "verdict", "core", "kind"),
    [
        (TIMED, "holds", "zen5", "agree"),
        (TIMED, "differs", "zen5", "cpu"),
        (TIMED, "differs", "zen3", "opposite"),
        (TIMED, "inconclusive", "zen5", "undecided"),
        (COUNTED, "holds", "zen5", "opposite"),
    ],
)
def test_only_an_opposite_timing_on_another_cpu_is_a_finding_about_it(old_report, number, verdict, core, kind):
    assert row_of(number, a=old_report, b=with_verdict(another(old_report, core), number, verdict)).kind == kind


def test_a_verdict_comes_with_its_figure_the_printed_one_and_its_cause(old_report):
    matrix = ClaimMatrix({"a": old_report, "b": with_verdict(another(old_report, "zen5"), TIMED, "differs")})
    undecided = sum(verdict.verdict in ("inconclusive", "not-testable") for verdict in old_report.verdicts)
    assert tallies(matrix) == [
        f"{82 - undecided} of 83 verdicts agree between Zen 3 at 286da10 (a) and Zen 5 at 286da10 (b). "
        f"Opposite on another CPU: 1. Undecided alike in both: {undecided}."
    ]
    (line,) = groups(matrix)[0].lines
    (shown,) = (finding for finding in verdict_of(old_report, TIMED).findings if finding.test.label == line.test)
    assert line.printed in shown.test.published
    assert (line.runs[0].verdict, float(line.runs[0].figure.split()[0])) == (
        "holds",
        pytest.approx(shown.value, abs=0.005),
    )
    assert str(line.runs[1]).startswith("differs 0.75")
    assert line.runs[1].remarks[-1].startswith("reversed, cause: ")
    records = matrix.frame.query(f"number == '{TIMED}'")
    assert records[["cpu", "verdict", "agreement"]].to_numpy().tolist() == [
        ["zen3", "holds", "cpu"],
        ["zen5", "differs", "cpu"],
    ]


def test_a_bound_that_holds_shows_the_band_that_its_tolerance_gives(old_report):
    lines = [line for group in groups(ClaimMatrix({"a": old_report, "b": another(old_report)})) for line in group.lines]
    remarks = {line.name: (line.printed, line.runs[0].remarks) for line in lines}
    assert remarks["C32"] == ("at least 1", ["band: from 0.95"])  # It holds at 0.992.
    assert remarks[TIMED][1] == []


def test_a_claim_that_has_changed_is_no_finding(old_report):
    claim = verdict_of(old_report, TIMED).claim
    first, *rest = claim.tests
    for how, parts in {
        "other tests": {"tests": rest},
        "another band": {"tests": [replace(first, low=0.5), *rest]},
        "revised": {"commentary": replace(claim.commentary, revised="It is now another test.")},
    }.items():
        row = row_of(TIMED, a=old_report, b=with_verdict(another(old_report, "zen5"), TIMED, "differs", **parts))
        assert (row.kind, how in row.entries["b"].change.changed) == ("changed", True)


def test_another_source_alone_marks_nothing(old_report):
    assert set(Changes(old_report, another(old_report, source="new")).cells.values()) == {Change()}


@pytest.mark.parametrize(
    ("factor", "source", "kind"), [(1.1, "new", "changed"), (1.01, "new", "cpu"), (1.1, "", "cpu")]
)
def test_a_kernel_that_does_other_work_marks_its_cells_and_claims(old_report, factor, source, kind):
    key = verdict_of(old_report, TIMED).findings[0].cells[0]
    counting = kernel_behind(old_report, key).counted_by
    new = another(old_report, "zen5", source, counts=with_counts(old_report, counting, factor))
    assert row_of(TIMED, a=old_report, b=with_verdict(new, TIMED, "differs")).kind == kind
    marked = [key for key, change in Changes(old_report, new).cells.items() if change.changed]
    assert (key in marked) == (kind == "changed")
    assert all(counting in (kernel.counted_by for kernel in old_report.by_key[key].timed) for key in marked)


def test_two_more_carry_less_products_are_noticed_among_hundreds_of_operations(old_report):
    key = ("taverne-2", "mul", "409-gcc")
    counting = kernel_behind(old_report, key).counted_by
    counts = old_report.run.counts[counting]
    more = counts | {"mul64": Count(counts["mul64"].mean + 2, counts["mul64"].most + 2)}
    new = another(old_report, source="new", counts=old_report.run.counts | {counting: more})
    assert Changes(old_report, new).cells[key] == Change("the mul64 count of mul has changed")


def test_the_size_of_the_code_speaks_only_for_a_kernel_without_counts(old_report):
    def change(key):
        counts = with_counts(old_report, kernel_behind(old_report, key).id, 1.01)
        return Changes(old_report, another(old_report, source="new", counts=counts)).cells[key]

    cells = {(cell.timed[0].op, key[0]): key for key, cell in old_report.by_key.items() if cell.status == "measured"}
    assert "another size" in change(cells["wtnaf", "taverne-2"]).changed
    assert change(cells["sqr", "taverne-2"]) == Change(doubt="the counts are alike, but the code has another size")


@pytest.mark.parametrize(
    ("source", "started", "why"), [("new", LATER, "withdrawn"), ("old", "2000", "new"), (None, LATER, None)]
)
def test_a_claim_is_new_or_withdrawn_only_if_the_source_differs(old_report, source, started, why):
    gone = verdict_of(old_report, TIMED)
    lacking = replace(old_report, verdicts=[verdict for verdict in old_report.verdicts if verdict is not gone])
    rows = ClaimMatrix({"a": old_report, "b": another(lacking, source=source, started=started)}).rows
    found = [(row.kind, row.entries["b"].change.changed) for row in rows if row.name == TIMED]
    assert found == ([("new-or-withdrawn", why)] if why else [])


def test_the_claims_of_a_paper_that_was_not_run_are_not_withdrawn(old_report):
    declared = old_report.run.declared
    tables = [table for table in declared.tables if not table.id.startswith("aoki") and table.id != "taverne-4"]
    changes = Changes(old_report, another(old_report, source="new", declared=replace(declared, tables=tables)))
    assert (changes.why_absent(["aoki-3"]), changes.why_absent(["taverne-4"])) == ("", "withdrawn")


def answer(mine, *ours):
    kept = [KeptRun("", "", Path(str(place)), report.run.manifest) for place, report in enumerate(ours)]
    (found,) = reproductions({"mine": mine}, {"mine": "mine"}, kept, lambda path: ours[int(path.name)])
    return found


@pytest.mark.parametrize(
    ("number", "verdict", "core", "reproduces"),
    [
        (TIMED, "holds", "zen3", True),
        (TIMED, "differs", "zen3", False),
        (TIMED, "differs", "skylake", True),
        (TIMED, "inconclusive", "zen3", True),
        (COUNTED, "holds", "skylake", False),
    ],
)
def test_the_criterion_of_the_appendix(old_report, number, verdict, core, reproduces):
    """The reference is of a Zen 5 on which the timed claim differs, so a Zen 3 must be held to the other kept run."""
    reference = with_verdict(another(old_report, "zen5", started="2098"), TIMED, "differs")
    found = answer(with_verdict(another(old_report, core), number, verdict), reference, old_report)
    assert found.reproduces is reproduces
    assert found.answer.startswith("Yes" if reproduces else "No")
    assert ("the same CPU, Zen 3" if core == "zen3" else "another CPU, Zen 5") in found.question
    assert reproduces or any(f"Opposite: {number}." in reason for reason in found.reasons)


def test_a_failed_cell_decides_and_a_changed_claim_does_not(old_report):
    key, cell = next(iter(old_report.by_key.items()))
    failed = replace(another(old_report), by_key=old_report.by_key | {key: replace(cell, status="failed", values=None)})
    assert answer(failed, old_report).reproduces is False
    changed = answer(with_verdict(another(old_report), TIMED, "differs", quorum="most"), old_report)
    assert changed.reproduces
    assert "1 changed between the runs" in changed.reasons[-1]
    assert changed.answer.endswith("Our run is of other code, and that leaves out 1 claim.")


def test_the_answer_says_if_no_timing_took_part(old_report):
    assert answer(another(old_report, "skylake"), old_report).answer.endswith("none of them on timings.")


def test_agreement_on_a_claim_that_has_changed_is_counted_apart(old_report):
    matrix = ClaimMatrix({"a": old_report, "b": with_verdict(another(old_report), TIMED, "holds", quorum="most")})
    assert "1 of them although the claim or its code has changed" in tallies(matrix)[0]


def test_timings_from_another_cpu_alone_decide_nothing(old_report):
    mine = replace(another(old_report, "skylake"), verdicts=[verdict_of(old_report, TIMED)])
    assert answer(mine, old_report).reproduces is None


def test_a_kept_run_is_never_held_to_itself(old_report):
    assert "another CPU, Zen 5" in answer(old_report, old_report, another(old_report, "zen5")).question
