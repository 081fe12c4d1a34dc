# SPDX-License-Identifier: GPL-2.0
"""The machine that QEMU emulates, and starting it."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .arch import ARCHES
from .options import USES_KVM
from .payload import Payload
from .rootfs import guest_root
from .steps import TIED

BOOT_SECONDS = 600
# One thread for all CPUs: threaded emulation can run stale translations of patched text.
TURNS_CLOCK = "-icount shift=1"
THREADED_CLOCK = "-accel tcg,thread=multi"
COMMAND_LINE = ("root=/dev/root rootfstype=9p rootflags=trans=virtio,cache=loose,msize=512000 ro "
                "init=/init loglevel=5 panic=-1 oops=panic printk.devkmsg=on "
                "console_msg_format=syslog")
# Linux's XIVE code takes a lock on a CPU that has gone offline, and RCU checking objects.
WORKAROUNDS = {("powerpc", "debug"): "xive=off"}
# A kernel with NO_HZ_FULL stops no tick unless it is told on which CPUs.
# The tests' pt_metronome module needs the HPET for itself.
TICKLESS = "nohz_full=1 hpet=disable"


@dataclass(frozen=True)
class Machine:
    payload: Payload
    boot: str = ""
    qemu: str = ""
    clock: str = TURNS_CLOCK
    # One of QEMU's powernv machines, in place of pseries.
    board: str = ""
    cpus: int = 2
    memory: str = "2G"
    # Further arguments for QEMU, which unlike @qemu can have spaces in them.
    devices: tuple[str, ...] = ()
    shows_source: bool = False
    # Whether a flight recorder runs from early boot.
    records: bool = False
    # A program in place of the host's QEMU.
    emulator: str = ""

    @property
    def arch(self) -> str:
        return self.payload.kernel.arch

    def command(self, share: Path) -> list[str]:
        kernel, arch = self.payload.kernel, self.arch
        use_kvm = arch == "x86" and USES_KVM and self.clock == TURNS_CLOCK
        # Without ACPI, x86 finds one CPU in each socket.
        layout = ",cores=1" * (arch == "x86" and self.payload.config.get("ACPI") != "y")
        # A powernv machine gets its PCI bridges and its serial port only as defaults.
        machine = (f"qemu-system-ppc64 -M {self.board} -monitor none" if self.board else
                   f"{ARCHES[arch].qemu} -nodefaults")
        words = (f"{machine} -m {self.memory} -smp {self.cpus}{layout} -nic none -display none "
                 f"-no-reboot -serial stdio {'-enable-kvm' if use_kvm else self.clock} "
                 f"{self.qemu}").split()
        words[0] = self.emulator or words[0]
        folders = [("/dev/root", guest_root(arch, kernel.linux), "on"),
                   ("opt", self.payload.folder, "on"), ("share", share, "off")]
        folders += [("source", kernel.source.folder, "on")] * self.shows_source
        for number, (tag, path, mode) in enumerate(folders):
            bus = f",bus=pcie.{number},addr=0" if self.board else ""
            words += ["-fsdev", f"local,path={str(path).replace(',', ',,')},id=fs{number},"
                      f"security_model=none,readonly={mode},multidevs=remap",
                      "-device", f"virtio-9p-pci,fsdev=fs{number},mount_tag={tag}{bus}"]
        workaround = WORKAROUNDS.get((arch, kernel.variant), "")
        tickless = TICKLESS * (kernel.variant == "rt" and self.cpus > 1)
        image = self.payload.stripped() if self.board else self.payload.image
        return [*words, *self.devices, "-kernel", str(image),
                "-append",
                f"{COMMAND_LINE} {ARCHES[arch].console} {workaround} {tickless} "
                f"{'poketrace_flight ' * self.records}{self.boot}"]


@contextmanager
def started(machine: Machine, share: Path, *fds: int) -> Iterator["subprocess.Popen[bytes]"]:
    """The console is on its pipes. In a session of its own, QEMU does not get a Ctrl-C."""
    with subprocess.Popen([*TIED, *machine.command(share)], stdin=subprocess.PIPE, bufsize=0,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, pass_fds=fds,
                          start_new_session=True) as process:
        try:
            yield process
        finally:
            process.kill()
