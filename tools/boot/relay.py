# SPDX-License-Identifier: GPL-2.0
"""Joins a command in the guest to our standard streams. programs/relay.c is the other end."""

import os
import queue
import re
import signal
import socket
import struct
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from .streams import NAMES, STDIN, STDOUT, read_input, write_whole
from .verdict import Status

# programs/relay.c describes both ports.
HEADER = struct.Struct("<II")
EXITED = 3
SIGNAL, RESIZE = range(2)
# What a slow reader may fall behind before the command has to wait. A frame has up to 16 KiB.
QUEUED_FRAMES = 4096
QUIT_KEYS = re.compile(b"\x01[xX]")
TWO_INTERRUPTS = b"\x03\x03"


def in_background(work: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread


class Port:
    """A virtio port, and the socket behind it."""

    def __init__(self, name: str, device: str = "virtserialport") -> None:
        self.ours, self.qemus = socket.socketpair()
        self.arguments = ("-chardev", f"socket,id={name},fd={self.qemus.fileno()}",
                          "-device", f"{device},chardev={name},name={name}")

    def send(self, data: bytes) -> bool:
        """False once the guest has gone."""
        with suppress(OSError):
            self.ours.sendall(data)
            return True
        return False

    def receive(self) -> bytes:
        with suppress(ConnectionResetError):
            return self.ours.recv(16384)
        return b""


class Relay:
    def __init__(self, has_terminal: bool, is_shell: bool) -> None:
        self.is_shell = is_shell
        self.data, self.control = Port("data"), Port("control")
        # A pty would do, but it hands output over in a worker, which a panic does not wait for.
        self.terminal = Port("terminal", "virtconsole") if has_terminal else None
        self.ports = [port for port in (self.data, self.control, self.terminal) if port]
        self.output: queue.Queue[tuple[int, bytes] | None] = queue.Queue(QUEUED_FRAMES)
        self.has_started = threading.Event()
        # The command's own, and when it came.
        self.status: int | None = None
        self.ended = float("inf")
        # The status and the message, if we end the run ourselves.
        self.abandoned: tuple[int, str] | None = None

    def qemu_arguments(self) -> list[str]:
        # Without an ioeventfd, QEMU has taken the data by the time that a write returns.
        return ["-device", "virtio-serial-pci,ioeventfd=off",
                *(word for port in self.ports for word in port.arguments)]

    def abandon(self, status: int, cause: str = "") -> None:
        self.abandoned = self.abandoned or (status, cause)

    def start(self) -> None:
        """Call this once QEMU has its ends of the sockets."""
        self.data.qemus.close()
        self.control.qemus.close()
        self.resize()
        in_background(self.receive_output)
        self.writer = in_background(self.write_output)

    def send_signal(self, number: int) -> None:
        self.control.send(HEADER.pack(SIGNAL, number))

    def resize(self) -> None:
        size = os.terminal_size((0, 0))
        with suppress(OSError):
            size = os.get_terminal_size(STDOUT)
        self.control.send(HEADER.pack(RESIZE, size.lines << 16 | size.columns))

    def send_input(self) -> None:
        try:
            if self.terminal:
                self.send_keys(self.terminal)
                return
            while (data := read_input()) and self.data.send(HEADER.pack(STDIN, len(data)) + data):
                pass
            self.data.send(HEADER.pack(STDIN, 0))
        except OSError as error:
            self.abandon(Status.TOOL_FAILED, f"cannot read {NAMES[STDIN]}: {error.strerror}")

    def send_keys(self, terminal: Port) -> None:
        last = b""
        while keys := read_input():
            # In a shell, people press Ctrl-C many times and mean no harm.
            if QUIT_KEYS.search(last + keys) or (TWO_INTERRUPTS in last + keys and
                                                 not self.is_shell):
                self.abandon(128 + signal.SIGINT)
            last = keys[-1:]
            terminal.send(keys)

    def receive_output(self) -> None:
        has_started = bool(self.control.receive())
        if terminal := self.terminal:
            # QEMU drops a console's output if its socket is full and non-blocking. It sets that
            # flag as it starts, and shares it with our copy of the socket.
            terminal.qemus.setblocking(True)
            terminal.qemus.close()
        if has_started:
            self.has_started.set()
        frames = in_background(self.receive_frames)
        while terminal and (data := terminal.receive()):
            self.output.put((STDOUT, data))
        frames.join()
        self.output.put(None)

    def receive_frames(self) -> None:
        with suppress(ConnectionResetError), self.data.ours.makefile("rb") as frames:
            while len(header := frames.read(HEADER.size)) == HEADER.size:
                stream, size = HEADER.unpack(header)
                if stream == EXITED:
                    self.status, self.ended = size, time.monotonic()
                    # The guest waits for this, or it could shut down with output unsent.
                    with suppress(OSError):
                        self.control.ours.shutdown(socket.SHUT_RDWR)
                    return
                self.output.put((stream, frames.read(size)))

    def write_output(self) -> None:
        for stream, data in iter(self.output.get, None):
            try:
                write_whole(stream, data)
            except OSError as error:
                is_pipe = isinstance(error, BrokenPipeError)
                self.abandon(128 + signal.SIGPIPE if is_pipe else Status.TOOL_FAILED,
                             f"cannot write to {NAMES[stream]}: {error.strerror}")
                return
