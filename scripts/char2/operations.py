"""The operations that the C units export: the shape of their cases, and where they apply.

Operands and results are spelled one letter each, and each is so many numbers of the variant's width:
    f  field element (1)          k  scalar (1)                  v  any bits (1)
    A  affine point (2)           L  point as (x, lambda) (2)    W  unreduced product (2)
    P  projective point (4)       X  ladder pair and x (5)       D  digits (10)
    T  point as (X, Y, Z) (3)

A bitsliced operation takes one case in each lane. A number that it takes or gives as slices is one of these:
    s  field element or polynomial of n terms                    S  unreduced product
    a  affine point (2)                                          t  point as (X, Y, Z) (3)
"""

from dataclasses import dataclass
from typing import Literal

NUMBERS = {"f": 1, "k": 1, "v": 1, "A": 2, "L": 2, "W": 2, "P": 4, "X": 5, "D": 10, "s": 1, "S": 1}
NUMBERS |= {"T": 3, "a": 2, "t": 3}


@dataclass(frozen=True)
class Operation:
    unit: str
    operands: str
    results: str
    cases: int  # in one batch
    chains: bool = False  # whether it can run as a dependent chain, as well as in streams
    varies: bool = False  # whether its branches depend on the data, so that no case may be timed twice
    threads: int = 1
    needs: Literal["", "koblitz", "halvable"] = ""
    widths: range = range(0)  # the values of w
    long: bool = False  # whether one case takes so long that a round has one batch of it
    batched: bool = False  # whether its cases share work, so that they are verified and counted together
    splits: bool = False  # whether it takes an n

    @property
    def sliced(self) -> bool:
        return self.unit.startswith("slice_")

    @property
    def is_method(self) -> bool:
        return self.operands == "kA"

    @property
    def is_fixed_base(self) -> bool:
        return (self.operands, self.results) == ("k", "A")

    @property
    def validates(self) -> bool:
        return self.operands == "A"


_NAF, _TAU_NAF = range(2, 9), range(2, 6)


def _field(operands: str, results: str = "f") -> Operation:
    return Operation("field", operands, results, 64, chains=True)


def _point(operands: str, results: str, needs: Literal["", "koblitz", "halvable"] = "") -> Operation:
    return Operation("curve", operands, results, 16, chains=True, needs=needs)


def _method(needs: Literal["", "koblitz", "halvable"], threads: int = 1, splits: bool = False) -> Operation:
    widths = _TAU_NAF if needs == "koblitz" else _NAF
    return Operation("curve", "kA", "A", 16, varies=True, threads=threads, needs=needs, widths=widths, splits=splits)


_WINDOW = range(1, 6)
_INSTRUCTION = Operation("instructions", "v" * 13, "v" * 12, 1, chains=True)
INSTRUCTIONS_PER_CASE = 96

OPERATIONS = {
    "product": Operation("poly", "ff", "W", 32),
    "product-abac": Operation("poly", "fff", "WW", 32),
    "product-abpcd": Operation("poly", "ffff", "W", 32),
    "copy": _field("f"),
    "mul": _field("ff"),
    "abac": Operation("field", "fff", "ff", 32, chains=True),
    "abpcd": Operation("field", "ffff", "f", 32, chains=True),
    "sqr": _field("f"),
    "sqrt": _field("f"),
    "trace": Operation("field", "f", "f", 64),
    "halftrace": _field("f"),
    "halftrace-printed": _field("f"),
    "multisqr": _field("f"),
    "inv": _field("ff"),
    "inv-masked": Operation("field", "ff", "f", 16, chains=True),
    "inv-euclid": Operation("field", "ff", "f", 16, chains=True, varies=True),
    "double": _point("P", "P"),
    "add-mixed": _point("PA", "P"),
    "add-general": _point("PP", "P"),
    "halve": Operation("curve", "L", "L", 64, chains=True, needs="halvable"),
    "tau": _point("P", "P", "koblitz"),
    "tau-inverse": _point("P", "P", "koblitz"),
    "ladder-step": _point("X", "ffff"),
    "validate": Operation("curve", "A", "f", 1),
    "wnaf": Operation("curve", "k", "D", 64, varies=True, widths=_NAF),
    "wtnaf": Operation("curve", "k", "D", 32, varies=True, needs="koblitz", widths=_TAU_NAF),
    "power-of-2": Operation("curve", "k", "k", 64, splits=True),
    "double-and-add": _method(""),
    "halve-and-add": _method("halvable"),
    "double-halve": _method("halvable", threads=2, splits=True),
    "pipeline": _method("", threads=2),
    "ladder": Operation("curve", "kA", "A", 4),
    "tau-and-add": _method("koblitz"),
    "tau-right-to-left": _method("koblitz"),
    "tau-tau": _method("koblitz", threads=2),
    "tau-inverse-parallel": _method("koblitz", threads=2, splits=True),
    "slice-product": Operation("slice_poly", "ss", "S", 1),
    "slice-mul": Operation("slice_field", "ss", "s", 1),
    "slice-sqr": Operation("slice_field", "s", "s", 1),
    "slice-inv": Operation("slice_field", "s", "s", 1),
    "slice-in": Operation("slice_field", "f", "s", 1),
    "slice-out": Operation("slice_field", "s", "f", 1),
    "slice-keygen": Operation("slice_curve", "k", "A", 1, long=True),
    "slice-sum": Operation("slice_point", "ss", "s", 1),
    **{f"slice-cmov{s}": Operation("slice_point", "s" * (s + 1), "s", 1) for s in (2, 4, 16)},
    "slice-double": Operation("slice_point", "t", "t", 1),
    "slice-add": Operation("slice_point", "ta", "t", 1),
    "slice-window": Operation("slice_point", "kA", "A", 1, widths=_WINDOW, long=True),
    "slice-frobenius": Operation("slice_point", "kA", "A", 1, widths=_WINDOW, long=True),
    "word-sum": Operation("wordwise", "ff", "f", 64),
    "word-mul": Operation("wordwise", "ff", "f", 64),
    "word-sqr": Operation("wordwise", "f", "f", 64),
    "word-inv": Operation("wordwise", "f", "f", 16, varies=True),
    "word-double": Operation("wordwise", "T", "T", 16, varies=True),
    "word-add": Operation("wordwise", "TA", "T", 16, varies=True),
    "word-window": Operation("wordwise", "kA", "A", 4, varies=True, widths=_WINDOW),
    "word-frobenius": Operation("wordwise", "kA", "A", 4, varies=True, widths=_WINDOW),
    "word-tau-naf": Operation("wordwise", "kA", "A", 4, varies=True, widths=range(4, 6)),
    "prime-step": Operation("prime", "ffffff", "fff", 16, chains=True),
    "prime-inv": Operation("prime", "f", "f", 16, varies=True),
    "prime-double": Operation("prime", "P", "P", 16, chains=True),
    "prime-add": Operation("prime", "PA", "P", 16, chains=True),
    "prime-validate": Operation("prime", "A", "f", 1),
    "prime-window": Operation("prime", "kA", "A", 4, varies=True, widths=range(2, 7)),
    "openssl-p256": Operation("openssl", "kA", "A", 4),
    **dict.fromkeys(("clmul", "shuffle", "xor", "shift", "align", "multiply"), _INSTRUCTION),
    "round-trip": Operation("instructions", "v", "v", 1, threads=2),
    "kp": Operation("library", "kA", "A", 4, varies=True),  # a peer may take variable time
    "kg": Operation("library", "k", "A", 8, varies=True),
    "kg-batch": Operation("library", "k", "A", 256, batched=True),
    "openssl-kp": Operation("openssl_curve", "kA", "A", 1, long=True),
    "openssl-kg": Operation("openssl_curve", "k", "A", 1, long=True),
    "x25519": Operation("openssl", "vv", "v", 4),
    **dict.fromkeys(("evp-keygen", "evp-sign", "evp-sign-calls"), Operation("evp", "vv", "v", 1)),
}

# The names in base/count.h. A counter alone is its sum over all phases.
_PHASES = ("main", "precompute", "postcompute", "inversion", "table", "accumulate", "shift", "map", "mask")
_OPS = (
    *("wxor", "wshift", "wand", "mul64", "M", "Mshort", "S", "R", "I", "sqrt", "halftrace", "multisqr"),
    *("addition", "step", "doubling", "lanestep", "idle", "xor", "and", "or"),
)
COUNTERS = (*_OPS, *(f"{phase}.{op}" for phase in _PHASES for op in _OPS))
