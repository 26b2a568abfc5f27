"""Lists the runs that the project keeps, one for each kind of CPU. docs/machines.md says how to add one."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from char2.core import cpus, paths
from char2.store.records import Manifest
from char2.store.runfolder import RunFolder

REFERENCE, MACHINES = "reference", "machines"
# In results/, these are not the user's own.
SHIPPED = (REFERENCE, MACHINES, "zen5-4f06e3b", "peers", "peers-zen5", "coauthor")
_COMMIT_DIGITS = 7


@dataclass(frozen=True)
class KeptRun:
    name: str  # its microarchitecture, such as zen3
    label: str  # its CPU and commit, such as "Zen 3 at f441865"
    path: Path
    manifest: Manifest


def results_folders() -> list[Path]:
    """These are the places of results/, as seen from a clone, from its notebooks and from the package."""
    return [Path("results"), Path("..") / "results", paths.ROOT / "results"]


def is_known(manifest: Manifest) -> bool:
    """Tells whether the run could name its core. Two runs that could not may be from quite different CPUs."""
    return manifest.machine.microarchitecture not in (manifest.machine.architecture, "emulated")


def cpu_label(manifest: Manifest) -> str:
    """The label of a CPU's model may end in "-like", but a run was on the CPU itself."""
    machine = manifest.machine
    return cpus.label(machine.microarchitecture).removesuffix("-like") if is_known(manifest) else machine.cpu


def same_cpu(one: Manifest, other: Manifest) -> bool:
    if is_known(one):
        return one.machine.microarchitecture == other.machine.microarchitecture
    return one.machine.cpu == other.machine.cpu


def label_of(manifest: Manifest) -> str:
    """Names a run by its CPU and commit. Outside a clone there is no commit, and the release stands for it."""
    return f"{cpu_label(manifest)} at {manifest.commit[:_COMMIT_DIGITS] or manifest.version}"


def _folders(results: Path) -> list[Path]:
    found = [results / REFERENCE, *sorted((results / MACHINES).glob("*"))]
    return [folder for folder in found if (folder / "manifest.json").is_file()]


def kept_runs() -> list[KeptRun]:
    """Returns results/reference, then each folder of results/machines. An installed package alone has none.

    Runs that share a microarchitecture, or have none, are told apart by their folders.
    """
    folders = next(filter(None, map(_folders, results_folders())), [])
    manifests = {folder: RunFolder(folder).manifest() for folder in folders}
    times = Counter(manifest.machine.microarchitecture for manifest in manifests.values())
    kept = []
    for folder, manifest in manifests.items():
        name, label = manifest.machine.microarchitecture, label_of(manifest)
        if times[name] > 1 or not is_known(manifest):
            name, label = folder.name, f"{label} ({folder.name})"
        kept.append(KeptRun(name, label, folder, manifest))
    return kept
