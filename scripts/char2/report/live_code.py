"""What is left of C text once a variant's constants have decided its choices.

A condition is true, false, or None if the constants do not decide it; then both of its arms stay.
"""

import operator
import re
from collections.abc import Iterator, Mapping, Sequence

Constants = Mapping[str, int | str]  # a text is the name of an enumerator
Tokens = Sequence[str]

_TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|\w+|->|&&|\|\||[<>=!]=|<<|>>|\S')
_DIRECTIVE = re.compile(r"#\s*(if|ifdef|ifndef|elif|else|endif)\b(.*)")
_ORDER = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_OPENING, _CLOSING = ("(", "[", "{"), (")", "]", "}")


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(text)


def _outermost(code: Tokens, start: int = 0) -> Iterator[int]:
    """The places from `start` on that lie in no further bracket, up to the bracket that closes around them."""
    depth = 0
    for at in range(start, len(code)):
        if depth == 0:
            yield at
        depth += (code[at] in _OPENING) - (code[at] in _CLOSING)
        if depth < 0:
            return


def _find(code: Tokens, start: int, *wanted: str) -> int:
    return next((at for at in _outermost(code, start) if code[at] in (*wanted, *_CLOSING)), len(code))


def _compared(left: str, sign: str, right: str, constants: Constants) -> bool | None:
    a, b = constants.get(left), int(right) if right.isdigit() else constants.get(right, right)
    if isinstance(a, int) and isinstance(b, int) and sign in _ORDER:
        return bool(_ORDER[sign](a, b))
    return (a == b) == (sign == "==") if type(a) is type(b) and sign in ("==", "!=") else None


def _truth(condition: Tokens, constants: Constants) -> bool | None:
    if _find(condition, 0, "?") < len(condition):
        return None
    for sign, decisive in (("||", True), ("&&", False)):
        if (at := _find(condition, 0, sign)) < len(condition):
            sides = {_truth(condition[:at], constants), _truth(condition[at + 1 :], constants)}
            return decisive if decisive in sides else None if None in sides else not decisive
    match condition:
        case [name] | ["!", name] if isinstance(value := constants.get(name), int):
            return bool(value) != (condition[0] == "!")
        case ["(", *inner, ")"] if _find(condition, 1) == len(condition) - 1:
            return _truth(inner, constants)
        case [left, sign, right]:
            return _compared(left, sign, right, constants)
    return None


def preprocessed(text: str, constants: Constants) -> str:
    """Without the arms of #if that are not compiled, but with every line in its place."""
    lines = []
    nest: list[tuple[bool, bool]] = []  # whether this arm may be compiled, and whether one up to it surely is
    for line in text.split("\n"):
        if directive := _DIRECTIVE.fullmatch(line):
            word = directive[1]
            settled = False if word.startswith("if") else nest.pop()[1]
            truth = _truth(tokens(directive[2]), constants) if word in ("if", "elif") else None
            if word != "endif":
                nest.append((not settled and truth is not False, settled or truth is True))
        lines.append(line if not directive and all(live for live, _ in nest) else "")
    return "\n".join(lines)


def _expression(code: Tokens, constants: Constants) -> list[str]:
    """Without the arms of ?: that are not taken."""
    if "?" not in code:
        return list(code)
    mark = code.index("?")
    start, depth = mark, 0
    while start and (depth or code[start - 1] not in (*_OPENING, ",", "=", ":", ";", "return")):
        start -= 1
        depth += (code[start] in _CLOSING) - (code[start] in _OPENING)
    colon = _find(code, mark + 1, ":", "?")
    truth = _truth(code[start:mark], constants)
    if truth is None or code[colon : colon + 1] != [":"]:
        return [*code[: mark + 1], *_expression(code[mark + 1 :], constants)]
    end = _find(code, colon + 1, ",", ";")
    taken = code[mark + 1 : colon] if truth else code[colon + 1 : end]
    return _expression([*code[:start], *taken, *code[end:]], constants)


def _statement(code: Tokens, at: int, constants: Constants) -> tuple[list[str], int, bool]:
    """What may run of the statement that starts there, where the next one starts, and whether it surely returns."""
    while at + 1 < len(code) and code[at].isupper() and code[at + 1] == "for":  # a hint such as UNROLL
        at += 1
    word = code[at] if at < len(code) else ""
    if word == "{":
        kept, returns, at = list[str](), False, at + 1
        while at < len(code) and code[at] != "}":
            part, at, leaves = _statement(code, at, constants)
            kept += [] if returns else part
            returns |= leaves
        return kept, at + 1, returns
    if word not in ("if", "for", "while"):
        end = next((i for i in _outermost(code, at) if code[i] in (";", "}")), len(code))
        return _expression(code[at : end + 1], constants), end + (code[end : end + 1] != ["}"]), word == "return"
    close = _find(code, at + 2)
    head = _expression(code[at : close + 1], constants)
    truth = _truth(code[at + 2 : close], constants) if word == "if" else None
    body, at, returns = _statement(code, close + 1, constants)
    other, other_returns = list[str](), False
    if word == "if" and code[at : at + 1] == ["else"]:
        other, at, other_returns = _statement(code, at + 1, constants)
    if truth is None:
        return [*head, *body, *other], at, returns and other_returns
    return ([*head, *body], at, returns) if truth else (other, at, other_returns)


def live(block: Tokens, constants: Constants) -> list[str]:
    """The tokens of a function's body that may run."""
    return _statement(block, 0, constants)[0]
