"""The build targets of the OpenSSL provider and engine, and of the variants that measure them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from char2 import evp, params, paths, strategy
from char2.build import library
from char2.build.cache import SLICE_FLAGS, BuildCache, Step, flags
from char2.build.compilers import Compiler, has_engines, openssl_version
from char2.codegen import bitslice
from char2.codegen import openssl as generated
from char2.isa import LEVELS
from char2.variant import Variant

CORE = ("secrets", "backend", "pool", "convert")
ADAPTERS = {
    "provider": ("provider", "provider_key", "provider_generate", "provider_signature", "provider_exchange"),
    "engine": ("engine",),
}
WIDTHS = {"x86_64": ("avx512", "avx2", "sse2"), "aarch64": ("neon",)}
_PLACES = {"provider": "lib/ossl-modules/char2.so", "engine": "lib/engines-3/char2.so"}
_BYSTANDER = "sect233r1"  # what the module serves in a variant that measures another curve


@dataclass(frozen=True)
class Modules:
    """Modules for some curves, whose back ends each choose among some levels at run time."""

    cache: BuildCache
    compiler: Compiler
    curves: Sequence[str]
    levels: Sequence[str]  # of the bitsliced back end
    fast_levels: Sequence[str]  # the best first
    flavour: str = "timed"
    prefix: Path | None = None  # of another OpenSSL than the compiler's own

    def _flags(self, level: str = "portable") -> list[str]:
        return [*flags(level, self.flavour, self.compiler.architecture), "-Ic"]

    def source(self, stem: str, text: str) -> str:
        name = f"openssl/{stem}-{paths.digest(text)}.c"
        self.cache.generate(name, lambda: text)
        return name

    def _object(self, stem: str, source: str, options: list[str]) -> Step:
        return self.cache.step(f"{stem}.o", self.compiler, [*options, "-c", source])

    def _slicer(self, curve: str, level: str) -> list[Step]:
        """Its circuits are those of the bitsliced variants, renamed so that all fit one module.
        Curves share those that they have in common."""
        field, lanes = params.curves()[curve].field, LEVELS[level].lanes
        chosen = strategy.built_in(level, field.m)
        variant = Variant("slice_curve", field.name, curve, lanes=lanes, strategy=chosen, isa=level)
        variant = replace(variant, compiler=self.compiler.name, flavour=self.flavour)
        options, objects = [*self._flags(level), *SLICE_FLAGS], []
        renames = [f"-Dslice_strategy=strategy_{field.m}_{level}"]
        leaves: list[str] = []
        for source, text in bitslice.circuit_sources(variant).items():
            self.cache.generate(source, text)
            stem = Path(source).stem
            old, new = stem.rpartition("-")[2], f"circuit_{stem.replace('-', '_')}_{level}"
            rename = [f"-D{old}={new}", f"-D{old}_gates={new}_gates"]
            (leaves if old == stem else renames).extend(rename)
            plain = [*flags(level, "timed", self.compiler.architecture), *SLICE_FLAGS]
            own = ["-x", "assembler-with-cpp"] if variant.uses_assembly else plain
            objects.append(self._object(stem, source, [*own, *rename]))
        wiring = self.source("wiring", bitslice.wiring(chosen))
        objects.append(self._object("wiring", wiring, [*options, renames[0], *leaves]))
        symbol = f"slicer_{curve}_{level}"
        options += [*self.cache.include_flags(variant), *renames, f"-DSLICER={symbol}"]
        return [*objects, self._object(symbol, "c/openssl/slicer.c", options)]

    def compiled(self, source: str) -> Step:
        """One of the files that see OpenSSL's headers."""
        headers = [f"-I{self.prefix}/include"] if self.prefix else []
        # An update of OpenSSL must not leave objects in the cache that were compiled against the one before.
        version = f"-DBUILT_AGAINST={paths.digest(openssl_version(self.compiler))}"
        fast = [f"-DHAS_FAST={int(bool(self.fast_levels))}"] if source.endswith("/backend.c") else []
        return self._object(Path(source).stem, source, [*self._flags(), *headers, version, *fast])

    def table(self) -> Step:
        widest_first = sorted(self.levels, key=lambda level: -LEVELS[level].lanes)
        slicers = {curve: [f"slicer_{curve}_{level}" for level in widest_first] for curve in self.curves}
        return self._object("curves", self.source("curves", generated.curve_table(slicers)), self._flags())

    def objects(self, *adapters: str) -> list[Step]:
        """The core, the back ends and these adapters."""
        objects = [part for curve in self.curves for level in self.levels for part in self._slicer(curve, level)]
        objects.append(self.table())
        names = (*CORE, *(name for adapter in adapters for name in ADAPTERS[adapter]))
        objects += [self.compiled(f"c/openssl/{name}.c") for name in names]
        if self.fast_levels:
            objects += library.objects(self.cache, self.compiler, self.curves, self.fast_levels, self.flavour)
        return list(dict.fromkeys(objects))

    def linked(self, name: str, objects: Sequence[Step], *arguments: str) -> Step:
        crypto = [f"-L{self.prefix}/lib", f"-Wl,-rpath,{self.prefix}/lib"] if self.prefix else []
        libraries = (*crypto, "-Wl,--push-state,--no-as-needed", "-lcrypto", "-Wl,--pop-state")
        return library.linked(self.cache, self.compiler, name, objects, *arguments, *libraries, flavour=self.flavour)

    def module(self, adapter: str) -> Step:
        """It is never unmapped, since a thread's exit or a fork may call it after OpenSSL has unloaded it. Binding at
        once keeps the loader from saving registers that hold secrets."""
        exports = self.source("exports", "{ global: OSSL_provider_init; bind_engine; v_check; local: *; };\n")
        options = ("-shared", "-Wl,-z,nodelete,-z,now", f"-Wl,--version-script={exports}")
        return self.linked(f"char2-{adapter}.so", self.objects(adapter), *options)


def evp_library(cache: BuildCache, variant: Variant) -> Step:
    """The unit, with both adapters for its one curve."""
    compiler, served = cache.compilers[variant.compiler], variant.curve in evp.served_curves()
    sliced, fast = ([variant.isa] if served and variant.backend == name else [] for name in ("bitsliced", "fast"))
    modules = Modules(cache, compiler, [variant.curve if served else _BYSTANDER], sliced, fast, variant.flavour)
    objects = [modules.compiled("c/units/evp.c"), *modules.objects(*_adapters(compiler))]
    subject = modules.source("subject", generated.subject(variant))
    return modules.linked(f"evp-{variant.curve or variant.key_type}.so", objects, "-shared", "-Wl,-Bsymbolic", subject)


def why_no_module(compiler: Compiler, adapter: str) -> str:
    """Why the compiler's OpenSSL cannot take this adapter, or nothing if it can."""
    version = openssl_version(compiler)
    if not version:
        return "OpenSSL's headers are missing: sudo apt-get install libssl-dev"
    if not re.match(r"OpenSSL [3-9]", version):
        return f"the {adapter} needs OpenSSL 3 or later, and this is {version}"
    return f"{version} has no engines" if adapter == "engine" and not has_engines(compiler) else ""


def _adapters(compiler: Compiler) -> list[str]:
    return [adapter for adapter in ADAPTERS if not why_no_module(compiler, adapter)]


def whole(cache: BuildCache, compiler: Compiler) -> Modules:
    """For all curves and levels."""
    architecture = compiler.architecture
    return Modules(cache, compiler, tuple(evp.served_curves()), WIDTHS[architecture], library.DISPATCHED[architecture])


def installable(cache: BuildCache, compiler: Compiler) -> dict[str, Step]:
    """The modules that the compiler's OpenSSL can load, by their places under a prefix."""
    return {_PLACES[adapter]: whole(cache, compiler).module(adapter) for adapter in _adapters(compiler)}
