"""Reads the TOML of drivers and claims: typed keys, `each` and `items` for repetition, and {variables} in text."""

import itertools
import re
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Union

import pydantic

from char2.core.errors import InputError, shorten, unknown
from char2.core.textfile import LINE_LIMIT, MATHEMATICS, read_text

Keys = Mapping[str, Any]  # each key's type, for pydantic
ENTRY_LIMIT = 10_000
_NESTING = 9
_DEEPEST = 32
_LONG_KEY = re.compile(rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{_DEEPEST}}}""")
_VARIABLE = re.compile(rf"{MATHEMATICS.pattern}|\{{(?P<name>[A-Za-z_]\w*)\}}")  # a formula keeps its braces
_KINDS = {
    "string_type": "text in quotes",
    "int_type": "a whole number",
    "float_type": "a number",
    "bool_type": "true or false",
    "list_type": "a [list]",
    "dict_type": "a table",
    "too_short": "a list that is not empty",
}
TABLES = pydantic.conlist(dict, min_length=1)
_REPETITION: Keys = {
    "each": (dict[str, pydantic.conlist(Any, min_length=1)], TABLES),  # type: ignore[misc]
    "items": TABLES,
    "let": dict,
}


@dataclass(frozen=True)
class Entry:
    """An entry has keys, and variables that their text may use. Of two merged entries, the later one wins."""

    where: str
    keys: dict[str, Any] = field(default_factory=dict)
    variables: dict[str, Any] = field(default_factory=dict)

    def __or__(self, other: "Entry") -> "Entry":
        return Entry(other.where, self.keys | other.keys, self.variables | other.variables)

    def fill(self, text: str) -> str:
        known, room = self.keys | self.variables, LINE_LIMIT
        too_long = f"{self.where}: a variable names itself, or its text grows beyond {LINE_LIMIT} characters"

        def value(match: re.Match[str]) -> str:
            nonlocal room
            if not (name := match["name"]):
                return match[0]
            if name not in known:
                hint = r". Mathematics goes between \( and \), in 'single quotes'" if {"$", "\\"} & set(text) else ""
                raise InputError(f"{unknown('variable', name, known, self.where)}{hint}")
            if (room := room - len(str(known[name]))) < 0:
                raise InputError(too_long)
            return str(known[name])

        for _ in range(_NESTING):
            if not any(match["name"] for match in _VARIABLE.finditer(text)):
                return text
            text = _VARIABLE.sub(value, text)
        raise InputError(f"{self.where}: a variable names itself, or variables are nested over {_NESTING - 1} deep")

    def get(self, key: str, default: Any = None) -> Any:
        value = self.keys.get(key, default)
        if isinstance(value, list):
            return [self.fill(item) if isinstance(item, str) else item for item in value]
        return self.fill(value) if isinstance(value, str) else value

    def need(self, key: str) -> Any:
        if key not in self.keys:
            raise InputError(f"{self.where}: '{key}' is missing")
        return self.get(key)

    def texts(self, key: str, default: list[str]) -> list[str]:
        value = self.get(key, default)
        return value if isinstance(value, list) else [value]

    def choices(self, key: str, valid: Collection[str], default: list[str]) -> list[str]:
        for text in (texts := self.texts(key, default)):
            if text not in valid:
                raise unknown(f"value of '{key}':", text, valid, self.where)
        return texts

    def name(self, key: str = "id") -> str:
        """Returns an id that is safe as a part of a file's name."""
        name: str = self.need(key)
        if not re.fullmatch(r"[A-Za-z0-9][\w.+-]{0,79}", name, re.ASCII):
            raise InputError(f"{self.where}: the {key} '{name}' may only have letters, digits and . _ + -")
        return name


def _check_numbers(value: object, path: Path, key: str = "") -> None:
    """TOML's integers have 64 bits, but the reader takes any, and some are too long even to print."""
    if isinstance(value, dict):
        for name, item in value.items():
            _check_numbers(item, path, name)
    elif isinstance(value, list):
        for item in value:
            _check_numbers(item, path, key)
    elif isinstance(value, int) and not -(2**63) <= value < 2**63:
        raise InputError(f"{path}: '{shorten(key)}' has a whole number beyond TOML's limit of 64 bits")


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    if long_key := _LONG_KEY.search(text):  # the reader's memory grows with the square of its parts
        line = text.count("\n", 0, long_key.start()) + 1
        raise InputError(f"{path}, line {line}: a key is nested beyond the limit of {_DEEPEST}")
    try:
        found = tomllib.loads(text)
        _check_numbers(found, path)
        return found
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None
    except (RecursionError, ValueError):
        raise InputError(f"{path}: a value is too deep or too long") from None


@cache
def _adapter(kind: Any) -> pydantic.TypeAdapter[Any]:
    return pydantic.TypeAdapter(Union[kind])  # noqa: UP007 (a tuple stands for any of its types)


def checked(table: dict[str, Any], keys: Keys, where: str) -> dict[str, Any]:
    for key, value in table.items():
        if key not in keys:
            raise unknown("key", key, keys, where)
        try:
            _adapter(keys[key]).validate_python(value, strict=True)
        except pydantic.ValidationError as error:
            depth = max(len(each["loc"]) for each in error.errors())
            deepest = (each for each in error.errors() if len(each["loc"]) == depth)
            wanted = dict.fromkeys(_KINDS.get(e["type"], e["msg"].removeprefix("Input should be ")) for e in deepest)
            part = "each entry of " if depth > (1 if isinstance(keys[key], tuple) else 0) else ""
            raise InputError(f"{where}: {part}'{key}' must be {' or '.join(wanted)}") from None
    return dict(table)


def expand(tables: list[dict[str, Any]], keys: Keys, where: str, parent: Entry | None = None) -> list[Entry]:
    """Returns one entry for each table and binding. A table with `items` stands for those, which inherit its keys.

    `each` is a list of bindings, or a table of lists whose every combination is taken.
    """
    if where.count(", item ") >= _DEEPEST:
        raise InputError(f"{where.partition(', item ')[0]}: items are nested beyond the limit of {_DEEPEST}")
    entries: list[Entry] = []
    for number, table in enumerate(tables, 1):
        here = f"{where} {number}"
        own = checked(table, {**keys, **_REPETITION}, here)
        items, each, let = own.pop("items", None), own.pop("each", [{}]), own.pop("let", {})
        if isinstance(each, dict):
            each = map(dict, itertools.product(*([(key, value) for value in values] for key, values in each.items())))
        for binding in each:
            bound = checked({key: value for key, value in binding.items() if key in keys}, keys, here)
            lost = [key for key in binding if key in let or (key in own and f"{{{key}}}" not in str(own[key]))]
            if lost:
                raise InputError(f"{here}: '{lost[0]}' is set twice, and one value would be lost")
            entry = (parent or Entry(here)) | Entry(here, bound | own, let | binding)
            entries += [entry] if items is None else expand(items, keys, f"{here}, item", entry)
            if len(entries) > ENTRY_LIMIT:
                raise InputError(f"{here}: more than the limit of {ENTRY_LIMIT} entries")
    return entries
