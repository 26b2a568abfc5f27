"""Links a multiplier behind the user's interface into variants of the ordinary units.

The multiplier is a translation unit of its own, so its names cannot clash with ours, and link-time optimization
inlines it. Ours takes the same way, from impl/c/user/ours.c, so that an exact copy gives the same machine code.
"""

import os
import re
import subprocess
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from char2 import params, paths
from char2.build.builder import Builder
from char2.build.cache import Step, flags, link_flags
from char2.build.compilers import Compiler
from char2.errors import Char2Error, InputError, shorten
from char2.textfile import read_text
from char2.variant import Variant

YOURS, OURS = "user", "karatsuba-as-user"  # as a variant's multiplier
FOLDER = paths.C_SOURCES / "user"
_OPERATIONS = ("mul", "inv", "double-and-add", "ladder")
_LOG_LINES = 40
_PREPROCESSOR_SECONDS = 60
_HINTS = {
    r"undefined (reference to|(hidden )?symbol:?) .?char2_user_mul|static declaration of .char2_user_mul": (
        "It must define char2_user_mul, and not as static; `char2 try --template` prints an example."
    ),
    r"conflicting types for .char2_user_mul": (
        "The function is: void char2_user_mul(uint64_t *r, const uint64_t *a, const uint64_t *b)"
    ),
    r"target specific option mismatch|(requires|needs) (target feature|isa option)": (
        "It uses instructions beyond this level; name a higher one, such as --isa avx2."
    ),
}


def _plain(variant: Variant) -> Variant:
    return replace(variant, multiplier=Variant.multiplier)


class TrialBuilder(Builder):
    def __init__(self, compilers: Sequence[Compiler], file: Path, variant: Variant) -> None:
        """The variant gives the field, level and compiler that the file is compiled for."""
        super().__init__(compilers)
        self.file, self.text, self._variant = file, read_text(file), variant
        self._compiler = self.compilers[variant.compiler]
        self._flags = flags(variant.isa, "timed", self._compiler.architecture)
        self._degree = f"-DCHAR2_M={params.fields()[variant.field].m}"
        self._sources = {
            YOURS: self._preprocessed(file, self.text),
            OURS: self._preprocessed(FOLDER / "ours.c", read_text(FOLDER / "ours.c")),
        }

    def refusal(self, log: str) -> Char2Error:
        lines = log.strip().splitlines()
        shown = [*lines[:_LOG_LINES], *(["..."] if len(lines) > _LOG_LINES else [])]
        hints = [hint for pattern, hint in _HINTS.items() if re.search(pattern, log)]
        start = f"{self.file} does not compile with {self._compiler.name} at level {self._variant.isa}:"
        return InputError("\n".join([start, *(shorten(line, 300) for line in shown), *hints]))

    def _preprocessed(self, file: Path, text: str) -> str:
        """Named by its whole text, so that an edit to a header beside the file is not missed."""
        name = re.sub(r'["\\\n]', "_", file.name)
        command = [
            *(self._compiler.path, *self._flags, "-std=gnu11", self._degree, "-Dmain=char2_user_main"),
            *("-iquote", str(file.parent.resolve()), *self.include_flags(self._variant)),
            *("-include", "c/user/interface.h", "-E", "-x", "c", "-"),
        ]
        try:
            done = subprocess.run(
                command,
                input=f'#line 1 "{name}"\n{text}\n',
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                cwd=self.folder,
                env=os.environ | {"LC_ALL": "C"},
                timeout=_PREPROCESSOR_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise self.refusal(f"the preprocessor did not end in {_PREPROCESSOR_SECONDS} s") from None
        if done.returncode:
            raise self.refusal(done.stderr)
        source = f"user/{paths.digest(done.stdout)}.i"
        self.generate(source, lambda: done.stdout)
        return source

    def _multiplier(self, whose: str, *options: str) -> Step:
        arguments = [*self._flags, "-std=gnu11", *options, "-c", self._sources[whose]]
        return self.step("multiplier.o", self._compiler, arguments)

    def _lean(self, unit: str) -> str:
        """The unit without the descriptor's other entries, whose code would take most of the time to compile."""
        text = (paths.C_SOURCES / "units" / f"{unit}.c").read_text(encoding="utf-8")
        lean = re.sub(r'\{\.name = "(.*?)"[^}]*\},', lambda entry: entry[0] * (entry[1] in _OPERATIONS), text)
        self.generate(source := f"user/{paths.digest(lean)}.c", lambda: lean)
        return source

    def library_step(self, variant: Variant) -> Step:
        if variant.multiplier not in self._sources:
            return super().library_step(variant)
        if variant.copy:
            original = self.library_step(replace(variant, copy=0))
            output = original.output.replace(".so", "-copy.so")
            return Step(output, ("cp", original.output, output), (original,))
        inputs = (self._multiplier(variant.multiplier, "-flto"), self._tables(variant.field))
        arguments = [
            *(
                *self._flags,
                "-flto",
                "-DUSER_MULTIPLIER=1",
                "-Wno-unused-function",
                *self.include_flags(_plain(variant)),
            ),
            *("-shared", self._lean(variant.unit), *(part.output for part in inputs), *link_flags(self._compiler)),
        ]
        return self.step(f"try-{variant.unit}.so", self._compiler, arguments, inputs)

    def checker(self) -> tuple[Path, str]:
        """The program of impl/c/user/check.c on the user's multiplier, and the compiler's warnings."""
        yours = self._multiplier(YOURS)
        arguments = [*self._flags, self._degree, "c/user/check.c", yours.output, *link_flags(self._compiler)]
        (built,) = self.make([self.step("check", self._compiler, arguments, (yours,))], lambda done, total: None)
        if not built.path:
            raise self.refusal(built.log)
        return built.path, built.log
