"""Usage: python -m char2.build.engine FILE. This is `make engine`, which builds Brumley et al.'s ENGINE."""

import sys
from pathlib import Path

from char2.build import openssl_modules
from char2.build.cache import BuildCache, Step
from char2.build.compilers import Compiler
from char2.build.install import build_files
from char2.core import paths
from char2.core.errors import Char2Error


def _target(cache: BuildCache, compiler: Compiler) -> dict[str, Step]:
    if reason := openssl_modules.why_no_module(compiler, "engine"):
        raise Char2Error(reason)
    return {"the engine": openssl_modules.whole(cache, compiler).module("engine")}


def main(file: str) -> int:
    try:
        (content,) = build_files(_target).values()
        paths.write_whole(Path(file), content, 0o644)
    except (Char2Error, OSError) as error:
        print(f"make engine: {error}", file=sys.stderr)
        return 1
    print(Path(file).absolute())
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
