# SPDX-License-Identifier: GPL-2.0
"""Runs one command in a guest, joined to our own standard input, output and error.

The streams pass through a virtio port, to and from programs/relay.c, which defines the
frames. The kernel's console is separate, and decides whether the kernel stayed well.
"""

import enum
import math
import os
import re
import shlex
import signal
import socket
import struct
import subprocess
import sys
import termios
import threading
import time
import tty
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from .cache import run_folder, say, scratch
from .guest import BOOT_SECONDS, CRASH, STALL, WARNING, Console, Machine, started
from .steps import StepError, tail

HEADER = struct.Struct("<II")
STDIN, STDOUT, STDERR, EXITED = range(4)
QUIT_KEYS = re.compile(b"\x01[xX]")
# Time for a stalled kernel to print its stack traces, and for a well one to shut down.
REPORT_SECONDS = 3
SHUTDOWN_SECONDS = 60
SHOWN_LINES = 100


class Status(enum.IntEnum):
    """Above most commands' own, and below those that a shell gives a meaning."""

    CRASHED = 121
    WARNED = 122
    STALLED = 123
    TIMED_OUT = 124
    FAILED_TO_BOOT = 125


class Relay:
    def __init__(self, port: socket.socket, qemu: "subprocess.Popen[bytes]",
                 interactive: bool) -> None:
        self.port, self.qemu, self.interactive = port, qemu, interactive
        self.status: int | None = None
        self.ended = math.inf

    def give_up(self, cause: signal.Signals) -> None:
        self.status = 128 + cause
        self.qemu.kill()

    def send_input(self) -> None:
        last = b""
        with suppress(OSError):
            while data := os.read(STDIN, 4096):
                if self.interactive and QUIT_KEYS.search(last + data):
                    return self.give_up(signal.SIGINT)
                last = data[-1:]
                self.port.sendall(HEADER.pack(STDIN, len(data)) + data)
        with suppress(OSError):
            self.port.sendall(HEADER.pack(STDIN, 0))

    def receive_output(self) -> None:
        with suppress(ConnectionResetError), self.port.makefile("rb") as frames:
            while len(header := frames.read(HEADER.size)) == HEADER.size:
                stream, size = HEADER.unpack(header)
                if stream == EXITED:
                    self.status, self.ended = size, time.monotonic()
                    # The guest waits for this, or it could shut down with output unsent.
                    return self.port.shutdown(socket.SHUT_RDWR)
                try:
                    with open(stream, "wb", closefd=False) as file:
                        file.write(frames.read(size))
                except BrokenPipeError:
                    return self.give_up(signal.SIGPIPE)


def has_terminal() -> bool:
    with suppress(OSError):
        return os.isatty(STDOUT) and os.isatty(STDERR) and os.tcgetpgrp(STDIN) == os.getpgrp()
    return False


@contextmanager
def raw_terminal() -> Iterator[None]:
    """Keys such as Ctrl-C then go to the guest."""
    saved = termios.tcgetattr(STDIN)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    tty.setraw(STDIN, termios.TCSADRAIN)
    try:
        yield
    finally:
        termios.tcsetattr(STDIN, termios.TCSADRAIN, saved)


def watch(console: Console, relay: Relay, is_shell: bool, seconds: float,
          boot_seconds: float) -> tuple[str, bool]:
    """Reads the console until the guest ends. Also says whether it had to be given up on."""
    deadline = time.monotonic() + seconds
    booted, log = console.until(r"harness: booted\n", min(seconds, boot_seconds))
    if not booted:
        return log, not console.has_ended
    with raw_terminal() if relay.interactive else nullcontext():
        threading.Thread(target=relay.send_input, daemon=True).start()
        while not console.has_ended:
            if time.monotonic() > min(deadline, relay.ended + SHUTDOWN_SECONDS):
                return log, True
            _, text = console.until(r"\n", 0.2)
            log += text
            # Somebody is watching, and may want to look into a stall.
            if relay.interactive and is_shell:
                os.write(STDERR, text.replace("\n", "\r\n").encode() * (relay.status is None))
            elif STALL.search(log[-1000:]):
                deadline = min(deadline, time.monotonic() + REPORT_SECONDS)
    return log, False


def verdict(log: str, timed_out: bool, status: int | None) -> int:
    """What the kernel did counts for more than what the command says."""
    for pattern, fault, words in ((CRASH, Status.CRASHED, "the kernel crashed"),
                                  (STALL, Status.STALLED, "the kernel stalled"),
                                  (WARNING, Status.WARNED, "the kernel warned")):
        if match := pattern.search(log):
            before, after = log[:match.start()].split("\n"), log[match.start():].split("\n")
            shown = "\n".join(before[-5:]) + "\n".join(after[:SHOWN_LINES])
            break
    else:
        if status is not None and not timed_out:
            return status
        shown = tail(log, 20)
        fault, words = ((Status.TIMED_OUT, "the guest ran out of time") if timed_out else
                        (Status.CRASHED, "the guest stopped before the command ended"))
    say(f"{shown}\n{words}; its whole log is {run_folder()}/console.log")
    return fault


def write_script(machine: Machine, command: list[str], folder: str, interactive: bool) -> None:
    """The guest's init runs this. It also makes the kernel's own files easy to find."""
    size = os.get_terminal_size(STDOUT) if interactive else os.terminal_size((0, 0))
    relay = ["/opt/bin/relay", str(int(interactive)), str(size.lines), str(size.columns), *command]
    script = f"cd {folder} && exec {shlex.join(relay)}\n"
    (machine.payload.folder / "session").write_bytes(os.fsencode(script))
    # One of the places where perf looks.
    (machine.payload.folder / "modules/build").mkdir()
    (machine.payload.folder / "modules/build/vmlinux").symlink_to("/opt/vmlinux")


def run(machine: Machine, command: list[str], share: Path | None, folder: str,
        seconds: float = math.inf, boot_seconds: float = BOOT_SECONDS) -> int:
    """Returns the command's status, or a Status. With a terminal, the command gets one too."""
    interactive = has_terminal()
    # In the background, to read the terminal would stop us. Now that input is empty instead.
    signal.signal(signal.SIGTTIN, signal.SIG_IGN)
    write_script(machine, command or ["bash"], folder, interactive)
    port, theirs = socket.socketpair()
    machine = replace(machine, shows_source=True, devices=(
        *machine.devices, "-chardev", f"socket,id=relay,fd={theirs.fileno()}",
        "-device", "virtio-serial-pci", "-device", "virtserialport,chardev=relay,name=relay"))

    with started(machine, share or scratch("share"), theirs.fileno()) as qemu:
        theirs.close()
        relay = Relay(port, qemu, interactive)
        receiver = threading.Thread(target=relay.receive_output, daemon=True)
        receiver.start()
        log, timed_out = watch(Console(qemu, run_folder() / "console.log"), relay, not command,
                               seconds, boot_seconds)
        if not timed_out and qemu.wait() > 0:
            raise StepError(f"QEMU failed:\n{tail(log)}")
    # It may be stuck behind a reader that has stopped.
    receiver.join(REPORT_SECONDS)
    return verdict(log, timed_out, relay.status)
