# SPDX-License-Identifier: GPL-2.0
"""Asks QEMU where the CPUs of a guest are. The guest need not be alive."""

import json
import re
import socket
from contextlib import suppress
from typing import NamedTuple

PATIENCE_SECONDS = 5
# powerpc runs some of the kernel with the MMU off, and then an address lacks these bits.
POWERPC_KERNEL, POWERPC_IN_USER_MODE = 0xc << 60, 1 << 14


class Stop(NamedTuple):
    """What a guest was doing when it was stopped."""

    # For each CPU, that of its next instruction.
    addresses: list[int] = []
    # On x86, that of the handler of the first exception, which shows where KASLR put the kernel.
    first_handler: int = 0


class Monitor:
    def __init__(self) -> None:
        self.ours, self.qemus = socket.socketpair()
        self.ours.settimeout(PATIENCE_SECONDS)
        self.replies = self.ours.makefile("rb")
        self.stop = Stop()

    def qemu_arguments(self) -> list[str]:
        return ["-chardev", f"socket,id=monitor,fd={self.qemus.fileno()}",
                "-mon", "monitor,mode=control"]

    def ask(self, command: str, arguments: dict[str, str] | None = None) -> str:
        self.ours.sendall(json.dumps({"execute": command, "arguments": arguments or {}}).encode())
        for reply in map(json.loads, self.replies):
            if "return" in reply or "error" in reply:
                return str(reply.get("return", ""))
        return ""

    def type(self, line: str) -> str:
        return self.ask("human-monitor-command", {"command-line": line})

    def first_handler(self, registers: str) -> int:
        table = re.search(r"^IDT= +(\w+)", registers, re.M)
        gate = re.search(r": 0x(\w+) 0x(\w+)", self.type(f"x /2gx 0x{table[1]}")) if table else None
        low, high = (int(word, 16) for word in gate.groups()) if gate else (0, 0)
        return low & 0xffff | low >> 48 << 16 | (high & 0xffffffff) << 32

    def stop_guest(self) -> None:
        """Leaves @stop empty if QEMU has ended, or does not answer."""
        with suppress(OSError):
            self.ask("qmp_capabilities")
            self.ask("stop")
            registers = self.type("info registers -a")
            addresses = [int(word, 16) for word in re.findall(r"^[RE]IP=(\w+)", registers, re.M)]
            for word, state in re.findall(r"^NIP (\w+) .*\nMSR (\w+)", registers, re.M):
                addresses.append(int(word, 16) |
                                 POWERPC_KERNEL * (not int(state, 16) & POWERPC_IN_USER_MODE))
            self.stop = Stop(addresses, self.first_handler(registers))
