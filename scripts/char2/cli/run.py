"""`char2 run`: the order of a run's steps, and where its folder goes."""

import itertools
import os
import shlex
import shutil
import sys
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path

from char2.build.compilers import Compiler
from char2.cli import display, options, search
from char2.declare.catalog import built_in, declare, drivers_for
from char2.declare.kernels import Registry
from char2.errors import InputError, unknown
from char2.machine.cores import Cores
from char2.machine.lock import machine_lock
from char2.machine.settings import Writer
from char2.machine.system import System, give_to_user
from char2.machine.tuning import quiet_machine
from char2.measure.bench import Bench, open_bench, target_for
from char2.measure.clock import choose_clock
from char2.measure.forecast import expected_here, share_measured
from char2.measure.run import Run, check_resumable, describe
from char2.paths import ROOT, first_absent
from char2.profiles import PROFILES
from char2.records import CLOCK_UNITS, Declarations, Manifest, State
from char2.runfolder import RunFolder

RESULTS = Path("results")
DEFAULT_SEED = 2011


@dataclass(frozen=True)
class Request:
    tables: list[str]
    profile: str
    out: Path | None
    cc: str
    isa: str
    cpu: str
    seed: int | None
    resume: bool
    strict: bool
    tune: bool
    sudo: bool
    link: Path | None


@dataclass(frozen=True)
class _Plan:
    compilers: list[Compiler]
    cores: Cores
    declared: Declarations
    profile: str
    seed: int
    begun: Manifest | None = None


def _new_plan(request: Request) -> _Plan:
    profile, compilers = request.profile or "standard", options.compilers_from(request.cc)
    if profile not in PROFILES:
        raise unknown("profile", profile, PROFILES)
    target = target_for(compilers, PROFILES[profile], options.level_from(request.isa))
    declared = declare(request.tables, replace(target, sampled=profile == "smoke" and not request.tables))
    seed = DEFAULT_SEED if request.seed is None else request.seed
    return _Plan(compilers, options.cores_from(request.cpu), declared, profile, seed)


def _with_errata(declared: Declarations) -> Declarations:
    """A report reads nothing but its run, so a run of any paper's table records them."""
    page = ROOT / "docs" / "errata.md"
    of_a_paper = any(table.id in built_in() and table.source for table in declared.tables)
    return replace(declared, errata=page.read_text(encoding="utf-8")) if of_a_paper and page.exists() else declared


def _own_tables(names: list[str]) -> dict[str, list[str]]:
    """By the file's name alone, since its folder may name a person."""
    return {driver.id: ["run", driver.path.name] for driver in drivers_for(names) if driver.id not in built_in()}


def _resumed_plan(request: Request, folder: RunFolder) -> _Plan:
    """What is not asked for again is as it was. What is asked for must be the same."""
    begun, declared = folder.manifest(), folder.declarations()
    compilers = options.compilers_from(request.cc or ",".join(compiler.name for compiler in begun.compilers))
    same_cpus = set(begun.state.cpus) <= os.sched_getaffinity(0)
    cores = options.cores_from(request.cpu, begun.state.cpus if same_cpus else ())
    levels = {kernel.variant["isa"] for kernel in declared.kernels if kernel.timed and not kernel.variant.get("lanes")}
    asked = declared
    if request.tables:
        target = target_for(compilers, PROFILES.get(begun.profile, PROFILES["standard"]), request.isa)
        asked = declare(request.tables, target)
    for option, same in (
        ("--profile", request.profile in ("", begun.profile) and begun.profile in PROFILES),
        ("--seed", request.seed in (None, begun.seed)),
        ("--isa", not request.isa or levels == {request.isa}),
        (
            "list of tables, or a driver or a stored strategy has changed since",
            asked.kernels == declared.kernels and asked.tables == declared.tables,
        ),
    ):
        if not same:
            raise InputError(f"cannot resume {folder.path}: it began with another {option}")
    return _Plan(compilers, cores, declared, begun.profile, begun.seed, begun)


def _latest_unfinished() -> Path:
    unfinished = [path.parent for path in RESULTS.glob("*/manifest.json") if not path.with_name("summary.md").exists()]
    unfinished = [path for path in unfinished if not path.name.startswith("try-")]
    if not unfinished:
        raise InputError(f"--resume: there is no unfinished run in {RESULTS}/; name one with --out")
    return max(unfinished, key=lambda path: (path / "manifest.json").stat().st_mtime)


def check_unused(path: Path) -> None:
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        cure = "add --resume to finish it, or choose" if (path / "manifest.json").exists() else "choose"
        raise InputError(f"{path} already exists, and char2 never overwrites anything; {cure} another --out")


def make_folder(out: Path | None, prefix: str = "") -> Path:
    stamp = prefix + datetime.now().strftime("%Y-%m-%d-%H%M%S")
    names = (RESULTS / (f"{stamp}-{number}" if number > 1 else stamp) for number in itertools.count(1))
    path = out or next(name for name in names if not name.exists())
    check_unused(path)
    outermost = first_absent(path)
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot create {path}: {error.strerror}; name another folder with --out") from None
    give_to_user(outermost)
    return path


def _check_state(state: State, request: Request) -> None:
    if request.strict and state.shortfalls:
        raise InputError(f"--strict: the machine is not quiet: {'; '.join(state.shortfalls)}")


def _resume_line(request: Request, path: Path) -> str:
    """With the options that a run's folder does not record."""
    command = sys.argv[0] if Path(sys.argv[0]).name == "char2" and not shutil.which("char2") else "char2"
    flags = {"--sudo": request.sudo, "--no-tune": not request.tune, "--strict": request.strict}
    compilers = ["--cc", request.cc] if request.cc else []
    return shlex.join([command, "run", "--resume", "--out", str(path), *compilers, *filter(flags.get, flags)])


def _open_strategies(request: Request, plan: _Plan, bench: Bench) -> dict[str, list[int]]:
    """For each level that this CPU can run, the sizes whose strategy a new full run searches for."""
    if plan.profile != "full" or plan.begun or bench.machine.emulator:
        return {}
    registry = Registry(target_for(plan.compilers, PROFILES[plan.profile], request.isa))
    for driver in drivers_for(request.tables):
        driver.resolve(registry)
    levels = sorted({level for level, _ in registry.chosen if not bench.lacks(level)})
    return {level: sorted(m for own, m in registry.chosen if own == level) for level in levels}


def _measure(request: Request, plan: _Plan, path: Path | None, state: State, writer: Writer) -> Path:
    with open_bench(plan.compilers, plan.cores) as bench:
        clock, profile = choose_clock(bench.runner), PROFILES[plan.profile]
        searches = _open_strategies(request, plan, bench)
        expected = expected_here(bench, plan.declared, profile, sum(map(len, searches.values())))
        if not plan.begun:
            display.forecast(expected)
        for level, sizes in searches.items():
            display.note(f"Searching splitting strategies for {len(sizes)} sizes on {level}.")
            search.store(bench, level, search.find(bench, clock, state, level, sizes))
        if searches:
            plan = replace(plan, declared=declare(request.tables, target_for(plan.compilers, profile, request.isa)))
        manifest = describe(bench, plan.declared, state, clock, profile, plan.seed)
        if state.shortfalls:
            unit = CLOCK_UNITS[(plan.begun or manifest).clock.kind]
            display.note(f"The run goes on, in {unit}, although {'; '.join(state.shortfalls)}")
        if plan.begun and path:
            check_resumable(path, plan.begun, manifest)
            RunFolder(path).drop_partial_rows()
            expected["measure"] *= 1 - share_measured(RunFolder(path), plan.declared, plan.begun.rounds)
        else:
            path = make_folder(path)
            manifest = replace(manifest, isa=request.isa, own_tables=_own_tables(request.tables))
            RunFolder(path).create(manifest, _with_errata(plan.declared))
        try:
            with display.progress(expected=expected) as progress:
                Run(RunFolder(path), bench, clock, profile, progress, lambda: writer.authorize(ask=False)).finish()
        except BaseException:
            with suppress(OSError):  # the terminal may be gone
                display.note(f"The run is not finished. To go on: {_resume_line(request, path)}")
            raise
        finally:
            give_to_user(path)
    return path


def _link(link: Path, tables: Path) -> None:
    if link.is_symlink() or not link.exists():
        link.unlink(missing_ok=True)
        link.symlink_to(os.path.relpath(tables.resolve(), link.parent.resolve()))
        give_to_user(link)


def report(path: Path) -> int:
    """Returns the exit status."""
    from char2.report.write import write_report  # pandas and matplotlib load slowly, and most commands need neither

    try:
        with display.progress(lines=False) as progress:
            written = write_report(path, partial(progress, "report"))
    finally:
        if (path / "manifest.json").is_file():
            give_to_user(path)
    display.show_report(written)
    return int(any(cell.status == "failed" for cell in written.cells))


def run(request: Request) -> int:
    """Returns the exit status. Bad input is refused before anything is built or changed."""
    writer = options.writer_from(request.tune, request.sudo)
    path = request.out or (_latest_unfinished() if request.resume else None)
    plan = _resumed_plan(request, RunFolder(path)) if path and request.resume else _new_plan(request)
    if path and not request.resume:
        check_unused(path)
    system = System.current()
    with machine_lock(system, display.waiting):
        with quiet_machine(writer, plan.cores.cpus, request.tune, display.note) as state:
            _check_state(state, request)
            path = _measure(request, plan, path, state, writer)
        status = report(path)
    if request.link:
        _link(request.link, path / "tables")
    return status
