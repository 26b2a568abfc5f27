"""Usage: known_answers.py CURVE. Checks a new entry of curves.json, and writes impl/vectors/CURVE.txt for it.

The answers come from the plain-integer model, which shares no logic with the C. docs/extending.md has the whole recipe.
"""

import math
import random
import sys
from collections.abc import Iterator

from char2 import params, paths
from char2.errors import Char2Error, InputError
from char2.measure import model
from char2.measure.vectors import known_answers
from char2.params import Curve, Field

_RANDOM_CASES = 8


def _right_side(x: int, curve: Curve) -> int:
    return model.mul(model.sqr(x, curve.field), x ^ curve.a, curve.field) ^ curve.b


def _is_on_curve(x: int, y: int, curve: Curve) -> bool:
    return model.mul(y, y ^ x, curve.field) == _right_side(x, curve)


def fault(curve: Curve) -> str:
    """What is wrong with the curve's numbers, or nothing."""
    field, r = curve.field, curve.order
    if model.power_of_two(2, field.m, field) != 2:  # enough for a prime degree and an odd number of terms
        return "the polynomial is not irreducible"
    if curve.b == 0:
        return "b is zero, so the curve is singular"
    if not _is_on_curve(*curve.generator, curve):
        return "(gx, gy) is not on the curve; check poly, a, b, gx and gy"
    if any(pow(base, r - 1, r) != 1 for base in (2, 3, 5, 7, 11, 13)):
        return "the order is not prime"
    if model.times(r, curve.generator, curve):
        return "the order is not that of the generator"
    if abs(curve.cofactor * r - (1 << field.m) - 1) > math.isqrt(4 << field.m):
        return f"by Hasse's bound the cofactor is {((1 << field.m) + r // 2) // r}"
    return ""


def _half_trace(a: int, field: Field) -> int:
    total = 0
    for _ in range((field.m + 1) // 2):
        total, a = total ^ a, model.power_of_two(a, 2, field)
    return total


def _hex(*numbers: int) -> str:
    return " ".join(f"{number:x}" for number in numbers)


def field_lines(field: Field, rng: random.Random) -> Iterator[str]:
    elements = [1, 2, 1 << field.m - 1, (1 << field.m) - 1, *(rng.getrandbits(field.m) for _ in range(_RANDOM_CASES))]
    for a, b in zip(elements, reversed(elements), strict=True):
        yield f"mul {field.name} {_hex(a, b)} = {model.mul(a, b, field):x}"
        answers = {
            "sqr": model.sqr(a, field),
            "sqrt": model.power_of_two(a, field.m - 1, field),
            "inv": model.inv(a, field),
            "trace": model.trace(a, field),
            "halftrace": _half_trace(a, field),
        }
        yield from (f"{kind} {field.name} {a:x} = {answer:x}" for kind, answer in answers.items())


def _invalid_points(curve: Curve, rng: random.Random) -> list[tuple[int, int]]:
    """Off the curve, out of range, of order 2 and 2r, and others outside the subgroup."""
    field, (gx, gy) = curve.field, curve.generator
    of_order_2 = 0, model.power_of_two(curve.b, field.m - 1, field)
    points = [(0, 0), (gx, gy ^ 2), (gx ^ field.polynomial, gy), (gx, gy ^ field.polynomial), of_order_2]
    points += filter(None, [model.add(of_order_2, curve.generator, curve)])
    while len(points) < 6 + _RANDOM_CASES // 2:
        x = rng.getrandbits(field.m)
        y = model.mul(x, _half_trace(model.div(_right_side(x, curve), model.sqr(x, field), field), field), field)
        if _is_on_curve(x, y, curve) and model.times(curve.order, (x, y), curve):
            points.append((x, y))
    return [p for p in points if max(p) >> field.m or not _is_on_curve(*p, curve) or model.times(curve.order, p, curve)]


def curve_lines(curve: Curve, rng: random.Random) -> Iterator[str]:
    def answer(k: int, p: model.Point) -> str:
        product = model.times(k, p, curve)
        return _hex(*product) if product else "infinity"

    r, top = curve.order, 1 << 8 * curve.scalar_bytes
    scalars = [0, 1, 2, 3, r - 2, r - 1, r, r + 1, r // 2, r // 2 + 1, 1 << 64, top // 3, top - 1]
    scalars += [rng.randrange(r) for _ in range(_RANDOM_CASES)]
    points = model.walk(rng.randrange(1, r), curve.generator, lambda p, q: model.add(p, q, curve), len(scalars))
    for k, point in zip(scalars, points, strict=False):
        yield f"scalarmul {curve.name} {_hex(k, *point)} = {answer(k, point)}"
        yield f"basemul {curve.name} {k:x} = {answer(k, curve.generator)}"
    for point in _invalid_points(curve, rng):
        yield f"scalarmul {curve.name} {_hex(rng.randrange(1, r), *point)} = error"


def main(arguments: list[str]) -> None:
    if len(arguments) != 1 or not (curve := params.curves().get(params.curve_name(arguments[0]))):
        raise InputError("name one binary curve of impl/params/curves.json")
    if problem := fault(curve):
        raise InputError(f"{params.CURVES_FILE}, curve {curve.name}: {problem}")
    path, answered = paths.VECTORS / f"{curve.name}.txt", {vector.subject for vector in known_answers()}
    if curve.name in answered or path.exists():
        raise InputError(f"{curve.name} is sound, and {paths.VECTORS} has its answers; remove them to make new ones")
    rng = random.Random(curve.name)
    lines = [*(() if curve.field.name in answered else field_lines(curve.field, rng)), *curve_lines(curve, rng)]
    heading = "# Computed by scripts/known_answers.py, with the plain-integer model."
    path.write_text("\n".join([heading, *lines, ""]), encoding="utf-8")
    print(f"{curve.name} is sound. Wrote {len(lines)} known answers to {path}")


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except Char2Error as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
