"""The build targets of libchar2, and of the variants that measure it."""

from collections.abc import Sequence

from char2 import params, paths
from char2.build.cache import BuildCache, Step, flags, link_flags
from char2.build.compilers import Compiler, accepts
from char2.codegen import library as generated
from char2.variant import Variant

# What a whole library chooses from at run time, the best first.
DISPATCHED = {"x86_64": ("vpclmul", "avx", "pclmul", "portable"), "aarch64": ("pmull", "portable")}
# gcc would copy a structure in halves of a register, and the next whole load would wait for both to reach the cache.
# An engine clears the upper halves once, when it wipes the registers.
_TWO_LANE_FLAGS = ("-mmove-max=256", "-mstore-max=256", "-mno-vzeroupper")


def _engine(cache: BuildCache, variant: Variant) -> Step:
    compiler, name = cache.compilers[variant.compiler], generated.engine_name(variant.curve, variant.isa)
    options = [*flags(variant.isa, variant.flavour, compiler.architecture), *cache.include_flags(variant)]
    if variant.limb_lanes == 2:
        options += [flag for flag in _TWO_LANE_FLAGS if accepts(compiler, flag)]
    return cache.step(f"{name}.o", compiler, [*options, f"-DENGINE_NAME={name}", "-c", "c/lib/engine.c"])


def contents_flag(cache: BuildCache, curves: Sequence[str], levels: Sequence[str]) -> str:
    """Generates the dispatcher's header, which the flag finds."""
    text = generated.contents(curves, levels)
    folder = f"library/{paths.digest(text)}"
    cache.generate(f"{folder}/library_contents.h", lambda: text)
    return f"-I{folder}"


def objects(
    cache: BuildCache,
    compiler: Compiler,
    curves: Sequence[str] = (),
    levels: Sequence[str] = (),
    flavour: str = "timed",
) -> list[Step]:
    """The position-independent objects of a library of these curves and levels; by default, of all."""
    curves, levels = curves or list(params.curves()), levels or DISPATCHED[compiler.architecture]
    options = [*flags("portable", flavour, compiler.architecture), "-Ic", contents_flag(cache, curves, levels)]
    variants = (
        Variant("library", params.curves()[curve].field.name, curve, isa=level, compiler=compiler.name, flavour=flavour)
        for curve in curves
        for level in levels
    )
    dispatch = cache.step("dispatch.o", compiler, [*options, "-c", "c/lib/dispatch.c"])
    return [dispatch, *(_engine(cache, variant) for variant in variants)]


def linked(
    cache: BuildCache, compiler: Compiler, name: str, parts: Sequence[Step], *arguments: str, flavour: str = "timed"
) -> Step:
    options = [*flags("portable", flavour, compiler.architecture), "-Ic", *arguments]
    inputs = [*(part.output for part in parts), "-pthread", *link_flags(compiler)]
    return cache.step(name, compiler, [*options, *inputs], tuple(parts))


def measured(cache: BuildCache, variant: Variant) -> Step:
    """The unit that calls the public API, with a library of its one curve and level."""
    compiler = cache.compilers[variant.compiler]
    parts = objects(cache, compiler, [variant.curve], [variant.isa], variant.flavour)
    arguments = ("-shared", "-Wl,-Bsymbolic", f"-DCOPY={variant.copy}", "c/units/library.c")
    return linked(cache, compiler, f"library-{variant.curve}.so", parts, *arguments, flavour=variant.flavour)
