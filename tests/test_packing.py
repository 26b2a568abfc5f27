"""A packed run holds the same bytes, opens where it lies, and is refused clearly if it is damaged."""

import bz2
import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

import char2 as package
from char2.core import paths
from char2.core.errors import InputError
from char2.features import analyse, write_report
from char2.store import packing
from char2.store.kept import kept_runs
from char2.store.packing import PACKED, contents
from char2.store.recorder import Recorder
from mock_machine import write
from support import RECORDED, char2, edit, recorded_copy

SAMPLES = PACKED["samples.csv"]


def packed_copy(run, folder, **facts):
    for name, content in contents(run, packed=True).items():
        paths.write_whole(folder / name, content)
    if facts:
        manifest = json.loads((folder / "manifest.json").read_text())
        manifest["machine"]["microarchitecture"] = facts.pop("core", "zen3")
        (folder / "manifest.json").write_text(json.dumps(manifest | facts))
    return folder


def files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def packed(tmp_path, small_run):
    return packed_copy(small_run, tmp_path / "packed")


def test_the_commands_give_back_every_byte(tmp_path, small_run):
    run = recorded_copy(small_run, tmp_path / "run")
    write(run, "logs/kernel-1.log", "it crashed")
    char2("pack", run, "--out", tmp_path / "packed")
    assert not any((tmp_path / "packed" / name).exists() for name in PACKED)
    char2("unpack", tmp_path / "packed", "--out", tmp_path / "again")
    assert files(tmp_path / "again") == files(run)


def test_the_files_are_as_the_manual_says(small_run, packed):
    assert bz2.decompress((packed / "counts.csv.bz2").read_bytes()) == (small_run / "counts.csv").read_bytes()
    columns = [line.split(",") for line in bz2.decompress((packed / SAMPLES).read_bytes()).decode().splitlines()]
    for column in columns:
        if "/" in column[0]:
            column[0], step = column[0].split("/")
            steps = 0
            for place, field in enumerate(column[1:], 1):
                if field:
                    difference, rest = (*field.split("+"), 0)[:2]
                    steps += int(difference)
                    column[place] = str(steps * int(step) + int(rest))
    assert list(map(",".join, zip(*columns, strict=True))) == (small_run / "samples.csv").read_text().splitlines()


def test_times_are_written_in_steps_of_the_timer():
    rows = b"kernel,ticks,cycles\n0,78,\n,130,7\n,182,\n1,105,5\n,52,0\n,26,0\n"
    columns = b"kernel,0,,,1,,\nticks/26,3,2,2,-3+1,-2,-1\ncycles/1,,7,,-2,-5,0\n"
    assert packing._by_column(rows) == columns
    assert packing._by_row(columns) == rows


@given(st.lists(st.lists(st.just("") | st.integers(0, 2**64 - 1).map(str), min_size=2, max_size=2)))
def test_any_times_come_back(times):
    rows = "".join(f"{ticks},{cycles}\n" for ticks, cycles in [("ticks", "cycles"), *times]).encode()
    assert packing._by_row(packing._by_column(rows)) == rows


def test_it_opens_in_place_and_gives_the_same_report(small_run, packed):
    before = files(packed)
    write_report(packed)
    after = files(packed)
    assert before.items() <= after.items()
    assert not after.keys() & PACKED.keys()
    for name in ("cells.csv", "claims.csv", "kernels.csv", "tables/mine.md"):
        assert after[name] == (small_run / name).read_bytes()
    assert str(packed / SAMPLES) in str(package.load(packed).explain("mine", "mul", "cost"))
    assert package.compare(small_run, packed)["ratio"].dropna().unique().tolist() == [1]


@pytest.mark.parametrize("name", [name for name in RECORDED if name in PACKED])
@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[: len(data) // 2], "cut short"),
        (lambda data: data[:-2], "cut short"),
        (lambda data: b"", "cut short"),
        (lambda data: data[:11] + bytes([data[11] ^ 1]) + data[12:], "damaged"),
        (bz2.decompress, "not written by char2 pack"),
    ],
)
def test_a_damaged_file_is_named(packed, name, damage, message):
    file = packed / PACKED[name]
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(InputError, match=f"{PACKED[name]}: .*{message}"):
        analyse(packed)


@pytest.mark.parametrize(
    "columns",
    [
        b"kernel,1\nticks\n",
        b"kernel,1\nticks,2",
        pytest.param(b"\n" * 5000, id="empty lines"),
        b"kernel,1\nticks/26,-1\n",
        b"kernel,1\nticks/26,many\n",
        b"kernel,1\nticks,1/26\n",
        b"kernel,1\nticks/18446744073709551616,1\n",
    ],
)
def test_columns_that_make_no_table_are_refused(packed, columns):
    (packed / SAMPLES).write_bytes(bz2.compress(columns))
    with pytest.raises(InputError, match=f"{SAMPLES}: damaged"):
        analyse(packed)


def test_a_small_file_that_would_unpack_to_gigabytes_is_refused_early(packed):
    (packed / SAMPLES).write_bytes(bz2.compress(bytes(1 << 20)) * 4000)
    with pytest.raises(InputError, match="unpacks to more than its limit of 64 MB"):
        analyse(packed)


def test_the_limit_of_a_recorded_file_holds_for_its_unpacked_size(small_run, packed, monkeypatch):
    size = (small_run / "samples.csv").stat().st_size
    monkeypatch.setattr(packing, "RECORD_LIMIT", size)
    assert len(packing.recorded_bytes(packed, "samples.csv")) == size
    monkeypatch.setattr(packing, "RECORD_LIMIT", size - 1)
    with pytest.raises(InputError, match="unpacks to more"):
        packing.recorded_bytes(packed, "samples.csv")


def test_a_file_in_both_forms_must_be_the_same_in_both(small_run, packed):
    shutil.copy(small_run / "outcomes.csv", packed)
    assert analyse(packed).cells
    edit(packed / "outcomes.csv", "verified", "skipped")
    with pytest.raises(InputError, match=r"outcomes\.csv and outcomes\.csv\.bz2 .* differ"):
        analyse(packed)


def test_it_is_not_resumed_or_written_into(packed):
    before = files(packed)
    with pytest.raises(InputError, match="char2 unpack"):
        Recorder(packed)
    assert "char2 unpack" in char2("run", "--resume", "--out", packed, status=2)
    assert "inside the run" in char2("unpack", packed, "--out", packed / "plain", status=2)
    assert files(packed) == before


def test_what_would_not_open_or_not_come_back_is_not_packed(tmp_path, small_run):
    run = recorded_copy(small_run, tmp_path / "run")
    rows = (run / "samples.csv").read_text()
    (run / "samples.csv").write_text("".join(rows.splitlines(keepends=True)[:5]))
    assert "finish it" in char2("pack", run, "--out", tmp_path / "out", status=2)
    assert not (tmp_path / "out").exists()
    for saved in (rows + "# a remark\n", rows.rstrip()):
        (run / "samples.csv").write_text(saved)
        with pytest.raises(InputError, match="another program saved"):
            contents(run, packed=True)


@pytest.fixture
def results(tmp_path, monkeypatch):
    (tmp_path / "clone").mkdir()
    monkeypatch.chdir(tmp_path / "clone")
    monkeypatch.setattr(paths, "ROOT", tmp_path / "installed")
    return tmp_path / "clone" / "results"


def test_the_kept_runs_are_found_by_listing(small_run, results):
    assert kept_runs() == []
    packed_copy(small_run, results / "reference", core="zen5", commit="0123456789ab")
    packed_copy(small_run, results / "machines/old-box", core="westmere", commit="", version="1.0.0")
    (results / "machines/empty").mkdir()
    found = [(run.name, run.label, run.path.name) for run in kept_runs()]
    assert found == [("zen5", "Zen 5 at 0123456", "reference"), ("westmere", "Westmere at 1.0.0", "old-box")]
    packed_copy(small_run, results / "machines/laptop", core="zen5", commit="0123456789ab")
    assert [run.name for run in kept_runs()] == ["reference", "laptop", "westmere"]
    assert len({run.label for run in kept_runs()}) == 3


def test_only_the_users_own_runs_come_before_the_reference(small_run, results):
    for name in ("reference", "machines/zen3", "coauthor", "peers"):
        (packed_copy(small_run, results / name, started="2040") / "summary.md").touch()
    assert [folder.name for folder in package.runs()] == ["reference"]
    packed_copy(small_run, results / "mine")
    assert [folder.name for folder in package.runs()] == ["mine", "reference"]
    assert package.load().path.name == "mine"
