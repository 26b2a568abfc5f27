"""Runs the papers' code on a user's functions, or on ours behind the same interface, for `char2 try`."""

from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from random import Random
from typing import Any, ClassVar, Self

from char2.build.cache import BuildCache, Step
from char2.build.user_code import FOLDER, Code, Source
from char2.codegen import headers
from char2.core import params
from char2.core.isa import LEVELS, NATIVE
from char2.store.runfolder import PROBE
from char2.units import specs
from char2.units.curve import Curve, halvable, koblitz
from char2.units.field import HALF_TRACE, ROOT
from char2.units.kernel import Batch, Command, Kernel, Operation
from char2.units.multiples import MULTIPLE
from char2.units.operands import AFFINE, ELEMENT, SCALAR, Case
from char2.units.variant import Variant

FIELD_FUNCTIONS = ("mul", "sqr", "sqrt", "inv", "halftrace")  # in the order of impl/c/user/check.c
FUNCTIONS = (*FIELD_FUNCTIONS, "kp")
WIDTH = 4
_CHAIN = 1024


@dataclass(frozen=True)
class _Calling(Operation):
    _: KW_ONLY
    uses: tuple[str, ...]  # the functions that it calls


@dataclass(frozen=True)
class _FieldOp(_Calling):
    """No operand is timed twice in a process: each batch is one pass over cases of its own."""

    batch_cases: int = 2048

    def own_samples(self, kernel: Kernel, batches: int) -> tuple[list[Case], Command, list[Batch]]:
        size, bits = _CHAIN if kernel.mode == "chained" else self.batch_cases, kernel.variant.terms
        rng = Random(f"{kernel.op.partition('-')[2]}/{kernel.mode}")  # the same operands for the unit library_field
        cases = [tuple(rng.getrandbits(bits) for _ in self.operands) for _ in range(size * (batches + 3))]
        timed = [(0, batch * size, size, 1) for batch in range(batches)]
        probe = (PROBE, (batches + 1) * size, 2 * size, 1)
        return cases, ("run", batches * size, size, 1), [*timed, probe]


def _on_a_curve(kernel: Kernel, needs: Any = None) -> str:
    return "needs a binary curve" if kernel.variant.curve not in params.curves() else needs(kernel) if needs else ""


_unary = partial(_FieldOp, (ELEMENT,), (ELEMENT,), cases=64)
_method = partial(
    _Calling, (SCALAR, AFFINE), (AFFINE,), MULTIPLE, cases=6, varies=True, needs=_on_a_curve, uses=("mul", "sqr", "inv")
)
_windowed = partial(_method, widths=range(WIDTH, WIDTH + 1))


@dataclass(frozen=True, kw_only=True)
class User(Variant):
    unit = "user"
    can_be_slowed = False
    operations: ClassVar = {
        "user-mul": _FieldOp((ELEMENT,) * 2, (ELEMENT,), specs.PRODUCT, cases=64, chains=True, uses=("mul",)),
        "user-sqr": _unary(specs.SQUARE, uses=("sqr",)),
        "user-sqrt": _unary(ROOT, uses=("sqrt",)),
        "user-halftrace": _unary(HALF_TRACE, uses=("halftrace",)),
        "user-inv": _unary(specs.INVERSE, cases=16, batch_cases=32, uses=("mul", "sqr", "inv")),
        "user-double-and-add": _windowed(),
        "user-halve-and-add": _windowed(needs=partial(_on_a_curve, needs=halvable), uses=FIELD_FUNCTIONS),
        "user-tau-and-add": _windowed(needs=partial(_on_a_curve, needs=koblitz)),
        "user-tau-right-to-left": _windowed(needs=partial(_on_a_curve, needs=koblitz)),
        "user-ladder": _method(),
        "user-kp": _method(uses=("kp",)),
    }

    code: str = ""  # the user's files, by their name in the cache; nothing for impl/c/user/ours.c
    replaced: str = ""  # the functions that are taken from them, each with its form: "mul=unreduced sqr=reduced"
    not_inlined: str = ""  # those of them that stay calls
    load_bits: int = 128  # the widest load in the user's code; operands are stored as wide
    narrow_loads: str = ""  # the functions that have no such load; their operands are stored limb by limb
    word_stores: str = ""  # the functions that store single words; their results are loaded likewise
    extensions: str = ""  # for --isa native: the compiler's options beyond the level, each without its -m
    constant_time: str = ""  # the functions that the user declares to be so, or "all"

    def options(self) -> dict[str, Any]:
        """The list of extensions is too long for a kernel's name."""
        return super().options() | {"extensions": NATIVE if self.extensions else ""}

    @property
    def forms(self) -> dict[str, str]:
        return {name: form for name, _, form in (word.partition("=") for word in self.replaced.split())}

    def using(self, forms: dict[str, str]) -> Self:
        calls = " ".join(name for name in self.not_inlined.split() if name in forms)
        replaced = " ".join(f"{name}={form}" for name, form in forms.items())
        by_words = " ".join(name for name in self.word_stores.split() if name in forms)
        load_bits = self.load_bits if forms.keys() - self.narrow_loads.split() else 128
        narrow = " ".join(name for name in self.narrow_loads.split() if name in forms and load_bits > 128)
        return replace(
            self, replaced=replaced, not_inlined=calls, load_bits=load_bits, narrow_loads=narrow, word_stores=by_words
        )

    def baseline(self) -> Self:
        """Puts our field operations in place of the user's. Each is reduced, and inlined, only if the user's is."""
        long = ("unreduced", "overlong")
        forms = {name: "unreduced" if form in long else "reduced" for name, form in self.forms.items() if name != "kp"}
        return replace(self, code="", load_bits=128, word_stores="", constant_time="").using(forms)

    def has(self, op: str) -> bool:
        """A variant exports the multiplication and whatever uses a replaced function; or all, if none is replaced."""
        kernel = Kernel(self, op)
        wanted = self.forms.keys() & set(self.operations[op].uses) if self.forms else op != "user-kp"
        return bool(wanted or op == "user-mul") and not kernel.operation.needs(kernel)

    def is_constant_time(self, op: str) -> bool:
        """Takes the user's word for the user's functions. The papers' inversion and half-trace read tables, and without
        the instructions so do their products and squares. Their ladder inverts in another way, unless that is replaced.
        """
        name, uses = op.removeprefix("user-"), set(self.operations[op].uses)
        papers = {"mul", "sqr", "sqrt"} if LEVELS[self.isa].has_clmul else set()
        declared = set(FUNCTIONS if "all" in self.constant_time.split() else self.constant_time.split())
        safe = (declared if self.code else papers).intersection(self.forms) | papers.difference(self.forms)
        if name == "ladder":
            return uses - ({"inv"} - self.forms.keys()) <= safe
        return name in safe

    def at(self, level: str, architecture: str) -> Self:
        moved = super().at(level, architecture)
        return moved if moved.isa == self.isa else replace(moved, extensions="")

    def unsuitable(self) -> str:
        if not self.field:
            return "needs a field"
        return "" if self.code or self.forms.keys() <= set(FIELD_FUNCTIONS) else "is for `char2 try`"

    def levels_to_build(self, architecture: str) -> tuple[str]:
        return (self.isa,)

    def counting(self, architecture: str) -> Self:
        """It keeps its level, which the user's code may need."""
        return replace(super().counting(architecture), isa=self.isa)

    @property
    def counts(self) -> bool:
        return False  # The counters miss a user's own arithmetic, so `char2 try` asks for each count itself.

    @property
    def caveat(self) -> str:
        imitation = f"level {self.isa} imitates in software an instruction that the paper uses"
        return "" if LEVELS[self.isa].has_clmul else imitation

    def macros(self) -> headers.Macros:
        forms = {f"{name}_form": self.forms.get(name, "not-replaced") for name in FIELD_FUNCTIONS}
        calls = {f"{name}_is_call": name in self.not_inlined.split() for name in FIELD_FUNCTIONS}
        stores = {f"{name}_stores_words": name in self.word_stores.split() for name in FIELD_FUNCTIONS}
        wide = {f"{name}_loads_wide": name not in self.narrow_loads.split() for name in FIELD_FUNCTIONS}
        exported = {f"has_{op.removeprefix('user-').replace('-', '_')}": self.has(op) for op in self.operations}
        addition = Curve.usual(params.curves()[self.curve], self.isa).addition if self.curve else Curve.addition
        others = {"has_curve": bool(self.curve), "addition": addition, "load_bits": self.load_bits}
        return super().macros() | headers.symbols({**forms, **calls, **stores, **wide, **exported, **others})

    def compile_flags(self, cache: BuildCache) -> list[str]:
        return [*super().compile_flags(cache), *(f"-m{option}" for option in self.extensions.split())]

    def user_flags(self, cache: BuildCache) -> list[str]:
        """Returns the flags of the code behind the interface, which are the same whichever functions are replaced."""
        exponents = ",".join(map(str, params.fields()[self.field].exponents))
        ours = self.using({}).compile_flags(cache)
        ours += [f"-DCHAR2_CURVE_{self.curve.upper()}"] if self.curve else []
        return [*ours, "-Ic/user/include", f"-DCHAR2_M={self.terms}", f"-DCHAR2_EXPONENTS={exponents}"]

    def support_objects(self, cache: BuildCache, code: Code, *options: str) -> tuple[Step, ...]:
        """Returns the field's tables, and the functions of char2_field.h if the code calls any."""
        arguments = [*self.user_flags(cache), *options, "-c", "c/user/arithmetic.c"]
        public = cache.step("arithmetic.o", cache.compilers[self.compiler], arguments)
        return cache.field_tables(self.field), *([public] if code.uses_our_field else [])

    def _code(self) -> Code:
        if self.code:
            return Code.kept(self.code)
        ours = replace(Source.read(FOLDER / "ours.c"), defines=FIELD_FUNCTIONS)
        return Code((ours,) if self.forms else (), ("-DREDUCED_PRODUCT",) if self.forms.get("mul") == "reduced" else ())

    def step(self, cache: BuildCache) -> Step:
        """Link-time optimization inlines the functions. Ours are built likewise, so a copy compiles the same."""
        code, timed = self._code(), self.flavour == "timed"
        attributes = dict.fromkeys(self.forms.keys() - {"inv", "kp"} if timed else (), "always_inline")
        attributes |= dict.fromkeys(self.not_inlined.split(), "noinline")
        link_time = ["-flto"] if timed else []
        objects = code.objects(cache, cache.compilers[self.compiler], self.user_flags(cache), attributes, *link_time)
        objects += self.support_objects(cache, code, *link_time)
        return self._linked(cache, *link_time, "-Wl,-Bsymbolic", *code.link_flags, objects=objects)
