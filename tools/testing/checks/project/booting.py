# SPDX-License-Identifier: GPL-2.0
"""Runs scripts/boot as a user would."""

import os
import pty
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, cast

from boot.cache import scratch
from boot.console import Console
from boot.steps import ENVIRONMENT, TIED
from release.project import PROJECT, Failure

from ...harness.run import TESTING, Run
from ...harness.selection import RUN, for_each, named, on_base, on_x86

BOOT = PROJECT / "scripts/boot"
MODULE = TESTING / "user-module"
# Enough to build a kernel.
PATIENCE = 3600


def on_each_arch(test):
    """Gives it the options for a kernel that make test has built anyway."""
    kernels = [(arch, [f"--arch={arch}", f"--linux={Run(linux=RUN.linux).quick_versions(arch)[0]}"])
               for arch in RUN.arches]
    return on_base(named("{arch}/command/{test}")(for_each("arch, kernel", kernels)(test)))


def on_x86_only(test):
    return on_base(on_x86(named("x86/command/{test}")(test)))


def boot(*args: str | Path, status: int = 0, stdin: bytes = b"", says: str = "",
         program: Path = BOOT) -> "subprocess.CompletedProcess[bytes]":
    """Checks the status, and that standard error matches @says."""
    result = subprocess.run([*TIED, program, *args], input=stdin, capture_output=True,
                            env=ENVIRONMENT, cwd="/")
    errors = result.stderr.decode(errors="replace")
    if result.returncode != status or not re.search(says, errors, re.S):
        raise Failure(f"{result.stdout[-2000:].decode(errors='replace')}{errors}"
                      f"{args}: the status is {result.returncode}; expected {status} and '{says}'")
    return result


def script(text: str, *options: str | Path, says: str = "") -> str:
    return boot("--timeout=900", *options, "--", "sh", "-exc", text, says=says).stdout.decode()


def console_of(stream: IO[bytes] | None) -> Console:
    assert stream
    return Console(stream.fileno(), scratch("boot") / "log")


def await_text(console: Console, pattern: str, seconds: int = 300) -> re.Match[str]:
    match, text = console.until(pattern, seconds)
    if not match:
        raise Failure(f"{text}\nwaited in vain for '{pattern}'")
    return match


@contextmanager
def started(*words: str | Path, **streams: Any) -> Iterator["subprocess.Popen[bytes]"]:
    """It leads a process group, and has a pipe for each stream that is not given."""
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | streams
    with subprocess.Popen([*TIED, *words], env=ENVIRONMENT, bufsize=0, start_new_session=True,
                          **streams) as process:
        try:
            yield cast("subprocess.Popen[bytes]", process)
        finally:
            process.kill()


@contextmanager
def booting(*args: str) -> Iterator[tuple["subprocess.Popen[bytes]", Console]]:
    with started(BOOT, *args, stderr=subprocess.STDOUT) as process:
        yield process, console_of(process.stdout)


@contextmanager
def at_terminal(*args: str) -> Iterator[tuple["subprocess.Popen[bytes]", Console, IO[bytes]]]:
    """The terminal has 33 rows and 99 columns."""
    ours, theirs = pty.openpty()
    # A session's leader gets the first terminal that it opens as its own.
    shell = f'exec <>{os.ttyname(theirs)} >&0 2>&0; stty rows 33 cols 99; exec "$@"'
    with open(ours, "r+b", buffering=0) as terminal, open(theirs), \
            started("sh", "-c", shell, "sh", BOOT, *args) as process:
        yield process, console_of(terminal), terminal
