"""Turns a cell's settings into a kernel for this run, and numbers the kernels."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from char2 import evp, isa, params, strategy
from char2.declare.entries import Entry
from char2.declare.external import take_in
from char2.declare.strategies import Strategies
from char2.errors import InputError, unknown
from char2.operations import OPERATIONS
from char2.profiles import Profile
from char2.records import KernelRecord
from char2.variant import Kernel, Variant, check_kernel

_VARIANT_KEYS: dict[str, type] = {
    **dict.fromkeys(("multiplier", "doubling", "addition", "reduction", "fusion", "isa", "maps"), str),
    **dict.fromkeys(("leaves", "coordinates", "word_product", "schedule"), str),
    **dict.fromkeys(("key_type", "adapter", "backend"), str),
    **dict.fromkeys(("limb_bits", "copy", "lanes"), int),
}
KERNEL_KEYS: dict[str, type | tuple[type, ...]] = {
    **_VARIANT_KEYS,
    **dict.fromkeys(("op", "mode", "curve", "compiler", "strategy", "library"), str),
    "field": (int, str),
    "w": int,
    "n": int,
}
DRIVER_FOLDER = "driver folder"  # a variable that no driver can name
ROLES = ("first", "second")


@dataclass(frozen=True)
class Target:
    """What a run's declarations depend on."""

    compilers: tuple[str, ...]
    architecture: str
    profile: Profile
    isa: str = ""  # in place of the own level of every cell that is not named for its level
    strategies: Strategies = field(default_factory=Strategies)
    sampled: bool = False  # whether a table that has a `smoke` sample measures only that

    def compiler(self, settings: Entry) -> str:
        role = settings.get("compiler", "first")
        if role not in ROLES:
            raise unknown("compiler role", role, ROLES, settings.where)
        return dict(zip(ROLES, self.compilers, strict=False)).get(role, "")

    def kernel(self, settings: Entry) -> Kernel:
        op = settings.need("op")
        if op not in OPERATIONS:
            raise unknown("op", op, OPERATIONS, settings.where)
        operation = OPERATIONS[op]
        choices = {key: settings.get(key) for key in _VARIANT_KEYS if key in settings.keys}
        variant = Variant(operation.unit, *_field_and_curve(settings), compiler=self.compiler(settings), **choices)
        if variant.isa not in isa.LEVELS:
            raise unknown("isa", variant.isa, isa.LEVELS, settings.where)
        if named_library := settings.get("library"):
            path = Path(settings.variables.get(DRIVER_FOLDER, ""), Path(named_library).expanduser())
            variant = replace(variant, external=take_in(path, settings.where), isa="portable")
        if operation.sliced:
            lanes = variant.lanes or isa.LEVELS[variant.isa].lanes
            variant = replace(variant, lanes=lanes, strategy=self.strategy(settings)[0])
        w, n = settings.get("w", 0) if operation.widths else 0, settings.get("n", -1) if operation.splits else 0
        kernel = Kernel(variant.essential(), op, settings.get("mode", "streams"), w, n)
        check_kernel(kernel, settings.where)
        # These columns are named for their instruction set, so no other stands in for it.
        named = operation.sliced or variant.unit in ("prime", "evp") or variant.on_plain_words or variant.is_foreign
        chosen = "" if variant.unit == "library" else self.isa
        level = variant.isa if named else chosen or isa.counterpart(variant.isa, self.architecture)
        return replace(kernel, variant=replace(kernel.variant, isa=level))

    def strategy(self, settings: Entry) -> tuple[str, str]:
        """A bitsliced cell's strategy; and where it comes from, unless the driver names it."""
        name, _ = _field_and_curve(settings)
        if "strategy" in settings.keys:
            text = strategy.notation(strategy.parse(settings.get("strategy"), settings.where))
            if name and strategy.terms(text) != params.fields()[name].m:
                raise InputError(f"{settings.where}: the strategy {text} is not for the field {name}")
            return text, ""
        return self.strategies.choose(settings.get("isa", Variant.isa), params.fields()[name].m) if name else ("", "")


def _field_and_curve(settings: Entry) -> tuple[str, str]:
    named = str(settings.get("field", ""))
    field_name = named and params.field_named(named, settings.where).name
    curve = params.curve_name(settings.get("curve"), settings.where) if "curve" in settings.keys else ""
    own = params.curves()[curve].field.name if curve in params.curves() else field_name
    if field_name not in ("", own):
        raise InputError(f"{settings.where}: the field of {curve} is {own}, not {field_name}")
    return own, curve


@dataclass
class Registry:
    target: Target
    chosen: dict[tuple[str, int], str] = field(default_factory=dict)  # for a level and size: its strategy's origin
    _ids: dict[Kernel, int] = field(default_factory=dict)

    def timed(self, kernel: Kernel) -> int:
        variant = kernel.variant
        if variant.field and not (kernel.operation.sliced or variant.on_plain_words or variant.is_foreign):
            self.counted(kernel)  # for the floor on its cost
        return self._ids.setdefault(kernel, len(self._ids))

    def counted(self, kernel: Kernel) -> int:
        return self._ids.setdefault(self._counting(kernel), len(self._ids))

    def _counting(self, kernel: Kernel) -> Kernel:
        """Counts do not depend on compiler, instruction set or lanes, so they are declared where every CPU has them."""
        variant = replace(kernel.variant, flavour="counting", compiler=self.target.compilers[0], copy=0, isa="portable")
        if variant.unit == "library":  # whose counts do depend on its level
            variant = replace(variant, isa=kernel.variant.isa)
        if variant.lanes:
            level = "sse2" if self.target.architecture == "x86_64" else "portable"  # assembly builds faster than C
            variant = replace(variant, isa=level, lanes=isa.LEVELS[level].lanes)
        return replace(kernel, variant=variant, mode="streams")

    def records(self) -> list[KernelRecord]:
        return [self._record(kernel, number) for kernel, number in self._ids.items()]

    def _record(self, kernel: Kernel, number: int) -> KernelRecord:
        variant, profile = kernel.variant, self.target.profile
        timed = variant.flavour == "timed"
        operation = kernel.operation
        batches = profile.chunks if operation.varies else 1 if operation.long else profile.repeats
        if variant.unit == "evp":
            batches = evp.samples_in_round(kernel.op, variant.curve, variant.backend, variant.isa, profile)
        return KernelRecord(
            number,
            str(kernel),
            kernel.op,
            kernel.mode,
            kernel.w,
            kernel.n,
            asdict(variant),
            kernel.operation.threads,
            timed,
            batches=batches if timed else 0,
            counted_by=self._ids.get(self._counting(kernel)) if timed else None,
            caveat=_caveat(variant) if timed else "",
        )


def _caveat(variant: Variant) -> str:
    level = isa.LEVELS[variant.isa]
    if variant.is_foreign:
        return ""
    if variant.lanes:
        return f"{variant.lanes} lanes are not the width of level {variant.isa}" * (variant.lanes != level.lanes)
    if variant.unit == "prime" and variant.schedule != "plain":
        native = level.architecture == "x86_64" and level.lanes >= 64 * variant.multipliers
        return "" if native else f"at level {variant.isa} the lanes take their portable form"
    if (
        variant.field
        and not variant.on_plain_words
        and not (level.has_shuffle if variant.multiplier == "comb" else level.has_clmul)
    ):
        return f"level {variant.isa} imitates in software an instruction that the paper uses"
    return ""


def kernel_of(record: KernelRecord) -> Kernel:
    return Kernel(Variant(**record.variant), record.op, record.mode, record.w, record.n)  # type: ignore[arg-type]
