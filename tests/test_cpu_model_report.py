"""Modelled cells in a run, and the claims' second verdicts."""

import platform
import re
import shutil
from dataclasses import replace

import pytest

import char2 as api
from char2.core.formula import timed_in
from char2.core.profiles import PROFILES
from char2.cpu_model import stage, wording
from char2.cpu_model.accuracy import Accuracy
from char2.cpu_model.feature import CpuModels
from char2.cpu_model.figures import Modelled
from char2.cpu_model.llvm import find_llvm
from char2.declare.catalog import declare
from char2.declare.kernels import Target
from char2.report.tables import braces
from char2.store.records import Declarations, Replay, Replays
from support import SMALL_DRIVER, cells_of, char2, edit, need, recorded_copy, rows_of

WITH_LLVM = {"CHAR2_LLVM_MCA": ""}
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="its driver is for x86-64")


@pytest.fixture(scope="module")
def own_driver(tmp_path_factory):
    path = tmp_path_factory.mktemp("modelled") / "mine.toml"
    more = 'paper_cpu = "SandyBridge"\nalso_on = "skylake"\n'
    path.write_text(SMALL_DRIVER.replace("[defaults]\n", f"[defaults]\n{more}"))
    path.with_suffix(".csv").write_text("row,cost,ratio\nmul,256,1.00\nsqr,30.5,0.25\n")
    return path


@pytest.fixture(scope="module")
def run(own_driver, _no_real_machine):
    need("llvm-mca")
    folder = own_driver.with_name("run")
    char2("run", own_driver, "--profile", "smoke", "--model", "Haswell,znver3", "--out", folder, env=WITH_LLVM)
    return folder


def modelled_rows(folder):
    return {(r["row"], r["column"], r["cpu"]): r for r in rows_of(folder / "modelled.csv") if r["table"] == "mine"}


@on_x86
def test_a_users_table_is_modelled_on_its_papers_cpu_and_on_any_other(run):
    rows, measured = modelled_rows(run), cells_of(run, "mine")
    assert (run / "modelled.csv").read_text().startswith("table,row,column,cpu,value,unit,published,")
    for cpu in ("sandybridge", "skylake", "haswell", "zen3"):
        mul, sqr, ratio = (rows[*place, cpu] for place in (("mul", "cost"), ("sqr", "cost"), ("sqr", "ratio")))
        assert (mul["unit"], ratio["unit"], mul["verified"]) == ("modelled cycles", "modelled M", "verified")
        assert 100 < float(mul["value"]) < 400
        assert float(ratio["value"]) == pytest.approx(float(sqr["value"]) / float(mul["value"]), rel=1e-4)
        assert mul["published"] == "256" * (cpu == "sandybridge")
    assert "Sandy Bridge tables" in rows["mul", "cost", "sandybridge"]["model"]
    assert rows["mul", "cost", "haswell"]["model"] == "LLVM's Haswell tables, uncorrected"
    assert "modelled" not in measured["mul", "cost"]["unit"] + measured["mul", "cost"]["status"]


@on_x86
def test_printed_modelled_and_measured_stand_together(run):
    figure = f"{float(modelled_rows(run)['mul', 'cost', 'sandybridge']['value']):.1f}"
    assert re.search(rf"\d†? \(256\) \{{{figure}; haswell \d", (run / "tables" / "mine.md").read_text("utf-8"))
    assert rf"\{{{figure};" in (run / "tables" / "mine.tex").read_text("utf-8")
    assert rows_of(run / "tables" / "mine.csv")[0]["cost modelled on sandybridge"] == figure
    assert f'<span class="second">{{{figure};' in (run / "report.html").read_text("utf-8")
    said = " ".join(char2("explain", run, "mine", "mul", "cost").split())
    assert re.search(r"Published 256 .* Modelled Sandy Bridge, the paper's CPU: [\d.]+ modelled cycles", said)
    assert "--model haswell,zen3" in said
    loaded = api.load(run)
    assert loaded.modelled("mine").query("cpu == 'sandybridge'")["published"].tolist() == [256, 1, 30.5, 0.25]
    assert loaded.plot("modelled-ratios").png == (run / "modelled-ratios.png").read_bytes()


@on_x86
def test_the_report_is_rebuilt_without_llvm(run, tmp_path):
    copy = recorded_copy(run, tmp_path / "copy")
    assert "ended before it was modelled" in set(api.load(copy).modelled("mine")["reason"]).pop()
    shutil.copy(run / "replays.json", copy)
    char2("report", copy)
    for name in ("modelled.csv", "claims.csv", "report.html"):
        assert (copy / name).read_bytes() == (run / name).read_bytes()
    edit(copy / "replays.json", '"cycles":', '"cycles":-')
    assert "replays.json, at replays." in char2("report", copy, status=2)


@on_x86
def test_a_run_without_llvm_says_what_is_missing_and_can_be_resumed_with_it(own_driver, tmp_path):
    need("llvm-mca")
    line = "llvm-mca is missing or turned off: sudo apt-get install llvm-19"
    assert f"4 cells are not modelled: {line}" in char2("run", own_driver, "--profile", "smoke", "--out", tmp_path)
    assert {(row["value"], row["reason"]) for row in modelled_rows(tmp_path).values()} == {("", line)}
    char2("run", "--resume", "--out", tmp_path, env=WITH_LLVM)
    rows = modelled_rows(tmp_path)
    assert rows["mul", "cost", "sandybridge"]["value"]
    assert "a smoke run models only" in rows["sqr", "cost", "sandybridge"]["reason"]


@pytest.mark.parametrize(
    ("cpu", "environment", "message"),
    [
        ("skylak", WITH_LLVM, "skylake"),
        ("pentium3", WITH_LLVM, "LLVM has no model of the Pentium III"),
        ("skylake", {}, "apt-get install llvm-19"),
        ("skylake", {"CHAR2_LLVM_MCA": "true"}, "is no llvm-mca"),
    ],
)
def test_a_model_that_cannot_be_had_is_refused_at_once(own_driver, tmp_path, cpu, environment, message):
    need("llvm-mca")
    assert message in char2("run", own_driver, "--model", cpu, "--out", tmp_path / "run", status=2, env=environment)
    assert not (tmp_path / "run").exists()


def test_every_published_time_names_its_cpu():
    declared = declare([], Target(("gcc", "clang"), "x86_64", PROFILES["standard"]))
    cells = [(t.id, c) for t in declared.tables for c in t.cells if c.published and timed_in(c.formula)]
    assert {table for table, cell in cells if not cell.cpu} <= {"aoki-schedules"}
    beyond = [cell.cpu for table, cell in cells if table in ("brumley-1", "brumley-2")]
    assert (beyond.count("skylake_avx512"), beyond.count("cortex_a53")) == (37, 37)


def pretended(old_report, on_westmere, host_error=lambda kernel: 1.0):
    """That run as if each of its cells were from a Westmere, with these modelled cycles."""
    run = old_report.run
    cells = {key: replace(c, declared=replace(c.declared, cpu="westmere")) for key, c in old_report.by_key.items()}
    costs = [(run.declared.kernels[number], timing.values[0]) for number, timing in run.timings.items()]
    replays = {
        "westmere": {k.id: Replay(on_westmere(k, cost), 1, "native") for k, cost in costs},
        "zen3": {k.id: Replay(cost * host_error(k), 1, "native") for k, cost in costs},
    }
    return Modelled(run, cells, Replays("14", [], {}, replays))


def with_models(report, modelled):
    opinion = CpuModels(report.run, report.by_key)
    opinion.modelled = modelled
    return replace(report, opinion=opinion, features=[opinion if f is report.opinion else f for f in report.features])


def claim(old_report, name):
    return next(claim for claim in old_report.run.declared.claims if claim.id == name)


def test_a_run_of_format_1_has_no_modelled_cell_and_no_second_verdict(old_report):
    assert (old_report.opinion.modelled.cells, old_report.second_verdicts) == ({}, {})


def test_a_claim_about_cycles_is_judged_on_the_model_and_allows_for_its_error(old_report):
    cycles = claim(old_report, "slides-cycle-counts")
    printed = {
        timed_in(cell.declared.formula)[0]: float(cell.declared.published) * cell.declared.scale
        for key, cell in old_report.by_key.items()
        if key[0] == "slides-benchmark" and key[1].endswith("-sc")
    }

    def verdict(factor):
        return pretended(old_report, lambda k, cost: factor * printed.get(k.id, cost)).judge(cycles).verdict

    assert [verdict(factor) for factor in (1, 1.14, 1.17, 1.5)] == ["holds", "holds", "inconclusive", "differs"]
    assert pretended(old_report, lambda k, cost: cost).judge(claim(old_report, "negre-comb-totals")) is None


def test_no_modelled_interval_or_verdict_depends_on_how_well_the_host_is_modelled(old_report):
    def outcome(host_error):
        modelled = pretended(old_report, lambda k, cost: 2 * cost, host_error)
        verdicts = filter(None, map(modelled.judge, old_report.run.declared.claims))
        findings = [(f.verdict, f.value, f.low, f.high) for v in verdicts for f in v.findings if f.low <= f.high]
        marks = [cell.poor for cell in modelled.shown(modelled.cells)]
        return (findings, marks), wording.error_line(modelled)

    (well, said), (badly, other), (never, least) = map(outcome, (lambda k: 1.1, lambda k: 0.3 + k.id % 3, lambda k: 0))
    assert well == badly == never
    assert {verdict for verdict, *_ in well[0]} >= {"holds", "differs", "inconclusive"}
    assert "median error is +10%" in said
    assert "median error is +30%" in other
    assert "median error" not in least


def test_a_badly_modelled_operation_is_marked_and_has_a_wider_interval(old_report):
    modelled = pretended(old_report, lambda k, cost: 2 * cost)
    inversion, product = (modelled.on_papers_cpu(("taverne-2", row, "233-gcc")) for row in ("inv", "mul"))
    assert (inversion.poor, product.poor) == (True, False)
    assert inversion.value == pytest.approx(2 * inversion.measured.value)  # the error moves no figure
    assert inversion.interval[1] / inversion.value > 1.1 * product.interval[1] / product.value
    assert re.fullmatch(r"\{[\d.]+‡\}", braces(with_models(old_report, modelled).opinion.figures(inversion.measured)))
    rows = wording.frame(modelled).query("cpu == 'westmere' and table == 'taverne-2' and row == 'inv'")
    assert tuple(rows.set_index("column").loc["233-gcc", ["low", "high"]]) == inversion.interval


def test_an_error_that_kernels_share_cancels_in_their_ratio(old_report):
    kernels = old_report.run.declared.kernels
    (mul, other_mul, *_), (sqr, *_) = ([k for k in kernels if k.op == op] for op in ("mul", "sqr"))
    one, same, different = (Accuracy(operation=0.1, cpu=0.2).values(100, k, "westmere") for k in (mul, other_mul, sqr))
    assert one / same == pytest.approx(1)
    assert 0.1 < (one / different).std() < 0.2 < one.std() / 100


@pytest.mark.parametrize(
    ("host", "asked", "is_modelled"),
    [("zen3", [], True), ("ivybridge", [], False), ("ivybridge", ["ivybridge"], True), ("westmere", [], True)],
)
def test_a_host_with_borrowed_tables_is_modelled_only_on_request(monkeypatch, host, asked, is_modelled):
    need("llvm-mca")
    monkeypatch.delenv("CHAR2_LLVM_MCA")
    reason = stage._why_not_on_host(find_llvm(), Declarations([], [], [], modelled_on=asked), host)
    assert reason == "" if is_modelled else reason.endswith("tables for ivybridge; --model ivybridge uses them")
