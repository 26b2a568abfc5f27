"""`char2 try`: the order of its steps."""

from dataclasses import dataclass, replace
from pathlib import Path

from char2 import params
from char2.cli import display, options
from char2.cli.run import DEFAULT_SEED, check_unused, make_folder
from char2.declare.kernels import kernel_of
from char2.errors import Char2Error, InputError
from char2.machine.lock import machine_lock
from char2.machine.settings import Writer
from char2.machine.system import System, give_to_user
from char2.machine.tuning import quiet_machine
from char2.measure.bench import Bench, open_bench, target_for
from char2.measure.clock import choose_clock
from char2.measure.run import Run, describe
from char2.records import Declarations
from char2.runfolder import RunFolder
from char2.trial.build import FOLDER, TrialBuilder
from char2.trial.check import check
from char2.trial.table import PROFILE, declare
from char2.variant import Variant

SOURCE = "multiplier.c"  # the copy in the run's folder


@dataclass(frozen=True)
class Request:
    file: Path
    field: str
    out: Path | None
    cc: str
    isa: str
    cpu: str
    tune: bool
    sudo: bool


def template() -> str:
    return (FOLDER / "template.c").read_text(encoding="utf-8")


def _prepare(request: Request, bench: Bench, field: params.Field) -> tuple[TrialBuilder, Declarations]:
    """Checks the file and builds it, before any folder is made or any setting changed."""
    compilers, level = list(bench.builder.compilers.values()), request.isa or bench.best_level()
    if lacking := bench.lacks(level):
        raise InputError(f"--isa {level}: {lacking}")
    variant = Variant("field", field.name, isa=level, compiler=compilers[0].name).essential()
    builder = TrialBuilder(compilers, request.file, variant)
    program, warnings = builder.checker()
    if warnings:
        display.note(warnings.rstrip())
    passed = check(program, str(request.file), field.m, DEFAULT_SEED, bench.runner.scratch)
    display.say(f"{request.file} is right on {passed}.")
    declared = declare(request.file.name, variant, target_for(compilers, PROFILE))
    declared.tables[0].notes.append(f"The multiplier was right on {passed}.")
    with display.progress(lines=False) as progress:
        variants = (kernel_of(record).variant for record in declared.kernels)
        built = builder.build(variants, lambda *step: progress("build", *step))
    if failed := next((library for library in built.values() if not library.path), None):
        raise builder.refusal(failed.log)
    return builder, declared


def _measure(request: Request, writer: Writer) -> Path:
    field, system = params.field_named(request.field, "--field"), System.current()
    compilers, cores = options.compilers_from(request.cc)[:1], options.cores_from(request.cpu)
    with open_bench(compilers, cores) as plain, machine_lock(system, display.waiting):
        builder, declared = _prepare(request, plain, field)
        bench = replace(plain, builder=builder)
        with quiet_machine(writer, cores.cpus, request.tune, display.note) as state:
            clock = choose_clock(bench.runner)
            manifest = replace(
                describe(bench, declared, state, clock, PROFILE, DEFAULT_SEED),
                isa=request.isa,
                own_tables={"try": ["try", request.file.name, "--field", field.name]},
            )
            folder = RunFolder(make_folder(request.out, "try-"))
            (folder.path / SOURCE).write_text(builder.text, encoding="utf-8")
            folder.create(manifest, declared)
            with display.progress(lines=False) as progress:
                Run(folder, bench, clock, PROFILE, progress).finish()
    return folder.path


def command(request: Request) -> None:
    writer = options.writer_from(request.tune, request.sudo)
    if len(options.split(request.cc)) > 1:
        raise InputError("--cc: try takes one compiler")
    options.level_from(request.isa)
    if request.out:
        check_unused(request.out)
    path = _measure(request, writer)
    from char2.report import trial
    from char2.report.write import write_report

    try:
        report = write_report(path)
    finally:
        give_to_user(path)
    if failed := next((cell for cell in report.cells if cell.status == "failed"), None):
        problem = f"it passed alone, but not once inlined, in the row '{failed.declared.row}': {failed.reason}"
        raise Char2Error(f"{request.file}: {problem}, in {path}. Look for undefined behaviour")
    display.say(f"\n{trial.verdicts(report.run, report.tables[0]).to_markdown(index=False, disable_numparse=True)}\n")
    display.say(trial.methods(report.run, report.tables[0]))
    display.say(f"\nFiles: {path} (comparison.tex, methods.tex, report.html)")
