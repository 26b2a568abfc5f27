"""Evaluates cells on the CPU models, and judges claims on the models of their papers' CPUs."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from char2.analysis.cells import Cell, CellKey, evaluate_with, scaled_unit
from char2.analysis.recorded import RecordedRun
from char2.analysis.reruns import Values
from char2.analysis.verdicts import Finding, Verdict, by_quorum, evaluate_test, obstacle
from char2.core.formula import timed_in
from char2.cpu_model.accuracy import CALIBRATED, modelled_interval
from char2.store.records import ClaimRecord, Replay, Replays, TestRecord
from char2.store.runfolder import RunFolder

UNIT = "modelled cycles"
_UNFINISHED = Replay(reason="the run ended before it was modelled; finish it with char2 run --resume")
_LEFT_OUT = "its table leaves it out of the models"


@dataclass(frozen=True)
class ModelledCell:
    measured: Cell
    cpu: str
    status: str  # modelled, skipped or failed
    unit: str
    reason: str = ""
    values: Values | None = None  # the figure, then draws of its error
    verified: bool = False  # whether its code gave the right answers here, if only under an emulator
    poor: bool = False  # whether it rests on an operation that the model gets badly wrong

    @property
    def value(self) -> float:
        return math.nan if self.values is None else float(self.values[0])

    @property
    def interval(self) -> tuple[float, float]:
        return (math.nan, math.nan) if self.values is None else modelled_interval(self.values)

    @property
    def is_papers(self) -> bool:
        return self.cpu == self.measured.declared.cpu


@dataclass(frozen=True, repr=False)  # it would take minutes
class Modelled:
    run: RecordedRun
    measured: Mapping[CellKey, Cell]
    record: Replays | None  # None if the run has no such file

    @classmethod
    def read(cls, run: RecordedRun, measured: Mapping[CellKey, Cell]) -> "Modelled":
        return cls(run, measured, RunFolder(run.path).replays())

    @property
    def host(self) -> str:
        return self.run.manifest.machine.microarchitecture

    def replay(self, kernel: int, cpu: str) -> Replay:
        return self.record.replays.get(cpu, {}).get(kernel, _UNFINISHED) if self.record else _UNFINISHED

    @cached_property
    def host_pairs(self) -> dict[int, tuple[float, float]]:
        """Returns the modelled and the measured cycles of each kernel that has both, and is not noisy."""
        run = self.run
        usable = (n for n, t in run.timings.items() if t.grade != "noisy" and run.outcomes[n].outcome == "verified")
        pairs = {n: (self.replay(n, self.host).cycles, float(run.timings[n].values[0])) for n in usable}
        return {number: pair for number, pair in pairs.items() if pair[0] and run.clock.in_cycles}

    @cached_property
    def host_ratios(self) -> dict[str, list[float]]:
        """Returns modelled over measured cycles, by operation. No figure, interval or verdict depends on it."""
        ratios: dict[str, list[float]] = {}
        for number, (modelled, measured) in self.host_pairs.items():
            ratios.setdefault(self.run.declared.kernels[number].op, []).append(modelled / measured)
        return ratios

    def _cell(self, cell: Cell, cpu: str) -> ModelledCell:
        declared, kernels = cell.declared, self.run.declared.kernels
        unit = scaled_unit(declared, UNIT if declared.unit == "time" else f"modelled {declared.unit}")
        replays = {number: self.replay(number, cpu) for number in timed_in(declared.formula)}
        if lacking := next((r for r in sorted(replays.values(), key=lambda r: not r.failed) if not r.cycles), None):
            return ModelledCell(cell, cpu, "failed" if lacking.failed else "skipped", unit, lacking.reason)
        if not replays:
            return ModelledCell(cell, cpu, "skipped", unit, cell.reason)

        costs = {number: CALIBRATED.values(r.cycles, kernels[number], cpu) for number, r in replays.items()}
        values = evaluate_with(self.run, cell.table, declared, costs)
        if not np.isfinite(values).all():
            return ModelledCell(cell, cpu, "skipped", unit, "its formula needs more than cycles")
        verified = all(replay.execution in ("native", "emulated") for replay in replays.values())
        poor = any(kernels[number].op in CALIBRATED.poor for number in replays)
        return ModelledCell(cell, cpu, "modelled", unit, "", values, verified, poor)

    @cached_property
    def cells(self) -> dict[CellKey, dict[str, ModelledCell]]:
        """Models each cell that is or would be timed. The paper's CPU comes first, and this machine's last."""
        found = {}
        for key, cell in self.measured.items():
            declared = cell.declared
            if timed_in(declared.formula) or (declared.skip and declared.unit == "time"):
                found[key] = {cpu: self._cell(cell, cpu) for cpu in self.run.declared.cpus_of(declared, self.host)}
        return {key: on_cpus for key, on_cpus in found.items() if on_cpus}

    def shown(self, keys: Iterable[CellKey]) -> list[ModelledCell]:
        """Returns these cells on the CPUs that a table shows, which are the paper's and those of --model."""
        every = (one for key in keys for one in self.cells.get(key, {}).values())
        return [one for one in every if one.is_papers or one.cpu in self.run.declared.modelled_on]

    def on_papers_cpu(self, key: CellKey) -> ModelledCell | None:
        return next((cell for cell in self.cells.get(key, {}).values() if cell.is_papers), None)

    @cached_property
    def _as_the_papers(self) -> dict[CellKey, Cell]:
        """Returns the run's cells, with each timed one on its paper's CPU."""
        cells = dict(self.measured)
        for key, cell in self.measured.items():
            if found := self.on_papers_cpu(key):
                status = "not modelled" if found.values is None else found.status
                cells[key] = replace(cell, status=status, reason=found.reason, values=found.values, quality="")
            elif timed_in(cell.declared.formula):
                cells[key] = replace(cell, status="not modelled", reason=_LEFT_OUT, values=None)
        return cells

    def _test(self, test: TestRecord) -> Finding:
        values, read = evaluate_test(self.run, test, self._as_the_papers)
        keys = tuple(key for key, found in read.items() if found)
        reason = next(filter(None, (obstacle(self.run, key, found) for key, found in read.items())), "")
        if reason or not np.isfinite(values).all():
            return Finding(test, "not-testable", reason or "its formula has no finite value", cells=keys)
        value, (low, high), (least, most) = float(values[0]), modelled_interval(values), test.band
        if least + test.tie <= value <= most - test.tie:
            verdict = "holds"
        elif high < least or most < low:
            verdict = "differs"
        else:
            verdict = "inconclusive"
            reason = "it is a tie" if least <= value <= most else "it misses the band by less than the model's error"
        return Finding(test, verdict, reason, value, low, high, keys)

    def judge(self, claim: ClaimRecord) -> Verdict | None:
        """Judges a claim on its paper's CPU, unless it rests on no time or the run has no models."""
        findings = [self._test(test) for test in claim.tests] if self.cells else []
        cells = (self.measured[key].declared for finding in findings for key in finding.cells)
        if not any(timed_in(cell.formula) or cell.skip for cell in cells):
            return None
        unmet = next((premise for premise in map(self._test, claim.given) if premise.verdict != "holds"), None)
        if reason := claim.untestable or (unmet and f"its premise, {unmet.test.label}, is not shown there"):
            findings = [replace(finding, verdict="not-testable", reason=reason) for finding in findings]
        return by_quorum(claim, findings)
