# SPDX-License-Identifier: GPL-2.0
"""The cache that commands share, its locks, and each command's own folder in it."""

import atexit
import fcntl
import functools
import hashlib
import os
import shlex
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .streams import say

CACHE = Path(os.environ.get("POKETRACE_CACHE") or
             f"{os.environ.get('XDG_CACHE_HOME') or '~/.cache'}/poketrace").expanduser().resolve()
KEPT_RUNS = 20


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def fresh_folder(path: Path) -> Path:
    shutil.rmtree(path, ignore_errors=True)
    path.mkdir(parents=True)
    return path


@contextmanager
def whole_folder(path: Path) -> Iterator[Path]:
    """Gives a name to build @path under, so that an interruption leaves no half of it."""
    draft = path.with_name(f"{path.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.parent.mkdir(parents=True, exist_ok=True)
    yield draft
    shutil.rmtree(path, ignore_errors=True)
    draft.rename(path)


def holder_note() -> str:
    command = shlex.join([Path(sys.argv[0]).stem.replace("__main__", "make"), *sys.argv[1:]])
    return f"process {os.getpid()} ({command})"


def say_who_holds(folder: Path) -> None:
    """Says nothing if the holder is this command itself, whose threads also take turns."""
    notes = set()
    for note in folder.iterdir():
        # A holder can let go meanwhile, and one that was killed has left its note.
        with suppress(FileNotFoundError):
            if Path("/proc", note.name).exists():
                notes.add(note.read_text())
    if notes != {holder_note()}:
        say(f"waiting for {folder.name}, which is held by "
            f"{', '.join(sorted(notes)) or 'another command'}")


@contextmanager
def locked(name: str, shared: bool = False) -> Iterator[None]:
    """Take a source tree's lock before a kernel's, and hold neither while a guest runs."""
    folder = CACHE / "locks" / name
    folder.mkdir(parents=True, exist_ok=True)
    mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    note = folder / str(threading.get_native_id())
    lock = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(lock, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            # Most waits are too short to be worth a message.
            message = threading.Timer(2, say_who_holds, [folder])
            message.start()
            fcntl.flock(lock, mode)
            message.cancel()
        note.write_text(holder_note(), errors="replace")
        yield
    finally:
        note.unlink(missing_ok=True)
        os.close(lock)


def tidy_runs(runs: Path) -> None:
    """Leaves alone the folder of a command that is still going, which holds a lock on it."""
    for age, run in enumerate(sorted(runs.iterdir(), key=os.path.getmtime, reverse=True)):
        lock = os.open(run, os.O_RDONLY)
        with suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(run if age >= KEPT_RUNS else run / "scratch", ignore_errors=True)
        os.close(lock)


@functools.cache
def run_folder() -> Path:
    """This command's logs. Those of the last few commands are kept."""
    runs = CACHE / "run"
    runs.mkdir(parents=True, exist_ok=True)
    with locked("run"):
        tidy_runs(runs)
        folder = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=runs))
        fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_SH)
    (folder / "scratch").mkdir()
    atexit.register(shutil.rmtree, folder / "scratch", ignore_errors=True)
    return folder


def scratch(name: str) -> Path:
    """A new, empty folder that goes when the command ends."""
    return Path(tempfile.mkdtemp(prefix=f"{name}-", dir=run_folder() / "scratch"))
