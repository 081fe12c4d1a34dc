# SPDX-License-Identifier: GPL-2.0
"""Running the host's programs."""

import os
import re
import signal
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from release.project import PROJECT, Failure

from .cache import CACHE, run_folder
from .streams import messages_fd, say

JOBS = len(os.sched_getaffinity(0))
PROGRESS_SECONDS = 30

# An outer make's variables, and the user's settings for their own builds, must not reach ours.
FOREIGN = ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "MAKEOVERRIDES", "ARCH", "ENGINE", "VARIANT", "T",
           "OUT", "KDIR", "CONFIG", "M", "RESUME", "KBUILD_OUTPUT", "KCONFIG_CONFIG", "LLVM",
           "LINUX", "VERSION")
ENVIRONMENT = {name: value for name, value in os.environ.items() if name not in FOREIGN} | {
    "PATH": f"{os.environ.get('PATH', os.defpath)}:/usr/sbin:/sbin",
    "POKETRACE_CACHE": str(CACHE),
    "KBUILD_BUILD_TIMESTAMP": "2024-11-17",
    "KBUILD_BUILD_USER": "poketrace",
    "KBUILD_BUILD_HOST": "poketrace",
    "KBUILD_BUILD_VERSION": "1",
}
# A build or a guest must not outlive the command that holds its locks.
TIED = ("setpriv", "--pdeathsig=TERM")

Command = Sequence[str | Path]


def begin() -> None:
    if any(character in str(CACHE) for character in " :"):
        raise Failure(f"the kernel cannot build in '{CACHE}'; set POKETRACE_CACHE to a path "
                      "without spaces or colons")
    # End at once, and without a traceback. Builds and guests end with us; see TIED.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    run_folder()


def install(*groups: str) -> None:
    """The groups are those of scripts/setup, which says what it cannot install."""
    if subprocess.run([PROJECT / "scripts/setup", *groups], stdin=subprocess.DEVNULL,
                      stdout=messages_fd()).returncode:
        raise Failure("programs are missing")


def tail(text: str, lines: int = 40) -> str:
    return "\n".join(text.splitlines()[-lines:])


def capture(command: Command, cwd: Path = PROJECT) -> tuple[bool, str]:
    """Whether the command succeeded, and all that it printed."""
    result = subprocess.run(command, cwd=cwd, env=ENVIRONMENT, stdin=subprocess.DEVNULL, text=True,
                            errors="replace", stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    return result.returncode == 0, result.stdout


def output(command: Command, cwd: Path = PROJECT) -> str:
    """What a short command that has to succeed prints."""
    ok, log = capture(command, cwd)
    if not ok:
        raise Failure(f"{command[0]} failed:\n{tail(log)}")
    return log


def step(title: str, command: Command, cwd: Path = PROJECT) -> None:
    """Runs a long command that has to succeed."""
    log = run_folder() / ("-".join(title.split()).replace("/", "-")[:200] + ".log")
    started = time.monotonic()
    say(title)
    with open(log, "w") as file, subprocess.Popen(
            [*TIED, *command], cwd=cwd, env=ENVIRONMENT, stdin=subprocess.DEVNULL, stdout=file,
            stderr=subprocess.STDOUT) as process:
        while process.returncode is None:
            try:
                process.wait(PROGRESS_SECONDS)
            except subprocess.TimeoutExpired:
                lines = log.read_bytes().count(b"\n")
                say(f"  {time.monotonic() - started:.0f} s, {lines} steps (log: {log})")
    if process.returncode:
        text = log.read_text(errors="replace")
        end = tail(text)
        # A parallel build goes on for many lines after a compiler's error.
        earlier = [line for line in re.findall(r"^.*\berror: .*\n", text, re.M)
                   if line.rstrip() not in end]
        raise Failure(f"{title} failed; the end of {log}:\n{end}" +
                      f"\nand before that:\n{''.join(earlier[:10]).rstrip()}" * bool(earlier))


def mirror(source: Path, target: Path, *options: str) -> str:
    """Copies all but what a build makes, and lists what changed.

    It goes by contents, so that a new clone or checkout does not rebuild everything.
    """
    products = (".git", "*.o", "*.ko", "*.a", "*.mod", "*.mod.c", ".*.cmd", "modules.order",
                "Module.symvers", "*.pb-c.[ch]")
    target.mkdir(parents=True, exist_ok=True)
    return output(["rsync", "--recursive", "--copy-links", "--executability", "--chmod=u+w",
                   "--checksum", "--delete", "--out-format=%n",
                   *(f"--exclude={name}" for name in products),
                   *options, f"{source}/", target])
