"""Where the project's data lies, in a checkout or in an installed wheel."""

import hashlib
import os
from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).resolve().parent
ROOT = PACKAGE / "_data" if (PACKAGE / "_data").is_dir() else PACKAGE.parents[1]
C_SOURCES = ROOT / "impl" / "c"
PARAMS = ROOT / "impl" / "params"
VECTORS = ROOT / "impl" / "vectors"
EXPERIMENTS = ROOT / "experiments"
PAPER_TABLES = ROOT / "paper-tables"

_SOURCE_SUFFIXES = {".c", ".h", ".py", ".json", ".toml", ".txt"}


def cache_folder() -> Path:
    return Path(os.environ.get("CHAR2_CACHE") or platformdirs.user_cache_path("char2")).resolve()


def external_folder() -> Path:
    """Holds copies of the shared libraries that users' drivers name."""
    return cache_folder() / "external"


def digest(*parts: str | bytes) -> str:
    """A short name for some content."""
    state = hashlib.sha256()
    for part in parts:
        data = part.encode() if isinstance(part, str) else part
        state.update(len(data).to_bytes(8) + data)
    return state.hexdigest()[:16]


def hash_sources(*folders: Path) -> str:
    """A digest of the folders' source files, wherever the folders lie."""
    parts: list[str | bytes] = []
    for folder in folders:
        for path in sorted(folder.rglob("*")):
            name = path.relative_to(folder)
            if path.suffix in _SOURCE_SUFFIXES and name.parts[0] != "_data" and path.is_file():
                parts += [name.as_posix(), path.read_bytes()]
    return digest(*parts)


def without_private_paths(text: str) -> str:
    """Text for a run's folder, which must not tell where or as whom it was made."""
    places = {str(cache_folder()): "<cache>", str(ROOT): "<char2>", str(Path.home()): "~"}
    for place in sorted(places, key=len, reverse=True):
        if len(place) > 1:
            text = text.replace(place, places[place])
    return text


def write_whole(path: Path, content: bytes, mode: int | None = None) -> None:
    """A reader sees the old file or the new, never a part; and a program that has the old one mapped keeps it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(content)
        if mode is not None:
            draft.chmod(mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def first_absent(path: Path) -> Path:
    """The outermost folder that making this path would create, or else the path itself."""
    return next((parent for parent in reversed(path.parents) if not parent.exists()), path)
