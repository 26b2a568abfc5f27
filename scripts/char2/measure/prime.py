"""P-256 on plain integers, and the cases and laws of the kernels that work on it."""

import random
from functools import cache, partial

from char2 import params
from char2.measure.model import Point, double_and_add, walk
from char2.params import PrimeCurve
from char2.variant import PRIME_WORD_BITS, PRIME_WORDS, Kernel, Variant

Case = tuple[int, ...]
_MULTIPLIERS = 3  # that a case of `prime-step` has operands for


def negate(p: Point, curve: PrimeCurve) -> Point:
    return p and (p[0], -p[1] % curve.p)


def add(p: Point, q: Point, curve: PrimeCurve) -> Point:
    if p is None or q is None:
        return p or q
    if p == negate(q, curve):
        return None
    (x1, y1), (x2, y2) = p, q
    rise, run = (3 * x1 * x1 + curve.a, 2 * y1) if p == q else (y2 - y1, x2 - x1)
    slope = rise * pow(run, -1, curve.p)
    x3 = (slope * slope - x1 - x2) % curve.p
    return x3, (slope * (x1 - x3) - y1) % curve.p


def times(k: int, p: Point, curve: PrimeCurve) -> Point:
    return double_and_add(k, p, partial(add, curve=curve))


def _curve(variant: Variant) -> PrimeCurve:
    return params.prime_curves()[variant.curve]


def _bound(curve: PrimeCurve) -> int:
    """Every element that a kernel holds is below this."""
    return curve.p * 201 // 100


def in_words(value: int) -> int:
    """The number whose 64-bit words are the value's digits in the kernels' radix."""
    return sum((value >> PRIME_WORD_BITS * i) % (1 << PRIME_WORD_BITS) << 64 * i for i in range(PRIME_WORDS))


def _held(residue: int, variant: Variant, multiple: int) -> int:
    p = _curve(variant).p
    return in_words((residue << variant.montgomery_bits) % p + multiple * p)


def _residue(number: int, variant: Variant) -> int | None:
    """What a held element stands for, or None if it breaks the bounds of prime/element.h."""
    curve = _curve(variant)
    value = sum((number >> 64 * i) % (1 << 64) << PRIME_WORD_BITS * i for i in range(PRIME_WORDS))
    in_bounds = in_words(value) == number and value < _bound(curve)
    return value * pow(2, -variant.montgomery_bits, curve.p) % curve.p if in_bounds else None


def _jacobian(p: Point, z: int) -> list[int]:
    return [p[0] * z**2, p[1] * z**3, z, z**2] if p else [z**2, z**3, 0, 0]


@cache
def _points(curve: PrimeCurve, seed: int, count: int) -> list[tuple[int, int]]:
    return walk(random.Random(seed).getrandbits(48) + 2, curve.generator, partial(add, curve=curve), count)


def random_cases(kernel: Kernel, seed: int, count: int) -> list[Case]:
    """Every schedule, and OpenSSL, gets the same scalars and points."""
    variant, operands = kernel.variant, kernel.operation.operands
    curve, rng = _curve(variant), random.Random(f"{seed}/{operands}")
    points = rng.sample(_points(curve, seed, 2 * count), 2 * count)

    def numbers(letter: str) -> list[int]:
        if letter == "k":
            return [rng.randrange(1, curve.order)]
        if letter == "f":
            return [in_words(rng.randrange(_bound(curve)))]
        if operands in ("kA", "A"):
            return list(points.pop())
        residues = _jacobian(points.pop(), rng.randrange(1, curve.p)) if letter == "P" else points.pop()
        return [_held(residue, variant, rng.randrange(2)) for residue in residues]

    return [tuple(number for letter in operands for number in numbers(letter)) for _ in range(count)]


def edge_cases(kernel: Kernel) -> list[Case]:
    """The largest words and values, every form of zero, and the sums P + P, P - P and O + P."""
    variant, operands = kernel.variant, kernel.operation.operands
    curve = _curve(variant)
    if operands[0] == "f":
        extremes = [in_words(v) for v in (0, 1, curve.p - 1, curve.p, 2 * curve.p, (1 << 257) - 1, _bound(curve) - 1)]
        return list(dict.fromkeys((a, b, a, b, b, a)[: len(operands)] for a in extremes for b in extremes))
    g = curve.generator
    return [
        tuple(_held(residue, variant, multiple) for residue in (*_jacobian(p, 0x1234567), *g * (operands == "PA")))
        for p in (g, negate(g, curve), None)
        for multiple in (0, 1)
    ]


def is_right(kernel: Kernel, operands: Case, results: Case) -> bool:
    variant = kernel.variant
    curve, p = _curve(variant), _curve(variant).p
    used = variant.multipliers if kernel.op == "prime-step" else 4 if variant.multipliers == 3 else 3
    given, got = ([r for n in ns if (r := _residue(n, variant)) is not None] for ns in (operands, results[:used]))
    if len(got) < len(results[:used]):
        return False
    if kernel.op == "prime-step":
        return got == [given[i] * given[_MULTIPLIERS + i] % p for i in range(used)]
    if kernel.op == "prime-inv":
        return got == [pow(given[0], p - 2, p)]
    first, result = ((n[0] * pow(n[2], -2, p) % p, n[1] * pow(n[2], -3, p) % p) if n[2] else None for n in (given, got))
    second = (given[-2], given[-1]) if kernel.op == "prime-add" else first
    return result == add(first, second, curve) and got[3:] in ([], [got[2] ** 2 % p])
