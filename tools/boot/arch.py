# SPDX-License-Identifier: GPL-2.0
"""What the tools need to know about each architecture."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Arch:
    debian: str
    # The prefix of the compiler's programs.
    cross: str
    image: str
    qemu: str
    console: str
    # The device that a virtio console becomes.
    terminal: str
    # For a core file: its machine, how many registers a CPU has there, and which says where it is.
    elf_machine: int
    registers: int
    address_register: int

    @property
    def emulator(self) -> str:
        return self.qemu.split()[0]


ARCHES = {
    "x86": Arch(
        "amd64", "", "arch/x86/boot/bzImage",
        # Guests have no disk, and the firmware would look for one for a fifth of a second.
        "qemu-system-x86_64 -M q35,sata=off -cpu max,la57=off",
        # Without a reliable TSC, x86 can fall back to a clock that ticks only with jiffies.
        "console=ttyS0 earlycon=uart8250,io,0x3f8 tsc=reliable no_timer_check",
        "/dev/hvc0", elf_machine=62, registers=27, address_register=16),
    "powerpc": Arch(
        "ppc64el", "powerpc64le-linux-gnu-", "vmlinux",
        "qemu-system-ppc64 -cpu power9 -M pseries,x-vof=on,cap-cfpc=broken,cap-sbbc=broken,"
        "cap-ibs=broken,cap-ccf-assist=off",
        "console=hvc0", "/dev/hvc1", elf_machine=21, registers=48, address_register=32),
}
ALIASES = {"x86_64": "x86", "ppc64le": "powerpc"}
