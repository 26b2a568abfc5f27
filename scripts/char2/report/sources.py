"""The C functions behind a kernel, found by following names from its entry in a unit's descriptor."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

from char2 import evp, params, paths, strategy
from char2.codegen import bitslice, config, curve, field
from char2.errors import InputError
from char2.records import KernelRecord
from char2.report.live_code import Constants, live, preprocessed, tokens
from char2.variant import Variant

_FUNCTION = re.compile(r"^(?=\w)[^\n(;=]*?(\w+)\(((?:(?!\)\n)[^;{}])*)\)\n(\{.*?^\})", re.MULTILINE | re.DOTALL)
_MACRO = re.compile(r"^#define (\w+)\((.*?)\)((?:.*\\\n)*.*)", re.MULTILINE)
_BY_MACRO = re.compile(r"^([A-Z_]+)\((\w+),(.*?)\)$", re.MULTILINE | re.DOTALL)  # such as OPERATION(run_mul, mul, ...)
_COMMENT = re.compile(r"/\*.*?\*/|__attribute__\(\(\w+\)\)", re.DOTALL)
_POOLS = [f"openssl/{name}.c" for name in ("pool", "backend", "convert", "secrets")]
_LINKED = {
    "units/library.c": ["lib/dispatch.c", "lib/engine.c"],
    "lib/dispatch.c": ["lib/engine.c"],
    "openssl/provider_generate.c": ["openssl/provider_key.c", *_POOLS],
    "openssl/provider_signature.c": _POOLS,
    "openssl/engine.c": _POOLS,
}
# OpenSSL calls an adapter, and a pool its back end, through pointers. These are the files and functions behind them.
_ADAPTERS = {
    ("provider", "keygen"): ("openssl/provider_generate.c", "generation_run"),
    ("provider", "sign"): ("openssl/provider_signature.c", "sign"),
    ("engine", "keygen"): ("openssl/engine.c", "generate"),
    ("engine", "sign"): ("openssl/engine.c", "sign"),
}
_BACKENDS = {
    "bitsliced": ("slice_curve", "openssl/slicer.c", "run"),
    "fast": ("library", "lib/dispatch.c", "char2_mul_base_batch"),
}
# libchar2 reaches the function engine_X through a pointer named X.
_THROUGH_ENGINE = re.compile(r"->(?=mul\w*\()")
_NO_TYPE = ("return", "else")  # after any other word, a name is being declared
_BY_LEVEL = ("LIMB_LANES", "ISA_CLMUL", "ISA_SHUFFLE")  # as a back end, libchar2 chooses its level as it runs
_Choices = tuple[tuple[str, int | str], ...]


@dataclass(frozen=True)
class Definition:
    file: str  # under impl/c
    line: int
    name: str
    parameters: str
    body: str


@cache
def _text(file: str) -> str:
    """Without comments or attributes, but with every line in its place. A generated header has no text here."""
    path = paths.C_SOURCES / file
    text = path.read_text(encoding="utf-8") if path.is_file() else ""
    return _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)


@cache
def _parsed(file: str, text: str) -> list[Definition]:
    def line(match: re.Match[str]) -> int:
        return text.count("\n", 0, match.start(1)) + 1

    return [
        *(Definition(file, line(m), m[1], m[2], m[3]) for m in _FUNCTION.finditer(text)),
        *(Definition(file, line(m), m[1], m[2], m[3]) for m in _MACRO.finditer(text) if m[1].isupper()),
        *(Definition(file, line(m), m[2], "", f"{m[1]}({m[3]})") for m in _BY_MACRO.finditer(text)),
    ]


def definitions(file: str) -> list[Definition]:
    """Those of one file, in every variant."""
    return _parsed(file, _text(file))


@cache
def _definitions(unit: str, choices: _Choices) -> dict[str, list[Definition]]:
    files, found = [unit, *_LINKED.get(unit, [])], dict[str, list[Definition]]()
    for file in files:
        text = preprocessed(_text(file), dict(choices)) if "#if" in _text(file) else _text(file)
        files += [name for name in re.findall(r'#include "(.*)"', text) if name not in files]
        for definition in _parsed(file, text):
            found.setdefault(definition.name, []).append(definition)
    return found


@cache
def _tokens(definition: Definition) -> list[str]:
    return tokens(_THROUGH_ENGINE.sub(" engine_", definition.body))


@cache
def _uses(definition: Definition, choices: _Choices) -> list[str]:
    """The names in its live code, but for members, parameters and local variables."""
    body = _tokens(definition)
    code = live(body, dict(choices)) if body[:1] == ["{"] else body
    local = {*tokens(definition.parameters), *(b for a, b in pairwise(body) if a.isidentifier() and a not in _NO_TYPE)}
    names = (b for a, b in pairwise(["", *code]) if b.isidentifier() and a not in (".", "->"))
    return [name for name in dict.fromkeys(names) if name not in local]


@cache
def _generated_constants(variant: Variant) -> dict[str, int | str]:
    headers = [config.config(variant)]
    if variant.field and variant.unit in ("field", "curve"):
        headers.append(field.constants(params.fields()[variant.field]))
    if binary := params.curves().get(variant.curve):
        headers.append(curve.curve_constants(binary))
        headers += [bitslice.constants(variant)] if variant.unit == "slice_curve" else []
    found = re.findall(r"^#define (\w+) (\w+)$", "\n".join(headers), re.MULTILINE)
    constants = {name: int(value) if value.isdigit() else value for name, value in found}
    return constants | ({"COFACTOR": binary.cofactor} if binary else {})


def _constants(kernel: KernelRecord, variant: Variant) -> dict[str, int | str]:
    """Those of the generated headers, and the arguments that are fixed for a kernel."""
    constants = _generated_constants(variant) | {
        "USER_MULTIPLIER": int(variant.multiplier.endswith("user")),
        "frobenius": int(kernel.op.endswith("frobenius")),
    }
    return constants | ({"w": kernel.w} if variant.unit == "curve" and kernel.w else {})


def _named_in(text: str, constants: Constants) -> _Choices:
    """Only those matter to it, so that most variants share what is cached."""
    return tuple(item for item in constants.items() if item[0] in text)


def _follow(unit: str, roots: list[str], constants: Constants, unused: set[str]) -> Iterator[Definition | str]:
    waiting, seen = deque(roots), set(unused)
    known = _definitions(unit, tuple((name, value) for name, value in constants.items() if name.isupper()))
    while waiting:
        if (name := waiting.popleft()) not in seen:
            seen.add(name)
            yield from known.get(name, [name])
            for definition in known.get(name, ()):
                waiting += _uses(definition, _named_in(definition.body, constants))


def reached(kernel: KernelRecord) -> list[Definition | str]:
    """The functions that a kernel may run, the nearest first. What is generated or not ours is only a name."""
    try:
        variant = Variant(**kernel.variant)  # type: ignore[arg-type]
        constants = _constants(kernel, variant)
        ways = {multiplier.way for multiplier in strategy.parse(variant.strategy)} if variant.strategy else {3, 4}
    except (InputError, LookupError, TypeError, AttributeError):  # a variant that these sources do not have
        return []
    unit = f"units/{variant.unit}.c"
    entry = re.search(rf'\.name = "{re.escape(kernel.op)}",([^}}]*)', _text(unit))
    if variant.external or not entry:
        return []
    found = [*_follow(unit, re.findall(r"\w+", entry[1]), constants, {f"way{n}" for n in {3, 4} - ways})]
    adapter = _ADAPTERS.get((variant.adapter, "keygen" if kernel.op == "evp-keygen" else "sign"))
    if adapter and variant.backend in _BACKENDS and variant.curve in evp.served_curves():
        found += _follow(adapter[0], [adapter[1]], {}, set())
        like, file, root = _BACKENDS[variant.backend]
        constants = _constants(kernel, replace(variant, unit=like, field=params.curves()[variant.curve].field.name))
        found += _follow(file, [root], {k: v for k, v in constants.items() if k not in _BY_LEVEL}, set())
    return found


def sources(kernel: KernelRecord) -> list[Definition]:
    """For each file but those of the base layer, the first function that is reached in it; the nearest come first."""
    first: dict[str, Definition] = {}
    for found in reached(kernel):
        if isinstance(found, Definition) and not found.file.startswith("base/"):
            first.setdefault(found.file, found)
    return list(first.values())
