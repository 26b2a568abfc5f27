"""--resume only adds to a run, and a refusal leaves the folder byte for byte as it was."""

import json
import platform
import shutil
import subprocess
from dataclasses import replace

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from char2 import pipeline
from char2.analysis.recorded import read_run
from char2.cli import run_command
from char2.core import paths
from char2.core.errors import InputError, KernelError, install_line
from char2.core.profiles import PROFILES
from char2.cpu_model import stage
from char2.cpu_model.llvm import find_llvm
from char2.cpu_model.replayer import Replayer
from char2.cpu_model.tools import ToolError
from char2.measure import verify
from char2.measure.runner import Runner
from char2.measure.sampling import Sampler
from char2.store.recorder import Recorder
from char2.store.records import Replay, Replays
from char2.store.runfolder import COLUMNS, Outcome, RunFolder, source_hash
from support import FORMAT_1, cells_of, char2, edit, need, recorded_copy

REQUEST = run_command.Request([], "", None, "", "", "", None, True, False, False, False, None, [])


def files_of(folder):
    return {path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def resume(run, **options):
    """In this process, and without the report, which is derived and takes most of the time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(run_command, "report", lambda path: 0)
        run_command.run(replace(REQUEST, out=run, **options))


def refusal(run, **options):
    before = files_of(run)
    with pytest.raises(InputError) as caught:
        resume(run, **options)
    assert files_of(run) == before
    return str(caught.value)


def edit_json(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


def rewrite(path, change):
    path.write_bytes(change(path.read_bytes()))


@pytest.fixture
def finished(tmp_path, small_run):
    return shutil.copytree(small_run, tmp_path / "run")


@pytest.fixture
def killed(tmp_path, small_run):
    """It has half of its samples, a row that was cut short, and the lock of the command that was killed."""
    run = recorded_copy(small_run, tmp_path / "run")
    rewrite(run / "samples.csv", lambda data: data[: data.index(b"\n", len(data) // 2) + 3])
    (run / ".char2-lock").touch()
    return run


@settings(max_examples=8, phases=[Phase.generate])  # shrinking would take minutes
@given(shares=st.tuples(*[st.floats(0, 1)] * len(COLUMNS)), tail=st.sampled_from([b"", b"\0" * 9, "é".encode()[:1]]))
def test_wherever_its_files_were_cut_a_run_keeps_every_whole_row_and_is_finished(
    tmp_path_factory, small_run, shares, tail
):
    run, kept = recorded_copy(small_run, tmp_path_factory.mktemp("cut") / "run"), {}
    for name, share in zip(COLUMNS, shares, strict=True):
        header, line_end, rows = (run / name).read_bytes().partition(b"\n")
        cut = header + line_end + rows[: round(share * len(rows))]
        (run / name).write_bytes(cut + tail)
        kept[name] = cut[: cut.rindex(b"\n") + 1]
    kept = files_of(run) | kept
    resume(run)
    assert [name for name, data in files_of(run).items() if not data.startswith(kept[name])] == []
    resumed, whole = read_run(run), read_run(small_run)
    assert len(resumed.samples) == len(whole.samples)
    assert RunFolder(run).outcomes(len(whole.outcomes)) == RunFolder(small_run).outcomes(len(whole.outcomes))
    assert resumed.counts == whole.counts


def last_rows_twice(data):
    rows = data[: data.rindex(b"\n") + 1]
    return rows + rows.partition(b"\n")[2] * 2 + b"1,"


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("outcomes.csv", lambda data: data.replace(b"\n", b"\r"), "another program saved"),
        ("counts.csv", lambda data: data.replace(b",", b";"), "another program saved"),
        ("counts.csv", lambda data: data.replace(b"\n", b",mine\n"), "another program saved"),
        ("counts.csv", lambda data: data + b"0,mul64,x,1,1,\n", "counts.csv, line"),
        ("samples.csv", lambda data: data.replace(b"\n", b"\nx", 1), "samples.csv, line 2"),
        ("samples.csv", last_rows_twice, "batches of kernel"),
        ("manifest.json", lambda data: data.replace(b'"logical_cpus": ', b'"logical_cpus": 9'), "the machine changed"),
        ("manifest.json", lambda data: data.replace(b'"smoke"', b'"try"'), "char2 try made it"),
    ],
)
def test_a_killed_run_that_cannot_go_on_is_left_as_it_was(killed, name, change, cause):
    rewrite(killed / name, change)
    assert cause in refusal(killed)


def test_a_finished_run_does_not_lose_a_row_whose_line_end_an_editor_took(finished):
    rewrite(finished / "outcomes.csv", bytes.rstrip)
    assert "another program saved" in refusal(finished)


def test_damaged_models_are_refused_before_anything_is_measured(killed):
    (killed / "replays.json").write_text("{")
    assert "replays.json, line 1" in refusal(killed)


@pytest.mark.parametrize("options", [{"seed": 5}, {"profile": "full"}, {"isa": "portable"}, {"tables": ["gone.toml"]}])
def test_other_options_leave_a_run_as_it_was(finished, options):
    assert any(words in refusal(finished, **options) for words in ("it began with another --", "gone.toml"))


def test_the_same_compiler_under_another_name_is_refused(finished, tmp_path, bench):
    first, *others = (compiler.path for compiler in bench.builder.compilers.values())
    (tmp_path / "renamed").symlink_to(first)
    assert "a compiler changed" in refusal(finished, cc=",".join([str(tmp_path / "renamed"), *others]))


def test_a_run_of_an_older_release_is_refused_before_its_kernels_are_read(tmp_path):
    run = recorded_copy(FORMAT_1, tmp_path / "run")
    edit(run / "declarations.json", '"mul"', '"withdrawn"')
    assert "the source changed" in refusal(run)
    edit_json(run / "manifest.json", lambda manifest: manifest.update(source_hash=source_hash()))
    assert "the source changed" in refusal(run)


@pytest.mark.parametrize("state", ["finished", "killed"])
def test_a_verified_kernel_that_now_fails_is_a_refusal(request, monkeypatch, state):
    def hang(*_):
        raise KernelError("it hung")

    monkeypatch.setattr(verify, "verify", hang)
    assert "was verified, but now it hung" in refusal(request.getfixturevalue(state))


def test_a_crash_while_a_finished_run_is_remeasured_costs_no_figure(finished, monkeypatch, capsys):
    def crash_when_timed(self, plan, output=None, run=Runner.run):
        if output:
            raise KernelError("it crashed")
        return run(self, plan)

    before, kernel = files_of(finished), min(read_run(finished).timings)
    monkeypatch.setitem(PROFILES, "smoke", replace(PROFILES["smoke"], remeasure_seconds=60))
    monkeypatch.setattr(pipeline, "kernels_to_remeasure", lambda path: [kernel])
    monkeypatch.setattr(Runner, "run", crash_when_timed)
    resume(finished)
    assert [name for name in COLUMNS if (finished / name).read_bytes() != before[name]] == []
    assert "keeps its recorded figures" in capsys.readouterr().err
    assert "it crashed" in (finished / f"logs/kernel-{kernel}.log").read_text()


def test_a_round_that_remeasures_may_wait_for_all_the_time_that_is_left(finished, monkeypatch):
    waits, choices = [], iter([[min(read_run(finished).timings)], []])
    monkeypatch.setitem(PROFILES, "smoke", replace(PROFILES["smoke"], remeasure_seconds=3600))
    monkeypatch.setattr(pipeline, "kernels_to_remeasure", lambda path: next(choices))
    monkeypatch.setattr(Sampler, "add_round", lambda self, kernels, seconds: waits.append(seconds))
    resume(finished)
    assert min(waits) > 3000


def test_the_store_replaces_no_final_outcome(finished):
    recorder, before = Recorder(finished), files_of(finished)
    for kernel in recorder.outcomes:
        with pytest.raises(ValueError, match="is final"):
            recorder.add_outcome(kernel, Outcome("failed", "it crashed"))
    assert recorder.outcomes
    assert files_of(finished) == before


@pytest.mark.slow
def test_a_library_that_the_cache_lacks_is_refused_until_its_driver_is_named(tmp_path):
    source = (paths.ROOT / "docs/drivers.md").read_text(encoding="utf-8").split("```c\n")[1].partition("```")[0]
    (tmp_path / "trace.c").write_text(source)
    command = ["cc", "-O2", "-shared", "-fPIC", "-I", paths.C_SOURCES, "trace.c", "-o", "mine.so"]
    subprocess.run(command, cwd=tmp_path, check=True)
    driver, run = tmp_path / "lib.toml", tmp_path / "run"
    driver.write_text(
        'id="lib"\ntitle="t"\nrows=[{id="trace",op="trace",field=233}]\ncolumns=[{id="mine",library="mine.so"}]'
    )
    char2("run", driver, "--profile", "smoke", "--out", run)
    before, other_cache = files_of(run), {"CHAR2_CACHE": tmp_path / "other"}
    assert "lacks its copy of your library" in char2("run", "--resume", "--out", run, status=2, env=other_cache)
    assert files_of(run) == before
    char2("run", driver, "--resume", "--out", run, env=other_cache)
    assert cells_of(run, "lib")["trace", "mine"]["status"] == "measured"
    assert [name for name in (*COLUMNS, "cells.csv") if (run / name).read_bytes() != before[name]] == []


REPLAYS = st.builds(
    Replays,
    llvm=st.sampled_from(["14.0.6", "19.1.7"]),
    cross_compilers=st.sampled_from([[], ["gcc 12"], ["gcc 14"]]),
    models=st.just({}),
    replays=st.dictionaries(
        st.sampled_from(["haswell", "cortex_a53"]),
        st.dictionaries(
            st.integers(0, 2),
            st.builds(Replay, cycles=st.floats(1, 99))
            | st.builds(Replay, reason=st.sampled_from("ab"), failed=st.booleans()),
        ),
    ),
)


def entries(record):
    return {(cpu, kernel): replay for cpu, on_cpu in record.replays.items() for kernel, replay in on_cpu.items()}


@settings(max_examples=60)
@given(st.lists(REPLAYS, min_size=2, max_size=4))
def test_no_model_is_ever_replaced_or_stands_under_other_tools(tmp_path_factory, offers):
    folder, first_of = RunFolder(tmp_path_factory.mktemp("models")), {}
    for offer in offers:
        before = files_of(folder.path)
        try:
            folder.add_replays(offer)
        except ValueError:
            assert files_of(folder.path) == before
            assert any(replay.cycles for replay, _ in first_of.values())
            continue
        first_of = {pair: (r, offer) for pair, r in entries(offer).items() if r.cycles or r.failed} | first_of
        recorded = folder.replays()
        for pair, (replay, origin) in first_of.items():
            assert entries(recorded)[pair] == replay
            if replay.cycles:
                assert origin.llvm == recorded.llvm
                assert origin.cross_compilers in ([], recorded.cross_compilers)


@pytest.fixture
def modelled(finished, monkeypatch):
    """A run on which LLVM gave a figure for one kernel, and none for the others."""
    if platform.machine() != "x86_64":
        pytest.skip("its driver is for x86-64")
    need("llvm-mca")
    monkeypatch.setenv("CHAR2_LLVM_MCA", "")
    folder = RunFolder(finished)
    edit_json(finished / "declarations.json", lambda declared: declared.update(modelled_on=["haswell"]))
    answer_with(monkeypatch, Replay(reason=str(ToolError("llvm-mca", "it crashed"))))
    resume(finished)
    folder.add_replays(
        replace(folder.replays(), cross_compilers=["gcc 12"], replays={"haswell": {first(finished): Replay(7.0)}})
    )
    return finished


def first(run):
    return min(RunFolder(run).replays().replays["haswell"])


def answer_with(monkeypatch, replay):
    def model(self, wanted, *_):
        return {(kernel, cpu): replay for kernel, cpus in wanted.items() for cpu in cpus}

    monkeypatch.setattr(Replayer, "model", model)


@pytest.mark.parametrize("change", ["no LLVM", "another LLVM", "another cross-compiler", "no emulator"])
def test_other_tools_leave_the_models_as_they_are(modelled, monkeypatch, capsys, change):
    before = (modelled / "replays.json").read_bytes()
    answer_with(monkeypatch, Replay(reason=install_line("qemu-user")) if change == "no emulator" else Replay(9.0))
    if change == "another cross-compiler":
        monkeypatch.setattr(Replayer, "cross_compilers", lambda self: ["gcc 14"])
    elif change != "no emulator":
        other = replace(find_llvm(), version="99.1") if change == "another LLVM" else None
        monkeypatch.setattr(stage, "find_llvm", lambda: other)
    resume(modelled)
    assert (modelled / "replays.json").read_bytes() == before
    assert ("models stay as they are" in capsys.readouterr().err) == (change != "no emulator")


def test_a_failing_tool_gives_way_to_a_real_reason_and_never_the_reverse(modelled, monkeypatch, capsys):
    def reasons():
        return {replay.reason for replay in RunFolder(modelled).replays().replays["haswell"].values()} - {""}

    for reason in ("it lacks PDEP", str(ToolError("llvm-mca", "it hung")), install_line("qemu-user")):
        answer_with(monkeypatch, Replay(reason=reason))
        resume(modelled)
        assert reasons() == {"it lacks PDEP"}
    before, broken = files_of(modelled), replace(find_llvm(), version="", failure="it crashed")
    monkeypatch.setattr(stage, "find_llvm", lambda: broken)
    resume(modelled)
    assert files_of(modelled) == before
    assert "llvm-mca failed: it crashed" in " ".join(capsys.readouterr().err.split())


def test_the_same_tools_add_only_the_missing_models(modelled, monkeypatch):
    answer_with(monkeypatch, Replay(9.0))
    resume(modelled)
    recorded = RunFolder(modelled).replays()
    assert recorded.replays["haswell"].pop(first(modelled)).cycles == 7
    assert {replay.cycles for replay in recorded.replays["haswell"].values()} == {9}
    assert recorded.cross_compilers == ["gcc 12"]
