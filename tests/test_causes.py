"""Why a claim differs, and the digest that says so."""

import math
import re
from dataclasses import replace

import pytest

from char2.analysis.causes import cause_of_test, direction
from char2.analysis.cells import evaluate_cells
from char2.analysis.evidence import Evidence
from char2.analysis.verdicts import Finding, judge
from char2.core import paths
from char2.core.errors import InputError
from char2.core.profiles import PROFILES
from char2.cpu_model.feature import CpuModels
from char2.declare.catalog import declare
from char2.declare.claims import commentaries
from char2.declare.kernels import Target
from char2.declare.papers import claim_numbers, described_papers
from char2.report.changes import Changes
from char2.report.digest import summary
from char2.report.feature import SecondOpinion
from char2.report.sentences import sentence
from char2.store import records
from test_cpu_model_report import pretended, with_models


def claims_of(report):
    return report.claim_frame().set_index("claim")


def test_every_claim_has_its_own_number_and_the_first_83_keep_theirs():
    declared = declare([], Target(("gcc",), "x86_64", PROFILES["smoke"]))
    numbers = claim_numbers()
    withdrawn = {"brumley-openssl-range"}
    assert numbers.keys() - withdrawn == {claim.id for claim in declared.claims}
    assert list(numbers.values()) == [f"C{n}" for n in range(1, len(numbers) + 1)]
    assert paths.digest(*list(numbers)[:83]) == "c0656f753213ed33"
    cells = {(table.id, cell.row, cell.column) for table in declared.tables for cell in table.cells}
    assert all(r.cell in cells or r.claim in numbers for paper in described_papers() for r in paper.results)


def test_a_declared_cause_leads_to_an_entry_of_its_kind():
    errata, _, deviations = paths.ERRATA.read_text(encoding="utf-8").partition("\n## Deviations\n")
    declared = [said for paper in described_papers() for said in paper.claims.values() if said.cause]
    for said in (said for said in declared if said.cause != "unexplained"):
        assert f"| `{said.entry}`" in {"erratum": errata, "implementation": deviations}[said.cause]
    assert len(declared) > 5


@pytest.mark.parametrize(
    ("keys", "message"), [({"cause": "hardware", "because": "So."}, "'cause' must be"), ({"cause": "erratum"}, "need")]
)
def test_hardware_cannot_be_declared_and_a_cause_needs_its_sentence(keys, message):
    with pytest.raises(InputError, match=message):
        commentaries([{"id": "mine", **keys}], "here")


@pytest.mark.parametrize(
    ("published", "band", "measures", "value", "expected"),
    [
        ("2", (1.7, 2.3), "speed-up", 5, "stronger"),
        ("2", (1.7, 2.3), "speed-up", 1.2, "weaker"),
        ("2", (1.7, 2.3), "speed-up", 0.9, "reversed"),
        ("2", (1.7, 2.3), "cost", 5, "weaker"),
        ("2", (1.7, 2.3), "cost", 0.9, "stronger"),
        ("2", (1.7, 2.3), "other", 0.9, "weaker"),
        ("20", (10, 30), "gain", 0.5, "weaker"),
        ("20", (10, 30), "gain", -2, "reversed"),
        ("at least 1", (0.97, None), "cost", 0.5, "weaker"),
        ("-50", (-75, -25), "gain", -1, "weaker"),
        ("-50", (-75, -25), "gain", 1, "weaker"),
        ("-50", (-75, -25), "gain", -90, "stronger"),
        ("above 1", (1, None), "cost", 0.9, "reversed"),
    ],
)
def test_which_way_it_differs(published, band, measures, value, expected):
    assert (
        direction(Finding(records.TestRecord("", "", published, *band), "differs", value=value), measures) == expected
    )


def test_a_run_has_only_the_causes_that_it_recorded(old_report):
    """Format 1 recorded none, although today's claims declare an erratum here."""
    claims = claims_of(old_report)
    assert list(claims.loc["negre-comb-totals", ["cause", "revised"]]) == ["unexplained", ""]
    assert claims.loc["taverne-clmul-twice-comb", "direction"] == "stronger"


@pytest.fixture(scope="module")
def reference(kept_reports):
    return next(iter(kept_reports.values()))


def test_just_the_claims_that_differ_have_a_cause_and_only_timed_ones_a_direction(reference):
    claims = claims_of(reference)
    differs = claims["verdict"] == "differs"
    for column in ("cause", "explanation", "evidence"):
        assert (differs == (claims[column] != "")).all()
    assert (
        (differs & (claims["basis"] == "timed") & (claims["cause"] != "erratum")) == (claims["direction"] != "")
    ).all()
    assert set(claims["cause"]) <= {"", "hardware", "erratum", "implementation", "unexplained"}
    assert list(claims.loc["negre-comb-totals", ["number", "cause", "basis"]]) == ["C36", "erratum", "counted"]
    assert claims.loc["aoki-cmov-gates", "basis"] == "by construction"
    assert "majority" in claims.loc["negre-kim-kim-comb", "rule"]


RATIO = records.TestRecord("", "", "2", 1.7, 2.3)


def found(value, error=0.0, test=RATIO):
    low, high = sorted((value * (1 - error), value * (1 + error)))
    inside, outside = test.band[0] <= low and high <= test.band[1], high < test.band[0] or test.band[1] < low
    return Finding(test, "holds" if inside else "differs" if outside else "inconclusive", "", value, low, high)


@pytest.mark.parametrize(
    ("measured", "modelled", "slowed", "cause"),
    [
        (5, 2.1, [3, 2], ("hardware", "measured")),
        (5, None, [3, 2], ("unexplained", "")),
        (5, 2.1, [2.6, 1.5], ("hardware", "measured")),  # it passes through its band between two steps
        (5, None, [3, 2.6], ("unexplained", "")),
        (5, 2.1, [], ("hardware", "modelled")),
        (5, 1.5, [4, 3], ("hardware", "modelled")),
        (9, 3, [4, 2], ("implementation", "modelled")),  # the hardware's factor is larger, but the model misses too
        (1.5, 0.9, [], ("implementation", "modelled")),
        (2.4, 2.3, [2], ("implementation", "modelled")),
        (2.31, 2.2, [2], ("unexplained", "")),
        (2.35, 2.15, [], ("unexplained", "")),
    ],
)
def test_the_rule(measured, modelled, slowed, cause):
    steps = [(4.0 + 2 * i, found(value)) for i, value in enumerate(slowed)]
    assert cause_of_test(Evidence(found(measured), False, modelled and found(modelled, 0.1), None, steps)) == cause


def test_the_sweep_earns_nothing_that_the_control_does_without_idle_products():
    assert cause_of_test(Evidence(found(2.4), False, None, found(2.2), [(4.0, found(2.2))], on_two_threads=True)) == (
        "unexplained",
        "",
    )


def test_on_two_threads_the_sweep_alone_decides():
    evidence = Evidence(found(5), False, None, None, [(4.0, found(2))], on_two_threads=True)
    assert cause_of_test(evidence) == ("hardware", "measured")


def test_without_llvm_no_difference_of_ours_is_blamed_on_the_hardware(reference):
    """C92 comes back under the sweep, although our code has the larger factor."""
    bare = replace(reference, opinion=SecondOpinion(reference.run, reference.by_key))
    modelled, unmodelled = (claims_of(report).loc["taverne-beats-bitslicing"] for report in (reference, bare))
    assert (modelled["cause"], unmodelled["cause"]) == ("implementation", "unexplained")
    assert "takes it into or through its band" in unmodelled["explanation"]


def test_the_papers_own_cpu_is_never_the_cause():
    assert cause_of_test(Evidence(found(5), False, found(2.1, 0.1), None, [], True)) == ("unexplained", "")


def test_the_factors_of_a_gain_are_those_of_its_speed_up():
    gain = records.TestRecord("%", "", "above 0 (printed: 20)", 0, None)
    evidence = Evidence(found(-25, test=gain), True, found(50, test=gain), None, [])
    assert evidence.factors == pytest.approx((2 / 1.25, 0.8 / 2))


def test_the_two_factors_make_the_whole_difference(reference):
    tests = reference.test_frame().set_index(["claim", "test"]).loc["taverne-clmul-twice-comb"]
    for test in tests.itertuples():
        assert test.code_factor * test.hardware_factor == pytest.approx(test.value / float(test.published))
        assert test.code_factor == pytest.approx(test.modelled / float(test.published))


def with_slower(report, op, factor):
    """Plants a fault: the operation costs more here, under the slowed multiplier and on the models alike."""
    run, record = report.run, report.opinion.modelled.record
    slow = {kernel.id for kernel in run.declared.kernels if kernel.op == op}
    timings = {n: replace(t, values=t.values * factor) if n in slow else t for n, t in run.timings.items()}
    replays = {
        cpu: {n: replace(r, cycles=r.cycles * factor) if n in slow else r for n, r in own.items()}
        for cpu, own in record.replays.items()
    }
    run = replace(run, timings=timings)
    cells = evaluate_cells(run)
    opinion = CpuModels(run, cells)
    vars(opinion)["modelled"] = replace(opinion.modelled, record=replace(record, replays=replays))
    verdicts = [judge(run, claim, cells) for claim in run.declared.claims]
    return replace(report, run=run, by_key=cells, opinion=opinion, verdicts=verdicts)


def test_an_inversion_made_four_times_too_slow_comes_out_as_ours_on_both_of_our_machines(kept_reports):
    for report in (kept_reports["zen5"], kept_reports["zen3"]):
        before, after = (claims_of(r).loc["taverne-inversion-ratio"] for r in (report, with_slower(report, "inv", 4)))
        assert before["cause"] != "implementation"
        assert list(after[["verdict", "cause", "cause_basis"]]) == ["differs", "implementation", "modelled"]


def test_a_test_that_differs_the_same_way_on_two_machines_has_one_cause(reference, kept_reports):
    """A test whose code has changed between the runs is left out."""

    def causes(report):
        tests = ((claim, finding, one) for claim in report.judged for finding, one in claim.evidence.items())
        return {
            (claim.name, finding.cells, claim.direction_of(finding)): cause_of_test(one)[0]
            for claim, finding, one in tests
        }

    ours, theirs, cells = (
        causes(reference),
        causes(kept_reports["zen3"]),
        Changes(reference, kept_reports["zen3"]).cells,
    )
    alike = [key for key in ours.keys() & theirs.keys() if not any(cells[cell].changed for cell in key[1])]
    assert len(alike) >= 5
    assert [key for key in alike if ours[key] != theirs[key]] == []


def test_a_cause_does_not_turn_on_how_well_the_host_is_modelled(old_report):
    def on_westmere(kernel, cost):
        return 200 if kernel.variant.get("multiplier") == "comb" else 100

    well, badly = (
        claims_of(with_models(old_report, pretended(old_report, on_westmere, error)))["cause"]
        for error in (lambda kernel: 1, lambda kernel: 2 if kernel.id % 2 else 0.5)
    )
    assert well.equals(badly)
    assert well["taverne-clmul-twice-comb"] == "hardware"


def test_an_ordering_whose_printed_effect_is_within_its_tie_is_left_out(reference):
    verdict = next(v for v in reference.verdicts if v.claim.id == "negre-comb-fusion-only-233")
    (small,) = (finding for finding in verdict.findings if finding.test.untestable)
    assert (small.verdict, math.isclose(small.test.printed[0], 0.9956)) == ("not-testable", True)
    assert "too small to test" in small.reason


def test_a_papers_sentence_names_each_claim_that_differs_by_its_topic(reference):
    for section in reference.sections:
        text = sentence(section, reference.cpu)
        assert text.startswith(f"On {reference.cpu}, {section.count('holds')} of the ")
        assert not re.search(r"\bC\d+", text)
        assert sum(map(int, re.findall(r"; (\d+), on ", text))) == section.count("differs")  # a topic may have more
    for paper in described_papers():
        assert sorted(name for ids in paper.topics.values() for name in ids) == sorted(paper.claims)


def test_the_digest_is_short_even_if_every_claim_differs(old_report):
    text = summary(old_report)
    assert all(f"{claim.number}" in re.findall(r"C\d+", text) for claim in old_report.judged if claim.cause)
    differing = next(verdict for verdict in old_report.verdicts if verdict.verdict == "differs")
    worst = summary(replace(old_report, verdicts=[differing] * 90, warnings=["Something."] * 30))
    assert max(text.count("\n"), worst.count("\n")) < 60


def test_no_kernel_is_named(old_report):
    text = summary(old_report) + old_report.claim_frame().to_csv() + old_report.test_frame().to_csv()
    assert [kernel.name for kernel in old_report.run.declared.kernels if kernel.name in text] == []
