# SPDX-License-Identifier: GPL-2.0
"""What the harness knows about each architecture."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Arch:
    debian: str
    # The prefix of the compiler's programs.
    cross: str
    image: str
    qemu: str
    console: str


ARCHES = {
    "x86": Arch(
        "amd64", "", "arch/x86/boot/bzImage",
        "qemu-system-x86_64 -M q35 -cpu max,la57=off",
        # Without a reliable TSC, x86 can fall back to a clock that ticks only with jiffies.
        "console=ttyS0 earlycon=uart8250,io,0x3f8 tsc=reliable no_timer_check"),
    "powerpc": Arch(
        "ppc64el", "powerpc64le-linux-gnu-", "vmlinux",
        "qemu-system-ppc64 -cpu power9 -M pseries,x-vof=on,cap-cfpc=broken,cap-sbbc=broken,"
        "cap-ibs=broken,cap-ccf-assist=off",
        "console=hvc0"),
}
ALIASES = {"x86_64": "x86", "ppc64le": "powerpc"}
