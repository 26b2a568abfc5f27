"""One run, from an empty or unfinished folder to its last sample."""

import importlib.metadata
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Protocol

from char2.build.cache import Built, flags
from char2.build.compilers import Compiler, openssl_version
from char2.core import paths
from char2.core.errors import InputError, KernelError
from char2.core.profiles import Profile
from char2.measure import verify
from char2.measure.bench import Bench
from char2.measure.calibration import Calibration
from char2.measure.sampling import Sampler, Subject, prepare
from char2.operations import kernel_of
from char2.store.recorder import NO_BUILD, Recorder
from char2.store.records import FORMAT, CompilerRecord, Declarations, KernelRecord, Manifest, State
from char2.store.runfolder import CODE_BYTES, Outcome, RunFolder, source_hash
from char2.units.variant import Variant

_ROUNDS_OF_A_PASS, _SECONDS_OF_A_PASS = 9, 30  # after either, what is spoiled is judged again
_SHOWN_LOG = 1000  # characters
_WORDS_OF_A_PHASE = re.compile(r"(main|precompute|postcompute|inversion)\.(wxor|wshift|wand|mul64|R)")  # most counts


class Progress(Protocol):
    def __call__(self, stage: str, done: int, total: int, /) -> None: ...


def _commit() -> str:
    """Nothing, outside a checkout of its own or without git."""
    if not (paths.ROOT / ".git").exists() or not shutil.which("git"):
        return ""
    command = ["git", "--no-optional-locks", "-C", str(paths.ROOT), "rev-parse", "--short=12", "HEAD"]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()


def _more_flags(bench: Bench, records: list[KernelRecord]) -> dict[str, str]:
    """Read from the very commands that build them."""
    found = {}
    timed = (kernel_of(record) for record in records if record.timed)
    own = (k.variant for k in timed if not (k.variant.copy or k.variant.external or bench.why_skip(k)))
    for name, variant in {variant.build_name: variant for variant in own}.items():
        usual = flags(variant.isa, "timed", bench.machine.architecture)
        step = bench.builder.library_step(bench.to_build(variant))
        words = dict.fromkeys(word for part in (*step.inputs, step) for word in part.command)
        found[name] = " ".join(w for w in words if w.startswith(("-f", "-l", "-m", "-W")) and w not in usual)
    return {name: words for name, words in found.items() if words}


def describe(
    bench: Bench, declared: Declarations, state: State, calibration: Calibration, profile: Profile, seed: int
) -> Manifest:
    variants = [kernel_of(record).variant for record in declared.kernels if record.timed]
    compilers = [
        CompilerRecord(
            compiler.name,
            paths.without_private_paths(compiler.version),
            compiler.identity,
            {v.isa: " ".join(flags(v.isa, "timed", compiler.architecture)) for v in variants if v.compiler == name},
            _more_flags(bench, [record for record in declared.kernels if record.variant["compiler"] == name]),
        )
        for name, compiler in bench.builder.compilers.items()
    ]
    first = next(iter(bench.builder.compilers.values()))
    uses_openssl = any(variant.uses_openssl for variant in variants)
    return Manifest(
        format=FORMAT,
        version=importlib.metadata.version("char2"),
        started=datetime.now(UTC).isoformat(timespec="seconds"),
        source_hash=source_hash(),
        profile=profile.name,
        rounds=profile.rounds,
        seed=seed,
        machine=bench.machine,
        state=state,
        clock=calibration.record,
        compilers=compilers,
        libraries={"OpenSSL": openssl_version(first)} if uses_openssl and openssl_version(first) else {},
        commit=_commit(),
    )


def _changed(folder: Path, what: Sequence[str], cure: str = "Start a new run") -> InputError:
    return InputError(f"cannot resume {folder}: {' and '.join(what)} changed since it began. {cure}")


def check_same_source(folder: Path, old: Manifest) -> None:
    """It comes first, since only the source that declared a run is sure to know its kernels."""
    if old.source_hash != source_hash() or old.format != FORMAT:
        raise _changed(folder, ["the source"])


def check_same_compilers(folder: Path, old: Manifest, compilers: Sequence[Compiler]) -> None:
    if [(c.name, c.identity) for c in old.compilers] != [(c.name, c.identity) for c in compilers]:
        began = " and ".join(f"{compiler.name} ({compiler.version})" for compiler in old.compilers)
        raise _changed(folder, ["a compiler"], f"Name {began} with --cc, or start a new run")


def check_same_machine(folder: Path, old: Manifest, new: Manifest) -> None:
    """Samples from two states of the machine must never meet in one cell."""

    def facts(manifest: Manifest) -> dict[str, object]:
        return {
            "the machine": manifest.machine,
            "a library": manifest.libraries,
            "the choice of CPUs": manifest.state.cpus,
            "the state of turbo": manifest.state.turbo,
            "the governor": manifest.state.governor,
            "the hardware counter": manifest.clock.clock.uses_counter,
        }

    if changed := [name for name, value in facts(old).items() if facts(new)[name] != value]:
        cure = "Start a new run"
        if set(changed) <= {"the state of turbo", "the governor", "the hardware counter"}:
            was = f"turbo {old.state.turbo} and governor {old.state.governor}"
            cure = f"It began with {was}: give the --sudo or --no-tune that it began with"
        raise _changed(folder, changed, cure)


@dataclass(frozen=True)
class _Ready:
    counts: list[tuple[str, int, int, int, str]]
    subject: Subject | None = None  # if it is timed


@dataclass
class Run:
    folder: RunFolder
    bench: Bench
    calibration: Calibration
    profile: Profile
    progress: Progress
    between_rounds: Callable[[], object] = lambda: None
    spoiled: Callable[[], Collection[int]] = tuple  # the kernels to measure again, by the folder as it stands
    note: Callable[[str], None] = lambda text: None

    @cached_property
    def recorder(self) -> Recorder:
        return Recorder(self.folder.path)

    @cached_property
    def _named(self) -> set[str]:
        """The counters that some cell reads."""
        formulas = (cell.formula for table in self.recorder.declared.tables for cell in table.cells)
        return {counter for formula in formulas for counter in re.findall(r"'(.*?)'", formula)}

    def finish(self) -> None:
        """Does whatever the folder does not show as done. It refuses, if at all, before it changes the folder."""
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
        self._sample([one.subject for one in ready.values() if one.subject], recorder.manifest)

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
        return _Ready([row for row in counts if not _WORDS_OF_A_PHASE.fullmatch(row[0]) or row[0] in self._named])

    def _sample(self, subjects: list[Subject], manifest: Manifest) -> None:
        runner, patience = self.bench.runner, self.profile.patience
        sampler = Sampler(self.recorder, runner, self.calibration, patience, subjects, self._fail)
        left = [round_ for round_ in range(manifest.rounds) if not sampler.is_done(round_)]
        for done, round_ in enumerate(left):
            self.progress("measure", done, len(left))
            with self._spaced():
                sampler.take(round_)
        self.progress("measure", len(left), len(left))
        if self.profile.mending and subjects:
            self._mend(sampler, self.profile.mending)

    @contextmanager
    def _spaced(self) -> Iterator[None]:
        due = time.monotonic() + self.profile.least_seconds / self.profile.rounds
        yield
        self.between_rounds()
        time.sleep(max(0.0, due - time.monotonic()))

    def _mend(self, sampler: Sampler, seconds: int) -> None:
        """Adds rounds of the spoiled kernels, until none is left or the time is spent."""
        end = time.monotonic() + seconds
        while sampler.has_room and time.monotonic() < end and (kernels := sampler.among(self.spoiled())):
            end_of_pass = min(end, time.monotonic() + _SECONDS_OF_A_PASS)
            for _ in range(_ROUNDS_OF_A_PASS):
                left = max(0.0, end - time.monotonic())
                self.progress("mend", int(seconds - left), seconds)
                with self._spaced():
                    sampler.add_round(kernels, min(left, _SECONDS_OF_A_PASS))
                if time.monotonic() >= end_of_pass or not sampler.has_room:
                    break
        self.progress("mend", seconds, seconds)
