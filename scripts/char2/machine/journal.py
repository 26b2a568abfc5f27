"""Changes the machine's settings and puts them back. The old values are in a journal before anything changes.

Whoever calls these functions holds the machine's lock.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from char2.errors import Char2Error, InputError
from char2.machine import settings
from char2.machine.settings import Failure, Writer
from char2.machine.signals import signals_deferred
from char2.machine.system import System

_BOOT_ID = "proc/sys/kernel/random/boot_id"


def journals(system: System) -> list[Path]:
    return sorted(system.lock_folder.glob("char2-journal-*.json"))


def _write_journal(system: System, old: dict[str, str]) -> Path:
    path = system.lock_folder / f"char2-journal-{os.geteuid()}.json"
    draft = path.with_suffix(f".{os.getpid()}")
    with draft.open("x", encoding="utf-8") as file:
        json.dump({"boot": system.read(_BOOT_ID), "settings": old}, file, indent=1)
        file.flush()
        os.fsync(file.fileno())
    return draft.replace(path)


def _read_journal(system: System, path: Path) -> dict[str, str]:
    """The folder is open to all, so a journal can name nothing but the settings that char2 changes."""
    try:
        journal = json.loads(path.read_text(encoding="utf-8"))
        old = dict(journal["settings"])
        if not all(settings.SETTING_NAME.fullmatch(n) and re.fullmatch(r"\w+", v, re.ASCII) for n, v in old.items()):
            raise ValueError
        return old if journal["boot"] == system.read(_BOOT_ID) else {}
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(f"{path} is damaged. Check the turbo and governor settings by hand, then delete it") from None


def restore(writer: Writer, path: Path) -> list[str]:
    """Puts back a journal's values and deletes it; returns what changed. A signal waits until that is done."""
    system = writer.system
    old = _read_journal(system, path)
    if path.stat().st_uid != os.geteuid() and os.geteuid() != 0:
        raise Char2Error(f"another user's run left {path}; that user or root must run: char2 restore")
    changed = [f"/{name} = {value}" for name, value in old.items() if system.read(name) != value]
    with signals_deferred():
        if changed:
            writer.authorize(ask=True)
        failures = [failure for name, value in old.items() if (failure := writer.set(name, value))]
        if failures:
            raise Char2Error(f"cannot restore {failures[0]}. The old values stay in {path}; run: char2 restore --sudo")
        path.unlink()
    return changed


def restore_all(writer: Writer) -> str:
    """Undoes every run that was killed; returns what to tell the user."""
    restored = [line for path in journals(writer.system) for line in restore(writer, path)]
    return "\n".join(f"restored {line}" for line in restored) or "Nothing to restore."


@contextmanager
def tuned(writer: Writer, cpus: Sequence[int], tune: bool, say: Callable[[str], None]) -> Iterator[list[Failure]]:
    """Yields the writes that failed. Without `tune`, nothing is written, not even to undo a run that was killed."""
    system = writer.system
    for path in journals(system):
        try:
            if not tune:
                say(f"A killed run left its settings in place ({path}). To undo them: char2 restore")
            elif restored := restore(writer, path):
                say(f"Restored what a killed run left behind: {', '.join(restored)}")
        except Char2Error as error:
            say(f"{error}. This run changes no setting.")
            tune = False
    wanted = settings.wanted(system, cpus)
    if not tune or all(system.read(name) == value for name, value in wanted.items()):
        yield []
        return
    if not writer.authorize(ask=True):
        raise InputError("--sudo: sudo gave no permission; leave the option out to run without tuning")
    journal = _write_journal(system, settings.snapshot(system, cpus))
    try:
        yield [failure for name, value in wanted.items() if (failure := writer.set(name, value))]
    finally:
        restore(writer, journal)
