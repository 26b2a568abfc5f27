"""Seeded operands. Kernels with the same operands on the same field or curve get the same cases."""

import random
from functools import cache, partial

from char2 import params
from char2.measure import model, prime
from char2.operations import NUMBERS
from char2.params import Curve, Field
from char2.variant import Kernel

Case = tuple[int, ...]


@cache
def _points(curve: Curve, seed: int, count: int) -> list[tuple[int, int]]:
    k = random.Random(f"{seed}/{curve.name}").getrandbits(48) + 2
    return model.walk(k, curve.generator, partial(model.add, curve=curve), count)


@cache
def _pool(
    operands: str, field: Field | None, curve: Curve | None, bits: int, seed: int, count: int, affine: bool
) -> list[Case]:
    rng = random.Random(f"{seed}/{operands}/{curve or field}")
    points = _points(curve, seed, count * 2) if curve and set(operands) & set("ALPTat") else []
    rng.shuffle(points := list(points))

    def numbers(letter: str) -> list[int]:
        if letter == "s" or not field:
            return [rng.getrandbits(bits)]
        if letter in "fX":
            return [rng.getrandbits(field.m) for _ in range(1 if letter == "f" else 5)]
        assert curve
        if letter == "k":
            return [rng.randrange(1, curve.order)]
        x, y = points.pop()
        if letter in "PTt":
            return model.to_projective((x, y), 1 if affine else rng.randrange(1, 1 << field.m), field)[
                : NUMBERS[letter]
            ]
        return [x, x ^ model.div(y, x, field) if letter == "L" else y]

    return [tuple(number for letter in operands for number in numbers(letter)) for _ in range(count)]


def random_cases(kernel: Kernel, seed: int, count: int) -> list[Case]:
    """So many of the runner's cases: for a bitsliced kernel, so many in each lane."""
    variant = kernel.variant
    if variant.curve in params.prime_curves():
        return prime.random_cases(kernel, seed, count)
    field, curve = params.fields().get(variant.field), params.curves().get(variant.curve)
    bits = variant.terms if kernel.operation.sliced else 8 * variant.number_bytes
    affine = variant.coordinates == "affine" and not kernel.operation.is_method
    cases = _pool(kernel.operation.operands, field, curve, bits, seed, count * kernel.lanes, affine)
    if variant.unit == "instructions":  # the second operand is odd, and fit to index a shuffle
        return [(*case[:-1], case[-1] & int("0f" * 16, 16) | 1) for case in cases]
    return cases


def _elements(kernel: Kernel) -> list[int]:
    """Extreme field elements; under LR2, partly reduced ones too."""
    m = kernel.variant.terms
    ones = (1 << m) - 1
    elements = [0, 1, ones, 1 << m - 1, ones // 3]
    if kernel.variant.reduction == "lr2":
        field = params.fields()[kernel.variant.field]
        full = (1 << 128 * field.limbs) - 1
        elements += [full, field.polynomial, full ^ ones, full ^ full >> 1]
    return elements


def _partly_reduced(case: Case, kernel: Kernel) -> Case:
    """The same elements, with every spare bit set."""
    field = params.fields()[kernel.variant.field]
    top = (1 << 128 * field.limbs) - (1 << field.m)
    return tuple(number ^ top ^ model.mod(top, field) for number in case)


def _exceptional_sums(kernel: Kernel) -> list[Case]:
    """Where either operand may be O, which is all zeros when it is affine."""
    curve, affine = params.curves()[kernel.variant.curve], kernel.variant.coordinates == "affine"
    g = curve.generator
    firsts = [model.to_projective(p, 1 if affine else 0x1234567, curve.field)[:3] for p in (g, model.negate(g))]
    firsts += [[0, 0, 0]] if affine else [[0, 0, 0], [5, 0, 0], [0, 7, 0]]
    seconds = [g, (0, 0)] if len(kernel.operation.operands) > 1 else [()]
    return [(*first, *second) for first in firsts for second in seconds]


def edge_cases(kernel: Kernel) -> list[Case]:
    """What random cases never meet: extreme elements and scalars, and the sums P + P, P - P and O + P."""
    operands, variant = kernel.operation.operands, kernel.variant
    if variant.unit == "prime":
        return prime.edge_cases(kernel)
    if operands[0] in "Tt":
        return _exceptional_sums(kernel)
    if set(operands) <= {"f", "s"}:
        elements = _elements(kernel)
        return [
            ((a, b, b, a) * 5)[: len(operands)] for a in elements for b in elements[: None if len(operands) > 1 else 1]
        ]
    if not variant.curve or kernel.operation.is_method:
        return []
    curve = params.curves()[variant.curve]
    if operands == "k":
        return [
            (k,) for k in (0, 1, 2, 3, 1 << 64, (1 << 100) - 1, curve.order // 2, curve.order // 3, curve.order - 1)
        ]
    g, field = curve.generator, curve.field
    firsts = [model.to_projective(p, 0x1234567, field) for p in (g, model.negate(g), None)]
    projective = [model.to_projective(p, 0x89AB, field) for p in (g, None)]
    seconds: dict[str, list[list[int]]] = {"P": [[]], "PA": [list(g)], "PP": projective}
    cases = [(*first, *second) for second in seconds.get(operands, []) for first in firsts]
    if variant.reduction == "lr2":
        cases += [_partly_reduced(case, kernel) for case in cases + random_cases(kernel, 0, 2)]
    return cases
