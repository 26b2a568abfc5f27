"""A program of modelling that crashes, hangs or prints nonsense costs only the models, and only that once."""

import json
import os
import platform
import random
import shutil
import signal
import time
from pathlib import Path

import pytest

from char2.build.compilers import _examine
from char2.cpu_model import repertoire, replayer, tools
from char2.cpu_model.llvm import check_cpus, find_llvm, why_no_model
from char2.cpu_model.replayer import Replayer
from char2.cpu_model.tools import ModelError, ToolError
from char2.cpu_model.tracing import open_tracer
from support import char2, finish, kernel, lacking, need, rows_of, start, wait_until

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the code under test is for x86-64")
CYCLES = "*-iterations=1*"  # the arguments with which llvm-mca is asked for cycles
CRASH = 'echo "LLVM ERROR: out of memory" >&2; kill -ABRT $$'
HANG = 'sleep 3000 & echo $! >> "$0.children"; wait'


class Wrappers:
    """A folder with scripts that run the real programs, unless they are told to misbehave."""

    def __init__(self, folder):
        self.folder = folder

    def add(self, real, name=""):
        """Each script names its own folder, so that the build cache takes it for a new compiler."""
        script = self.folder / (name or Path(real).name)
        script.write_text(
            f'#!/bin/sh\n# {self.folder}\nreal="{real}"\n[ -e "$0.fault" ] && . "$0.fault"\nexec "$real" "$@"\n'
        )
        script.chmod(0o755)

    def sabotage(self, name, arguments, action):
        (self.folder / f"{name}.fault").write_text(f'case "$*" in {arguments}) {action}; exit;; esac\n')

    def repair(self, name):
        (self.folder / f"{name}.fault").unlink()

    def children(self, name):
        path = self.folder / f"{name}.children"
        return path.read_text().split() if path.exists() else []


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] == "Z"
    except OSError:
        return True


@pytest.fixture
def wrappers(tmp_path, monkeypatch):
    """Of LLVM's programs and the assembler. Nothing that an earlier test learnt about them is kept."""
    monkeypatch.delenv("CHAR2_LLVM_MCA")
    real, made = find_llvm() or lacking("llvm-mca"), Wrappers(tmp_path / "bin")
    made.folder.mkdir()
    for name in ("llvm-mca", "llvm-mc", "opt"):
        made.add(real.folder / name)
    made.add(need("as"), "x86_64-linux-gnu-as")
    monkeypatch.setenv("CHAR2_LLVM_MCA", str(made.folder / "llvm-mca"))
    monkeypatch.setenv("PATH", f"{made.folder}:{os.environ['PATH']}")
    monkeypatch.setattr(tools, "_abandoned", {})
    monkeypatch.setattr(tools, "_lost_seconds", {})
    repertoire._assembler.cache_clear()
    yield made
    repertoire._assembler.cache_clear()


@pytest.fixture
def uncached(monkeypatch):
    """Gives the test a part of the cache of its own."""
    key = str(random.random())
    monkeypatch.setattr(replayer, "_code", lambda: key)


def replays(bench, *subjects, cpu="haswell"):
    return list(Replayer(bench, find_llvm(), seed=1).model(dict.fromkeys(subjects, (cpu,)), subjects).values())


def squaring(bench):
    return kernel(bench, "sqr", 233, multiplier="comb", isa="ssse3")


@pytest.mark.parametrize(
    ("program", "arguments", "action", "reason"),
    [
        ("llvm-mca", CYCLES, CRASH, "it crashed (Aborted), and says: LLVM ERROR: out of memory"),
        ("llvm-mca", CYCLES, "kill -KILL $$", "it crashed (Killed)"),
        ("llvm-mca", CYCLES, "true", "it printed nothing"),
        ("llvm-mca", CYCLES, '"$real" "$@" | head -n -7', "cut short or garbled"),
        ("llvm-mca", CYCLES, '"$real" "$@" | sed "s/Total Cycles: */&1/"', "cut short or garbled"),
        ("llvm-mca", "*-instruction-tables*", '"$real" "$@" | head -n 12', "cut short or garbled"),
        ("llvm-mca", "*-mcpu=*", "true", "it printed nothing"),
        ("llvm-mca", "--version", CRASH, "it crashed (Aborted)"),
        ("llvm-mc", "*=help*", "true", "it printed nothing"),
        ("llvm-mc", "*--disassemble*", '"$real" "$@" | head -n -2', "cut short"),
        ("llvm-mc", "*--disassemble*", r"printf '\377\376'", "cut short or garbled"),
        ("opt", "*", '"$real" "$@" | sed "/has xop.()$/q"', "cut short or garbled"),
        ("x86_64-linux-gnu-as", "--64*", "true", "it printed nothing"),
    ],
)
def test_a_failure_gives_no_figure_and_is_not_kept(bench, wrappers, uncached, program, arguments, action, reason):
    wrappers.sabotage(program, arguments, action)
    (failing,) = replays(bench, squaring(bench))
    assert (failing.cycles, failing.failed) == (0, False)
    assert failing.reason.startswith(f"{program} failed: ")
    assert reason in failing.reason
    wrappers.repair(program)
    assert replays(bench, squaring(bench))[0].cycles > 0


@pytest.mark.parametrize("content", ["", "[]", json.dumps({"haswell": {"cycles": 0.0, "reason": "llvm-mca says: no"}})])
def test_a_failure_or_damage_in_the_cache_is_no_answer(bench, wrappers, uncached, content):
    folder = bench.builder.folder / "replays"
    before, right = set(folder.glob("*.json")), replays(bench, squaring(bench))
    made = [path for path in set(folder.glob("*.json")) - before if f"{right[0].cycles}" in path.read_text()]
    assert made
    for path in made:
        path.write_text(content)
    assert replays(bench, squaring(bench)) == right


def test_a_hang_is_ended_with_its_children_and_is_not_waited_for_again(bench, wrappers, uncached, monkeypatch):
    subjects = [kernel(bench, op, 233, multiplier="comb", isa="ssse3") for op in ("sqr", "mul", "sqrt")]
    replays(bench, subjects[0], cpu="broadwell")
    why_no_model(find_llvm(), "haswell")
    wrappers.sabotage("llvm-mca", CYCLES, HANG)
    monkeypatch.setattr(tools, "SECONDS", 2)
    monkeypatch.setattr(replayer, "_MOST_WORKERS", 1)
    assert {replay.reason for replay in replays(bench, *subjects)} == {"llvm-mca failed: it gave no answer in 2 s"}
    (child,) = wrappers.children("llvm-mca")
    wait_until(lambda: has_ended(child), 10)


def test_slow_crashes_together_cost_no_more_than_a_hang(wrappers):
    wrappers.sabotage("opt", "*", f"sleep 0.2; {CRASH}")
    with pytest.raises(ToolError, match=r"opt failed: it crashed \(Aborted\)"):
        for _ in range(6):
            assert tools.ask([str(wrappers.folder / "opt")], seconds=1).status == -signal.SIGABRT


def test_a_version_that_never_comes_is_waited_for_once_and_refuses_no_run(wrappers, monkeypatch):
    wrappers.sabotage("llvm-mca", "--version", HANG)
    monkeypatch.setattr(tools, "SECONDS", 0.5)
    assert check_cpus(["Haswell"]) == ["haswell"]
    assert why_no_model(find_llvm(), "haswell") == "llvm-mca failed: it gave no answer in 0.5 s"
    assert len(wrappers.children("llvm-mca")) == 1


def array(data):
    """For printf, as the tracer writes one."""
    return "".join(f"\\{byte:03o}" for byte in len(data).to_bytes(8, "little") + data)


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("true", "cut short or garbled"),
        ("echo this is no trace", "cut short or garbled"),
        (
            f"printf '{array(bytes([1] * 8))}{array(bytes([9, 0]))}{array(bytes([1]))}{array(bytes([1] * 16))}'",
            "garbled",
        ),
        ("kill -ABRT $$", "it cannot be traced: Aborted"),
        ("sleep 3000 & wait", "it gave no answer in 0.5 s"),
    ],
    ids=["empty", "text", "unknown-block", "crash", "hang"],
)
def test_a_tracer_that_fails_gives_no_trace(monkeypatch, script, reason):
    monkeypatch.setattr(tools, "_abandoned", {})
    monkeypatch.setattr(tools, "LONG_SECONDS", 0.5 if "sleep" in script else 60)
    with pytest.raises(ModelError, match=reason), open_tracer(["sh", "-c", script], {}):
        pass


@pytest.mark.slow
@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("program", "arguments", "action", "reason"),
    [
        ("qemu-aarch64", "*", CRASH, "qemu-aarch64 failed: it crashed (Aborted)"),
        ("qemu-aarch64", "*", "true", "qemu-aarch64 failed: it printed nothing"),
        ("qemu-aarch64", "*", '"$real" "$@" | sed "s/^[0-9a-f][0-9a-f]//"', "qemu-aarch64 failed: its answer is cut"),
        ("qemu-aarch64", "*/runner-*", HANG, "qemu-aarch64 failed: it gave no answer"),
        ("qemu-aarch64", "*/tracer-*", HANG, "qemu-aarch64 failed: it gave no answer"),
        ("aarch64-linux-gnu-gcc", "--version", HANG, "aarch64-linux-gnu-gcc failed: it gave no answer"),
        ("aarch64-linux-gnu-gcc", "*runner.c*", HANG, "aarch64-linux-gnu-gcc failed: it gave no answer"),
        ("aarch64-linux-gnu-gcc", "*-shared*", HANG, "aarch64-linux-gnu-gcc failed: it gave no answer"),
        ("aarch64-linux-gnu-gcc", "*-shared*", CRASH, "aarch64-linux-gnu-gcc cannot compile it"),
    ],
)
def test_the_cross_tools_cost_only_their_own_models(
    bench, wrappers, uncached, monkeypatch, program, arguments, action, reason
):
    need("qemu-aarch64"), need("aarch64-linux-gnu-gcc")
    wrappers.add(shutil.which(program))
    wrappers.sabotage(program, arguments, action)
    monkeypatch.setattr(tools, "SECONDS", 5)
    monkeypatch.setattr(tools, "LONG_SECONDS", 15)
    monkeypatch.setattr("char2.build.compilers._examine", _examine.__wrapped__)  # It would remember another script.
    subject = squaring(bench)
    found = Replayer(bench, find_llvm(), seed=1).model({subject: ["cortex_a53", "haswell"]}, [subject])
    assert found[subject, "haswell"].cycles > 0
    assert found[subject, "cortex_a53"].reason.startswith(reason)
    assert not found[subject, "cortex_a53"].failed
    wait_until(lambda: all(map(has_ended, wrappers.children(program))), 10)
    wrappers.repair(program)
    monkeypatch.setattr(tools, "_abandoned", {})
    assert Replayer(bench, find_llvm(), seed=1).model({subject: ["cortex_a53"]})[subject, "cortex_a53"].cycles > 0


def test_a_run_whose_llvm_fails_has_a_whole_report_that_says_why(wrappers, driver, tmp_path):
    wrappers.sabotage("llvm-mca", "*", "true")
    reason, folder = "llvm-mca failed: it printed nothing", tmp_path / "run"
    said = char2("run", driver, "--profile", "smoke", "--model", "haswell", "--no-tune", "--out", folder)
    assert f"cells are not modelled: {reason}" in said
    assert {(row["value"], row["reason"]) for row in rows_of(folder / "modelled.csv")} == {("", reason)}
    assert all(row["value"] for row in rows_of(folder / "cells.csv"))
    assert reason in (folder / "report.html").read_text("utf-8")


@pytest.mark.slow
@pytest.mark.exhaustive
def test_doctor_tells_of_an_llvm_that_fails(wrappers):
    wrappers.sabotage("llvm-mca", "--version", CRASH)
    assert "llvm-mca failed: it crashed (Aborted)" in " ".join(char2("doctor").split())


@pytest.mark.slow
@pytest.mark.exhaustive
def test_ctrl_c_ends_a_run_whose_llvm_hangs(wrappers, driver, tmp_path):
    """Any thread may take the signal. Linux prefers the one that it is sent to, so this picks the newest."""
    wrappers.sabotage("llvm-mca", CYCLES, HANG)
    options = ("--profile", "smoke", "--model", "haswell,broadwell", "--no-tune", "--out", tmp_path / "run")
    process = start("run", driver, *options, env={"CHAR2_CACHE": tmp_path / "cache"})
    wait_until(lambda: wrappers.children("llvm-mca"))
    began = time.monotonic()
    os.kill(int(list(Path(f"/proc/{process.pid}/task").iterdir())[-1].name), signal.SIGINT)
    finish(process, 128 + signal.SIGINT)
    assert time.monotonic() - began < tools.SECONDS / 2
    wait_until(lambda: all(map(has_ended, wrappers.children("llvm-mca"))), 10)
