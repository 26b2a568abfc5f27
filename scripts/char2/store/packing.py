"""Keeps a run's recorded files in an eighth of their size, and gives back the same bytes.

Each file but the manifest is compressed with bzip2. The samples are first transposed, so that each column is one line:
like numbers then stand together, which saves another fifth. xz gives larger files either way. The batches' times are
half of what is left, and shrink by a quarter when they are written as differences, in steps of the timer.
"""

import io
import math
import os
from collections import Counter
from itertools import pairwise
from pathlib import Path
from types import ModuleType

from char2.core.errors import Char2Error, InputError
from char2.core.textfile import MEGABYTE, read_bytes

RECORD_LIMIT = 1024 * MEGABYTE
PACKED = {
    "declarations.json": "declarations.json.bz2",
    "samples.csv": "samples-by-column.csv.bz2",
    "counts.csv": "counts.csv.bz2",
    "outcomes.csv": "outcomes.csv.bz2",
    "replays.json": "replays.json.bz2",
}
# A real file shrinks to no less than a twentieth. With these, a small one is refused long before it reaches the limit.
_MOST_GROWTH, _ALWAYS_ALLOWED = 100, 64 * MEGABYTE
_MOST_COLUMNS = 1000
_TIMES = (b"ticks,", b"cycles,")  # the lines that are written as differences


def _bz2() -> ModuleType:
    """A Python that was built without it can still do all that needs no packed run."""
    try:
        import bz2
    except ImportError:
        raise Char2Error("a packed run needs the module bz2, and this Python was built without it") from None
    return bz2


def _as_differences(line: bytes) -> bytes:
    """Turns `ticks,520,572,547` into `ticks/26,20,2,-1+1`, if the timer mostly moves in steps of 26."""
    name, *fields = line.split(b",")
    divisors = Counter(math.gcd(a, b) for a, b in pairwise(int(field) for field in fields if field))
    step = max(divisors, key=divisors.__getitem__, default=1) or 1
    written, above = bytearray(b"%s/%d" % (name, step)), 0
    for field in fields:
        written += b","
        if field:
            steps, rest = divmod(int(field), step)
            written += b"%d+%d" % (steps - above, rest) if rest else b"%d" % (steps - above)
            above = steps
    return bytes(written)


def _from_differences(line: bytes) -> bytes:
    fields = io.BytesIO(line.replace(b",", b"\n"))
    name, divisor = next(fields).split(b"/")
    written, step, steps = bytearray(name), int(divisor), 0
    for field in fields:
        written += b","
        if field != b"\n":
            difference, _, rest = field.partition(b"+")
            steps += int(difference)
            if (value := steps * step + int(rest or 0)) >> 64:
                raise ValueError("no time is negative, or beyond 64 bits")
            written += b"%d" % value
    return bytes(written + b"\n")


def _by_column(rows: bytes) -> bytes:
    columns = [bytearray() for _ in range(rows.count(b",", 0, rows.find(b"\n")) + 1)]
    for row in io.BytesIO(rows):
        for column, field in zip(columns, row.removesuffix(b"\n").split(b","), strict=True):
            column += field + b","
    lines = (bytes(column[:-1]) for column in columns)
    return b"".join((_as_differences(line) if line.startswith(_TIMES) else line) + b"\n" for line in lines)


def _by_row(columns: bytes) -> bytes:
    """Takes one field at a time from each column, since lists of them all would need ten times the memory."""
    if not columns.endswith(b"\n") or columns.count(b"\n") > _MOST_COLUMNS:
        raise ValueError("these are not the columns of a table")
    rows = bytearray()
    lines = (_from_differences(line) if b"/" in line else line for line in io.BytesIO(columns))
    for fields in zip(*(io.BytesIO(line.replace(b",", b"\n")) for line in lines), strict=True):
        rows += b"".join(fields)[:-1].replace(b"\n", b",") + b"\n"
    return bytes(rows)


def _unpacked(file: Path) -> bytes:
    packed = read_bytes(file, RECORD_LIMIT)
    limit = min(RECORD_LIMIT, max(_ALWAYS_ALLOWED, _MOST_GROWTH * len(packed)))
    try:
        with _bz2().open(io.BytesIO(packed)) as stream:
            data: bytes = stream.read(limit + 1)
        if len(data) <= limit and file.name == PACKED["samples.csv"]:
            data = _by_row(data)
        if len(data) > limit:
            raise InputError(f"{file} unpacks to more than its limit of {limit // MEGABYTE} MB")
        return data
    except EOFError:
        raise InputError(f"{file}: damaged: it is cut short; copy it again") from None
    except (OSError, ValueError):
        raise InputError(f"{file}: damaged, or not written by char2 pack; copy it again") from None


def is_packed(run: Path) -> bool:
    return any(os.path.lexists(run / name) for name in PACKED.values())


def file_of(run: Path, name: str) -> Path:
    """Returns where a recorded file is: under its packed name if there is such a file, and otherwise under its own."""
    return run / PACKED[name] if name in PACKED and os.path.lexists(run / PACKED[name]) else run / name


def recorded_bytes(run: Path, name: str) -> bytes:
    """Returns a recorded file as the run wrote it. If the folder has it in both forms, they must agree."""
    plain, file = run / name, file_of(run, name)
    if file == plain:
        return read_bytes(plain, RECORD_LIMIT)
    data = _unpacked(file)
    if plain.exists() and read_bytes(plain, RECORD_LIMIT) != data:
        raise InputError(f"{plain} and {file.name} should hold the same, but differ; remove the one that is wrong")
    return data


def _compressed(run: Path, name: str) -> bytes:
    data = recorded_bytes(run, name)
    if name == "samples.csv":
        try:
            rows, data = data, _by_column(data)
            is_lossless = _by_row(data) == rows
        except ValueError:
            is_lossless = False
        if not is_lossless:
            raise InputError(f"{run / name}: another program saved this file, so the run cannot be packed")
    return bytes(_bz2().compress(data))


def contents(run: Path, packed: bool) -> dict[str, bytes]:
    """Returns the files of a packed or a plain copy of the run. The manifest comes last, as it does in a new run."""
    names = [name for name in PACKED if name != "replays.json" or file_of(run, name).exists()]
    if packed:
        files = {PACKED[name]: _compressed(run, name) for name in names}
    else:
        files = {name: recorded_bytes(run, name) for name in names}
    logs = [f"logs/{log.name}" for log in sorted(run.glob("logs/*.log")) if not log.is_symlink()]
    return files | {name: recorded_bytes(run, name) for name in (*logs, "manifest.json")}
