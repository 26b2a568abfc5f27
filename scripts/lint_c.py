"""Usage: lint_c.py CLANG_TIDY. Compiles the C with warnings as errors, and runs clang-tidy on it.

The sources need a variant's generated headers, so this takes enough variants to reach every file and option.
"""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from char2 import paths
from char2.build import library
from char2.build.builder import Builder
from char2.build.cache import flags
from char2.build.compilers import choose_compilers
from char2.variant import Variant

VARIANTS = [
    Variant("curve", "233", "sect233r1", doubling="kim-kim", reduction="lr2", fusion="abac"),
    Variant("curve", "283", "sect283k1"),
    Variant("field", "409", multiplier="comb", fusion="abpcd", isa="ssse3"),
    Variant("field", "251", multiplier="toom", isa="portable"),
    Variant("poly", "409", multiplier="comb", limb_bits=64, flavour="counting"),
    Variant("poly", "233", multiplier="multiterm"),
    Variant("slice_curve", "251", "curve2251", lanes=256, isa="avx2"),
    Variant("slice_field", "113", lanes=64, isa="portable", flavour="counting"),
    Variant("slice_poly", lanes=512, isa="avx512"),
    Variant("slice_point", "163", "sect163k1", lanes=64, isa="portable"),
    Variant("wordwise", "163", "sect163k1", isa="portable"),
    Variant("prime", curve="prime256v1", schedule="three-lanes", isa="avx2"),
    Variant("prime", curve="prime256v1", schedule="plain", isa="portable", flavour="counting"),
    Variant("instructions"),
    Variant("openssl"),
    Variant("evp"),
    Variant("library", "113", "sect113r1"),
    Variant("openssl_curve", "233", "sect233r1"),
]
ENGINES = [
    Variant("library", "163", "sect163k1", isa="vpclmul"),
    Variant("library", "191", "c2tnb191v3", isa="portable"),
]
SLICER = Variant("slice_curve", "113", "sect113r1", lanes=256, isa="avx2")


def main(clang_tidy: str) -> int:
    compilers = choose_compilers()
    builder, architecture = Builder(compilers), compilers[0].architecture
    others = [*(paths.C_SOURCES / "runner").glob("*.c"), *(paths.ROOT / "tests" / "c").glob("*.c")]
    sources = [(paths.C_SOURCES / "units" / f"{variant.unit}.c", variant) for variant in VARIANTS]
    sources += [(source, SLICER) for source in (paths.C_SOURCES / "openssl").glob("*.c")]
    sources += [(source, Variant("poly", "409")) for source in (paths.C_SOURCES / "user").glob("*.c")]
    sources += [(paths.C_SOURCES / "lib" / "engine.c", variant) for variant in ENGINES]
    sources.append((paths.C_SOURCES / "lib" / "dispatch.c", ENGINES[1]))
    contents = library.contents_flag(builder, ["sect163k1"], library.DISPATCHED[architecture])
    commands = []
    for source, variant in (*sources, *((source, Variant("instructions", isa="portable")) for source in others)):
        options = [*flags(variant.isa, variant.flavour, architecture), f"-I{paths.C_SOURCES}"]
        options += [
            *builder.include_flags(variant),
            "-DHAS_FAST=1",
            "-DSLICER=slicer",
            "-DENGINE_NAME=engine",
            contents,
        ]
        commands += [
            [compiler.path, *options, "-Werror", "-c", str(source), "-o", os.devnull] for compiler in compilers
        ]
        commands.append([clang_tidy, "--quiet", str(source), "--", *options])

    def passes(command: list[str]) -> bool:
        done = subprocess.run(command, cwd=builder.folder, capture_output=True, text=True, check=False)
        if done.returncode:
            print(done.stdout + done.stderr)
        return done.returncode == 0

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(passes, commands)).count(False)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) > 0)
