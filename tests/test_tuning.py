"""These tests set and restore turbo and the governor, on mock trees."""

import json
import os
import signal
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from char2.core.errors import Char2Error, InputError
from char2.machine import tuning
from char2.machine.journal import _write_journal, journals, restore, restore_all, tuned
from char2.machine.settings import PARANOID, Writer
from char2.machine.signals import signals_deferred
from char2.machine.system import System
from mock_machine import BOOST, NO_TURBO, machine, per_cpu, settings_of, tool, write
from support import char2, finish, has_samples, start, wait_until

GOVERNOR = per_cpu(0, "scaling_governor")
CPUS = sorted(os.sched_getaffinity(0))


def quiet(system, sudo=False, tune=True, cpus=(0, 1), said=None):
    return tuning.quiet_machine(Writer(system, sudo), cpus, tune, (said if said is not None else []).append)


@pytest.mark.parametrize(
    ("driver", "switch", "off"),
    [
        ("intel_pstate-active", NO_TURBO, "1"),
        ("intel_pstate-passive", NO_TURBO, "1"),
        ("acpi-cpufreq", BOOST, "0"),
        ("amd-pstate-passive", BOOST, "0"),
        ("amd-pstate-active", per_cpu(1, "boost"), "0"),
    ],
)
def test_each_driver_is_quieted_and_restored(tmp_path, driver, switch, off):
    system, before = System(machine(tmp_path, driver, cpus=(0, 1, 2))), settings_of(tmp_path)
    with quiet(system) as state:
        assert (state.turbo, state.governor, state.shortfalls) == ("off", "performance", [])
        assert (system.read(switch), system.read(GOVERNOR)) == (off, "performance")
        assert system.read(per_cpu(2, "scaling_governor")) != "performance"
    assert settings_of(tmp_path) == before
    assert not journals(system)


def test_an_error_restores_too(tmp_path):
    system, before = System(machine(tmp_path, "acpi-cpufreq")), settings_of(tmp_path)
    with pytest.raises(ZeroDivisionError), quiet(system):
        raise ZeroDivisionError
    assert settings_of(tmp_path) == before


class Entangled(System):
    """As real drivers do, it changes other settings along with the governor. It insists on a journal."""

    def write(self, name, value):
        assert journals(self)
        super().write(name, value)
        if name.endswith("scaling_governor"):
            super().write(NO_TURBO, "0")
            super().write(name.replace("scaling_governor", "energy_performance_preference"), "performance")


def test_side_effects_of_the_governor_are_undone(tmp_path):
    write(machine(tmp_path, "intel_pstate-active"), NO_TURBO, 1)
    before = settings_of(tmp_path)
    with quiet(Entangled(tmp_path)) as state:
        assert state.turbo == "off"
    assert settings_of(tmp_path) == before


class SharedBoost(System):
    """As since Linux 6.6, the global boost file overwrites each CPU's own."""

    def write(self, name, value):
        for each in (name, *(per_cpu(cpu, "boost") for cpu in (0, 1) if name == BOOST)):
            super().write(each, value)


@pytest.mark.parametrize(("before", "after"), [("00", "11"), ("11", "11"), ("01", "01")])
def test_turbo_is_on_again_even_where_each_cpu_wrongly_read_as_off(tmp_path, before, after):
    system = SharedBoost(machine(tmp_path, "acpi-cpufreq"))
    for cpu in (0, 1):
        write(tmp_path, per_cpu(cpu, "boost"), before[cpu])
    with quiet(system):
        assert system.read(BOOST) == "0"
    assert "".join(system.read(per_cpu(cpu, "boost")) for cpu in (0, 1)) == after


def test_what_someone_else_set_meanwhile_stays(tmp_path):
    system = System(machine(tmp_path, "intel_pstate-active", cpus=(0, 1, 2)))
    write(tmp_path, NO_TURBO, 1)
    write(tmp_path, GOVERNOR, "performance")
    theirs = {NO_TURBO: "0", GOVERNOR: "powersave", per_cpu(1, "scaling_governor"): "ondemand"}
    theirs[per_cpu(0, "energy_performance_preference")] = "power"
    with quiet(system, cpus=(0, 1, 2)):
        for name, value in theirs.items():
            write(tmp_path, name, value)
    assert theirs.items() <= settings_of(tmp_path).items()
    assert system.read(per_cpu(2, "scaling_governor")) == "powersave"


def test_absent_files_are_reported(tmp_path):
    with quiet(System(tmp_path)) as state:
        assert (state.turbo, state.governor) == ("unknown", "unknown")
        assert "no control of turbo" in state.shortfalls[0]


def test_a_read_only_file_is_reported_and_the_rest_is_set(tmp_path):
    (machine(tmp_path, "acpi-cpufreq") / BOOST).chmod(0o444)
    with quiet(System(tmp_path)) as state:
        assert (state.turbo, state.governor) == ("on", "performance")
        assert "read-only" in state.shortfalls[-1]


class Stuck(System):
    def write(self, name, value):
        if name != BOOST:
            super().write(name, value)


def test_a_stuck_file_is_found_by_reading_back(tmp_path):
    with quiet(Stuck(machine(tmp_path, "acpi-cpufreq"))) as state:
        assert state.turbo == "on"
        assert "still reads 1" in state.shortfalls[-1]


def test_a_failed_restore_keeps_the_journal(tmp_path):
    system = System(machine(tmp_path, "acpi-cpufreq"))
    with pytest.raises(Char2Error, match="char2 restore"), quiet(system):
        (tmp_path / BOOST).chmod(0o444)
    assert system.read(GOVERNOR) == "schedutil"
    (tmp_path / BOOST).chmod(0o644)
    assert restore(Writer(system, False), *journals(system)) == [f"/{BOOST} = 1"]


@contextmanager
def without_rights(root):
    is_root = os.geteuid() == 0
    for path in (root / "sys").rglob("*"):
        path.chmod(0o755 if path.is_dir() else 0o644 if is_root else 0o466)
    root.chmod(0o755)
    os.seteuid(65534 if is_root else os.geteuid())
    try:
        yield
    finally:
        os.seteuid(os.getuid())


def test_without_rights_the_cure_is_named_once():
    with tempfile.TemporaryDirectory() as folder:
        root = machine(Path(folder), "intel_pstate-active")
        with without_rights(root), quiet(System(root)) as state:
            assert state.turbo == "on"
            assert " ".join(state.shortfalls).count("make reproduce SUDO=1") == 1
        assert not journals(System(root))


def test_sudo_raises_only_the_writes(tmp_path):
    system, before = System(machine(tmp_path, "acpi-cpufreq")), settings_of(tmp_path)
    tool(tmp_path, "sudo", f'shift; echo "$1" >>{tmp_path}/raised; exec "$@"')
    with quiet(system, sudo=True) as state:
        assert not state.shortfalls
    assert set((tmp_path / "raised").read_text().split()) == {"true", "tee"}
    assert settings_of(tmp_path) == before


def test_a_signal_at_the_start_of_a_restore_waits_for_its_end(tmp_path):
    system, before = System(machine(tmp_path, "acpi-cpufreq")), settings_of(tmp_path)
    tool(tmp_path, "sudo", f'shift; if rm {tmp_path}/armed 2>/dev/null; then kill -INT {os.getpid()}; fi; exec "$@"')
    with pytest.raises(KeyboardInterrupt), quiet(system, sudo=True):
        write(tmp_path, "armed", "")
    assert settings_of(tmp_path) == before


def test_a_signal_waits_for_the_end_of_the_restore_command(tmp_path):
    system = System(machine(tmp_path, "intel_pstate-active"))
    _write_journal(system, {NO_TURBO: "1"})
    tool(tmp_path, "sudo", f'shift; kill -INT {os.getpid()}; exec "$@"')
    with pytest.raises(KeyboardInterrupt):
        restore_all(Writer(system, sudo=True))
    assert (system.read(NO_TURBO), journals(system)) == ("1", [])


def test_a_stop_that_waited_for_a_restore_does_not_repeat_it(tmp_path):
    system, before = System(machine(tmp_path, "acpi-cpufreq")), settings_of(tmp_path)
    tool(tmp_path, "sudo", f'shift; if rm {tmp_path}/armed 2>/dev/null; then kill -TERM {os.getpid()}; fi; exec "$@"')
    handler = signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    try:
        with pytest.raises(SystemExit), quiet(system, sudo=True):
            write(tmp_path, "armed", "")
    finally:
        signal.signal(signal.SIGTERM, handler)
    assert settings_of(tmp_path) == before


def test_a_stop_just_before_the_signals_are_deferred_still_restores(tmp_path, monkeypatch):
    system, before = System(machine(tmp_path, "acpi-cpufreq")), settings_of(tmp_path)

    def stop_once():
        monkeypatch.setattr("char2.machine.journal.signals_deferred", signals_deferred)
        raise SystemExit(143)

    with pytest.raises(SystemExit), quiet(system):
        assert settings_of(tmp_path) != before
        monkeypatch.setattr("char2.machine.journal.signals_deferred", stop_once)
    assert (settings_of(tmp_path), journals(system)) == (before, [])


def test_a_signal_during_a_failed_restore_of_a_killed_run_stops_the_next(tmp_path):
    system, said = System(machine(tmp_path, "intel_pstate-active")), []
    _write_journal(system, {NO_TURBO: "1"})
    tool(tmp_path, "sudo", f"kill -INT {os.getpid()}; exit 1")
    with pytest.raises(KeyboardInterrupt), tuned(Writer(system, sudo=True), dict, True, said.append):
        pytest.fail("it went on")
    assert "cannot restore" in said[0]


def test_the_printed_line_resumes_with_the_same_options(tmp_path, mock, driver):
    run, env = tmp_path / "a run", {"CHAR2_MOCK_ROOT": mock}
    process = start("run", driver, "--no-tune", "--out", run, env=env)
    wait_until(lambda: has_samples(run))
    process.terminate()
    assert f"char2 run --resume --out '{run}' --no-tune\n" in finish(process, 128 + signal.SIGTERM)
    assert "give the --sudo or --no-tune" in char2("run", "--resume", "--out", run, status=2, env=env)


def test_a_refusing_sudo_changes_nothing(tmp_path):
    tool(machine(tmp_path, "acpi-cpufreq"), "sudo", "exit 1")
    with pytest.raises(InputError, match="no permission"), quiet(System(tmp_path), sudo=True):
        pytest.fail("it went on")


def test_cpupower_sets_the_governor_where_it_works(tmp_path):
    system = Stuck(machine(tmp_path, "acpi-cpufreq"))
    tool(tmp_path, "cpupower", f'echo "$5" >{tmp_path}/{per_cpu("$2", "scaling_governor")}; echo "$*" >>{tmp_path}/log')
    with quiet(system, cpus=[1]) as state:
        assert state.governor == "performance"
    calls = ["-c 1 frequency-set -g performance", "-c 1 frequency-set -g schedutil"]
    assert (tmp_path / "log").read_text().splitlines() == calls


@pytest.mark.parametrize("script", ["exit 2", "exit 0"], ids=["refuses", "does nothing"])
def test_a_broken_cpupower_falls_back_to_sysfs(tmp_path, script):
    tool(machine(tmp_path, "acpi-cpufreq"), "cpupower", script)
    with quiet(System(tmp_path)) as state:
        assert state.governor == "performance"


@pytest.mark.parametrize(("boot", "boost"), [("first-boot", "0"), ("an-earlier-boot", "1")])
def test_a_journal_counts_only_until_the_next_boot(tmp_path, boot, boost):
    system = System(machine(tmp_path, "acpi-cpufreq"))
    journal = write(tmp_path, "run/lock/char2-journal-0.json", json.dumps({"boot": boot, "settings": {BOOST: "0"}}))
    restore(Writer(system, False), journal)
    assert (system.read(BOOST), journal.exists()) == (boost, False)


@pytest.mark.parametrize("text", ["{", json.dumps({"boot": "first-boot", "settings": {"notes.txt": "x"}})])
def test_a_damaged_journal_is_not_applied(tmp_path, text):
    write(machine(tmp_path, "acpi-cpufreq"), "run/lock/char2-journal-0.json", text)
    write(tmp_path, "notes.txt", "kept")
    said = []
    with quiet(System(tmp_path), said=said) as state:
        assert state.turbo == "on"
    assert "damaged" in said[0]
    assert (tmp_path / "notes.txt").read_text() == "kept\n"


@pytest.mark.parametrize("value", ["0", "00", "01", "0x0"])
def test_no_journal_opens_the_counter(tmp_path, value):
    journal = json.dumps({"boot": "first-boot", "settings": {PARANOID: value}})
    write(machine(tmp_path, "acpi-cpufreq"), "run/lock/char2-journal-0.json", journal)
    write(tmp_path, PARANOID, 2)
    with quiet(System(tmp_path)):
        assert System(tmp_path).read(PARANOID) == "2"


@pytest.mark.parametrize("theirs", ["-1", "4"])
def test_access_to_the_counter_that_someone_else_set_meanwhile_stays(tmp_path, theirs):
    system = System(machine(tmp_path, "acpi-cpufreq"))
    write(tmp_path, PARANOID, 3)
    with quiet(system):
        assert system.read(PARANOID) == "2"
        write(tmp_path, PARANOID, theirs)
    assert system.read(PARANOID) == theirs


@pytest.fixture
def mock(tmp_path):
    return machine(tmp_path / "machine", "intel_pstate-active", CPUS)


@contextmanager
def running(mock, driver, folder):
    process = start("run", driver, "--out", folder, env={"CHAR2_MOCK_ROOT": mock})
    try:
        wait_until(lambda: has_samples(folder))
        assert settings_of(mock)[NO_TURBO] == "1"
        yield process
    finally:
        process.kill()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_restores_the_machine(tmp_path, mock, driver, number):
    before = settings_of(mock)
    with running(mock, driver, tmp_path / "run") as process:
        process.send_signal(number)
        assert "--resume" in finish(process, 128 + number)
    assert settings_of(mock) == before


@pytest.mark.parametrize("mender", ["restore", "run"])
def test_after_a_kill_the_next_command_restores(tmp_path, mock, driver, mender):
    before, env = settings_of(mock), {"CHAR2_MOCK_ROOT": mock}
    with running(mock, driver, tmp_path / "run") as process:
        process.kill()
        finish(process, -signal.SIGKILL)
    assert settings_of(mock) != before
    assert "char2 restore" in char2("doctor", env=env)
    arguments = [driver, "--profile", "smoke", "--out", tmp_path / "next"] if mender == "run" else []
    assert "no_turbo = 0" in char2(mender, *arguments, env=env)
    assert settings_of(mock) == before
    assert "Nothing to restore" in char2("restore", env=env)


def test_a_second_run_waits_for_the_first(tmp_path, mock, driver):
    before = settings_of(mock)
    with running(mock, driver, tmp_path / "first") as first:
        second = start("run", driver, "--profile", "smoke", "--out", tmp_path / "second", env={"CHAR2_MOCK_ROOT": mock})
        assert "waiting" in second.stderr.readline()
        assert not (tmp_path / "second").exists()
        first.terminate()
        finish(first, 128 + signal.SIGTERM)
        finish(second)
    assert json.loads((tmp_path / "second/manifest.json").read_text())["state"]["turbo"] == "off"
    assert settings_of(mock) == before


def test_no_tune_leaves_all_alone_and_strict_stops_before_building(tmp_path, mock, driver):
    env = {"CHAR2_MOCK_ROOT": mock, "CHAR2_CACHE": tmp_path / "cache"}
    assert "turbo is on" in char2("run", driver, "--no-tune", "--strict", "--out", tmp_path / "run", status=2, env=env)
    assert [path.name for path in tmp_path.iterdir()] == ["machine"]
