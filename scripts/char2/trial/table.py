"""The table that `char2 try` measures."""

from dataclasses import replace

from char2 import params
from char2.declare.kernels import Registry, Target
from char2.profiles import Profile
from char2.records import CellRecord, Declarations, Heading, PlotRecord, TableRecord
from char2.trial.build import OURS, YOURS
from char2.variant import Kernel, Variant, usual_addition

PROFILE = Profile("try", rounds=60, chunks=2, repeats=3, sweep_points=0, patience=4, least_seconds=5)
_WIDTH = 4


class _Uncounted(Registry):
    """The counting build sees nothing of a user's multiplier."""

    def timed(self, kernel: Kernel) -> int:
        return self._ids.setdefault(kernel, len(self._ids))


def _kernels(variant: Variant) -> dict[Heading, Kernel | None]:
    """The curve is a random one where there is a choice, and SEC's before any other."""
    curves = [curve for curve in params.curves().values() if curve.field.name == variant.field]
    curve = min(curves, key=lambda curve: (curve.koblitz, not curve.name.startswith("sect")), default=None)
    kernels: dict[Heading, Kernel | None] = {
        Heading("mul", "Multiplication, independent"): Kernel(variant, "mul"),
        Heading("mul-chained", "Multiplication, chained"): Kernel(variant, "mul", "chained"),
        Heading("inv", "Inversion, chained"): Kernel(variant, "inv", "chained"),
    }
    for op, label, w in (("double-and-add", f"Double-and-add, w = {_WIDTH}", _WIDTH), ("ladder", "Ladder", 0)):
        if curve:
            on_curve = Variant("curve", variant.field, curve.name, isa=variant.isa, compiler=variant.compiler)
            on_curve = replace(on_curve, addition=usual_addition(curve))
            kernels[Heading(op, f"{label}, {curve.name}")] = Kernel(on_curve, op, w=w)
        else:
            kernels[Heading(op, label)] = None
    return kernels


def declare(name: str, variant: Variant, target: Target) -> Declarations:
    registry, kernels, cells = _Uncounted(target), _kernels(variant), []

    def time(kernel: Kernel, multiplier: str, copy: int = 0) -> str:
        number = registry.timed(replace(kernel, variant=replace(kernel.variant, multiplier=multiplier, copy=copy)))
        return f"time({number})"

    columns = {"yours": "Yours", "ours": "Ours", "ratio": "Yours / ours", "floor": "Ours / its copy"}
    for row, kernel in kernels.items():
        formulas = [""] * len(columns)
        if kernel:
            yours, ours = time(kernel, YOURS), time(kernel, OURS)
            formulas = [yours, ours, f"{yours} / {ours}", f"{ours} / {time(kernel, OURS, copy=1)}"]
        skip = "" if kernel else "char2 has no curve over this field"
        for column, formula in zip(columns, formulas, strict=True):
            unit, digits = ("time", int(row.id.startswith("mul"))) if column in ("yours", "ours") else ("ratio", 3)
            cells.append(CellRecord(row.id, column, formula, skip, unit, 1, digits, "", "", {}))
    title = f"{name} against our Karatsuba multiplier, at m = {variant.terms}"
    plot = PlotRecord("try", "beside", title, [row.id for row in kernels], ["ratio", "floor"], [])
    notes = ["Both multipliers are inlined through the same interface, and followed by the same reduction."]
    headings = [Heading(*column) for column in columns.items()]
    table = TableRecord("try", title, "", [], notes, list(kernels), headings, cells, [plot])
    return Declarations(registry.records(), [table], [])
