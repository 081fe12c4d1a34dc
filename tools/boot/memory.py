# SPDX-License-Identifier: GPL-2.0
"""A guest's memory, in a file that outlasts QEMU. It becomes a dump without being copied."""

import os
import struct
from dataclasses import dataclass
from pathlib import Path

from .arch import ARCHES

ELF_HEADER, SEGMENT, NOTE = map(struct.Struct, ("<16sHHIQQQIHHHHHH", "<IIQQQQQQ", "<III8s"))
ET_CORE, PT_LOAD, PT_NOTE, NT_PRSTATUS = 4, 1, 4, 1
# A thread's status has this much before its registers, and this much after them.
BEFORE_REGISTERS, AFTER_REGISTERS = 112, 8
# A q35 machine with at least the first amount has only the second below 4 GiB, and the rest above.
SPLIT_FROM, SPLIT_AT, HIGH_START = 0xb0000000, 2 << 30, 4 << 30


@dataclass(frozen=True)
class Memory:
    arch: str
    size: int
    fd: int

    @staticmethod
    def of_size(arch: str, text: str) -> "Memory":
        """@text is a number with M or G after it."""
        return Memory(arch, int(text[:-1]) << (30 if text[-1] in "Gg" else 20),
                      os.memfd_create("guest"))

    @property
    def path(self) -> Path:
        return Path(f"/proc/{os.getpid()}/fd/{self.fd}")

    def qemu_arguments(self) -> list[str]:
        return ["-object", f"memory-backend-file,id=memory,size={self.size},share=on,"
                f"mem-path=/proc/self/fd/{self.fd}", "-machine", "memory-backend=memory"]

    def notes(self, addresses: list[int]) -> bytes:
        """Of each CPU's registers, these have only the address of its next instruction."""
        arch, notes = ARCHES[self.arch], b""
        for address in addresses:
            status = bytearray(BEFORE_REGISTERS + 8 * arch.registers + AFTER_REGISTERS)
            struct.pack_into("<Q", status, BEFORE_REGISTERS + 8 * arch.address_register, address)
            notes += NOTE.pack(len(b"CORE\0"), len(status), NT_PRSTATUS, b"CORE") + status
        return notes

    def as_dump(self, addresses: list[int]) -> Path:
        """The guest has ended. An ELF header replaces its first bytes, which no reader needs."""
        low = SPLIT_AT if self.arch == "x86" and self.size >= SPLIT_FROM else self.size
        notes = self.notes(addresses)
        parts = [(PT_NOTE, self.size, 0, len(notes)), (PT_LOAD, 0, 0, low),
                 (PT_LOAD, low, HIGH_START, self.size - low)]
        segments = [SEGMENT.pack(kind, 0, offset, address, address, size, size, 0)
                    for kind, offset, address, size in parts if size]
        header = ELF_HEADER.pack(b"\x7fELF\2\1\1", ET_CORE, ARCHES[self.arch].elf_machine, 1, 0,
                                 ELF_HEADER.size, 0, 0, ELF_HEADER.size, SEGMENT.size,
                                 len(segments), 0, 0, 0)
        os.pwrite(self.fd, notes, self.size)
        os.pwrite(self.fd, header + b"".join(segments), 0)
        return self.path
