# SPDX-License-Identifier: GPL-2.0
"""Runs one command in a guest, and works out the exit status."""

import math
import os
import shlex
import signal
import termios
import time
import tty
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from release.project import Failure

from .arch import ARCHES
from .cache import run_folder, scratch
from .console import Console
from .machine import BOOT_SECONDS, Machine, started
from .relay import Relay, in_background
from .steps import tail
from .streams import STDERR, STDIN, STDOUT, say, tell, write_whole
from .verdict import Status, is_stuck, judge, without_priorities

# Time for a stalled kernel to print its stack traces, and for a well one to shut down.
REPORT_SECONDS = 3
SHUTDOWN_SECONDS = 60
# timeout(1) and others signal a process and then its whole group. That is one request, not two.
SAME_SIGNAL_SECONDS = 0.1
POLL_SECONDS = 0.02
WORDS = {Status.CRASHED: "the kernel crashed", Status.STALLED: "the kernel stalled",
         Status.WARNED: "the kernel warned"}


def has_terminal() -> bool:
    with suppress(OSError):
        return os.isatty(STDOUT) and os.isatty(STDERR) and os.tcgetpgrp(STDIN) == os.getpgrp()
    return False


@contextmanager
def raw_terminal() -> Iterator[None]:
    """Keys such as Ctrl-C then go to the guest."""
    saved = termios.tcgetattr(STDIN)
    tty.setraw(STDIN, termios.TCSADRAIN)
    try:
        yield
    finally:
        # The terminal may have hung up.
        with suppress(termios.error):
            termios.tcsetattr(STDIN, termios.TCSADRAIN, saved)


def pass_signals(relay: Relay) -> None:
    """The first goes to the command, since tracing tools print their results then."""
    first = math.inf

    def interrupt(number: int, _: object) -> None:
        nonlocal first
        now = time.monotonic()
        if first == math.inf and relay.has_started.is_set() and relay.status is None:
            first = now
            relay.send_signal(number)
        elif not 0 <= now - first < SAME_SIGNAL_SECONDS:
            relay.abandon(128 + number)

    signal.signal(signal.SIGINT, interrupt)
    signal.signal(signal.SIGTERM, interrupt)
    signal.signal(signal.SIGWINCH, lambda *_: relay.resize())
    # In the background, to read the terminal would stop us. Now that input is empty instead.
    signal.signal(signal.SIGTTIN, signal.SIG_IGN)


class Watch:
    """Reads the console until the guest ends, or until there is a reason to end it."""

    def __init__(self, console: Console, relay: Relay, seconds: float) -> None:
        self.console, self.relay = console, relay
        self.deadline = time.monotonic() + seconds
        self.lines: list[str] = []
        self.timed_out = False

    def read(self, limit: float, is_watched: bool = False) -> bool:
        """Takes the next line if there is one, and says whether to go on."""
        line = self.console.line(POLL_SECONDS)
        self.lines += [line] * bool(line)
        # Somebody at a shell sees the log, and may want to look into a stall.
        if is_watched and self.relay.status is None:
            with suppress(OSError):
                write_whole(STDERR, without_priorities(line).replace("\n", "\r\n").encode())
        elif is_stuck(line):
            self.deadline = min(self.deadline, time.monotonic() + REPORT_SECONDS)
        if self.console.has_ended or self.relay.abandoned:
            return False
        self.timed_out = time.monotonic() > min(self.deadline, limit)
        return not self.timed_out

    def run(self, boot_seconds: float) -> None:
        relay, boot_limit = self.relay, time.monotonic() + boot_seconds
        while not relay.has_started.is_set():
            if not self.read(boot_limit):
                return
        with raw_terminal() if relay.terminal else nullcontext():
            in_background(relay.send_input)
            is_watched = bool(relay.terminal) and relay.is_shell
            while self.read(relay.ended + SHUTDOWN_SECONDS, is_watched):
                pass

    def await_output(self) -> None:
        """The guest has gone, but our reader may be slow, or may have stopped."""
        writer = self.relay.writer
        while writer.is_alive() and not self.relay.abandoned and time.monotonic() < self.deadline:
            writer.join(POLL_SECONDS)
        writer.join(REPORT_SECONDS)
        self.timed_out |= writer.is_alive() and not self.relay.abandoned

    @property
    def log(self) -> str:
        return "".join(self.lines) + self.console.unread


def conclude(watch: Watch) -> int:
    """What the kernel did counts for more than what the command says."""
    relay, shown = watch.relay, tail(without_priorities(watch.log), 20)
    if relay.abandoned and relay.abandoned[1]:
        tell(f"boot: {relay.abandoned[1]}")
    if complaint := judge(watch.log):
        status, words, shown = complaint.status, WORDS[complaint.status], complaint.excerpt
    elif relay.abandoned:
        return relay.abandoned[0]
    elif watch.timed_out:
        status, words = Status.TIMED_OUT, "the guest ran out of time"
    elif relay.status is None:
        status, words = Status.CRASHED, "the guest stopped before the command ended"
    else:
        return relay.status
    say(f"{shown}\n{words}; its whole log is {watch.console.log}")
    return status


def write_session(machine: Machine, command: list[str], folder: str, terminal: str) -> None:
    """The guest's init runs this script."""
    words = ["/opt/guest/run-command", folder, terminal, *command]
    (machine.payload.folder / "session").write_bytes(os.fsencode(f"exec {shlex.join(words)}\n"))
    # One of the places where perf looks for the kernel.
    (machine.payload.folder / "modules/build").mkdir()
    (machine.payload.folder / "modules/build/vmlinux").symlink_to("/opt/vmlinux")


def run(machine: Machine, command: list[str], share: Path | None, folder: str,
        seconds: float = math.inf, boot_seconds: float = BOOT_SECONDS) -> int:
    """Returns the command's status, or a Status. With a terminal, the command gets one too."""
    relay = Relay(has_terminal(), is_shell=not command)
    write_session(machine, command or ["bash"], folder,
                  ARCHES[machine.arch].terminal if relay.terminal else "")
    machine = replace(machine, shows_source=True,
                      devices=(*machine.devices, *relay.qemu_arguments()))

    with started(machine, share or scratch("share"),
                 *(port.qemus.fileno() for port in relay.ports)) as qemu:
        assert qemu.stdout
        relay.start()
        pass_signals(relay)
        watch = Watch(Console(qemu.stdout.fileno(), run_folder() / "console.log"), relay, seconds)
        watch.run(boot_seconds)
        if watch.console.has_ended and qemu.wait() > 0:
            raise Failure(f"QEMU failed:\n{tail(watch.log)}")
    watch.await_output()
    return conclude(watch)
