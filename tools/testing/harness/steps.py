# SPDX-License-Identifier: GPL-2.0
"""The cache, and long commands that log to it."""

import fcntl
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

TESTING = Path(__file__).resolve().parent.parent
PROJECT = TESTING.parent.parent
CACHE = Path(os.environ.get("POKETRACE_CACHE") or "~/.cache/poketrace").expanduser().resolve()
JOBS = len(os.sched_getaffinity(0))
PROGRESS_SECONDS = 30

# An outer make's variables must not reach the kernel's.
MAKE_VARIABLES = ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "MAKEOVERRIDES", "ARCH", "T", "OUT", "KDIR")
ENVIRONMENT = {name: value for name, value in os.environ.items() if name not in MAKE_VARIABLES} | {
    "KBUILD_BUILD_TIMESTAMP": "2024-11-17",
    "KBUILD_BUILD_USER": "poketrace",
    "KBUILD_BUILD_HOST": "poketrace",
    "KBUILD_BUILD_VERSION": "1",
}

Command = Sequence[str | Path]


class StepError(Exception):
    """Something that the rest depends on has failed."""


def say(message: str) -> None:
    sys.stdout.write("".join(f"# {line}\n" for line in message.splitlines()))
    sys.stdout.flush()


def tail(text: str, lines: int = 40) -> str:
    return "\n".join(text.splitlines()[-lines:])


def fresh_folder(path: Path) -> Path:
    shutil.rmtree(path, ignore_errors=True)
    path.mkdir(parents=True)
    return path


def copy_if_changed(source: Path, target: Path) -> None:
    """Goes by contents, so that a new clone does not rebuild everything."""
    if not target.exists() or target.read_bytes() != source.read_bytes():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, target)


@contextmanager
def lock_cache() -> Iterator[None]:
    if any(character in str(CACHE) for character in " :"):
        raise StepError(f"the kernel cannot build in '{CACHE}'; set POKETRACE_CACHE to a path "
                        "without spaces or colons")
    (CACHE / "log").mkdir(parents=True, exist_ok=True)
    with open(CACHE / "lock", "w") as lock:
        # A make that a test starts runs under its parent's lock.
        if "POKETRACE_LOCKED" not in os.environ:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                say(f"waiting for another make that uses {CACHE}")
                fcntl.flock(lock, fcntl.LOCK_EX)
        ENVIRONMENT["POKETRACE_LOCKED"] = "1"
        yield


def capture(command: Command, cwd: Path = PROJECT) -> tuple[bool, str]:
    """Whether the command succeeded, and all that it printed."""
    result = subprocess.run(command, cwd=cwd, env=ENVIRONMENT, stdin=subprocess.DEVNULL, text=True,
                            errors="replace", stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    return result.returncode == 0, result.stdout


def step(title: str, command: Command, cwd: Path = PROJECT, expected_lines: int = 0) -> str:
    """Runs a command that has to succeed, and returns its log."""
    log = CACHE / "log" / ("-".join(title.split()).replace("/", "-") + ".log")
    started = time.monotonic()
    say(title)
    with open(log, "w") as file, subprocess.Popen(
            command, cwd=cwd, env=ENVIRONMENT, stdin=subprocess.DEVNULL, stdout=file,
            stderr=subprocess.STDOUT) as process:
        while process.returncode is None:
            try:
                process.wait(PROGRESS_SECONDS)
            except subprocess.TimeoutExpired:
                total = f" of at most about {expected_lines}" if expected_lines else ""
                lines = log.read_bytes().count(b"\n")
                say(f"  {time.monotonic() - started:.0f} s, {lines} steps{total} (log: {log})")
    text = log.read_text(errors="replace")
    if process.returncode:
        raise StepError(f"{title} failed; the end of {log}:\n{tail(text)}")
    return text
