"""Puts vector files to every implementation that can answer them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from char2 import isa, params
from char2.build.cache import Built
from char2.build.library import DISPATCHED
from char2.declare.catalog import declare
from char2.declare.kernels import Target, kernel_of
from char2.measure.bench import Bench
from char2.measure.questions import ANSWERS, vector_questions
from char2.measure.runner import KernelError
from char2.measure.vectors import Vector
from char2.measure.verify import wrong_answers
from char2.operations import OPERATIONS
from char2.variant import CHOICES, Kernel, Variant, unsuitable, usual_addition

_WIDEST_CHECKED = 6


@dataclass
class Result:
    variant: Variant
    passed: int = 0
    failures: list[str] = field(default_factory=list)
    skipped: str = ""


def _bits(variant: Variant) -> int:
    return params.fields()[variant.field].m if variant.field else params.prime_curves()[variant.curve].p.bit_length()


def implementations(target: Target) -> list[Variant]:
    """Every variant that a table times, and one for each multiplier in each field, and for each curve."""
    level = target.isa or isa.counterpart("pclmul", target.architecture)
    base = Variant("field", isa=level, compiler=target.compilers[0])
    variants = [
        replace(base, field=name, multiplier=m) for name in params.curve_fields() for m in CHOICES["multiplier"]
    ]
    for curve in params.curves().values():
        addition = usual_addition(curve)
        variants.append(replace(base, unit="curve", field=curve.field.name, curve=curve.name, addition=addition))
        levels = [target.isa] if target.isa else DISPATCHED[target.architecture]
        variants += [replace(base, unit="library", field=curve.field.name, curve=curve.name, isa=i) for i in levels]
    for record in declare([], target).kernels:
        variant = kernel_of(record).variant
        if not (variant.field or variant.unit == "prime") or not variant.compiler or variant.copy or variant.is_foreign:
            continue
        if record.timed or variant.on_plain_words:
            variants.append(replace(variant, flavour="timed"))
        elif variant.limb_bits == 64:
            variants.append(replace(variant, isa=level, flavour="timed"))
    return sorted({variant.essential() for variant in variants}, key=lambda v: (_bits(v), str(v)))


def answering_kernels(variant: Variant) -> list[Kernel]:
    """The variant's operations that vectors speak of, at each width."""
    half = _bits(variant) // 2
    kernels = [
        Kernel(variant, op, w=w, n=half * operation.splits)
        for op, operation in OPERATIONS.items()
        if operation.unit == variant.unit and (op in ANSWERS or operation.validates or operation.is_method)
        for w in operation.widths or [0]
        if w <= _WIDEST_CHECKED
    ]
    return [kernel for kernel in kernels if not unsuitable(kernel)]


def _check_variant(bench: Bench, variant: Variant, built: Built, vectors: list[Vector]) -> Result:
    result = Result(variant)
    if not built.path:
        result.failures.append(f"it does not compile:\n{built.log}")
        return result
    for kernel in answering_kernels(variant):
        if questions := vector_questions(kernel, vectors):
            name = str(kernel).partition(" on ")[0]
            try:
                wrong = wrong_answers(bench.runner, kernel, built.path, questions)
            except KernelError as error:
                result.failures.append(f"{name}: {error}\n{error.log}".strip())
            else:
                result.passed += len(questions) - len(wrong)
                result.failures += [f"{name}: {text}" for text in wrong]
    return result


def check(
    bench: Bench, variants: Sequence[Variant], vectors: Sequence[Vector], progress: Callable[[int, int], None]
) -> tuple[Iterator[Result], list[Vector]]:
    """A result for each variant that some vector is about, and the vectors that none can answer."""
    by_subject = defaultdict(list)
    for vector in vectors:
        by_subject[vector.subject].append(vector)
    asked, answered = {}, set()
    for variant in variants:
        about = by_subject[variant.curve or variant.field]
        one_of_each = {kernel.op: kernel for kernel in answering_kernels(variant)}
        places = {q.where for kernel in one_of_each.values() for q in vector_questions(kernel, about)}
        if places:
            asked[variant] = about
            answered |= set() if bench.lacks(variant.isa) else places
    built = bench.builder.build((variant for variant in asked if not bench.lacks(variant.isa)), progress)
    results = (
        _check_variant(bench, v, built[v], about) if v in built else Result(v, skipped=bench.lacks(v.isa))
        for v, about in asked.items()
    )
    return results, [vector for vector in vectors if vector.where not in answered]
