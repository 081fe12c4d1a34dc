# SPDX-License-Identifier: GPL-2.0
"""Boots a kernel, and runs shell scripts in it one after another."""

import os
import re
import select
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .kernel import Kernel
from .rootfs import guest_root
from .steps import fresh_folder

BOOT_SECONDS = 600
# One thread for all CPUs: threaded emulation can run stale translations of patched text.
TESTING_CLOCK = "-icount shift=1"
# Sound on powerpc only.
THREADED_CLOCK = "-accel tcg,thread=multi"
MACHINES = {
    "x86": "qemu-system-x86_64 -M q35 -cpu max,la57=off",
    "powerpc": "qemu-system-ppc64 -cpu power9 -M pseries,x-vof=on,cap-cfpc=broken,"
               "cap-sbbc=broken,cap-ibs=broken,cap-ccf-assist=off",
}
# Without a reliable TSC, x86 can fall back to a clock that ticks only with jiffies.
CONSOLES = {"x86": "console=ttyS0 earlycon=uart8250,io,0x3f8 tsc=reliable no_timer_check",
            "powerpc": "console=hvc0"}
COMMAND_LINE = ("root=/dev/root rootfstype=9p rootflags=trans=virtio,cache=loose,msize=512000 ro "
                "init=/init loglevel=5 panic=-1 oops=panic printk.devkmsg=on")
# Linux's XIVE code takes a lock on a CPU that has gone offline, and RCU checking objects.
WORKAROUNDS = {("powerpc", "debug"): "xive=off"}
# The one warning that is let through is about the blank NVRAM that QEMU gives a pseries guest.
KERNEL_COMPLAINT = re.compile(
    r"WARNING:(?! nvram)|\bBUG[: ]|Oops|Kernel panic|rcu: INFO|INFO: task|soft lockup|"
    r"suspicious RCU|general protection|Unable to handle|Unrecoverable|ftrace failed|FAILED!|"
    r"kmemleak: \d+ new")


@dataclass(frozen=True)
class Machine:
    kernel: Kernel
    payload: Path
    boot: str = ""
    qemu: str = ""
    clock: str = TESTING_CLOCK
    # One of QEMU's powernv machines, in place of pseries.
    board: str = ""

    def command(self, share: Path) -> list[str]:
        arch = self.kernel.arch
        use_kvm = arch == "x86" and os.environ.get("KVM") == "1" and self.clock == TESTING_CLOCK
        # Without ACPI, x86 finds one CPU in each socket.
        cpus = "2,sockets=2" if arch == "x86" and self.kernel.config.get("ACPI") != "y" else "2"
        # A powernv machine gets its PCI bridges and its serial port only as defaults.
        machine = (f"qemu-system-ppc64 -M {self.board} -monitor none" if self.board else
                   f"{MACHINES[arch]} -nodefaults")
        words = (f"{machine} -m 2G -smp {cpus} -nic none -display none -no-reboot -serial stdio "
                 f"{'-enable-kvm' if use_kvm else self.clock} {self.qemu}").split()
        folders = (("/dev/root", guest_root(arch), "on"), ("opt", self.payload, "on"),
                   ("share", share, "off"))
        for number, (tag, path, mode) in enumerate(folders):
            bus = f",bus=pcie.{number},addr=0" if self.board else ""
            words += ["-fsdev", f"local,path={str(path).replace(',', ',,')},id=fs{number},"
                      f"security_model=none,readonly={mode},multidevs=remap",
                      "-device", f"virtio-9p-pci,fsdev=fs{number},mount_tag={tag}{bus}"]
        workaround = WORKAROUNDS.get((arch, self.kernel.variant), "")
        return words + ["-kernel", str(self.kernel.image),
                        "-append", f"{COMMAND_LINE} {CONSOLES[arch]} {workaround} {self.boot}"]


@dataclass(frozen=True)
class Job:
    name: str
    command: str
    seconds: int = 600
    # What the lines of an oops that the job provokes have in them.
    provokes: str = ""


@dataclass(frozen=True)
class Outcome:
    job: Job
    status: int | None
    output: str
    console: str

    @property
    def complaint(self) -> int | None:
        """Where in the console the kernel first complains."""
        lines = re.finditer(rf"^.*(?:{KERNEL_COMPLAINT.pattern}).*$", self.console, re.M)
        return next((line.start() for line in lines
                     if not (self.job.provokes and re.search(self.job.provokes, line[0]))), None)

    @property
    def crashed(self) -> bool:
        return self.status is None or self.complaint is not None

    @property
    def passed(self) -> bool:
        return self.status == 0 and not self.crashed

    @property
    def log(self) -> str:
        """Ends with what most likely went wrong."""
        console = self.console[self.complaint or 0:].splitlines()
        shown = console[-10:] if self.complaint is None else console[:45]
        ending = [] if self.status is not None else ["the guest died or timed out"]
        return "\n".join(self.output.splitlines() + shown + ending)


class Console:
    def __init__(self, process: "subprocess.Popen[bytes]", log: Path) -> None:
        assert process.stdout
        self.fd = process.stdout.fileno()
        self.log = log
        self.unread = ""

    def until(self, pattern: str, seconds: int) -> tuple[re.Match[str] | None, str]:
        """Reads up to a match, the end of the guest, or the time limit."""
        deadline = time.monotonic() + seconds
        while not (match := re.search(pattern, self.unread)):
            ready = select.select([self.fd], [], [], max(0, deadline - time.monotonic()))[0]
            data = os.read(self.fd, 65536) if ready else b""
            if not data:
                break
            with open(self.log, "ab") as file:
                file.write(data)
            self.unread += data.decode(errors="replace").replace("\r", "")
        end = match.end() if match else len(self.unread)
        text, self.unread = self.unread[:end], self.unread[end:]
        return match, text


def run_until_death(machine: Machine, jobs: list[Job], share: Path) -> Iterator[Outcome]:
    (share / "jobs").write_text("".join(f"{job.command}\n" for job in jobs))
    with subprocess.Popen(machine.command(share), stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        try:
            console = Console(process, share / "console.log")
            booted, boot_log = console.until(r"harness: booted\n", BOOT_SECONDS)
            for number, job in enumerate(jobs):
                done, text = console.until(rf"harness: job {number} ended with (\d+)\n",
                                           job.seconds if booted else 0)
                log = share / f"job{number}.log"
                yield Outcome(job, int(done[1]) if done else None,
                              log.read_text(errors="replace") if log.exists() else "",
                              boot_log + text)
                boot_log = ""
                if booted and not done:
                    return
        finally:
            process.kill()


def run_jobs(machine: Machine, jobs: list[Job], share: Path) -> Iterator[Outcome]:
    """A job that takes the guest down has failed; those after it get a new guest."""
    fresh_folder(share)
    while jobs:
        for outcome in run_until_death(machine, jobs, share):
            jobs = jobs[1:]
            yield outcome
        share = fresh_folder(share / "again") if jobs else share
