"""Decides whether a run reproduces ours, by the criterion of docs/appendix.md."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from char2.declare.papers import claim_numbers
from char2.report.changes import Changes
from char2.report.claim_matrix import CPU, OPPOSITE, Pair, pairs_of
from char2.report.findings import Report
from char2.store.kept import KeptRun, label_of, same_cpu
from char2.store.records import Manifest

NO_ANSWER = "Whether a run reproduces ours cannot be said, since none has any of the papers' claims to compare."


def is_same_run(one: Manifest, other: Manifest) -> bool:
    """A packed or a moved copy is still the same run."""
    return (one.started, one.machine, one.source_hash) == (other.started, other.machine, other.source_hash)


def nearest_first(manifest: Manifest, kept: list[KeptRun]) -> list[KeptRun]:
    """Returns the other kept runs. The first is of this run's CPU if there is one, and otherwise the reference."""
    others = [run for run in kept if not is_same_run(run.manifest, manifest)]
    return sorted(others, key=lambda run: not same_cpu(run.manifest, manifest))


def _count(number: int, thing: str) -> str:
    return f"{number} {thing}{'' if number == 1 else 's'}"


@dataclass(frozen=True)
class Reproduction:
    label: str  # of the run
    report: Report
    ours: Report
    ours_in_words: str

    @cached_property
    def pairs(self) -> list[Pair]:
        return list(pairs_of(Changes(self.ours, self.report)).values())

    @property
    def counted(self) -> list[Pair]:
        """A claim does not count if it has changed, or if either run left it undecided."""
        return [pair for pair in self.pairs if pair.is_decided and not pair.change.changed]

    @property
    def deciding(self) -> list[Pair]:
        """On another CPU, only the claims on counts decide."""
        return [pair for pair in self.counted if pair.same_cpu or not pair.is_timed]

    @property
    def changed(self) -> int:
        return sum(bool(pair.change.changed) for pair in self.pairs)

    @property
    def failed_cells(self) -> int:
        return sum(cell.status == "failed" for cell in self.report.cells)

    @property
    def reproduces(self) -> bool | None:
        """It is None if no claim can decide."""
        if self.failed_cells or any(pair.kind == OPPOSITE for pair in self.deciding):
            return False
        return True if self.deciding else None

    def _tally(self, timed: bool) -> str:
        pairs = [pair for pair in self.counted if pair.is_timed == timed]
        opposite = [pair.new.name for pair in pairs if pair.kind in (CPU, OPPOSITE)]
        basis = "timings" if timed else "operation counts"
        if not pairs:
            return f"No verdict on {basis} could be compared."
        text = f"Verdicts on {basis}: {len(pairs) - len(opposite)} of {len(pairs)} agree."
        text += f" Opposite: {', '.join(opposite)}." if opposite else ""
        return text + (" On another CPU, these do not decide." if timed and not pairs[0].same_cpu else "")

    @property
    def reasons(self) -> list[str]:
        left_out = {
            "changed between the runs": self.changed,
            "undecided in one run or both": len(self.pairs) - len(self.counted) - self.changed,
            "of ours not in this run": len(self.ours.verdicts) - len(self.pairs),
        }
        listed = ", ".join(f"{number} {why}" for why, number in left_out.items() if number)
        return [
            f"{_count(self.failed_cells, 'cell')} failed." if self.failed_cells else "No cell failed.",
            self._tally(timed=False),
            self._tally(timed=True),
            *([f"Claims that do not count: {listed}."] if listed else []),
        ]

    @property
    def question(self) -> str:
        return f"Does {self.label} reproduce {self.ours_in_words}?"

    @property
    def answer(self) -> str:
        if self.reproduces is None:
            return "It cannot be said: the runs share no claim that could decide."
        if not self.reproduces:
            return "No: this run does not reproduce ours."
        timed = sum(pair.is_timed for pair in self.deciding)
        text = f"Yes: this run reproduces ours, in the {_count(len(self.deciding), 'claim')} that can decide"
        text += f", {timed or 'none'} of them on timings."
        if self.changed:
            text += f" Our run is of other code, and that leaves out {_count(self.changed, 'claim')}."
        return text


def reproductions(
    reports: Mapping[str, Report], labels: Mapping[str, str], kept: list[KeptRun], read: Callable[[Path], Report]
) -> list[Reproduction]:
    """Judges each run that is not a kept one, or else the last. One with none of the papers' claims is passed over.

    Where there is no kept run, as with the installed package, the first run stands for ours.
    """
    at_hand = list(reports.values())

    def report_of(run: KeptRun) -> Report:
        if not any(is_same_run(report.run.manifest, run.manifest) for report in at_hand):
            at_hand.append(read(run.path))
        return next(report for report in at_hand if is_same_run(report.run.manifest, run.manifest))

    own = [name for name, r in reports.items() if not any(is_same_run(r.run.manifest, k.manifest) for k in kept)]
    found, first = [], next(iter(reports))
    for name in own or list(reports)[-1:]:
        report, manifest = reports[name], reports[name].run.manifest
        if not any(verdict.claim.id in claim_numbers() for verdict in report.verdicts):
            continue
        if nearest := nearest_first(manifest, kept):
            which = "our run of the same CPU" if same_cpu(nearest[0].manifest, manifest) else "our run of another CPU"
            words = f"{which}, {label_of(nearest[0].manifest)}"
            found.append(Reproduction(labels[name], report, report_of(nearest[0]), words))
        elif name != first:
            words = f"{labels[first]}, which stands for ours since no kept run is at hand"
            found.append(Reproduction(labels[name], report, reports[first], words))
    return found
