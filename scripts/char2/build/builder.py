"""The steps that make each kind of variant into a shared library."""

from collections.abc import Callable, Iterable
from pathlib import Path

from char2 import params, paths
from char2.build import library, openssl
from char2.build.cache import SLICE_FLAGS, BuildCache, Built, Step, flags, link_flags
from char2.build.compilers import Compiler
from char2.codegen import bitslice, field
from char2.variant import Variant


class Builder(BuildCache):
    def _tables(self, name: str) -> Step:
        source = f"field/{name}/tables.c"
        self.generate(source, lambda: field.tables(params.fields()[name]))
        return self.step(f"tables-{name}.o", self._first, ["-std=c11", "-fPIC", "-fvisibility=hidden", "-c", source])

    def _sliced_library(self, variant: Variant, compiler: Compiler) -> Step:
        """Its unit and each circuit are objects of their own, so that another strategy costs only a link."""
        options = [*flags(variant.isa, variant.flavour, compiler.architecture), *SLICE_FLAGS]
        stem, source = variant.curve or variant.field or variant.unit, f"c/units/{variant.unit}.c"
        objects = [self.step(f"{stem}.o", compiler, [*options, *self.include_flags(variant), "-c", source])]
        for name, text in bitslice.circuit_sources(variant).items():
            self.generate(name, text)
            own = [] if variant.uses_assembly else [*flags(variant.isa, "timed", compiler.architecture), *SLICE_FLAGS]
            objects.append(self.step(f"{Path(name).stem}.o", compiler, [*own, "-c", name]))
        wiring = f"wiring/{paths.digest(variant.strategy)}.c"
        self.generate(wiring, lambda: bitslice.wiring(variant.strategy))
        arguments = [*options, "-Ic", "-shared", wiring, *(part.output for part in objects), *link_flags(compiler)]
        return self.step(f"{stem}.so", compiler, arguments, tuple(objects))

    def library_step(self, variant: Variant) -> Step:
        compiler = self.compilers[variant.compiler]
        if variant.external:
            output = f"out/{variant.external}"
            return Step(output, ("cp", str(paths.external_folder() / variant.external), output))
        if variant.unit == "library":
            return library.measured(self, variant)
        if variant.unit == "evp":
            return openssl.evp_library(self, variant)
        if variant.lanes:
            return self._sliced_library(variant, compiler)
        uses_tables = variant.unit in ("field", "curve", "wordwise") and not variant.on_plain_words
        tables = (self._tables(variant.field),) if uses_tables else ()
        arguments = [
            *flags(variant.isa, variant.flavour, compiler.architecture),
            *(SLICE_FLAGS if variant.unit == "prime" or variant.on_plain_words else ()),
            *self.include_flags(variant),
            "-shared",
            f"c/units/{variant.unit}.c",
            *(table.output for table in tables),
            *(["-lcrypto"] if variant.unit.startswith("openssl") else []),
            *link_flags(compiler),
        ]
        return self.step(f"{variant.curve or variant.field or variant.unit}.so", compiler, arguments, tables)

    def unbuilt(self, variants: Iterable[Variant]) -> list[Variant]:
        """With nothing built, it answers without generating any source."""
        empty = not any(self.folder.glob("out/*.so"))
        return [
            variant for variant in variants if empty or not (self.folder / self.library_step(variant).output).exists()
        ]

    def build(
        self, variants: Iterable[Variant], progress: Callable[[int, int], None] = lambda done, total: None
    ) -> dict[Variant, Built]:
        """A variant that does not compile does not stop the others."""
        wanted = list(dict.fromkeys(variants))
        return dict(zip(wanted, self.make([self.library_step(variant) for variant in wanted], progress), strict=True))
