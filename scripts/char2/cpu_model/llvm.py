"""Calls LLVM's disassembler and its machine-code analyzer, and asks what LLVM knows of each CPU."""

import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from char2.core.cpus import CPUS, about, canonical, label
from char2.core.errors import InputError, install_line, unknown
from char2.cpu_model.tools import Answer, ModelError, ToolError, ask

LLVM_LINE = install_line("llvm-19")
_NO_LLVM = f"llvm-mca is missing or turned off: {LLVM_LINE}"
_TABLES = {  # the core that each set of tables describes, where its prefix is not that core's name
    **{"SB": "Sandy Bridge", "SKL": "Skylake", "SKX": "Skylake-SP", "HW": "Haswell", "BW": "Broadwell"},
    **{"ICX": "Ice Lake-SP", "ADLP": "Alder Lake", "SPR": "Sapphire Rapids", "SLM": "Silvermont"},
    **{"Zn": "Zen/Zen+", "Zn2": "Zen 2", "Zn3": "Zen 3", "Zn4": "Zen 4", "Pd": "Piledriver", "J": "Jaguar"},
    **{"A53": "Cortex-A53", "A57": "Cortex-A57", "CortexA55": "Cortex-A55", "CortexA510": "Cortex-A510"},
    **{name: f"Neoverse {name}" for name in ("N1", "N2", "V1", "V2")},
    **{name: f"Exynos {name}" for name in ("M3", "M4", "M5")},
    **{"Cy": "Apple A7", "A64FXIP": "A64FX", "THXT8X": "ThunderX", "THX2T99P": "ThunderX2", "THX3T110": "ThunderX3"},
}
_OLDEST = 14
_NO_CPU = re.compile("x86.64|generic")  # levels and defaults, which LLVM lists among its CPUs
_PLACEHOLDER = 100  # the latency that LLVM gives microcode of which it knows nothing
_LONGEST_LOAD = 15  # cycles
_EXTENSIONS = {"x86_64": (), "aarch64": ("-mattr=+crypto",)}  # optional ones, which a modelled CPU is taken to have
_BETWEEN = {"x86_64": (b"\xcc", "int3"), "aarch64": (b"\x00\x00\x20\xd4", "brk #0")}  # in no trace
_SUMMARY = re.compile(
    r"^Instructions: +(\d+)\nTotal Cycles: +([1-9]\d*)\n(?:.*\n){4}IPC: +(\d+\.\d+)\nBlock RThroughput: +\d+\.\d\n",
    re.MULTILINE,
)


def _is_placeholder(name: str, operations: int, latency: int) -> bool:
    """Tells whether these figures only stand in for ones that nobody measured.

    The usual placeholder may have a load added to it, whereas a real latency of that size comes with dozens of
    micro-operations. A gather or a scatter that the tables leave out has the figures of one plain load or store.
    """
    with_load = _PLACEHOLDER < latency <= _PLACEHOLDER + _LONGEST_LOAD and operations <= 2
    return latency == _PLACEHOLDER or with_load or (operations == 1 and bool(re.match("vp?(gather|scatter)", name)))


@dataclass(frozen=True)
class Llvm:
    """Each method checks that the tool's answer is whole, and raises ToolError if it is not."""

    folder: Path
    version: str  # empty if llvm-mca failed to tell it
    failure: str = ""  # how it failed then

    def _ask(self, tool: str, architecture: str, arguments: Sequence[str], text: str = "") -> Answer:
        if self.failure:
            raise ToolError("llvm-mca", self.failure)
        triple = f"-mtriple={architecture}" if tool == "llvm-mca" else f"-triple={architecture}"
        return ask([str(self.folder / tool), triple, *arguments, *_EXTENSIONS[architecture]], text)

    def _analyse(self, cpu: str, arguments: Sequence[str], text: str) -> Answer:
        name, architecture = self.cpus()[cpu]
        answer = self._ask("llvm-mca", architecture, [f"-mcpu={name}", *arguments], text)
        if answer.status == 1 and "unable to find instruction-level scheduling information" in answer.log:
            raise ModelError(f"LLVM {self.version} has no model of {cpu}")
        found = re.search(r"(?s)unsupported instruction.*instruction:\s+(\S+)", answer.log)
        if answer.status == 1 and found:
            raise self.no_figures(found[1].upper(), cpu)
        if answer.status or re.search("error|invalid|not a recognized", answer.log):
            raise answer.failure()
        return answer

    def no_figures(self, instruction: str, cpu: str, cause: str = "") -> ModelError:
        return ModelError(f"LLVM {self.version} has no figures for {instruction} on {label(cpu)}{cause}")

    def decode(self, architecture: str, code: Sequence[bytes], options: Sequence[str] = ()) -> list[str]:
        """Returns each instruction's text. On AArch64 it is empty if the options' CPU or extensions lack it."""
        mark, marked = _BETWEEN[architecture]
        numbers = "\n".join("0x" + (instruction + mark).hex(" ").replace(" ", " 0x") for instruction in code)
        answer = self._ask("llvm-mc", architecture, ["--disassemble", *options], numbers)
        *texts, rest = " ".join(re.sub(r"\.text|(# |//).*", "", answer.output).split()).split(marked)
        if answer.status or re.search("error|not a recognized", answer.log) or not texts:
            raise answer.failure()
        texts, invalid = [text.strip() for text in texts], answer.log.count("invalid instruction encoding")
        if architecture == "x86_64" and invalid:
            raise ModelError(f"LLVM {self.version} does not know one of its instructions")
        if rest or len(texts) != len(code) or texts.count("") != invalid:
            raise ToolError("llvm-mc", "its answer is cut short, or it and the tracer disagree on an instruction's end")
        return texts

    def disassemble(self, architecture: str, code: Sequence[bytes]) -> list[str]:
        """Returns each instruction's text, whatever its extension. LLVM and the tracer must agree on where it ends."""
        distinct = list(dict.fromkeys(code))
        text_of = dict(zip(distinct, self.decode(architecture, distinct), strict=True))
        # Only the rest is read with every extension, under which hints that any CPU runs would get names of their own.
        if rest := [instruction for instruction, text in text_of.items() if not text]:
            # LLVM lists a few features with capitals, and then does not recognize them.
            every = ",".join(f"+{feature}" for feature in self._listed(architecture)[1] if feature.islower())
            text_of |= zip(rest, self.decode(architecture, rest, [f"-mattr={every}"]), strict=True)
        if not all(text_of.values()):
            raise ModelError(f"LLVM {self.version} does not know one of its instructions")
        return [text_of[instruction] for instruction in code]

    def cycles(self, cpu: str, options: Sequence[str], listings: Sequence[str]) -> list[int]:
        """Returns the cycles of each listing, from an empty pipeline to the end of its last instruction."""
        regions = (f"# LLVM-MCA-BEGIN\n{listing}\n# LLVM-MCA-END\n" for listing in listings)
        views = ["-iterations=1", "-instruction-info=0", "-resource-pressure=0"]
        answer = self._analyse(cpu, [*options, *views], "".join(regions))
        found = [(int(count), int(cycles), float(rate)) for count, cycles, rate in _SUMMARY.findall(answer.output)]
        if len(found) != len(listings):
            raise answer.failure()
        for listing, (count, cycles, rate) in zip(listings, found, strict=True):
            if count <= listing.count("\n") or abs(count / cycles - rate) > 0.01:  # a prefix may count by itself
                raise answer.failure()
        return [cycles for _, cycles, _ in found]

    def require_figures(self, cpu: str, texts: Sequence[str]) -> None:
        """Raises ModelError if the CPU's tables have nothing, or only a placeholder, for one of these instructions."""
        intel = ["-output-asm-variant=1"] if self.cpus()[cpu][1] == "x86_64" else []  # its names have no size suffix
        answer = self._analyse(cpu, ["-instruction-tables", "-resource-pressure=0", *intel], "\n".join(texts))
        rows = re.findall(r"^ *(\d+) +(\d+) +\d+\.\d+[ *U]+((?:rep\w*\s+)?\S+).*\n", answer.output, re.MULTILINE)
        if len(rows) < len(texts):
            raise answer.failure()
        names = {name for operations, latency, name in rows if _is_placeholder(name, int(operations), int(latency))}
        if names:
            raise self.no_figures(", ".join(sorted(" ".join(name.upper().split()) for name in names)), cpu)

    @cache  # noqa: B019
    def _listed(self, architecture: str) -> tuple[list[str], list[str]]:
        """Returns LLVM's names for the architecture's CPUs, and for their features."""
        answer = self._ask("llvm-mc", architecture, ["-mcpu=help"])
        if answer.status == 1 and "unable to get target" in answer.log:  # This LLVM was built without it.
            return [], []
        names = re.findall(r"^ +(\S+) +- Select the \S+ processor", answer.log, re.MULTILINE)
        if answer.status or not names or "Use +feature" not in answer.log:
            raise answer.failure()
        return names, re.findall(r"^ +(\S+) +- ", answer.log.partition("Available features")[2], re.MULTILINE)

    @cache  # noqa: B019
    def cpus(self) -> dict[str, tuple[str, str]]:
        """Maps our name for each CPU that LLVM knows to LLVM's own name and the architecture."""
        return {
            canonical(name): (name, architecture)
            for architecture in reversed(_EXTENSIONS)
            for name in self._listed(architecture)[0]
            if not _NO_CPU.match(name)
        }

    @cache  # noqa: B019
    def tables_of(self, cpu: str) -> str:
        """Returns the prefix that LLVM gives a CPU's ports. Many CPUs only borrow the tables of another."""
        answer = self._analyse(cpu, [], "nop")
        ports: list[str] = re.findall(r"^\[[\d.]+\] +- (\S+)", answer.output, re.MULTILINE)
        if not ports or "Resource pressure by instruction" not in answer.output:
            raise answer.failure()
        return os.path.commonprefix(ports).removesuffix("Unit").removesuffix("Port")  # noqa: RUF071 (they are no paths)

    def lender(self, cpu: str) -> str:
        """Returns the CPU that its tables were written for, which may be itself."""
        return next((name for name, known in CPUS.items() if known.tables == self.tables_of(cpu)), cpu)

    def description(self, cpu: str) -> str:
        prefix = self.tables_of(cpu)
        return f"LLVM's {_TABLES.get(prefix, prefix)} tables, {about(cpu).corrections.summary}"

    def _optimizer(self) -> str:
        beside = (self.folder / "opt", (self.folder / "llvm-mc").resolve().with_name("opt"))
        names = (*map(str, beside), f"opt-{self.version.partition('.')[0]}", "opt")
        if found := next(filter(None, map(shutil.which, names)), None):
            return found
        raise ModelError(f"it needs LLVM's opt, which knows each CPU's extensions: {LLVM_LINE}")

    @cache  # noqa: B019
    def x86_features(self, cpu: str) -> frozenset[str]:
        """Returns LLVM's names for the extensions of an x86 CPU, mixed with its hints for tuning.

        No tool of LLVM's prints them. But a function that asks for a feature is inlined only into one whose CPU has it,
        so the calls that remain after inlining name the features that the CPU lacks.
        """
        features, target = self._listed("x86_64")[1], f'"target-cpu"="{self.cpus()[cpu][0]}"'
        module = [
            *(f'define void @"has {name}"() {target} "target-features"="+{name}" {{ ret void }}' for name in features),
            f"define void @caller() {target} {{",
            *(f'call void @"has {name}"()' for name in features),
            "ret void }",
        ]
        answer = ask([self._optimizer(), "-mtriple=x86_64", "-passes=inline", "-S"], "\n".join(module))
        if "64-bit code requested" in answer.log:
            raise ModelError(f"{label(cpu)} runs no 64-bit code")
        calls = re.search(r'@caller\(\) #\d+ \{\n((?:  call void @"has \S+"\(\)\n)+)  ret void\n\}', answer.output)
        lacking = set(re.findall(r'"has (\S+)"', calls[1] if calls else ""))
        if answer.status or "not a recognized" in answer.log or not lacking or not lacking < set(features):
            raise answer.failure()
        return frozenset(features) - lacking


def find_llvm() -> Llvm | None:
    """Takes CHAR2_LLVM_MCA, which may be `none`; or else the newest of llvm-mca and each llvm-mca-N on PATH.

    If the only ones crash, hang or print nothing, the result has no version, and gives that failure for every model.
    """
    if (named := os.environ.get("CHAR2_LLVM_MCA")) == "none":
        return None
    names = [named] if named else ["llvm-mca", *(f"llvm-mca-{version}" for version in range(40, _OLDEST - 1, -1))]
    broken, working = None, []
    for found in dict.fromkeys(Path(path).resolve() for path in map(shutil.which, names) if path):
        if shutil.which(found.with_name("llvm-mca")) and shutil.which(found.with_name("llvm-mc")):
            try:
                answer = ask([str(found), "--version"])
                version = re.search(r"LLVM version ((\d+)\.\d+\.\d+)", answer.output)
                is_another_program = answer.output.strip() and not found.name.startswith("llvm-mca")
                if answer.status or not (version or is_another_program):
                    raise answer.failure()
                if version and int(version[2]) >= _OLDEST:
                    working.append(Llvm(found.parent, version[1]))
            except ToolError as error:
                broken = broken or Llvm(found.parent, "", error.problem)
    if working:
        return max(working, key=lambda llvm: [int(number) for number in llvm.version.split(".")])
    if named and not broken:
        raise InputError(f"CHAR2_LLVM_MCA: '{named}' is no llvm-mca of LLVM {_OLDEST} or later, with llvm-mc beside it")
    return broken


def _require_model(llvm: Llvm | None, cpu: str) -> None:
    if about(cpu).no_model or not llvm:
        raise ModelError(about(cpu).no_model or _NO_LLVM)
    if cpu not in llvm.cpus():
        raise ModelError(f"LLVM {llvm.version} has no model of {cpu}")
    llvm.tables_of(cpu)


def why_no_model(llvm: Llvm | None, cpu: str) -> str:
    try:
        _require_model(llvm, cpu)
    except ModelError as error:
        return str(error)
    return ""


def check_cpus(names: Sequence[str]) -> list[str]:
    """Returns our names for the CPUs of --model. It refuses one that LLVM is known to have no model of."""
    llvm, wanted = find_llvm(), list(dict.fromkeys(map(canonical, names)))
    for cpu in wanted:
        if not llvm:
            raise InputError(f"--model: {_NO_LLVM}")
        try:
            if cpu not in llvm.cpus():
                raise unknown("CPU", cpu, sorted(llvm.cpus()), f"--model, with LLVM {llvm.version}")
            _require_model(llvm, cpu)
        except ToolError:  # The run goes on, and its cells tell of the failure.
            if not re.fullmatch(r"\w{1,40}", cpu, re.ASCII):
                raise unknown("CPU", cpu, [], "--model") from None
        except ModelError as error:
            raise InputError(f"--model: {error}") from None
    return wanted
