"""results/reference: its derived files must be current, and the docs must quote it rightly."""

import importlib.util
import re
import shutil
import sys
from pathlib import Path

import pytest

from char2.core import paths
from char2.core.formula import kernels_in
from char2.core.profiles import PROFILES
from char2.declare import catalog
from char2.declare.kernels import Target
from char2.features import analyse
from char2.report.write import write_tables
from char2.store.kept import SHIPPED, kept_runs
from char2.store.packing import PACKED
from char2.store.records import FORMAT
from support import char2

REFERENCE = paths.ROOT / "results" / "reference"
RECORDED = ("manifest.json", *PACKED.values())


@pytest.fixture(scope="module")
def docs():
    spec = importlib.util.spec_from_file_location("update_docs", paths.ROOT / "scripts" / "update_docs.py")
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reference")
    for name in RECORDED:
        shutil.copy(REFERENCE / name, folder)
    return folder


@pytest.fixture(scope="module")
def report(recorded):
    return analyse(recorded)


def files_of(run):
    return {path.relative_to(run) for path in run.rglob("*.*")}


def differing(run, names):
    return [name for name in names if (REFERENCE / name).read_bytes() != (run / name).read_bytes()]


def test_its_tables_are_rebuilt_from_its_raw_samples(tmp_path, report):
    write_tables(report, tmp_path)
    tables = {name for name in files_of(REFERENCE) if name.parts[0] == "tables" or name.suffix == ".csv"}
    assert files_of(tmp_path) == tables
    assert len(tables) > 3 * len(report.tables) > 0
    assert differing(tmp_path, files_of(tmp_path)) == []


@pytest.mark.slow
def test_the_report_command_opens_it_whole(recorded):
    char2("report", recorded)
    assert files_of(recorded) == files_of(REFERENCE)
    assert differing(recorded, [*RECORDED, "summary.md"]) == []


def test_it_is_a_whole_standard_run(report):
    run = report.run
    assert (run.manifest.format, run.manifest.profile, run.manifest.machine.emulator) == (FORMAT, "standard", "")
    assert {table.id for table in run.declared.tables} <= catalog.built_in().keys()  # no id is ever withdrawn
    assert {outcome.outcome for outcome in run.outcomes.values()} == {"verified", "skipped"}
    assert report.opinion.modelled.record.has_figures


def test_it_is_a_quiet_run(report):
    assert [timing.grade for timing in report.run.timings.values()].count("noisy") <= 0.02 * len(report.run.timings)
    assert not report.warnings


def test_each_kept_run_is_a_packed_standard_run_of_another_cpu():
    kept = kept_runs()
    assert len({run.manifest.machine.microarchitecture for run in kept}) == len(kept) >= 2
    for run in kept:
        assert (run.manifest.profile, run.manifest.isa, run.manifest.machine.emulator) == ("standard", "", "")
        assert run.manifest.commit
        most = 5e6 if run.manifest.clock.clock.uses_counter else 3e6  # A counter gives each batch a second time.
        assert sum((run.path / name).stat().st_size for name in RECORDED) < most
        assert run.path.name == "reference" or files_of(run.path) == set(map(Path, RECORDED))


def test_the_shipped_runs_and_the_tests_stay_small():
    folders = [paths.ROOT / "tests", *(paths.ROOT / "results" / name for name in SHIPPED)]
    files = (path for folder in folders for path in folder.rglob("*") if "__pycache__" not in path.parts)
    assert sum(path.stat().st_size for path in files if path.is_file()) < 25e6
    ignored = (paths.ROOT / ".gitignore").read_text(encoding="utf-8")
    assert set(re.findall(r"^!/results/(.*)/$", ignored, re.MULTILINE)) == set(SHIPPED)


def test_the_generated_parts_of_the_docs_are_current(docs):
    stale = [page.name for page in docs.pages() if docs.updated(page) != page.read_text(encoding="utf-8")]
    assert not stale, "run `make docs`"
    used = {part[2] for page in docs.pages() for part in docs.PART.finditer(page.read_text(encoding="utf-8"))}
    assert used == docs._template().blocks.keys()


def test_every_link_of_the_docs_leads_somewhere(docs):
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    for page in docs.pages():
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            assert not anchor or anchor in anchors(target), (page.name, name, anchor)
    readme = (paths.ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in docs.pages()[1:] if f"| [docs/{page.name}]" not in readme] == []


def test_the_example_of_the_page_on_drivers_is_as_the_page_describes_it(tmp_path):
    page = (paths.ROOT / "docs" / "drivers.md").read_text(encoding="utf-8")
    for kind in ("toml", "csv"):
        blocks = re.findall(rf"(?s)```{kind}\n(.*?)```", page)
        (tmp_path / f"mine.{kind}").write_text("\n".join(blocks), encoding="utf-8")
    declared = catalog.declare([str(tmp_path / "mine.toml")], Target(("gcc",), "x86_64", PROFILES["smoke"]))
    table = next(table for table in declared.tables if table.id == "mine")
    modes = {cell.row: {declared.kernels[number].mode for number in kernels_in(cell.formula)} for cell in table.cells}
    assert modes == {"m233": {"streams"}, "m409": {"chained"}}
    assert all(cell.published for cell in table.cells)
    assert [len(claim.tests) for claim in declared.claims] == [2]


def test_every_page_that_a_source_names_exists():
    folders = ("scripts", "impl", "experiments", "notebooks", "tests")
    kinds = (".py", ".j2", ".html", ".sh", ".c", ".h", ".toml", ".ipynb")
    sources = [path for folder in folders for path in (paths.ROOT / folder).rglob("*") if path.suffix in kinds]
    named = {
        (source.name, page)
        for source in (*sources, paths.ROOT / "Makefile", paths.ROOT / "Dockerfile")
        for page in re.findall(r"\bdocs/[\w-]+\.md", source.read_text(encoding="utf-8"))
    }
    assert named
    assert [(source, page) for source, page in named if not (paths.ROOT / page).exists()] == []
