"""Declares the commands and their options."""

import os
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from char2.build.user_code import FOLDER
from char2.cli import destination, display, options
from char2.cli import run_command as run_steps
from char2.cli.doctor import doctor as show_doctor
from char2.cli.options import Cc, Cpu, Isa, NoTune, Out, RunPath, Sudo
from char2.core.errors import Char2Error, InputError, KernelError, install_line, unknown
from char2.core.formula import kernels_in
from char2.core.paths import user_path, write_whole
from char2.core.profiles import DEFAULT_SEED, PROFILES
from char2.core.strategy import Rules
from char2.declare import catalog
from char2.declare.kernels import Registry
from char2.machine.journal import restore_all
from char2.machine.lock import machine_lock
from char2.machine.settings import Writer
from char2.machine.system import System
from char2.measure import check as checking
from char2.measure.bench import open_bench, target_for
from char2.measure.calibration import calibrate
from char2.measure.called import places
from char2.measure.perf import profile as profile_kernel
from char2.measure.verify import verify
from char2.operations import UNIT_OF, kernel_of
from char2.oracle.vectors import read_vectors
from char2.store import packing
from char2.store.runfolder import RunFolder
from char2.trial.request import DEFAULT_NAME, Files, Request, listed

app = typer.Typer(
    help="Benchmarks elliptic-curve arithmetic over binary fields, and replicates the papers that describe it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
_SHOWN_FAILURES = 3
NewFolder = Annotated[Path, typer.Option(metavar="DIR", parser=user_path, help="A new folder.")]


@app.command()
def run(
    tables: Annotated[
        list[str] | None, typer.Argument(help="Table ids, papers' short names or driver files. Default: every table.")
    ] = None,
    profile: Annotated[str, typer.Option(metavar="P", help="smoke, standard (the default) or full.")] = "",
    out: Out = None,
    cc: Cc = "",
    isa: Isa = "",
    cpu: Cpu = "",
    model: Annotated[
        list[str] | None,
        typer.Option(metavar="CPU", help="Model every one-thread cell on this CPU too. Any that llvm-mca knows."),
    ] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", min=0, max=2**63, help="For inputs and for order.")] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Finish the run in --out, or the last unfinished one.")
    ] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Stop unless turbo is off and the governor is set.")] = False,
    no_tune: NoTune = False,
    sudo: Sudo = False,
    link: Annotated[Path | None, typer.Option(hidden=True, parser=user_path)] = None,
) -> None:
    """Build, verify, measure and report."""
    models = [name for names in model or [] for name in names.split(",")]
    request = run_steps.Request(
        tables or [], profile, out, cc, isa, cpu, seed, resume, strict, not no_tune, sudo, link, models
    )
    raise typer.Exit(run_steps.run(request))


@app.command()
def report(folder: RunPath) -> None:
    """Rebuild a run's cells, claims, tables, plots and report.html from its recorded files."""
    RunFolder(folder).manifest()
    options.load_reporting()
    with destination.held(folder):
        raise typer.Exit(run_steps.report(folder))


@app.command()
def explain(folder: RunPath, table: str, row: str, column: str) -> None:
    """Show where one cell came from, and how to measure it again."""
    options.load_reporting()
    from char2.features import analyse
    from char2.report.explain import explain as explanation

    display.say(explanation(analyse(folder), table, row, column, places))


@app.command()
def compare(
    folders: Annotated[
        list[Path], typer.Argument(metavar="RUN...", parser=user_path, help="The others are divided by the first.")
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", parser=user_path, help="A new folder. Default: one in results/.")
    ] = None,
) -> None:
    """Put runs side by side, and say whether they reproduce ours. One run alone is compared with the kept runs."""
    options.load_reporting()
    from char2.cli.compare_command import command

    command(folders, out)


def _copy(folder: Path, out: Path, packed: bool) -> None:
    destination.check_unused(out)
    RunFolder(folder).manifest()
    RunFolder(folder).replays()
    if packed:
        from char2.analysis.recorded import read_run

        read_run(folder)  # which refuses one that is unfinished or damaged
    files = packing.contents(folder, packed)
    with destination.new_folder(out):
        for name, content in files.items():
            write_whole(out / name, content)
    display.say(f"Files: {out} ({sum(map(len, files.values())) / 1e6:.2f} MB)")


@app.command()
def pack(folder: RunPath, out: NewFolder) -> None:
    """Copy a finished run's recorded files, compressed. Every command opens the copy as it is."""
    _copy(folder, out, packed=True)


@app.command()
def unpack(folder: RunPath, out: NewFolder) -> None:
    """Copy a packed run's recorded files, byte for byte as the run wrote them."""
    _copy(folder, out, packed=False)


@app.command()
def check(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", parser=user_path)], cc: Cc = "", isa: Isa = ""
) -> None:
    """Put vector files to every implementation that can answer them."""
    vectors = [vector for file in files for vector in read_vectors(file, display.note)]
    compilers = options.compilers_from(cc)
    variants = checking.implementations(target_for(compilers, PROFILES["smoke"], options.level_from(isa)))
    passed = failed = 0
    with open_bench(compilers, options.cores_from("")) as bench, machine_lock(System.current(), display.waiting):
        with display.progress() as progress:
            results, unanswered = checking.check(bench, variants, vectors, progress)
        for result in results:
            tally = f"{result.passed} passed, {len(result.failures)} failed"
            outcome = f"skipped: {result.skipped}" if result.skipped else tally
            display.say(f"{result.variant.unit:11} {result.variant}: {outcome}")
            for failure in result.failures[:_SHOWN_FAILURES]:
                display.note(f"  {failure}")
            passed, failed = passed + result.passed, failed + len(result.failures)
    for (kind, subject), count in Counter((vector.kind, vector.subject) for vector in unanswered).items():
        why = "no implementation here answers them"
        why += " (Algorithm 1 takes only those of trace 0)" if kind == "halftrace" else ""
        display.say(f"not checked: {count} {kind} lines of {subject}: {why}")
    display.say(f"{passed} passed, {failed} failed")
    if not passed and not failed:
        raise InputError("no implementation could answer any of these vectors")
    raise typer.Exit(int(failed > 0))


@app.command()
def search(
    sizes: Annotated[list[int], typer.Argument(metavar="M...", help="Field sizes, or any numbers of terms.")],
    mixed: Annotated[bool, typer.Option("--mixed", help="Allow a split whose parts are of both kinds.")] = False,
    non_strict: Annotated[bool, typer.Option("--non-strict", help="Allow a leaf larger than a split.")] = False,
    exhaustive: Annotated[bool, typer.Option("--exhaustive", help="Time every strategy, not bottom-up.")] = False,
    cc: Cc = "",
    isa: Annotated[str, typer.Option("--isa", metavar="LEVEL", help="Default: avx2, or what this CPU has.")] = "",
    cpu: Cpu = "",
    no_tune: NoTune = False,
    sudo: Sudo = False,
    model: Annotated[str, typer.Option("--model", metavar="CPU", help="Rank on its model, and store nothing.")] = "",
) -> None:
    """Time bitsliced splitting strategies, and store the best for this CPU."""
    options.load_reporting()
    from char2.cli.search_command import command

    command(sorted(set(sizes)), Rules(mixed, non_strict), exhaustive, cc, isa, cpu, not no_tune, sudo, model)


@app.command("try")
def try_code(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE...", parser=user_path, help="C, C++ or assembly that defines char2_user_*."),
    ] = None,
    field: Annotated[list[str] | None, typer.Option(metavar="M[,M]", help="Degrees of fields, such as 233.")] = None,
    curve: Annotated[list[str] | None, typer.Option(metavar="NAME[,NAME]", help="Such as K-233, or a file.")] = None,
    include: Annotated[
        list[Path] | None, typer.Option("-I", metavar="DIR", parser=user_path, help="A folder of headers.")
    ] = None,
    define: Annotated[list[str] | None, typer.Option("-D", metavar="NAME[=VALUE]", help="A macro.")] = None,
    name: Annotated[str, typer.Option(metavar="TEXT", help="What the tables call your code.")] = DEFAULT_NAME,
    out: Out = None,
    model: Annotated[list[str] | None, typer.Option(metavar="CPU", help="Model the costs on this CPU too.")] = None,
    constant_time: Annotated[
        list[str] | None, typer.Option(metavar="F[,F]", help="Mark these functions so, such as mul,kp or all.")
    ] = None,
    all_rows: Annotated[bool, typer.Option("--all-rows", help="Measure and print every row.")] = False,
    template: Annotated[bool, typer.Option("--template", help="Only print a multiplier to start from.")] = False,
    example: Annotated[bool, typer.Option("--example", help="Only print a scalar multiplication.")] = False,
    cc: Annotated[str, typer.Option("--cc", metavar="A", help="The compiler. Default: gcc.")] = "",
    isa: Annotated[str, typer.Option("--isa", metavar="LEVEL", help="A level, or native. Default: pclmul.")] = "",
    cpu: Cpu = "",
    no_tune: NoTune = False,
    sudo: Sudo = False,
) -> None:
    """Check your own field operations or scalar multiplication, and time them against ours."""
    if (template or example) and files:
        option = "--template" if template else "--example"
        raise InputError(f"{option} takes no file; it prints one: char2 try {option} > mine.c")
    if template and example:
        raise InputError("--template and --example each print a file; give one of them")
    if template or example:
        typer.echo((FOLDER / ("template.c" if template else "lambda.c")).read_bytes(), nl=False)  # UTF-8 in any locale
    elif not files or not (listed(field) or listed(curve)):
        usage = "char2 try mine.c --field 233, or --curve B-233"
        raise InputError(f"try needs a file and its field or curve: {usage}. For a start, use --template")
    else:
        code = Files(files, include or [], define or [])
        fields, curves, models, marked = map(listed, (field, curve, model, constant_time))
        request = Request(code, fields, curves, name, models, marked, all_rows, out, cc, isa, cpu, not no_tune, sudo)
        options.load_reporting()
        from char2.cli.try_command import command

        command(request)


@app.command("list")
def list_tables(
    table: Annotated[str, typer.Argument(metavar="[TABLE]", help="List this table's rows and columns instead.")] = "",
    operations: Annotated[bool, typer.Option("--operations", help="List what a cell's `op` can be instead.")] = False,
) -> None:
    """List the tables, or one table's rows and columns."""
    if operations and table:
        raise InputError("--operations takes no table")
    if operations:
        display.say("\n".join(f"{op:22} {unit.unit:14} {unit.operations[op]}" for op, unit in UNIT_OF.items()))
        return
    drivers = catalog.drivers_for([table] if table else [])
    for driver in drivers:
        display.say(f"{driver.id:21} {driver.top.need('title')}")
    if len(drivers) == 1:
        display.say(f"rows:    {' '.join(drivers[0].rows)}\ncolumns: {' '.join(drivers[0].columns)}")
    elif not table:
        display.say(f"\nA paper's short name stands for all its tables: {', '.join(catalog.papers())}")


@app.command()
def doctor(cc: Cc = "", cpu: Cpu = "") -> None:
    """Show what this machine can measure, and how to fix each shortfall."""
    show_doctor(options.compilers_from(cc), options.cores_from(cpu))


@app.command()
def restore(sudo: Sudo = False) -> None:
    """Put back the machine's settings after a run was killed."""
    system = System.current()
    with machine_lock(system, display.waiting):
        display.say(restore_all(Writer(system, sudo=sudo and os.geteuid() != 0)))


@app.command()
def perf(table: str, row: str, column: str, cc: Cc = "", isa: Isa = "", cpu: Cpu = "") -> None:
    """Run one cell under perf, and show its hot functions and instructions."""
    compilers = options.compilers_from(cc)
    registry = Registry(target_for(compilers, PROFILES["smoke"], options.level_from(isa)))
    driver, *others = catalog.drivers_for([table])
    if others:
        raise InputError(f"'{table}' is a paper; name one of its tables, such as {driver.id}")
    for kind, name, valid in (("row", row, driver.rows), ("column", column, driver.columns)):
        if name not in valid:
            raise unknown(kind, name, valid, driver.id)
    cell = next((c for c in driver.resolve(registry).cells if (c.row, c.column) == (row, column)), None)
    records = registry.records()
    timed = [records[number] for number in kernels_in(cell.formula if cell else "") if records[number].timed]
    if not cell or not timed:
        raise InputError(f"{driver.id} times nothing at row {row}, column {column}")
    # A ratio's first kernel is its subject. Of a sweep, take the middle.
    kernel = kernel_of(records[list(cell.sweep.values())[len(cell.sweep) // 2]] if cell.sweep else timed[0])
    with open_bench(compilers, options.cores_from(cpu)) as bench, machine_lock(System.current(), display.waiting):
        if reason := bench.why_skip(kernel):
            raise InputError(f"this cell cannot run here: {reason}")
        variant = bench.to_build(kernel.variant)
        built = bench.builder.build([variant])[variant]
        try:
            if not built.path:
                raise KernelError("it does not compile", built.log)
            verify(bench.runner, kernel, built.path, DEFAULT_SEED)
            hot = profile_kernel(bench, calibrate(bench.runner, bench.machine), kernel, built.path, DEFAULT_SEED)
        except KernelError as error:
            raise Char2Error(f"{kernel}: {error}\n{error.log}") from None
    by_timer = " (timer sampling, since there is no usable hardware counter)" if "clock" in hot.event else ""
    display.say(f"{kernel}\nevent: {hot.event}{by_timer}\n\nHot functions")
    display.say("\n".join(f"{share:6.2f}%  {name}" for share, name in hot.functions))
    display.say(f"\nHot instructions of {hot.functions[0][1]}; a sample tends to land just after the slow one")
    listing = "\n".join(f"{share:6.2f}%  {text}" for share, text in hot.instructions)
    display.say(listing or f"perf could not disassemble it: {install_line('binutils')}")
