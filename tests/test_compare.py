import json
import math
from dataclasses import replace
from types import SimpleNamespace

import pytest

import char2
from char2.core.profiles import PROFILES
from char2.declare.catalog import drivers_for
from char2.declare.kernels import Registry, Target
from char2.features import comparison_of
from char2.report.changes import paired_kernels
from char2.report.compare import names_of
from char2.report.side_by_side import write_comparison
from support import char2 as command
from support import edit, recorded_copy, rows_of
from test_report import compile_tables, page_of
from westmere import MANIFEST, westmere


def another(tmp_path, bench, name, **options):
    return westmere(tmp_path / name, bench, tables=["taverne-3"], **options)


def cell(frame, row, column):
    return frame[(frame["row"] == row) & (frame["column"] == column)].iloc[-1]


def test_ratios_have_intervals_and_the_differences_are_named(tmp_path, bench):
    compiler = replace(MANIFEST.compilers[0], version="GCC 14")
    first = another(tmp_path, bench, "old", noise=0.02)
    second = another(tmp_path, bench, "new", noise=0.02, change=lambda k, cost: cost / 2, compilers=[compiler])
    comparison = comparison_of([first, second])
    halving = cell(comparison.frame, "halve", "B-233-gcc")
    assert 0.49 < halving["ratio_low"] < halving["ratio"] < halving["ratio_high"] < 0.51
    assert cell(comparison.frame, "halve", "B-233-gcc-opM")["ratio"] == pytest.approx(1, abs=0.03)
    assert comparison.differences.to_dict("index") == {"Compilers": {"old": "GCC 4.6", "new": "GCC 14"}}
    assert [text for text in comparison.warnings() if "cells are not modelled" not in text] == []


def test_equal_samples_do_not_make_an_exact_ratio(tmp_path, bench):
    """The rounds of two runs are not pairs, even if both runs have one seed."""
    first = another(tmp_path, bench, "a", noise=0.02)
    halving = cell(char2.compare(first, recorded_copy(first, tmp_path / "b")), "halve", "B-233-gcc")
    assert halving["ratio_low"] < halving["ratio"] == 1 < halving["ratio_high"]


@pytest.mark.parametrize(
    ("clocks", "cpu", "divided", "note"),
    [
        (("counter", "estimate"), "another", True, "the ratio is of estimated cycles to cycles"),
        (("counter", "ticks"), "Core i5-660", False, "no ratio: ticks cannot be divided by cycles"),
        (("ticks", "ticks"), "another", False, "no ratio: the ticks of different CPUs have different lengths"),
        (("ticks", "ticks"), "Core i5-660", True, ""),
    ],
)
def test_units_are_never_mixed_silently(tmp_path, bench, clocks, cpu, divided, note):
    first = another(tmp_path, bench, "a", clock=replace(MANIFEST.clock, kind=clocks[0]))
    machine = replace(MANIFEST.machine, cpu=cpu)
    second = another(tmp_path, bench, "b", clock=replace(MANIFEST.clock, kind=clocks[1]), machine=machine)
    comparison = comparison_of([first, second])
    halving = cell(comparison.frame, "halve", "B-233-gcc")
    assert (math.isfinite(halving["ratio"]), halving["note"]) == (divided, note)
    assert cell(comparison.frame, "halve", "B-233-gcc-opM")["ratio"] == pytest.approx(1, abs=0.01)
    assert any("The units differ" in text for text in comparison.warnings()) == (clocks[0] != clocks[1])


def test_a_cell_that_measures_something_else_gets_no_ratio(tmp_path, small_run):
    other = recorded_copy(small_run, tmp_path / "other")
    edit(other / "declarations.json", '"op":"sqr"', '"op":"sqrt"')
    edit(other / "declarations.json", '"op":"sqr"', '"op":"sqrt"')
    frame = char2.compare(small_run, other).query("table == 'mine'")
    assert "define this cell differently" in cell(frame, "sqr", "cost")["note"]
    assert cell(frame, "mul", "cost")["ratio"] == 1


@pytest.mark.parametrize(
    ("one", "other", "divided"),
    [
        ("time() / time(op='sqr')", "time(op='sqr') / time()", False),
        ("time()", "time() * 4", False),
        ("time()", "microseconds()", False),
        ("count('M')", "count('S')", False),
        ("time(isa='avx') / time()", "time() / time(isa='avx')", False),
        ("time(compiler='second') / time()", "time() / time(compiler='second')", False),
        ("time(copy=1) / time()", "time() / time(copy=1)", False),
        ("time(op='double-halve', w=4, n=90)", "time(op='double-halve', w=4, n=91)", False),
        ("best(op='double-halve', w=4)", "best_n(op='double-halve', w=4)", False),
        ("best(op='double-halve', w=4)", "best(op='double-halve', w=4)", True),
        ("time(op='sqr') / time()", "(time(op='sqr'))/time( )", True),
        ("time(compiler='second') / time()", "time(compiler='second') / time()", True),
    ],
)
def test_cells_are_divided_only_if_their_formulas_agree(tmp_path, one, other, divided):
    """The second run has other compilers, another profile, and so other numbers for its kernels."""
    sides = []
    for formula, compilers, profile in ((one, ("gcc", "icx"), "smoke"), (other, ("icx", "gcc"), "full")):
        before = '{ id = "first", op = "inv" }, ' * (profile == "full")
        (tmp_path / "d.toml").write_text(
            f'id = "d"\ntitle = "t"\nrows = [{{ id = "r", curve = "B-233", op = "mul" }}]\n'
            f'columns = [{before}{{ id = "c", formula = "{formula}" }}]'
        )
        registry = Registry(Target(compilers, "x86_64", PROFILES[profile]))
        record = drivers_for([str(tmp_path / "d.toml")])[0].resolve(registry).cells[-1]
        manifest = replace(MANIFEST, compilers=[replace(MANIFEST.compilers[0], name=name) for name in compilers])
        run = SimpleNamespace(manifest=manifest, declared=SimpleNamespace(kernels=registry.records()))
        sides.append((run, SimpleNamespace(declared=record)))
    assert (paired_kernels(sides[0][0], sides[1][0], sides[0][1], sides[1][1]) is not None) == divided


@pytest.mark.parametrize(("choice", "value", "divided"), [("multiplier", "toom", False), ("external", "a-01.so", True)])
def test_another_multiplier_or_library_is_noticed(tmp_path, small_run, choice, value, divided):
    comparison = comparison_of([small_run, recorded_copy(small_run, tmp_path / "other")])
    for kernel in comparison.reports["other"].run.declared.kernels:
        kernel.variant[choice] = value
    assert (cell(comparison.frame.query("table == 'mine'"), "mul", "cost")["ratio"] == 1) == divided
    assert ("Libraries" in comparison.differences.index) == divided


def test_the_command_writes_its_table_plot_and_page(tmp_path, small_run):
    other = recorded_copy(small_run, tmp_path / "=<b>50% & $more")
    manifest = json.loads((other / "manifest.json").read_text())
    (other / "manifest.json").write_text(json.dumps(manifest | {"commit": "abc123"}))
    out = tmp_path / "out"
    assert "=<b>50% & $more: abc123" in command("compare", small_run, other, "--out", out)
    assert {row["run"] for row in rows_of(out / "compare.csv")} == {"small", "'=<b>50% & $more"}
    for name in ("compare.png", "compare.pdf", "claims-by-machine.csv", "tables/mine.md", "summary.md"):
        assert (out / name).stat().st_size > 100
    page = page_of(out)
    assert "=<b>50% & $more / small" in page.text
    assert "b" not in page.tags
    compile_tables(out)
    assert "never overwrites" in command("compare", small_run, other, "--out", out, status=2)


@pytest.mark.parametrize(("slower", "plots"), [(("halve",), ["taverne-3.png"]), ((), [])])
def test_a_table_has_a_plot_only_if_its_cells_moved_unequally(tmp_path, bench, slower, plots):
    second = another(tmp_path, bench, "b", change=lambda kernel, cost: cost * (3 if kernel.op in slower else 1.5))
    write_comparison(comparison_of([another(tmp_path, bench, "a"), second]), tmp_path / "out")
    assert [path.name for path in tmp_path.glob("out/plots/*.png")] == plots
    assert (tmp_path / "out/compare.png").exists()


def test_one_run_alone_is_compared_with_the_kept_runs(tmp_path, bench):
    def slow_halving(kernel, cost):
        return cost * (3 if kernel.op == "halve" else 1)

    zen5 = replace(MANIFEST.machine, microarchitecture="zen5")
    another(tmp_path, bench, "results/reference", change=slow_halving, machine=zen5, commit="5555555")
    another(tmp_path, bench, "results/machines/westmere", commit="1111111")
    another(tmp_path, bench, "mine", change=slow_halving, started="2012", commit="2222222")
    printed = command("compare", "mine", cwd=tmp_path)
    assert "Does Westmere at 2222222 (mine) reproduce our run of the same CPU, Westmere at 1111111?" in printed
    assert printed.splitlines()[-1].startswith("It cannot be said")  # each claim also needs B-409, which they lack
    (out,) = tmp_path.glob("results/compare-*")
    records = rows_of(out / "claims-by-machine.csv")
    assert list(dict.fromkeys(record["run"] for record in records)) == ["westmere", "reference", "mine"]
    assert "Zen 5 at 5555555 (reference)" in page_of(out).text
    assert printed.splitlines()[-1] in (out / "summary.md").read_text()


def test_a_cell_that_has_perhaps_changed_is_marked(tmp_path, bench):
    runs = [another(tmp_path, bench, "old"), another(tmp_path, bench, "new", source_hash="other")]
    write_comparison(comparison_of(runs), tmp_path / "out")
    assert "perhaps changed: the sizes of the code" in (tmp_path / "out/tables/taverne-3.md").read_text()


def test_runs_that_cannot_be_compared_are_refused(tmp_path, small_run):
    for runs, message in (([small_run], "two runs"), ([small_run] * 2, "twice"), ([small_run, tmp_path], "manifest")):
        with pytest.raises(char2.Char2Error, match=message):
            char2.compare(*runs)


def test_runs_are_named_by_as_much_of_their_paths_as_differs(tmp_path):
    assert names_of([tmp_path / "zen/run", tmp_path / "arm/run"]) == ["zen/run", "arm/run"]
    assert names_of([tmp_path / "a", tmp_path / "x/b"]) == ["a", "b"]
