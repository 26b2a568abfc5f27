"""Declares the tables that `char2 try` measures.

With several fields or curves, a row's id ends in @ and the name of its own, and its label starts with its field.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from char2.core.profiles import Profile
from char2.declare.kernels import Registry, Target
from char2.store.records import CellRecord, Declarations, Heading, TableRecord
from char2.trial.conditions import NAMES, conditions
from char2.trial.subject import Subject
from char2.units.kernel import Kernel
from char2.units.library import Library
from char2.units.library_field import LibraryField
from char2.units.user import WIDTH, User

PROFILE = Profile(
    "try", rounds=60, chunks=2, repeats=3, sweep_points=0, patience=100, least_seconds=5, remeasure_seconds=20
)
BORROWED_INVERSION = "Inversion (Itoh-Tsujii)"  # the row's label, if the user's files have no inversion
PAPERS, LIBRARY = "Papers' code", "libchar2"
METHODS = {
    "double-and-add": f"double-and-add, w = {WIDTH}",
    "halve-and-add": f"halve-and-add, w = {WIDTH}",
    "tau-and-add": f"τ-and-add, w = {WIDTH}",
    "tau-right-to-left": f"right-to-left τ-and-add, w = {WIDTH}",
    "ladder": "the ladder",
}
_COUNTERS = {
    "M": "M",
    "Mshort": "M by a one-word b",
    "S": "S",
    "I": "I",
    "sqrt": "square roots",
    "halftrace": "half-traces",
}


@dataclass(frozen=True)
class Plan:
    name: str  # of the user's column
    subjects: list[Subject]  # those of one field are adjacent
    library_levels: list[str]  # the first is the rival on this machine, and the others are for the CPU models
    all_rows: bool = False  # whether each method is also timed on one function at a time
    holds_library_back: bool = False  # whether --isa keeps libchar2 below the level that it would choose


@dataclass(frozen=True)
class _Row:
    id: str
    label: str
    subject: Subject
    yours: Kernel
    papers: Kernel

    @property
    def is_kp(self) -> bool:
        return self.yours.operation.varies

    def heading(self, plan: Plan) -> Heading:
        parameters = self.subject.parameters
        if len(plan.subjects) == 1:
            return Heading(self.id, self.label)
        key = self.yours.variant.curve if self.is_kp else parameters.field.name
        return Heading(f"{self.id}@{key}", f"{parameters.field_label}: {self.label}")


def _kernel(variant: User, op: str, mode: str = "streams") -> Kernel:
    return Kernel(variant, f"user-{op}", mode, WIDTH if variant.operations[f"user-{op}"].widths else 0)


def _pair(row: str, label: str, subject: Subject, yours: User, op: str, mode: str = "streams") -> _Row:
    return _Row(row, label, subject, _kernel(yours, op, mode), _kernel(yours.baseline(), op, mode))


def _field_rows(subject: Subject) -> Iterator[_Row]:
    yours = subject.in_field
    if "mul" in yours.forms:
        yield _pair("mul", "Multiplication", subject, yours, "mul")
        yield _pair("mul-chained", "Multiplication, chained", subject, yours, "mul", "chained")
    for op in ("sqr", "sqrt", "halftrace", "inv"):
        if yours.forms and yours.has(f"user-{op}"):
            label = NAMES[op].capitalize() if op in yours.forms else BORROWED_INVERSION
            yield _pair(op, label, subject, yours, op)


def _curve_rows(subject: Subject, all_rows: bool) -> Iterator[_Row]:
    """Yields the papers' methods on the user's field operations, and then the user's own kP against each method."""
    yours, own, start = subject.in_field, subject.in_kp, f"kP on {subject.parameters.label}"
    for op, method in METHODS.items():
        if yours.forms and yours.has(f"user-{op}"):
            yield _pair(op, f"{start}, by {method}", subject, yours, op)
            used = [name for name in yours.forms if name in yours.operations[f"user-{op}"].uses]
            for name in used if all_rows and len(used) > 1 else ():
                alone = yours.using({name: yours.forms[name]})
                yield _pair(f"{op}-{name}", f"{start}, by {method}, {NAMES[name]} only", subject, alone, op)
    for op, method in METHODS.items():
        if own.forms and own.baseline().has(f"user-{op}"):
            yield _Row(
                f"kp-{op}", f"{start}, against {method}", subject, _kernel(own, "kp"), _kernel(own.baseline(), op)
            )


def _in_library(row: _Row, level: str) -> Kernel | str:
    """Returns libchar2's kernel for the row's operation, or says why it has none."""
    parameters, compiler, function = row.subject.parameters, row.yours.variant.compiler, row.yours.op[len("user-") :]
    if not parameters.library_field:
        return f"{LIBRARY} lacks the field of {parameters.field_label}"
    if row.is_kp and not parameters.library_curve:
        return f"{LIBRARY} lacks the curve {parameters.label}"
    if row.is_kp:
        return Kernel(Library(parameters.field.name, parameters.library_curve, isa=level, compiler=compiler), "kp")
    if f"library-{function}" not in LibraryField.operations:
        return f"{LIBRARY} has no {NAMES[function]}"
    variant = LibraryField(parameters.field.name, parameters.library_field, isa=level, compiler=compiler)
    return Kernel(variant, f"library-{function}", row.yours.mode)


def _library_columns(plan: Plan) -> dict[str, str]:
    best, *others = plan.library_levels
    return {"library": best} | {f"library-{level}": level for level in others}


def _columns(plan: Plan) -> list[Heading]:
    name, papers = plan.name, PAPERS.lower()
    labels = {"yours": name, "ours": PAPERS, "ratio": f"{name} / {papers}", "floor": f"{PAPERS} / its copy"}
    labels |= {"yours-in-m": f"{name}, in M", "ours-in-m": f"{PAPERS}, in M"}
    for column, level in _library_columns(plan).items():
        labels |= {column: f"{LIBRARY} at {level}", f"{column}-ratio": f"{name} / {LIBRARY} at {level}"}
        labels |= {"library-floor": f"{LIBRARY} / its copy"}
    return [Heading(*pair) for pair in labels.items()]


def _cells(row: _Row, plan: Plan, registry: Registry) -> Iterator[CellRecord]:
    def time(kernel: Kernel, copy: int = 0) -> str:
        return f"time({registry.timed(replace(kernel, variant=replace(kernel.variant, copy=copy)))})"

    def cell(column: str, formula: str, unit: str, skip: str = "") -> CellRecord:
        digits = 3 if unit == "ratio" else 0 if row.is_kp or row.id == "inv" else 1 if unit == "time" else 2
        return CellRecord(row.heading(plan).id, column, formula, skip, unit, 1, digits)

    first = next(subject for subject in plan.subjects if subject.parameters.field == row.subject.parameters.field)
    yours, papers, m = time(row.yours), time(row.papers), time(_kernel(first.in_field, "mul"))
    yield from (cell("yours", yours, "time"), cell("ours", papers, "time"))
    yield cell("ratio", f"{yours} / {papers}", "ratio")
    yield cell("floor", f"{papers} / {time(row.papers, copy=1)}", "ratio")
    yield from (cell("yours-in-m", f"{yours} / {m}", "M"), cell("ours-in-m", f"{papers} / {m}", "M"))
    for column, level in _library_columns(plan).items():
        if isinstance(rival := _in_library(row, level), str):
            yield from (cell(column, "", "time", rival), cell(f"{column}-ratio", "", "ratio", rival))
            continue
        yield from (cell(column, time(rival), "time"), cell(f"{column}-ratio", f"{yours} / {time(rival)}", "ratio"))
        if column == "library":
            yield cell("library-floor", f"{time(rival)} / {time(rival, copy=1)}", "ratio")


def _counts(rows: list[_Row], plan: Plan, registry: Registry) -> TableRecord:
    kernels: dict[Heading, Kernel] = {}
    for row in rows:
        key, curve = f"@{row.yours.variant.curve}", f"{row.subject.parameters.label}: "
        key, curve = (key, curve) if len(plan.subjects) > 1 else ("", "")
        op = row.id.removeprefix("kp-")
        kernels[Heading(f"kp{key}", f"{curve}{plan.name}")] = row.yours
        kernels[Heading(f"{op}{key}", f"{curve}{PAPERS}, by {METHODS[op]}")] = row.papers
    cells = []
    for heading, kernel in kernels.items():
        number = registry.counted(kernel)
        for name in _COUNTERS:
            less = f" - count({number}, 'inversion.{name}')" if name in ("M", "S") else ""
            cells.append(CellRecord(heading.id, name, f"count({number}, '{name}'){less}", unit="operations"))
    where = f" on {plan.subjects[0].parameters.label}" if len(plan.subjects) == 1 else ""
    notes = ["Means over random scalars. M and S leave out the work within inversions."]
    notes.append("Only what is done with char2's field arithmetic is counted.")
    title, columns = f"Field operations in one kP{where}", [Heading(*pair) for pair in _COUNTERS.items()]
    return TableRecord("try-counts", title, "", [], notes, list(kernels), columns, cells, [])


def declare(plan: Plan, target: Target) -> Declarations:
    """Curves over one field share its rows, which are timed on the first curve's build."""
    registry, rows, fields = Registry(target), list[_Row](), list[str]()
    for subject in plan.subjects:
        if subject.parameters.field_label not in fields:
            fields.append(subject.parameters.field_label)
            rows += _field_rows(subject)
        rows += _curve_rows(subject, plan.all_rows)
    cells = [cell for row in rows for cell in _cells(row, plan, registry)]
    meets_library = any(isinstance(_in_library(row, plan.library_levels[0]), Kernel) for row in rows)
    rivals = "the papers' code and libchar2" if meets_library else "the papers' code"
    title = f"{plan.name} against {rivals}" + (f", at {fields[0]}" if len(fields) == 1 else "")
    notes = conditions(plan.subjects, plan.library_levels[0], plan.holds_library_back)
    headings = [row.heading(plan) for row in rows]
    tables = [TableRecord("try", title, "", [], notes, headings, _columns(plan), cells, [])]
    if counted := [row for row in rows if row.id.startswith("kp-") and row.subject.uses_our_field]:
        tables.append(_counts(counted, plan, registry))
    return Declarations(registry.records(), tables, [])
