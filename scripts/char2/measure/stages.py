"""Builds, verifies and times the kernels of a run's folder, then re-measures the noisy ones."""

import re
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from char2.build.cache import Built
from char2.core.errors import InputError, KernelError
from char2.core.profiles import Profile
from char2.measure import verify
from char2.measure.bench import Bench
from char2.measure.calibration import Calibration
from char2.measure.sampling import Sampler, Subject, prepare
from char2.operations import kernel_of
from char2.store.recorder import NO_BUILD, Recorder
from char2.store.records import KernelRecord
from char2.store.runfolder import CODE_BYTES, Outcome, RunFolder
from char2.units.variant import Variant

_ROUNDS_OF_A_PASS, _SECONDS_OF_A_PASS = 9, 30  # after either, the noisy kernels are chosen anew
_SHOWN_LOG = 1000  # characters
# Word operations by phase would be most of counts.csv, so they are recorded only where a cell reads them.
_WORDS_OF_A_PHASE = re.compile(r"(main|precompute|postcompute|inversion)\.(wxor|wshift|wand|mul64|R)")


Progress = Callable[[str, int, int], None]  # is told a stage's name, the steps that are done, and their total


@dataclass(frozen=True)
class _Ready:
    counts: list[tuple[str, int, int, int, str]]
    subject: Subject | None = None  # if it is timed


@dataclass
class Measurement:
    folder: RunFolder
    bench: Bench
    calibration: Calibration
    profile: Profile
    progress: Progress
    note: Callable[[str], None]
    between_rounds: Callable[[], None]

    @cached_property
    def recorder(self) -> Recorder:
        return Recorder(self.folder.path)

    @cached_property
    def _counters_read(self) -> set[str]:
        formulas = (cell.formula for table in self.recorder.declared.tables for cell in table.cells)
        return {counter for formula in formulas for counter in re.findall(r"'(.*?)'", formula)}

    def complete(self, find_noisy: Callable[[Path], Collection[int]]) -> None:
        """Does whatever the folder does not show as done. It refuses, if at all, before it changes the folder."""
        subjects, patience = self._verify(), self.profile.patience
        sampler = Sampler(self.recorder, self.bench.runner, self.calibration, patience, subjects, self._fail)
        left = [round_ for round_ in range(self.recorder.manifest.rounds) if not sampler.is_done(round_)]
        for done, round_ in enumerate(left):
            self.progress("measure", done, len(left))
            with self._spaced():
                sampler.take(round_)
        self.progress("measure", len(left), len(left))
        if self.profile.remeasure_seconds and subjects:
            self._remeasure(sampler, find_noisy)

    def _verify(self) -> list[Subject]:
        """Builds and verifies the kernels, records their outcomes and counts, and returns those to be timed."""
        recorder, (skipped, again, new) = self.recorder, self._work()
        built = self.bench.builder.build(map(self._variant, again + new), lambda *step: self.progress("build", *step))
        ready: dict[int, _Ready] = {}
        for done, record in enumerate(again, 1):
            try:
                ready[record.id] = self._ready(record, built[self._variant(record)])
            except KernelError as error:
                problem = f"cannot resume {self.folder.path}: {record.name} was verified, but now {error}"
                raise InputError(f"{problem}\n{error.log[:_SHOWN_LOG]}".strip()) from None
            self.progress("verify", done, len(again) + len(new))
        recorder.begin()
        for kernel, reason in skipped.items():
            recorder.add_outcome(kernel, Outcome("skipped", reason))
        for record in again:
            recorder.add_counts(record.id, ready[record.id].counts)
        for done, record in enumerate(new, len(again) + 1):
            try:
                ready[record.id] = self._ready(record, built[self._variant(record)])
                recorder.add_counts(record.id, ready[record.id].counts)
                recorder.add_outcome(record.id, Outcome("verified"))
            except KernelError as error:
                self._fail(record.id, error)
            self.progress("verify", done, len(again) + len(new))
        return [one.subject for one in ready.values() if one.subject]

    def _work(self) -> tuple[dict[int, str], list[KernelRecord], list[KernelRecord]]:
        """Returns the kernels to skip, with their reasons; those that an earlier command verified, and that are needed
        again; and those that are still to be verified."""
        recorder, skipped, again, new = self.recorder, {}, [], []
        for record in recorder.declared.kernels:
            if record.id not in recorder.outcomes and (reason := self.bench.why_skip(kernel_of(record))):
                skipped[record.id] = reason
            elif recorder.is_verified(record.id):
                if record.timed or recorder.may_lack_counts(record.id):
                    again.append(record)
            elif not recorder.is_settled(record.id):
                new.append(record)
        return skipped, again, new

    def _variant(self, record: KernelRecord) -> Variant:
        return self.bench.to_build(kernel_of(record).variant)

    def _fail(self, kernel: int, error: KernelError) -> None:
        self.recorder.add_failure(kernel, error)
        if self.recorder.is_verified(kernel):
            name = self.recorder.declared.kernels[kernel].name
            self.note(f"Warning: {name} keeps its recorded figures and gets no more, since this time {error}")

    def _ready(self, record: KernelRecord, built: Built) -> _Ready:
        """Verifies a kernel, counts it, and makes it ready for timing if it is timed. It records nothing.

        On resuming, a kernel is verified again, since its library may have been built again.
        """
        kernel, runner = kernel_of(record), self.bench.runner if record.timed else self.bench.runner.alone()
        seed = self.recorder.manifest.seed
        if not built.path:
            raise KernelError(NO_BUILD, built.log)
        verify.verify(runner, kernel, built.path, seed)
        if record.timed:
            size = verify.code_bytes(built.path)
            subject = prepare(runner, self.calibration, record.id, kernel, built.path, record.batches, seed)
            return _Ready([(CODE_BYTES, 1, size, size, "")], subject)
        counts = verify.count(runner, kernel, built.path, seed)
        return _Ready(
            [row for row in counts if not _WORDS_OF_A_PHASE.fullmatch(row[0]) or row[0] in self._counters_read]
        )

    @contextmanager
    def _spaced(self) -> Iterator[None]:
        """Makes a round last at least its share of the profile's `least_seconds`."""
        due = time.monotonic() + self.profile.least_seconds / self.profile.rounds
        yield
        self.between_rounds()
        time.sleep(max(0.0, due - time.monotonic()))

    def _remeasure(self, sampler: Sampler, find_noisy: Callable[[Path], Collection[int]]) -> None:
        """Adds rounds of the noisy kernels, until none is left or the time is spent.

        A round may wait for quiet cores as long as there is time, since disturbed batches would only fill the file.
        """
        end = time.monotonic() + (seconds := self.profile.remeasure_seconds)
        while sampler.has_room and time.monotonic() < end and (kernels := sampler.among(find_noisy(self.folder.path))):
            end_of_pass = min(end, time.monotonic() + _SECONDS_OF_A_PASS)
            for _ in range(_ROUNDS_OF_A_PASS):
                left = max(0.0, end - time.monotonic())
                self.progress("re-measure", int(seconds - left), seconds)
                with self._spaced():
                    sampler.add_round(kernels, left)
                if time.monotonic() >= end_of_pass or not sampler.has_room:
                    break
        self.progress("re-measure", seconds, seconds)
