"""A variant is one compilation. A kernel is one operation of a variant, with its run-time arguments."""

from dataclasses import dataclass, replace

from char2 import params, strategy
from char2.errors import InputError, unknown
from char2.isa import LEVELS
from char2.operations import NUMBERS, OPERATIONS, Operation

CHOICES = {
    "multiplier": ("karatsuba", "comb", "multiterm", "toom"),
    "doubling": ("lopez-dahab", "kim-kim"),
    "addition": ("kim-kim", "lopez-dahab", "negre-lopez-dahab"),
    "reduction": ("kim-kim-only", "eager", "lr1", "lr2"),
    "fusion": ("unfused", "abac", "abpcd"),
    "maps": ("short", "always", "never"),
    "leaves": ("schoolbook", "karatsuba"),
    "coordinates": ("projective", "affine"),
    "word_product": ("table", "carry-less"),
    "schedule": ("one-lane", "two-lanes", "three-lanes", "plain"),
    "key_type": ("EC", "ED25519", "ED448"),
    "adapter": ("provider", "engine"),
    "backend": ("default", "bitsliced", "fast"),
    "isa": tuple(LEVELS),
}
MODES = ("streams", "chained")

_FIELD_OPTIONS = ("field", "multiplier", "reduction", "fusion")
_OPTIONS_OF_UNIT = {
    "poly": ("field", "multiplier", "limb_bits"),
    "field": _FIELD_OPTIONS,
    "curve": (*_FIELD_OPTIONS, "curve", "doubling", "addition", "partmod_bits"),
    "slice_poly": ("lanes", "strategy", "leaves"),
    "slice_field": ("field", "lanes", "strategy", "leaves"),
    "slice_curve": ("field", "curve", "lanes", "maps", "strategy", "leaves"),
    "slice_point": ("field", "curve", "lanes", "coordinates", "strategy", "leaves"),
    "wordwise": ("field", "curve", "coordinates", "word_product"),
    "prime": ("curve", "schedule"),
    "library": ("field", "curve"),
    "openssl_curve": ("field", "curve"),
    "instructions": (),
    "openssl": ("curve",),
    "evp": ("curve", "key_type", "adapter", "backend"),
}
PRIME_WORDS, PRIME_WORD_BITS = 5, 58  # as in prime/element.h
_TOOM_LARGEST = 500  # a quarter of the operand, and three bits more, must fit a limb


@dataclass(frozen=True)
class Variant:
    """The defaults are the choices of Taverne et al."""

    unit: str
    field: str = ""
    curve: str = ""
    multiplier: str = "karatsuba"
    limb_bits: int = 128
    doubling: str = "lopez-dahab"
    addition: str = "kim-kim"
    reduction: str = "kim-kim-only"
    fusion: str = "unfused"
    partmod_bits: int = 12  # Solinas' C
    lanes: int = 0  # of a bitsliced variant
    strategy: str = ""  # in the notation of Brumley et al.
    maps: str = "short"  # for which of a curve's constants the batch ladder multiplies by linear maps
    leaves: str = "schoolbook"  # how a bitsliced product of five terms or fewer is made
    coordinates: str = "projective"  # this and the next two are choices of Aoki et al.
    word_product: str = "table"
    schedule: str = "one-lane"
    key_type: str = "EC"  # of an EVP variant
    adapter: str = "provider"
    backend: str = "default"  # OpenSSL's own code, with no adapter
    isa: str = "pclmul"
    compiler: str = ""  # empty if the machine has none for the cell's role
    flavour: str = "timed"
    copy: int = 0  # the same code in another file, and so at another address
    external: str = ""  # the user's own shared library in place of the unit's, by its name in the cache

    def options(self) -> dict[str, str | int]:
        """The choices that matter to its unit."""
        return {name: getattr(self, name) for name in _OPTIONS_OF_UNIT[self.unit]}

    def essential(self) -> "Variant":
        """Without choices that change nothing, so that equal code is built once."""
        kept = replace(self, reduction="eager") if (self.unit, self.reduction) == ("field", "kim-kim-only") else self
        kept = replace(kept, adapter="provider") if self.backend == "default" else kept
        blank = Variant(self.unit, isa=self.isa, compiler=self.compiler, flavour=self.flavour, copy=self.copy)
        return replace(blank, external=self.external, **kept.options())  # type: ignore[arg-type]

    @property
    def terms(self) -> int:
        """Of an operand, where it is a polynomial."""
        return params.fields()[self.field].m if self.field else strategy.terms(self.strategy)

    @property
    def limb_lanes(self) -> int:
        """How many field elements a register holds. Only the library has code for two."""
        return 2 if self.unit == "library" and LEVELS[self.isa].lanes > 128 else 1

    @property
    def is_foreign(self) -> bool:
        """Whether the code that it times is not ours, and so has no counting build and no level."""
        return bool(self.external) or self.unit in ("openssl", "openssl_curve")

    @property
    def uses_assembly(self) -> bool:
        """Whether its circuits are assembled for its own registers, and not compiled from C."""
        return LEVELS[self.isa].architecture == "x86_64" and 128 <= self.lanes <= LEVELS[self.isa].lanes

    @property
    def multipliers(self) -> int:
        return {"two-lanes": 2, "three-lanes": 3}.get(self.schedule, 1)

    @property
    def digit_bits(self) -> int:
        """Of a multiplier modulo p."""
        return PRIME_WORD_BITS if self.schedule == "plain" else PRIME_WORD_BITS // 2

    @property
    def montgomery_bits(self) -> int:
        return (256 // self.digit_bits + 1) * self.digit_bits

    @property
    def on_plain_words(self) -> bool:
        """Whether it is a binary field that has no use for a carry-less multiplier or a vector register."""
        return self.unit == "wordwise" and self.word_product != "carry-less"

    @property
    def number_bytes(self) -> int:
        if self.unit == "prime":
            return 8 * PRIME_WORDS
        return 16 * params.fields()[self.field].limbs if self.field else 32 if self.unit == "openssl" else 16

    def __str__(self) -> str:
        default = Variant(self.unit).essential().options()
        words = [self.curve or (f"GF(2^{self.field})" if self.field.isdigit() else self.field) or self.unit]
        words += [
            f"{name}={value}"
            for name, value in self.options().items()
            if name not in ("field", "curve") and value != default[name]
        ]
        if self.external:
            return f"{words[0]} {self.external}"
        words += [self.compiler, self.isa, *([self.flavour] if self.flavour != "timed" else [])]
        return " ".join(filter(None, words))


@dataclass(frozen=True)
class Kernel:
    variant: Variant
    op: str
    mode: str = "streams"
    w: int = 0
    n: int = 0

    @property
    def operation(self) -> Operation:
        return OPERATIONS[self.op]

    @property
    def lanes(self) -> int:
        """How many cases the runner takes as one."""
        return self.variant.lanes or 1

    def slices(self, letter: str) -> int:
        """How many slices a number of this kind takes, or 0 if it is an ordinary one."""
        return self.variant.terms if letter in "sat" else 2 * self.variant.terms + 4 if letter == "S" else 0

    def _bytes(self, letters: str) -> int:
        bits = ((self.slices(letter) or 8 * self.variant.number_bytes) * NUMBERS[letter] for letter in letters)
        return sum(bits) * self.lanes // 8

    @property
    def in_bytes(self) -> int:
        return self._bytes(self.operation.operands)

    @property
    def out_bytes(self) -> int:
        return self._bytes(self.operation.results)

    def __str__(self) -> str:
        arguments = f"{f' w={self.w}' if self.w else ''}{f' n={self.n}' if self.operation.splits else ''}"
        return f"{self.op}{arguments}{' chained' if self.mode == 'chained' else ''} on {self.variant}"


def usual_addition(curve: params.Curve) -> str:
    """The default mixed addition, or where the curve's a rules that out, the one for any a."""
    return Variant.addition if curve.a <= 1 else "lopez-dahab"


def check_kernel(kernel: Kernel, where: str) -> None:
    """Raises unless the C sources implement this combination of choices."""
    for name, choices in CHOICES.items():
        if getattr(kernel.variant, name) not in choices:
            raise unknown(name, getattr(kernel.variant, name), choices, where)
    if kernel.mode not in MODES:
        raise unknown("mode", kernel.mode, MODES, where)
    if problem := unsuitable(kernel):
        raise InputError(f"{where}: {problem}")


def unsuitable(kernel: Kernel) -> str:
    """Why there is no such kernel, or nothing if there is."""
    operation, variant = kernel.operation, kernel.variant
    if kernel.mode == "chained" and not operation.chains:
        return f"{kernel.op} cannot be chained"
    if operation.widths and kernel.w not in operation.widths:
        return f"{kernel.op} needs a w from {operation.widths[0]} to {operation.widths[-1]}"
    if operation.unit == "evp":
        return "" if bool(variant.curve) == (variant.key_type == "EC") else "EC needs a curve, and EdDSA takes none"
    if (operation.unit == "prime" or kernel.op == "openssl-p256") and variant.curve != "prime256v1":
        return f"{kernel.op} needs the curve P-256"
    if operation.unit in ("slice_point", "wordwise") and variant.curve != "sect163k1":
        return f"{kernel.op} needs the curve K-163"
    if kernel.op == "x25519" and variant.curve:
        return "x25519 has a curve of its own"
    if operation.unit in ("instructions", "openssl", "prime", "wordwise"):
        return ""
    if operation.sliced and variant.lanes not in (64, 128, 256, 512):
        return "lanes is 64, 128, 256 or 512"
    if operation.unit == "slice_poly":
        return "" if variant.strategy else f"{kernel.op} needs a strategy or a field"
    if operation.unit.endswith(("curve", "library")) and variant.curve not in params.curves():
        return f"{kernel.op} needs a binary curve"
    if not variant.field:
        return f"{kernel.op} needs a field"
    if operation.sliced or operation.unit in ("library", "openssl_curve"):
        return ""
    return _unsuitable_field(kernel) or (_unsuitable_curve(kernel) if variant.curve else "")


def _unsuitable_field(kernel: Kernel) -> str:
    variant, field = kernel.variant, params.fields()[kernel.variant.field]
    fuses = variant.fusion != "unfused" or kernel.op.endswith(("abac", "abpcd"))
    karatrec = variant.multiplier == "karatsuba" and field.limbs in (2, 4)
    if variant.limb_bits not in (64, 128):
        return "limb_bits is 64 or 128"
    if (fuses or variant.limb_bits == 64) and not karatrec and variant.multiplier != "comb":
        return "fused products and 64-bit limbs need the comb, or Karatsuba in a field of 129-256 or 385-512 bits"
    if variant.multiplier == "comb" and variant.limb_bits == 64 and -field.m % 64 < 3:
        return "the comb on words needs three spare bits in the top word"
    if variant.multiplier == "toom" and field.m > _TOOM_LARGEST:
        return f"Toom-Cook is written for fields of up to {_TOOM_LARGEST} bits"
    if variant.reduction == "lr2" and variant.multiplier != "karatsuba":
        return "LR2 needs Karatsuba, the only multiplier that takes whole limbs"
    return ""


def _unsuitable_curve(kernel: Kernel) -> str:
    operation, variant, curve = kernel.operation, kernel.variant, params.curves()[kernel.variant.curve]
    if operation.needs and not getattr(curve, operation.needs):
        return f"{kernel.op} needs a {'Koblitz curve' if operation.needs == 'koblitz' else 'curve with Tr(a) = 1'}"
    if "kim-kim" in (variant.doubling, variant.addition) and curve.a > 1:
        return 'the Kim-Kim formulas need a = 0 or 1; choose addition = "lopez-dahab"'
    if variant.addition == "negre-lopez-dahab" and curve.a != 1:
        return "Negre and Robert's addition needs a = 1"
    if not 1 <= variant.partmod_bits <= 12:
        return "partmod_bits is from 1 to 12"
    if operation.splits and kernel.n not in split_range(kernel):
        return f"{kernel.op} needs an n from {split_range(kernel)[0]} to {split_range(kernel)[-1]}"
    return ""


def split_range(kernel: Kernel) -> range:
    curve = params.curves()[kernel.variant.curve]
    return range(1, curve.field.m) if kernel.operation.needs == "koblitz" else range(curve.order.bit_length() + 1)
