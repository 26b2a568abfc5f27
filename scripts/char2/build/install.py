"""Usage: python -m char2.build.install PREFIX [DESTDIR]. This is `make install`."""

import importlib.metadata
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from char2.build import libchar2, openssl_modules
from char2.build.cache import BuildCache, Step
from char2.build.compilers import Compiler, choose_compilers
from char2.core import paths
from char2.core.errors import Char2Error, InputError, install_line

SONAME = "libchar2.so.1"
_PROVIDER = "lib/ossl-modules/char2.so"
# Earlier releases installed the ENGINE, under which OpenSSL drops a KDF. It must not stay in use.
_ENGINE = "lib/engines-3/char2.so"
_CMAKE = "lib/cmake/char2"
_CMAKE_TARGETS = f"""\
get_filename_component(_char2_prefix "${{CMAKE_CURRENT_LIST_DIR}}/../../.." ABSOLUTE)
if(NOT TARGET char2::char2)
  add_library(char2::char2 SHARED IMPORTED)
  add_library(char2::static STATIC IMPORTED)
  set_target_properties(char2::char2 PROPERTIES
    IMPORTED_LOCATION "${{_char2_prefix}}/lib/{SONAME}" IMPORTED_SONAME {SONAME})
  set_target_properties(char2::static PROPERTIES
    IMPORTED_LOCATION "${{_char2_prefix}}/lib/libchar2.a" INTERFACE_LINK_LIBRARIES -pthread)
  set_target_properties(char2::char2 char2::static PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${{_char2_prefix}}/include")
endif()
unset(_char2_prefix)
"""
# A later release serves a program that asks for an earlier one.
_CMAKE_VERSION = """\
if(PACKAGE_VERSION VERSION_GREATER_EQUAL "${PACKAGE_FIND_VERSION}")
  set(PACKAGE_VERSION_COMPATIBLE TRUE)
endif()
if(PACKAGE_VERSION VERSION_EQUAL "${PACKAGE_FIND_VERSION}")
  set(PACKAGE_VERSION_EXACT TRUE)
endif()
"""


def _targets(cache: BuildCache, compiler: Compiler) -> dict[str, Step]:
    """By their places under the prefix."""
    parts = libchar2.objects(cache, compiler)
    options = ("-shared", f"-Wl,-soname,{SONAME},-z,now", libchar2.NO_DEBUG)
    shared = libchar2.linked(cache, compiler, "libchar2.so", parts, *options)
    members = [part.output for part in parts]
    archive = f"out/libchar2-{paths.digest(*members)}.a"
    targets = {
        f"lib/{SONAME}": shared,
        "lib/libchar2.a": Step(archive, ("ar", "rcsD", archive, *members), tuple(parts)),
    }
    if reason := openssl_modules.why_no_module(compiler, "provider"):
        print(f"make install: OpenSSL's provider is left out: {reason}", file=sys.stderr)
    else:
        targets[_PROVIDER] = openssl_modules.whole(cache, compiler).module("provider")
    return targets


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


def _texts(prefix: Path) -> dict[str, bytes]:
    """The files that need no compiler, by their places."""
    version = f'set(PACKAGE_VERSION "{importlib.metadata.version("char2")}")\n'
    return {
        "include/char2.h": (paths.C_SOURCES / "lib" / "char2.h").read_bytes(),
        "lib/pkgconfig/char2.pc": _pkg_config(prefix).encode(),
        f"{_CMAKE}/char2Config.cmake": _CMAKE_TARGETS.encode(),
        f"{_CMAKE}/char2ConfigVersion.cmake": (version + _CMAKE_VERSION).encode(),
    }


def build_files(targets_for: Callable[[BuildCache, Compiler], dict[str, Step]]) -> dict[str, bytes]:
    """Builds some targets with the compiler that CC names, and returns their contents by their names."""
    compilers = choose_compilers([os.environ["CC"]] if os.environ.get("CC") else [])
    cache = BuildCache(compilers)
    with paths.users_cache(cache.made):
        targets = targets_for(cache, compilers[0])
        made = cache.make(list(targets.values()), _show_progress)
    files = {}
    for name, built in zip(targets, made, strict=True):
        if not built.path:
            raise Char2Error(f"{compilers[0].name} cannot build {name}:\n{built.log}")
        files[name] = built.path.read_bytes()
    return files


def install(prefix: Path, root: Path) -> list[str]:
    """Puts under root the files of a library that will lie under prefix. Returns their places."""
    holder = root if root.exists() else paths.first_absent(root).parent
    if not holder.is_dir() or not os.access(holder, os.W_OK):
        raise InputError(f"cannot write to {holder}; choose another PREFIX, such as PREFIX=$HOME/.local, or use sudo")
    if not shutil.which("ar"):
        raise Char2Error(f"the archiver `ar` is missing: {install_line('binutils')}")
    files = _texts(prefix) | build_files(_targets)
    for place, content in files.items():
        paths.write_whole(root / place, content, 0o644)
    for place in (_PROVIDER, _ENGINE):
        if place not in files and os.path.lexists(root / place):
            (root / place).unlink()
            print(
                f"make install: removed {root / place}, of an earlier installation; see CHANGELOG.md", file=sys.stderr
            )
    link = root / "lib" / "libchar2.so"
    link.unlink(missing_ok=True)
    link.symlink_to(SONAME)
    return [*files, "lib/libchar2.so"]


def uninstall(prefix: Path, root: Path) -> list[str]:
    """Removes what install puts under root, and no folder that others share. Returns the places that had a file."""
    libraries = ("lib/libchar2.so", f"lib/{SONAME}", "lib/libchar2.a", _PROVIDER, _ENGINE)
    places = [place for place in (*_texts(prefix), *libraries) if os.path.lexists(root / place)]
    if not places:
        print(f"make uninstall: char2 is not installed in {root}", file=sys.stderr)
    for place in places:
        (root / place).unlink()
    if (root / _CMAKE).is_dir() and not any((root / _CMAKE).iterdir()):
        (root / _CMAKE).rmdir()
    return places


def _show_progress(done: int, total: int) -> None:
    if sys.stderr.isatty():
        print(f"\rBuilding {done} of {total}", end="\n" * (done == total), file=sys.stderr)


def main(prefix_text: str, destination: str = "", *, removes: bool = False) -> int:
    try:
        if not prefix_text:
            raise InputError("PREFIX is empty; name a folder, such as PREFIX=$HOME/.local")
        prefix = paths.user_path(prefix_text).absolute()
        prefix = prefix.resolve() if ".." in prefix.parts else prefix  # or it could climb out of DESTDIR
        root = paths.user_path(destination).joinpath(*prefix.parts[1:]) if destination else prefix
        for place in (uninstall if removes else install)(prefix, root):
            print(root / place)
    except (Char2Error, OSError) as error:
        print(f"make {'un' * removes}install: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
