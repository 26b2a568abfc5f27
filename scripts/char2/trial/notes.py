"""Writes the notes below a comparison, and the paragraph on how it was measured."""

import math
import re
from collections.abc import Iterator

from char2.analysis.recorded import RecordedRun
from char2.analysis.reruns import RESAMPLES
from char2.analysis.timing import NOISY, NOISY_NOTE, QUANTILE
from char2.analysis.verdicts import NOISY_DOUBT
from char2.core import cpus, isa
from char2.cpu_model.wording import POOR_MARK
from char2.operations import variant_of
from char2.trial.conditions import ESSENTIAL
from char2.trial.declaration import BORROWED_INVERSION, LIBRARY
from char2.trial.results import CONSTANT_TIME, LEAST_DIFFERENCE, Cells, Estimate, Line
from char2.units.user import User

_EXTENSIONS = {
    "portable": "no extension",
    "pclmul": "SSE4.2 and PCLMULQDQ",
    "avx": "AVX and PCLMULQDQ",
    "avx2": "AVX2 and PCLMULQDQ",
    "vpclmul": "AVX2 and VPCLMULQDQ",
    "avx512": "AVX-512 and PCLMULQDQ",
    "avx512-gfni": "AVX-512, VPCLMULQDQ and GFNI",
}
_RIVALS = "The papers' code is char2's implementation of Taverne et al. (2011), and libchar2 its optimized library."


def cpu_name(cpu: str) -> str:
    """Spells a core's name as a paper would."""
    if cpus.label(cpu) != cpu:
        return cpus.label(cpu)
    name = re.sub(r"(?<=\w)(lake|bridge|rapids)", r" \1", cpu).replace("cortex_", "cortex-").replace("_", " ").title()
    return re.sub(r"^(?=[AM]\d+$)", "Apple ", name).replace(" Server", "-SP")


def processor(run: RecordedRun) -> str:
    machine = run.manifest.machine
    return f"{machine.cpu} ({cpu_name(machine.microarchitecture)})"


def _levels(run: RecordedRun) -> tuple[str, str]:
    """Returns the level of the user's code, and that of libchar2 if the run has it."""
    variants = [variant_of(kernel) for kernel in run.declared.kernels if kernel.timed]
    return variants[0].isa, next((variant.isa for variant in variants if not isinstance(variant, User)), "")


def build(run: RecordedRun, is_modelled: bool = False) -> str:
    """Says who the rivals are, and which instructions each side may use."""
    yours, library = (_EXTENSIONS.get(level, level.upper()) for level in _levels(run))
    if run.manifest.isa == isa.NATIVE:
        yours = "all extensions of the measuring CPU" if is_modelled else "all extensions of this CPU"
    elif is_modelled and _levels(run)[0] in ("pclmul", "pmull"):
        yours = "PCLMULQDQ on x86-64 and PMULL on AArch64"
    uses = f"each CPU's extensions, up to {library}" if is_modelled else library
    ending = f"; {LIBRARY} uses {uses}" if library else ""
    return f"{_RIVALS} The tested code and the papers' are compiled for {yours}{ending}."


def essential(run: RecordedRun) -> list[str]:
    return [note.removeprefix(ESSENTIAL) for note in run.declared.tables[0].notes if note.startswith(ESSENTIAL)]


def _ratios(lines: list[Line]) -> Iterator[str]:
    """Bounds the noisy ratios apart, so that one of them does not cast doubt on all the others."""

    def within(ratios: list[Estimate]) -> str:
        widest = max((abs(end / ratio.value - 1) for ratio in ratios for end in ratio.interval), default=0)
        return f"{max(1, math.ceil(100 * widest))}%"

    known = [rival.ratio for line in lines for rival in line.rivals if rival.ratio.known]
    steady = [ratio for ratio in known if NOISY not in ratio.marks]
    if_noisy = f", or {within(known)} where a cost is noisy" if 0 < len(steady) < len(known) else ""
    yield f"Ratios are tested cost over rival's, to within {within(steady or known)} at 95% confidence{if_noisy}."


def _without_operands(reason: str) -> str:
    """Shortens a quoted instruction to its mnemonic, so that reasons which differ only in registers become one."""
    return re.sub(r"(?<= )'(\w+) [^']*'", r"\1", reason)


def _marks(lines: list[Line]) -> Iterator[str]:
    costs = [cost for line in lines for cost in (line.cost, *(rival.cost for rival in line.rivals))]
    marks = "".join(cost.marks for cost in costs if cost.known)
    if any(CONSTANT_TIME in line.cost.marks for line in lines):
        yield "An asterisk marks constant-time code (for the tested code, as its authors state)."
    elif CONSTANT_TIME in marks:
        yield "An asterisk marks the rivals' constant-time code; the tested code was not examined."
    if NOISY in marks:
        yield f"{NOISY_NOTE}."
    if POOR_MARK in marks:
        yield f"{POOR_MARK} marks an operation that the model got badly wrong when it was calibrated."
    gaps = (cost for line in lines for cost in ([one.cost for one in line.rivals] if line.cost.known else [line.cost]))
    if reasons := dict.fromkeys(_without_operands(cost.reason) for cost in gaps if not cost.known):
        yield f"No figure: {'; '.join(reasons)}."


def _whose_methods(lines: list[Line]) -> Iterator[str]:
    if any(line.label == BORROWED_INVERSION for line in lines):
        yield "The tested inversion is the papers', run on the tested field operations."
    chosen = [line for line in lines if line.method]
    methods = dict.fromkeys((line.id.partition("@")[2], line.label, line.method) for line in chosen)
    named = ""
    if len({method for _, _, method in methods}) == 1:
        named = f": {chosen[0].method}"
    elif all(label.startswith("kP on") for _, label, _ in methods):
        named = ": " + "; ".join(f"{method}, {label.removeprefix('kP ')}" for _, label, method in methods)
    if any(line.operation.startswith("kp-") for line in chosen):
        yield f"The papers' kP is the fastest that was timed of Taverne et al.'s one-core methods{named}."
    if any(not line.operation.startswith("kp-") for line in chosen):
        yield f"The tested kP uses the tested field operations, in the papers' fastest timed method{named}."


def legend(lines: list[Line]) -> list[str]:
    """Explains the ratios, the marks and the gaps of these lines, and whose methods they show."""
    return [*_whose_methods(lines), *_ratios(lines), *_marks(lines)]


def methods(run: RecordedRun, cells: Cells) -> str:
    manifest, state, compiler = run.manifest, run.manifest.state, run.manifest.compilers[0]
    flags = [flag for flag in compiler.flags.get(_levels(run)[0], "").split() if flag.startswith(("-O", "-m"))]
    options = f"{' '.join(flags)} -flto"
    if manifest.isa == isa.NATIVE:
        options = "-O2 -flto and the extensions that -march=native enables"
    noisy = any(cell.quality == "noisy" for cell in cells.values())
    sentences = [
        f"All costs were measured with the harness of char2 {manifest.version}, on {processor(run)}.",
        "The state of turbo is not known." if state.turbo == "unknown" else f"Turbo was {state.turbo}.",
        "" if state.governor == "unknown" else f"The frequency governor was {state.governor}.",
        build(run),
        f"The compiler was {compiler.version}, with {options}; {LIBRARY} has its own flags.",
        *(note.removeprefix(ESSENTIAL) for note in run.declared.tables[0].notes),
        *dict.fromkeys(
            f"The {kernel.caveat.replace('the paper uses', 'the papers use')}."
            for kernel in run.declared.kernels
            if kernel.caveat and isinstance(variant_of(kernel), User)
        ),
        run.clock.method,
        f"Each cost is the {100 * QUANTILE:.0f}th percentile over {manifest.rounds} interleaved rounds, averaged over "
        f"random scalars where time depends on them.",
        f"Intervals predict a rerun on the same inputs, from {RESAMPLES} paired resamplings of the rounds.",
        f"A noisy cost is taken to be uncertain by a further {NOISY_DOUBT:.0%}." if noisy else "",
        f"We report no difference within {LEAST_DIFFERENCE:.0%}, nor one that a rival shows against its own copy.",
    ]
    return " ".join(filter(None, sentences))
