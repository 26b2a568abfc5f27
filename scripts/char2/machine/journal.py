"""Changes the machine's settings and puts them back. The old values are in a journal before anything changes.

Whoever calls these functions holds the machine's lock.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from char2.core.errors import Char2Error, InputError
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
        if int(old.get(settings.PARANOID, "3"), 0) <= 2:  # restoring only ever closes the counter
            raise ValueError
        return old if journal["boot"] == system.read(_BOOT_ID) else {}
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(
            f"{path} is damaged. Check the turbo, governor and perf_event_paranoid by hand, then delete it"
        ) from None


def _still_ours(system: System, old: dict[str, str]) -> dict[str, str]:
    """Drops what someone else has changed since: a governor with its energy preference, or perf_event_paranoid."""
    old = {name: value for name, value in old.items() if name != settings.PARANOID or system.read(name) == "2"}
    governors = (name for name in old if name.endswith(settings.GOVERNOR))
    taken = {Path(name).parent for name in governors if system.read(name) not in ("performance", old[name])}
    return {name: value for name, value in old.items() if Path(name).parent not in taken or name.endswith("boost")}


def restore(writer: Writer, path: Path) -> list[str]:
    """Puts back a journal's values and deletes it; returns what changed. The caller defers signals."""
    system = writer.system
    old = _still_ours(system, _read_journal(system, path))
    if path.stat().st_uid != os.geteuid() and os.geteuid() != 0:
        raise Char2Error(f"another user's run left {path}; that user or root must run: char2 restore")
    changed = [f"/{name} = {value}" for name, value in old.items() if system.read(name) != value]
    if changed and (turbo := system.read(settings.NO_TURBO)):
        old.setdefault(settings.NO_TURBO, turbo)  # a change of governor can reset it
    if changed:
        writer.authorize(ask=True)
    failures = [failure for name, value in old.items() if (failure := writer.set(name, value))]
    if failures:
        raise Char2Error(f"cannot restore {failures[0]}. The old values stay in {path}; run: char2 restore --sudo")
    path.unlink()
    return changed


def restore_all(writer: Writer) -> str:
    """Undoes every run that was killed; returns what to tell the user."""
    with signals_deferred():
        restored = [line for path in journals(writer.system) for line in restore(writer, path)]
    return "\n".join(f"restored {line}" for line in restored) or "Nothing to restore."


def _undo(writer: Writer, journal: Path, say: Callable[[str], None]) -> None:
    with signals_deferred():
        restored = restore(writer, journal)
    if restored:
        with suppress(OSError):  # the terminal may be gone
            say(f"Restored {', '.join(restored)}")


@contextmanager
def tuned(
    writer: Writer, wanted: Callable[[], dict[str, str]], tune: bool, say: Callable[[str], None]
) -> Iterator[list[Failure]]:
    """Yields the writes that failed. Without `tune`, nothing is written, not even to undo a run that was killed."""
    system = writer.system
    for path in journals(system):
        with signals_deferred():
            try:
                if not tune:
                    say(f"A killed run left its settings in place ({path}). To undo them: char2 restore")
                elif restored := restore(writer, path):
                    say(f"Restored what a killed run left behind: {', '.join(restored)}")
            except Char2Error as error:
                say(f"{error}. This run changes no setting.")
                tune = False
    values = wanted()  # this comes after restoring, since a killed run's settings would hide some
    old = settings.snapshot(system, values)
    if not tune or not old:
        yield []
        return
    if not writer.authorize(ask=True):
        raise InputError("--sudo: sudo gave no permission; leave the option out to run without tuning")
    unboosted = settings.unboosted(system) if settings.BOOST in old else {}
    journal = _write_journal(system, old | unboosted)
    try:
        failures = [failure for name, value in values.items() if (failure := writer.set(name, value))]
        changed = {name: value for name, value in old.items() if system.read(name) != value}
        _write_journal(system, changed | (unboosted if settings.BOOST in changed else {}))
        for name, value in changed.items():
            say(f"Set /{name} = {system.read(name)}; it was {value}")
        yield failures
    finally:
        try:
            _undo(writer, journal, say)
        except SystemExit:  # The stop may have come before signals were deferred. No second one follows it.
            if journal.exists():
                _undo(writer, journal, say)
            raise
