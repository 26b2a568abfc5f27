"""Finds the modelled cycles of any kernel on any CPU that LLVM knows."""

import json
import os
import tempfile
import threading
from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path

from char2.build.cache import Built
from char2.build.compilers import features_of
from char2.core import cpus, isa, paths
from char2.core.errors import Char2Error, KernelError
from char2.cpu_model import executors, tools
from char2.cpu_model.estimate import sample_trace
from char2.cpu_model.executors import Executor
from char2.cpu_model.llvm import Llvm, why_no_model
from char2.cpu_model.regions import LEAST_TRACE
from char2.cpu_model.tools import ModelError
from char2.cpu_model.tracing import open_tracer
from char2.measure.bench import Bench
from char2.measure.cases import random_cases
from char2.measure.stages import Progress
from char2.measure.verify import verify
from char2.store.records import Execution, Replay
from char2.units.kernel import Kernel
from char2.units.variant import Variant

_AVX512 = {"avx512f", "avx512vl"}
_MOST_WORKERS = 4  # each takes up to 300 MB
_WRITING = threading.Lock()  # Copies of one library share a file in the cache, and threads would share its draft.


def why_never(kernel: Kernel) -> str:
    if kernel.operation.threads > 1:
        return "it runs on two threads"
    if kernel.variant.clmul_interval:
        return "its multiplier is slowed, so it stands for no CPU"
    return "it runs OpenSSL's own code, which depends on the machine" if kernel.variant.uses_openssl else ""


def _c_library(level: str) -> dict[str, str]:
    """glibc chooses its memcpy by the CPU. The trace must have the one of the kernel's level, on any host.

    Its caches of freed blocks are off, since a kernel that allocates would take another path until they were full.
    """
    hidden = ["AVX512F", "AVX512VL", "RTM", "ERMS", "FSRM"]
    if "avx2" not in isa.LEVELS[level].features:
        hidden += ["AVX2", "AVX", "AVX_Fast_Unaligned_Load"]
    capabilities = ",".join(f"-{name}" for name in hidden)
    return {"GLIBC_TUNABLES": f"glibc.cpu.hwcaps={capabilities}:glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0"}


def _without_figure(error: Exception) -> Replay:
    return Replay(reason=paths.without_private_paths(str(error)), failed=isinstance(error, KernelError))


def _cached_figures(path: Path) -> dict[str, Replay]:
    """A file that is missing or damaged holds no figure, and a reason in it is never taken for an answer."""
    try:
        return {cpu: Replay(**one) for cpu, one in json.loads(path.read_bytes()).items() if one["cycles"] > 0}
    except (OSError, ValueError, TypeError, KeyError, AttributeError):
        return {}


@dataclass(frozen=True)
class _Job:
    """A job makes one trace, which serves several CPUs."""

    executor: Executor
    kernel: Kernel  # as it is built
    execution: Execution
    asked: list[tuple[Kernel, str]] = field(default_factory=list)


@dataclass
class Replayer:
    bench: Bench
    llvm: Llvm | None
    seed: int
    _executors: dict[tuple[str, bool], Executor | str] = field(default_factory=dict)

    def _executor(self, architecture: str, emulates: bool) -> Executor | str:
        """Returns an executor, or why there is none."""
        if (architecture, emulates) not in self._executors:
            try:
                found = executors.emulated(self.bench, architecture) if emulates else executors.native(self.bench)
                self._executors[architecture, emulates] = found if found.tracer else ""
            except (ModelError, Char2Error) as error:
                self._executors[architecture, emulates] = paths.without_private_paths(str(error))
        return self._executors[architecture, emulates]

    def cross_compilers(self) -> list[str]:
        foreign = (e for e in self._executors.values() if isinstance(e, Executor) and e.builder != self.bench.builder)
        return [paths.without_private_paths(c.version) for e in foreign for c in e.builder.compilers.values()]

    def _for_cpu(self, kernel: Kernel, cpu: str) -> tuple[Kernel, str]:
        """Returns the kernel at the level that does the same work there, and the CPU's architecture."""
        if (reason := why_never(kernel) or why_no_model(self.llvm, cpu)) or not self.llvm:
            raise ModelError(reason)
        name, architecture = self.llvm.cpus()[cpu]
        if not kernel.variant.compiler:
            raise ModelError(self.bench.why_skip(kernel))
        compiler, variant = self.bench.builder.compilers[kernel.variant.compiler], kernel.variant
        if architecture != compiler.architecture:
            if variant.external or variant.compiler != next(iter(self.bench.builder.compilers)):
                raise ModelError(f"only the first compiler's cells are built for {architecture}")
            variant = variant.at("pclmul" if variant.isa == "pmull" else "", architecture)
        if (level := isa.LEVELS[variant.isa]).architecture not in ("", architecture):
            raise ModelError(f"level {variant.isa} is not for {cpus.label(cpu)}")
        has = features_of(compiler, name) if architecture == compiler.architecture == "x86_64" else None
        if has is not None and (lacking := [feature for feature in level.features if feature not in has]):
            raise ModelError(f"{cpus.label(cpu)} lacks {', '.join(lacking)}, which level {variant.isa} needs")
        if reason := kernel.operation.lacks(kernel := replace(kernel, variant=variant)):
            raise ModelError(reason)
        return kernel, architecture

    def _job(self, kernel: Kernel, cpu: str) -> _Job:
        """The CPU itself is preferred. No emulator has AVX-512, so code that allows it is followed and not run."""
        kernel, architecture = self._for_cpu(kernel, cpu)
        reason, variant = "", kernel.variant
        for emulates in (False, True) if architecture == self.bench.machine.architecture else (True,):
            if isinstance(executor := self._executor(architecture, emulates), str):
                raise ModelError(executor)
            lacking = executor.lacks(variant.isa)
            if variant.compiler not in executor.builder.compilers:
                kernel = replace(kernel, variant=replace(variant, compiler=next(iter(executor.builder.compilers))))
            if not lacking:
                return _Job(executor, kernel, "emulated" if emulates else "native")
            if lacking <= _AVX512 and variant.has_one_path:
                return _Job(executor, kernel, "unverified")
            reason = f"neither this CPU nor qemu has {', '.join(sorted(lacking))}"
        raise ModelError(reason)

    def _traced(self, job: _Job, library: Path, verified: bool) -> dict[str, Replay]:
        """Each figure is cached under the very bytes that were traced. A reason for none is found anew each time."""
        assert self.llvm
        kernel, executor, operation = job.kernel, job.executor, job.kernel.operation
        runner = replace(executor.runner, scratch=Path(tempfile.mkdtemp(dir=executor.runner.scratch)))  # a thread's own
        inputs = random_cases(kernel, self.seed, operation.cases)
        _, _, op, chained, _, *shape, pool = runner.use(kernel, library, inputs)
        steps_over = job.execution == "unverified"
        warms = not (steps_over or operation.long)
        arguments = [*map(str, (op, chained, *shape, pool, operation.cases, LEAST_TRACE, int(warms), int(steps_over)))]
        identity = (library.read_bytes(), str(kernel), Path(str(pool)).name, job.execution, self.llvm.version, _code())
        kept = executor.builder.folder / "replays" / f"{paths.digest(*identity)}.json"
        found = _cached_figures(kept)
        if wanted := [cpu for _, cpu in job.asked if cpu not in found]:
            try:
                if not (verified or steps_over):
                    verify(runner, kernel, library, self.seed)
                command = [*runner.prefix, str(executor.tracer), str(library), *arguments]
                with open_tracer(command, _c_library(kernel.variant.isa)) as tracer:
                    sampled = sample_trace(tracer, self.llvm, executor.architecture, operation.varies)
            except (ModelError, Char2Error) as error:
                return found | dict.fromkeys(wanted, _without_figure(error))
            cases = operation.cases * kernel.lanes
            for cpu in wanted:
                try:
                    cycles = round(sampled.cycles(self.llvm, cpu) / cases, 3)
                    found[cpu] = Replay(cycles, round(sampled.instructions / cases, 3), job.execution)
                except ModelError as error:
                    found[cpu] = _without_figure(error)
            if figures := {cpu: asdict(one) for cpu, one in found.items() if one.cycles}:
                with _WRITING:
                    paths.write_whole(kept, json.dumps(figures).encode())
        return found

    def _replays(self, job: _Job, library: Path | None, verified: bool) -> dict[tuple[Kernel, str], Replay]:
        try:
            if not library:
                raise ModelError(f"{job.kernel.variant.compiler} cannot compile it")
            found = self._traced(job, library, verified)
            return {(kernel, cpu): found[cpu] for kernel, cpu in job.asked}
        except (ModelError, KernelError) as error:
            return dict.fromkeys(job.asked, _without_figure(error))

    def model(
        self,
        wanted: Mapping[Kernel, Collection[str]],
        verified: Collection[Kernel] = (),
        progress: Progress = lambda stage, done, total: None,
    ) -> dict[tuple[Kernel, str], Replay]:
        """Models each kernel on each of its CPUs. One that is not among the `verified` is verified first."""
        found: dict[tuple[Kernel, str], Replay] = {}
        jobs: dict[tuple[Kernel, str], _Job] = {}
        for kernel, cpu in ((kernel, cpu) for kernel, its_cpus in wanted.items() for cpu in its_cpus):
            try:
                job = self._job(kernel, cpu)
                jobs.setdefault((job.kernel, job.execution), job).asked.append((kernel, cpu))
            except ModelError as error:
                found[kernel, cpu] = Replay(reason=str(error))
        built: dict[Variant, Built] = {}
        for builder in dict.fromkeys(job.executor.builder for job in jobs.values()):
            variants = (job.kernel.variant for job in jobs.values() if job.executor.builder is builder)
            try:
                built |= builder.build(variants, lambda done, total: progress("prepare", done, total))
            except Char2Error as error:
                for key in [key for key, job in jobs.items() if job.executor.builder is builder]:
                    found |= dict.fromkeys(jobs.pop(key).asked, _without_figure(error))
        pool = ThreadPoolExecutor(min(_MOST_WORKERS, len(os.sched_getaffinity(0))))
        try:
            futures = [
                pool.submit(self._replays, job, built[job.kernel.variant].path, job.kernel in verified)
                for job in jobs.values()
            ]
            for done, future in enumerate(futures, 1):
                while wait([future], timeout=1).not_done:
                    pass  # If another thread took a stop signal, its handler runs only when this one wakes.
                found |= future.result()
                progress("model", done, len(jobs))
        finally:
            with tools.all_stopped():
                pool.shutdown(cancel_futures=True)
        return found


@cache
def _code() -> str:
    """Returns a digest of the code and the corrections that a modelled figure depends on."""
    return paths.digest(paths.hash_sources(Path(__file__).parent), Path(cpus.__file__).read_bytes())
