"""A run's recorded files. The measuring side only appends to them, and the reporting side only reads them."""

import csv
import itertools
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypeVar

import pydantic

from char2 import paths
from char2.errors import InputError, shorten
from char2.records import FORMAT, Declarations, Manifest
from char2.textfile import MEGABYTE, read_sheet, read_text

COLUMNS = {
    "samples.csv": (
        *("kernel", "process", "round", "chunk", "iterations", "ticks", "cycles", "instructions"),
        *("add_chain_ticks", "mul_chain_ticks", "add_streams_ticks", "partner_chain_ticks", "partner_streams_ticks"),
        *("preemptions", "migrated"),
    ),
    "counts.csv": ("kernel", "counter", "cases", "total", "most"),
    "outcomes.csv": ("kernel", "outcome", "reason"),
}
PROBE = -1  # the chunk of a batch with twice the iterations, which only shows that the cost doubles
# A core that runs one thread alone gives the lowest ratio of add_streams_ticks to add_chain_ticks. With a ratio this
# far above a run's low quantile, another thread was sharing the core.
ALONE_QUANTILE, SHARED_ABOVE = 0.03, 1.04
CODE_BYTES = "code_bytes"  # the one counter of a timed kernel: the size of all code in its library
ABSENT = -1  # in place of a counter's empty field
RECORD_LIMIT = 256 * MEGABYTE
HARDWARE_COUNTERS = ("cycles", "instructions")
LEAST = {"chunk": PROBE, "iterations": 1}  # of a sample; every other column is from 0 up
_CHAINS = [place for place, column in enumerate(COLUMNS["samples.csv"]) if column.endswith("_chain_ticks")]
_NEVER_REPEATED = {COLUMNS["samples.csv"].index(column) for column in ("ticks", *HARDWARE_COUNTERS)}
_INSTRUCTIONS = COLUMNS["samples.csv"].index("instructions")
_UNSTATED: dict[str, dict[str, object]] = {  # what declarations.json means by a field that it leaves out
    "kernel": {"mode": "streams", "w": 0, "n": 0, "threads": 1, "timed": True, "counted_by": None, "caveat": ""},
    "cell": {
        "skip": "",
        "unit": "time",
        "scale": 1,
        "digits": 1,
        "published": "",
        "published_formula": "",
        "sweep": {},
    },
}

_Record = TypeVar("_Record")


@dataclass(frozen=True)
class Outcome:
    outcome: str  # verified, skipped or failed
    reason: str = ""


@dataclass(frozen=True)
class Count:
    mean: float
    most: int


def source_hash() -> str:
    return paths.hash_sources(paths.ROOT / "impl", paths.PACKAGE, paths.EXPERIMENTS)


def packed(rows: Iterable[list[bytes]], with_instructions: bool) -> Iterator[bytes]:
    """The rows of one process as samples.csv keeps them.

    The statistics use only the quickest calibration of a visit, so all of its rows get that one. After the visit's
    first row, a field that repeats the one above is left empty.
    """
    for _, group in itertools.groupby(rows, key=lambda row: row[0]):
        visit = list(group)
        shared = {place: min((row[place] for row in visit), key=int) for place in _CHAINS}
        shared |= {} if with_instructions else {_INSTRUCTIONS: b""}
        above: list[bytes] = []
        for row in visit:
            whole = [shared.get(place, field) for place, field in enumerate(row)]
            repeated = {place for place, field in enumerate(above) if field == whole[place]} - _NEVER_REPEATED
            yield b",".join(b"" if place in repeated else field for place, field in enumerate(whole)) + b"\n"
            above = whole


def _abridged(data: Any) -> Iterator[tuple[dict[str, Any], dict[str, object]]]:
    """The kernels and cells, each with its unstated fields. What is malformed is left for the validation to name."""

    def records(owner: Any, key: str) -> list[dict[str, Any]]:
        found = owner.get(key) if isinstance(owner, dict) else None
        return [record for record in found if isinstance(record, dict)] if isinstance(found, list) else []

    yield from ((kernel, _UNSTATED["kernel"]) for kernel in records(data, "kernels"))
    yield from ((cell, _UNSTATED["cell"]) for table in records(data, "tables") for cell in records(table, "cells"))


def _declarations_text(declarations: Declarations) -> str:
    """One record a line. Kernels name their variants by number, since many share one."""
    data, numbers = asdict(declarations), dict[str, int]()
    for kernel in data["kernels"]:
        kernel["variant"] = numbers.setdefault(json.dumps(kernel["variant"]), len(numbers))
    data["variants"] = [json.loads(variant) for variant in numbers]
    for record, unstated in _abridged(data):
        for key in [key for key, value in unstated.items() if record[key] == value]:
            del record[key]

    def text(value: object) -> str:
        if isinstance(value, list):
            return "[\n" + ",\n".join(map(text, value)) + "\n]"
        if isinstance(value, dict) and any(isinstance(item, list) for item in value.values()):
            return "{" + ",".join(f'"{key}":{text(item)}' for key, item in value.items()) + "}"
        return json.dumps(value, separators=(",", ":"), ensure_ascii=False)

    return text(data)


def _in_full(data: Any) -> Any:
    for record, unstated in _abridged(data):
        record |= unstated | record
        number, variants = record.get("variant"), data.get("variants")
        if isinstance(number, int) and isinstance(variants, list) and 0 <= number < len(variants):
            record["variant"] = variants[number]
    return data


@dataclass(frozen=True)
class RunFolder:
    path: Path

    def create(self, manifest: Manifest, declarations: Declarations) -> None:
        """The manifest comes last: a folder that has one has all its files."""
        for name, columns in COLUMNS.items():
            (self.path / name).write_text(",".join(columns) + "\n", encoding="utf-8")
        for name, text in (
            ("declarations.json", _declarations_text(declarations)),
            ("manifest.json", json.dumps(asdict(manifest), indent=1, ensure_ascii=False)),
        ):
            paths.write_whole(self.path / name, text.encode() + b"\n")

    def append(self, name: str, rows: Iterable[Sequence[object]]) -> None:
        with (self.path / name).open("a", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(rows)

    def drop_partial_rows(self) -> None:
        """Removes what a kill or a full disk left of a row, so that appending can go on."""
        for name, columns in COLUMNS.items():
            data = (self.path / name).read_bytes()
            if not data.removeprefix(b"\xef\xbb\xbf").startswith(",".join(columns).encode()):
                raise InputError(
                    f"{self.path / name}, line 1: another program saved this file, so it cannot be resumed"
                )
            os.truncate(self.path / name, data.rfind(b"\n") + 1)

    def manifest(self) -> Manifest:
        if not (self.path / "manifest.json").is_file():
            raise InputError(f"{self.path} is not a run's folder: it has no manifest.json")
        data = self._json("manifest.json")
        found = data.get("format") if isinstance(data, dict) else None
        if isinstance(found, int) and found > FORMAT:
            raise InputError(
                f"{self.path / 'manifest.json'}: the run has format {found}, and this char2 reads up to {FORMAT}; "
                "update char2"
            )
        if found != FORMAT:
            raise InputError(f"{self.path / 'manifest.json'}: 'format' is missing or not valid")
        return self._record("manifest.json", Manifest, data)

    def declarations(self) -> Declarations:
        declared = self._record("declarations.json", Declarations, _in_full(self._json("declarations.json")))
        if [kernel.id for kernel in declared.kernels] != list(range(len(declared.kernels))):
            raise InputError(f"{self.path / 'declarations.json'}: the kernels are not numbered from 0 in order")
        return declared

    def _json(self, name: str) -> object:
        try:
            return json.loads(read_text(self.path / name, RECORD_LIMIT))
        except json.JSONDecodeError as error:
            raise InputError(f"{self.path / name}, line {error.lineno}: damaged: {error.msg}") from None
        except (RecursionError, ValueError):
            raise InputError(f"{self.path / name}: damaged: a value is too deep or too long") from None

    def _record(self, name: str, kind: type[_Record], data: object) -> _Record:
        try:
            return pydantic.TypeAdapter(kind).validate_python(data)
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"{self.path / name}, at {'.'.join(map(str, first['loc']))}: {first['msg']}") from None

    def _rows(self, name: str, kernels: int) -> Iterator[tuple[int, int, list[str]]]:
        """Line number, kernel and other fields of each row, in the order of COLUMNS whatever the file's."""
        sheet = read_sheet(self.path / name, RECORD_LIMIT)
        rows = sheet.rows()
        line, header = next(rows)
        header = [column.lower() for column in header]
        if lacking := [column for column in COLUMNS[name] if column not in header]:
            raise sheet.error(line, f"the header lacks the column '{lacking[0]}'")
        first, *places = (header.index(column) for column in COLUMNS[name])
        kernel = None
        for line, fields in rows:
            if fields[first] or kernel is None or name != "samples.csv":
                kernel = self._integer(name, line, "kernel", fields[first])
            if kernel >= kernels:
                raise sheet.error(line, f"declarations.json has no kernel {kernel}")
            yield line, kernel, [fields[place] for place in places]

    def _integer(self, name: str, line: int, column: str, text: str, least: int = 0) -> int:
        digits = text.removeprefix("-")
        if not (digits.isascii() and digits.isdigit() and len(digits) <= 18 and int(text) >= least):
            problem = f"{column} is '{shorten(text)}', not a whole number from {least} up in plain digits"
            raise InputError(f"{self.path / name}, line {line}: {problem}")
        return int(text)

    def samples(self, kernels: int, rounds: int) -> Iterator[list[int]]:
        name, columns = "samples.csv", COLUMNS["samples.csv"][1:]
        least = [LEAST.get(column, 0) for column in columns]
        row = [ABSENT]
        for line, kernel, fields in self._rows(name, kernels):
            above, row = row, [kernel]
            for column, text, lowest in zip(columns, fields, least, strict=True):
                if not text and column in HARDWARE_COUNTERS:
                    row.append(ABSENT)
                elif text or column == "ticks":
                    row.append(self._integer(name, line, column, text, lowest))
                elif above[0] == kernel:
                    row.append(above[len(row)])
                else:
                    problem = f"{column} is empty, and the row above is another kernel's; were the rows sorted?"
                    raise InputError(f"{self.path / name}, line {line}: {problem}")
            if row[2] >= rounds:
                raise InputError(f"{self.path / name}, line {line}: round {row[2]}, in a run of {rounds} rounds")
            yield row

    def counts(self, kernels: int) -> dict[int, dict[str, Count]]:
        found: dict[int, dict[str, Count]] = {}
        for line, kernel, (counter, cases, total, most) in self._rows("counts.csv", kernels):
            mean = self._integer("counts.csv", line, "total", total) / self._integer(
                "counts.csv", line, "cases", cases, 1
            )
            found.setdefault(kernel, {})[counter] = Count(mean, self._integer("counts.csv", line, "most", most))
        return found

    def outcomes(self, kernels: int) -> dict[int, Outcome]:
        """A kernel's last row counts: one that was verified can still crash while it is timed."""
        found = {}
        for line, kernel, (outcome, reason) in self._rows("outcomes.csv", kernels):
            if outcome not in ("verified", "skipped", "failed"):
                raise InputError(f"{self.path / 'outcomes.csv'}, line {line}: unknown outcome '{shorten(outcome)}'")
            found[kernel] = Outcome(outcome, reason)
        return found
