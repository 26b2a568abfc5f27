"""A kernel's failure costs only its own cells, and an interruption costs nothing."""

import json
import os
import re
import resource
import signal
from dataclasses import replace
from pathlib import Path

import pytest

from char2.cli.run_command import Request, _new_plan, _resumed_plan
from char2.core.errors import Char2Error, InputError
from char2.measure.sampling import _on_fresh_pages
from char2.store.runfolder import RunFolder
from mock_machine import tool, write
from support import (
    cells_of,
    char2,
    edit,
    finish,
    has_samples,
    project_copy,
    recorded_copy,
    rows_of,
    start,
    wait_until,
)

SQUARING = "out[0] = fe_sqr(in[0]);"
ONLY_WHEN_TIMED = "if (job->repeats > 2) "


def run_damaged(tmp_path, driver, file, old, new, **env):
    env |= project_copy(tmp_path / "project")
    edit(tmp_path / "project/impl/c" / file, old, new)
    run = tmp_path / "run"
    char2("run", driver, "--profile", "smoke", "--out", run, status=1, env=env)
    return run, cells_of(run, "mine")


def log_of(run, cell):
    assert (cell["status"], cell["value"], cell["ticks"]) == ("failed", "", "")
    return (run / cell["reason"].rpartition("see ")[2]).read_text()


@pytest.mark.slow
def test_a_broken_multiplier_gets_no_timing(tmp_path, driver):
    run, cells = run_damaged(
        tmp_path, driver, "papers/poly/comb_bytes.h", "byte >> 4]", "byte == 0xff ? 0 : byte >> 4]"
    )
    assert "wrong result (impl/vectors/field.txt, line" in log_of(run, cells["mul", "cost"])
    assert (cells["sqr", "cost"]["status"], cells["sqr", "ratio"]["status"]) == ("measured", "failed")
    failed = {row["kernel"] for row in rows_of(run / "outcomes.csv") if row["outcome"] == "failed"}
    assert not failed & {row["kernel"] for row in rows_of(run / "samples.csv")}
    vectors = tmp_path / "one.txt"
    vectors.write_text("mul 113 1 ff = ff\n")
    env = {"PYTHONPATH": tmp_path / "project/scripts", "CHAR2_CACHE": tmp_path / "project/cache"}
    assert re.search(r"multiplier=comb .*: 0 passed, 3 failed", char2("check", vectors, status=1, env=env))


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("__builtin_trap();", "it crashed"),
        (f"{ONLY_WHEN_TIMED}__builtin_trap();", "it crashed"),
        ("while (job->cases) memory_barrier();", "it hung"),
        (f"{ONLY_WHEN_TIMED}__builtin_exit(0);", "ended the runner early"),
    ],
)
def test_a_kernel_that_crashes_or_hangs_fails_alone(tmp_path, driver, fault, cause):
    run, cells = run_damaged(tmp_path, driver, "units/field.c", SQUARING, fault + SQUARING, CHAR2_TIME_LIMIT=2)
    assert cause in log_of(run, cells["sqr", "cost"])
    assert cells["mul", "cost"]["status"] == "measured"


def test_a_variant_that_does_not_compile_fails_alone(tmp_path, driver):
    run, cells = run_damaged(
        tmp_path, driver, "units/field.c", SQUARING, '_Static_assert(MULTIPLIER != COMB, "planted");' + SQUARING
    )
    log = log_of(run, cells["mul", "cost"])
    assert "planted" in log
    assert str(tmp_path) not in log
    assert {cell["status"] for (row, _), cell in cells_of(run, "controls").items() if row == "clmul"} <= {
        "measured",
        "skipped",
    }


def test_the_runner_reports_a_full_disk_as_the_machines_fault(bench):
    with Path("/dev/full").open("wb") as full, pytest.raises(Char2Error, match="cannot write: No space left"):
        bench.runner.run([("features",)], full)


def test_each_round_times_identical_copies_of_the_libraries(tmp_path):
    original = write(tmp_path, "a.so", "code")
    with _on_fresh_pages([("use", original, "mul"), ("wait",), ("use", original, "sqr")]) as plan:
        copy = Path(plan[0][1])
        assert plan == [("use", plan[0][1], "mul"), ("wait",), ("use", plan[0][1], "sqr")]
        assert not copy.samefile(original)
        assert copy.read_bytes() == original.read_bytes()
    assert list(tmp_path.iterdir()) == [original]


def test_resume_keeps_every_sample_and_adds_only_the_missing(tmp_path, small_run):
    run = recorded_copy(small_run, tmp_path / "results" / "cut")
    whole = (run / "samples.csv").read_bytes()
    kept = whole[: whole.index(b"\n", len(whole) // 2) + 1]
    (run / "samples.csv").write_bytes(kept + b"3,1,")
    assert "samples.csv, line" in char2("report", run, status=2)
    char2("run", "--resume", cwd=tmp_path)
    resumed = (run / "samples.csv").read_bytes()
    assert resumed.startswith(kept)
    assert resumed.count(b"\n") == whole.count(b"\n")
    assert (run / "outcomes.csv").read_bytes() == (small_run / "outcomes.csv").read_bytes()
    char2("run", "--resume", "--out", run)
    assert (run / "samples.csv").read_bytes() == resumed


@pytest.mark.slow
def test_resume_after_a_full_disk_and_a_kill(tmp_path, driver):
    run = tmp_path / "run"
    process = start("run", driver, "--out", run)
    wait_until(lambda: has_samples(run))
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (20_000, 20_000))
    said = finish(process, 1)
    assert "File too large" in said
    assert "--resume" in said
    kept = (run / "samples.csv").read_bytes().rpartition(b"\n")[0]
    process = start("run", "--resume", "--out", run)
    wait_until(lambda: (run / "samples.csv").stat().st_size > 25_000)
    process.kill()
    finish(process, -signal.SIGKILL)
    assert "--resume" in char2("report", run, status=2) or not (run / "samples.csv").read_bytes().endswith(b"\n")
    char2("run", "--resume", "--out", run)
    assert (run / "samples.csv").read_bytes().startswith(kept)
    assert cells_of(run, "mine")["mul", "cost"]["status"] == "measured"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda manifest: manifest.update(source_hash="other"), "the source changed"),
        (lambda manifest: manifest["machine"].update(cpu="another CPU"), "the machine changed"),
        (lambda manifest: manifest["compilers"][0].update(identity="other"), "a compiler changed"),
        (lambda manifest: manifest["state"].update(turbo="off"), "turbo changed"),
    ],
)
def test_resume_refuses_after_a_change(tmp_path, small_run, change, cause):
    run = recorded_copy(small_run, tmp_path / "run")
    manifest = json.loads((run / "manifest.json").read_text())
    change(manifest)
    (run / "manifest.json").write_text(json.dumps(manifest))
    assert cause in char2("run", "--resume", "--out", run, status=2)


def test_resume_notices_an_edit_and_other_options(tmp_path, small_run):
    run, env = recorded_copy(small_run, tmp_path / "run"), project_copy(tmp_path / "project")
    edit(tmp_path / "project/impl/c/units/field.c", SQUARING, f"{SQUARING} /* edited */")
    assert "the source changed" in char2("run", "--resume", "--out", run, status=2, env=env)
    assert "another --seed" in char2("run", "--resume", "--out", run, "--seed", 5, status=2)


def test_resume_refuses_an_edited_driver(tmp_path, small_run, driver):
    run, edited = recorded_copy(small_run, tmp_path / "run"), tmp_path / "mine.toml"
    char2("run", driver, "--resume", "--out", run)
    edited.write_text(driver.read_text().replace("233", "409"))
    edited.with_suffix(".csv").write_text(driver.with_suffix(".csv").read_text())
    assert "a driver or a stored strategy has changed" in char2("run", edited, "--resume", "--out", run, status=2)


@pytest.mark.parametrize("again", ["sse2", ""])
def test_resume_keeps_the_level_that_the_run_began_with(tmp_path, small_run, again):
    """--isa leaves some of this table's cells at their own level."""
    request = Request(["aoki-3"], "smoke", tmp_path, "", "sse2", "", None, False, False, False, False, None, [])
    folder, declared = RunFolder(tmp_path), _new_plan(request).declared
    manifest = RunFolder(small_run).manifest()
    folder.create(replace(manifest, isa="sse2", profile="smoke"), declared)
    assert _resumed_plan(replace(request, isa=again), folder).declared == declared
    with pytest.raises(InputError, match="another --isa"):
        _resumed_plan(replace(request, isa="portable"), folder)


def test_resume_compiles_again_what_failed_to_compile(tmp_path, driver):
    full = write(tmp_path, "full", "")
    tool(
        tmp_path, "mycc", f'case "$*" in *-shared*) test -e {full} && echo No space left && exit 1;; esac; exec cc "$@"'
    )
    options = ["--cc", tmp_path / "bin/mycc", "--out", tmp_path / "run"]
    char2("run", driver, "--profile", "smoke", *options, status=1)
    full.unlink()
    char2("run", "--resume", *options)
    assert cells_of(tmp_path / "run", "mine")["mul", "cost"]["status"] == "measured"


def test_an_existing_run_is_never_overwritten(small_run, driver):
    before = (small_run / "samples.csv").read_bytes()
    assert "--resume" in char2("run", driver, "--out", small_run, status=2)
    assert (small_run / "samples.csv").read_bytes() == before


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_output_made_under_sudo_belongs_to_the_user(tmp_path, driver):
    env = {"SUDO_UID": 1234, "SUDO_GID": 1234, "CHAR2_CACHE": tmp_path / "cache"}
    char2("run", driver, "--profile", "smoke", "--link", "latest", cwd=tmp_path, env=env)
    assert {(path.lstat().st_uid, path.lstat().st_gid) for path in tmp_path.rglob("*")} == {(1234, 1234)}
    assert (tmp_path / "latest" / "mine.csv").exists()
