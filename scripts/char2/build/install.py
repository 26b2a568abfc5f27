"""Usage: python -m char2.build.install PREFIX [DESTDIR]. This is `make install`."""

import importlib.metadata
import os
import shutil
import sys
from pathlib import Path

from char2 import paths
from char2.build import library, openssl
from char2.build.cache import BuildCache, Step
from char2.build.compilers import Compiler, choose_compilers
from char2.errors import Char2Error, InputError

SONAME = "libchar2.so.1"


def _targets(cache: BuildCache, compiler: Compiler) -> dict[str, Step]:
    """By their places under the prefix."""
    parts = library.objects(cache, compiler)
    shared = library.linked(cache, compiler, "libchar2.so", parts, "-shared", f"-Wl,-soname,{SONAME},-z,now")
    members = [part.output for part in parts]
    archive = f"out/libchar2-{paths.digest(*members)}.a"
    return {
        f"lib/{SONAME}": shared,
        "lib/libchar2.a": Step(archive, ("ar", "rcsD", archive, *members), tuple(parts)),
        **openssl.installable(cache, compiler),
    }


def _pkg_config(prefix: Path) -> str:
    escaped = "".join(f"\\{c}" if c in " \t\\\"'#$" else c for c in str(prefix))
    return (
        f"prefix={escaped}\n\n"
        "Name: char2\n"
        "Description: Scalar multiplication on elliptic curves over binary fields\n"
        f"Version: {importlib.metadata.version('char2')}\n"
        "Cflags: -I${prefix}/include\n"
        "Libs: -L${prefix}/lib -lchar2\n"
        "Libs.private: -pthread\n"
    )


def install(prefix: Path, root: Path) -> list[str]:
    """Puts under root the files of a library that will lie under prefix. Returns their places."""
    holder = root if root.exists() else paths.first_absent(root).parent
    if not holder.is_dir() or not os.access(holder, os.W_OK):
        raise InputError(f"cannot write to {holder}; choose another PREFIX, such as PREFIX=$HOME/.local, or use sudo")
    if not shutil.which("ar"):
        raise Char2Error("the archiver `ar` is missing: sudo apt-get install binutils")
    compilers = choose_compilers([os.environ["CC"]] if os.environ.get("CC") else [])
    cache = BuildCache(compilers)
    targets = _targets(cache, compilers[0])
    for adapter in openssl.ADAPTERS:
        if reason := openssl.why_no_module(compilers[0], adapter):
            print(f"make install: OpenSSL's {adapter} is left out: {reason}", file=sys.stderr)
    files = {
        "include/char2.h": (paths.C_SOURCES / "lib" / "char2.h").read_bytes(),
        "lib/pkgconfig/char2.pc": _pkg_config(prefix).encode(),
    }
    for place, built in zip(targets, cache.make(list(targets.values()), _show_progress), strict=True):
        if not built.path:
            raise Char2Error(f"{compilers[0].name} cannot build {place}:\n{built.log}")
        files[place] = built.path.read_bytes()
    for place, content in files.items():
        paths.write_whole(root / place, content, 0o644)
    link = root / "lib" / "libchar2.so"
    link.unlink(missing_ok=True)
    link.symlink_to(SONAME)
    return [*files, "lib/libchar2.so"]


def _show_progress(done: int, total: int) -> None:
    if sys.stderr.isatty():
        print(f"\rBuilding {done} of {total}", end="\n" * (done == total), file=sys.stderr)


def main(prefix_text: str, destination: str = "") -> int:
    prefix = Path(prefix_text).expanduser().absolute()
    root = Path(destination).expanduser() / prefix.relative_to("/") if destination else prefix
    try:
        if not prefix_text:
            raise InputError("PREFIX is empty; name a folder, such as PREFIX=$HOME/.local")
        for place in install(prefix, root):
            print(root / place)
    except (Char2Error, OSError) as error:
        print(f"make install: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
