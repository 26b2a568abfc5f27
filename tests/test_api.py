"""The Python interface, and the notebooks on it."""

import json
import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest

import char2
from char2.core import paths
from char2.store.kept import SHIPPED, kept_runs
from support import lacking, recorded_copy, rows_of
from westmere import TABLES, westmere

NOTEBOOKS = sorted((paths.ROOT / "notebooks").glob("*.ipynb"))


@pytest.fixture(scope="module")
def project(tmp_path_factory, bench):
    """Two runs and a folder for notebooks, as in a checkout."""
    folder = tmp_path_factory.mktemp("project")
    tables = [*TABLES, "brumley-2", "brumley-clmul", "brumley-strategies"]
    (westmere(folder / "results/latest", bench, tables=tables) / "summary.md").touch()
    westmere(folder / "results/reference", bench, lambda kernel, cost: cost / 2, tables=["taverne-2"])
    (folder / "notebooks").mkdir()
    return folder


@pytest.fixture(scope="module")
def run(project):
    return char2.load(project / "results/latest")


def test_the_public_names_are_documented_and_load_nothing_until_used():
    page = (paths.ROOT / "docs/python.md").read_text()
    methods = [name for name in vars(char2.Run) if not name.startswith("_")]
    for owner, names in ((char2, char2.__all__), (char2.Run, methods)):
        for name in names:
            assert getattr(owner, name).__doc__
            assert re.search(rf"`(char2\.|run\.){name}\b", page), name
    code = "import sys, char2, char2.cli.commands; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_load_takes_the_latest_run_then_the_reference_then_says_how_to_make_one(tmp_path, small_run, monkeypatch):
    def add(name, finished=True, **facts):
        folder = recorded_copy(small_run, tmp_path / "project/results" / name)
        manifest = json.loads((folder / "manifest.json").read_text())
        (folder / "manifest.json").write_text(json.dumps(manifest | facts))
        if finished:
            (folder / "summary.md").touch()

    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setattr(paths, "ROOT", tmp_path / "project")
    with pytest.raises(char2.Char2Error, match="make reproduce"):
        char2.load()
    add("reference", started="2040")
    assert char2.load().path.name == "reference"
    add("a-later", started="2031")
    add("b-earlier", started="2030")
    add("cut-short", finished=False, started="2032")
    add("try-1", started="2033", profile="try")
    assert [folder.name for folder in char2.runs()] == ["a-later", "b-earlier", "reference"]


def test_frames_agree_with_the_files(small_run):
    run = char2.load(str(small_run))
    cells, written = run.cells(), rows_of(small_run / "cells.csv")
    assert list(cells.columns) == list(written[0])
    assert cells["value"].tolist() == pytest.approx(
        [float(row["value"] or "nan") for row in written], 1e-5, nan_ok=True
    )
    assert run.cells("mine")["published"].tolist() == [256, 1, 30.5, 0.25]
    assert run.table("mine").loc["sqr", "cost"].endswith("(30.5)")
    assert len(run.samples("mine", "sqr", "ratio")) == 2 * 3 * 2
    assert run.plot("mine").png == (small_run / "plots/mine.png").read_bytes()


def test_ratios_divide_like_by_like(run):
    ratios = char2.ratios(run).query("mode == 'streams'").set_index("operation")
    assert ratios.index.is_unique
    for operation, cycles in (("half-trace", 167), ("inversion", 2951), ("doubling", 690), ("mixed addition", 1194)):
        assert tuple(ratios.loc[operation, ["value", "published"]]) == pytest.approx((cycles / 128,) * 2, rel=0.005)


def test_a_batch_pays_once_its_lanes_would_cost_as_much_one_by_one(run):
    key = run.bitslicing().query("operation == 'key' and level == 'avx2' and subject == 'sect233r1'").iloc[0]
    assert (key["lanes"], key["rival"]) == (256, pytest.approx(250_000, rel=0.005))
    assert key["break_even"] in (64, 65)


def test_a_slider_changes_the_winner(run, capsys):
    *sliders, _ = run.sliders().children
    assert [slider.value for slider in sliders] == pytest.approx([30 / 128, 2951 / 128, 167 / 128], rel=0.005)
    assert "On sect233r1, halve-and-add wins" in capsys.readouterr().out
    sliders[2].value = 5
    assert "On sect233r1, double-and-add wins" in capsys.readouterr().out


def test_a_chart_is_saved_as_a_pdf_or_a_png(tmp_path):
    picture = char2.chart(pd.DataFrame({"row": ["a", "b"], "value": [1.0, 2.0]}), "row")
    with pytest.raises(char2.Char2Error, match=r"must end in \.pdf or \.png"):
        picture.save(tmp_path / "a.svg")
    for name, start in (("a.pdf", b"%PDF"), ("a.PNG", b"\x89PNG")):
        picture.save(str(tmp_path / name))
        assert (tmp_path / name).read_bytes().startswith(start)
    assert b"/Type3" not in picture.pdf


def test_a_chart_refuses_to_mix_units(run):
    with pytest.raises(char2.Char2Error, match="cycles and M"):
        char2.chart(run.cells("taverne-3"), "row")


def test_notebooks_hold_prose_and_calls_and_no_outputs():
    assert len(NOTEBOOKS) == 4
    for cell in (cell for path in NOTEBOOKS for cell in json.loads(path.read_text())["cells"]):
        if cell["cell_type"] == "code":
            assert not cell["outputs"]
            assert not re.search(r"\b(def|for|if|while|lambda|class|from)\b|\._", "".join(cell["source"]))


def execute(folder):
    """The outputs of all notebooks, in one kernel that forgets its names between them. A cell must not raise."""
    try:
        import nbclient
        import nbformat
    except ImportError:
        lacking("nbclient")
    notebook = nbformat.v4.new_notebook()
    for path in NOTEBOOKS:
        code = [cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
        notebook.cells += map(nbformat.v4.new_code_cell, ["%reset -f", *code])
    nbclient.NotebookClient(notebook, timeout=600, resources={"metadata": {"path": str(folder)}}).execute()
    widgets = notebook.metadata.get("widgets", {}).get("application/vnd.jupyter.widget-state+json", {}).get("state", {})
    within = [output for widget in widgets.values() for output in widget["state"].get("outputs", [])]
    return [*(output for cell in notebook.cells for output in cell.outputs), *within]


@pytest.mark.slow
def test_the_notebooks_run_and_draw_everything(project):
    outputs = execute(project / "notebooks")
    assert not [output for output in outputs if output["output_type"] == "error"]
    said = {line for output in outputs if output.get("name") == "stderr" for line in output["text"].splitlines()}
    assert {line.partition(". ")[0] for line in said} == {  # the made-up run has neither models nor that inversion
        "This run has no plot modelled-ratios",
        "This run has no plot slowed",
        "On sect233r1, this run lacks the costs to price: Montgomery ladder.",
    }
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 2 + 4 + 3 + 3


@pytest.mark.slow
def test_the_notebooks_say_what_a_run_lacks(tmp_path, small_run):
    (recorded_copy(small_run, tmp_path / "results/small") / "summary.md").touch()
    said = "".join(output.get("text", "") for output in execute(tmp_path))
    for tables in ("taverne-4", "taverne-2 taverne-3", "taverne-2 taverne-4 taverne-costs", "brumley"):
        assert f"To measure that: char2 run {tables}\n" in said


def test_what_if_and_ratios_give_true_answers_on_the_reference_run(capsys):
    run = char2.load(paths.ROOT / "results" / "reference")
    if run.what_if(571, inversion=10).empty:
        assert "char2 run" not in capsys.readouterr().err
    assert run.what_if(251)["wins"].tolist() == [False]
    assert "only one method is priced" in capsys.readouterr().err

    def winner(**ratios):
        return run.what_if(233, **ratios).query("curve == 'sect233r1' and wins").iloc[0]

    assert winner(half_trace=6, inversion=1)["coordinates"] == "affine"
    comb = char2.ratios(run).query("operation == 'comb multiplication' and field == 233 and mode == 'streams'").iloc[0]
    cell = run.cells("taverne-2").query("row == 'comb' and column == '233-gcc-opM'").iloc[0]
    assert (comb["value"], comb["published"]) == pytest.approx((cell["value"], cell["published"]), rel=0.005)


@pytest.fixture(scope="module")
def kept():
    return [char2.load(run.path) for run in kept_runs()]


def test_each_cpu_has_its_ratios_and_its_winner(kept):
    ratios, winners = char2.ratios_by_cpu(*kept), char2.winners_by_cpu(*kept).query("curve == 'B-233'")
    for frame in (ratios.query("field == 233 and operation == 'inversion'"), winners):
        assert frame["cpu"].is_unique
        assert (frame["basis"] == "measured").sum() == len(kept)
        assert list(frame.query("basis == 'slowed' and run == 'reference'")["interval"].round()) == [4, 6, 8, 10]
        assert {"Westmere-like, modelled", "Sandy Bridge, modelled", "Skylake, modelled"} <= set(frame["cpu"])
        assert (frame["cpu"].str.contains("slowed") == (frame["basis"] == "slowed")).all()
    costs = kept[0].cells("taverne-4").query("column == '233-gcc'").set_index("row")["value"]
    speed_up = min(costs["dbl-w3"], costs["dbl-w4"]) / min(costs["halve-w3"], costs["halve-w4"])
    assert list(winners.iloc[0][["value", "published"]]) == pytest.approx([speed_up, 231 / 188], rel=1e-4)
    assert ((winners["low"] > 1) == (winners["winner"] == "halve-and-add")).all()
    assert ((winners["high"] < 1) == (winners["winner"] == "double-and-add")).all()
    assert winners.set_index("cpu").loc["Skylake, modelled", "winner"] == "undecided"


def test_a_run_of_other_code_says_so_in_its_label(kept):
    winners = char2.winners_by_cpu(kept[0], paths.ROOT / "tests" / "format-2")
    assert list(winners.query("basis == 'measured'")["cpu"].unique()) == [kept[0]._report.cpu, "Zen 3, other code"]


def test_what_the_third_notebook_says_is_true_of_every_kept_run(kept):
    for run in kept:
        halving = char2.winners_by_cpu(run).query("curve == 'B-233' and basis != 'modelled'").sort_values("interval")
        assert halving["value"].is_monotonic_increasing
        without, dear = (run.what_if(233, half_trace=cost).query("curve == 'sect233r1' and wins") for cost in (0, 6))
        assert list(without["method"]) == ["halve-and-add"] != list(dear["method"])


def test_in_a_fresh_clone_the_only_run_is_the_reference(tmp_path, monkeypatch):
    for name in SHIPPED:
        (tmp_path / "results" / name).mkdir(parents=True)
        for file in ("manifest.json", "summary.md"):
            shutil.copy(paths.ROOT / "results" / "reference" / file, tmp_path / "results" / name)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(paths, "ROOT", tmp_path)
    assert [folder.name for folder in char2.runs()] == ["reference"]
