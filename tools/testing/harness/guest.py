# SPDX-License-Identifier: GPL-2.0
"""Boots a kernel, and runs shell scripts in it one after another."""

import math
import os
import re
import select
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .arch import ARCHES
from .cache import fresh_folder
from .options import USES_KVM
from .payload import Payload
from .rootfs import guest_root
from .steps import TIED

BOOT_SECONDS = 600
# One thread for all CPUs: threaded emulation can run stale translations of patched text.
TESTING_CLOCK = "-icount shift=1"
THREADED_CLOCK = "-accel tcg,thread=multi"
COMMAND_LINE = ("root=/dev/root rootfstype=9p rootflags=trans=virtio,cache=loose,msize=512000 ro "
                "init=/init loglevel=5 panic=-1 oops=panic printk.devkmsg=on")
# Linux's XIVE code takes a lock on a CPU that has gone offline, and RCU checking objects.
WORKAROUNDS = {("powerpc", "debug"): "xive=off"}
# A kernel with NO_HZ_FULL stops no tick unless it is told on which CPUs.
# modules/pt_metronome.c explains the second word.
TICKLESS = "nohz_full=1 hpet=disable"
# What the kernel says when it is not well, the worst first.
CRASH = re.compile(r"Oops|Kernel panic|general protection|Unable to handle|Unrecoverable")
STALL = re.compile(r"rcu: INFO|INFO: task|soft lockup")
# The one that is let through is about the blank NVRAM that QEMU gives a pseries guest.
WARNING = re.compile(r"WARNING:(?! nvram)|\bBUG[: ]|suspicious RCU|ftrace failed|FAILED!|"
                     r"kmemleak: \d+ new")
KERNEL_COMPLAINT = re.compile("|".join(kind.pattern for kind in (CRASH, STALL, WARNING)))


@dataclass(frozen=True)
class Machine:
    payload: Payload
    boot: str = ""
    qemu: str = ""
    clock: str = TESTING_CLOCK
    # One of QEMU's powernv machines, in place of pseries.
    board: str = ""
    cpus: int = 2
    memory: str = "2G"
    # Further arguments for QEMU, which unlike @qemu can have spaces in them.
    devices: tuple[str, ...] = ()
    shows_source: bool = False

    @property
    def arch(self) -> str:
        return self.payload.kernel.arch

    def command(self, share: Path) -> list[str]:
        kernel, arch = self.payload.kernel, self.arch
        use_kvm = arch == "x86" and USES_KVM and self.clock == TESTING_CLOCK
        # Without ACPI, x86 finds one CPU in each socket.
        sockets = f",sockets={self.cpus}" * (arch == "x86" and
                                             self.payload.config.get("ACPI") != "y")
        # A powernv machine gets its PCI bridges and its serial port only as defaults.
        machine = (f"qemu-system-ppc64 -M {self.board} -monitor none" if self.board else
                   f"{ARCHES[arch].qemu} -nodefaults")
        words = (f"{machine} -m {self.memory} -smp {self.cpus}{sockets} -nic none -display none "
                 f"-no-reboot -serial stdio {'-enable-kvm' if use_kvm else self.clock} "
                 f"{self.qemu}").split()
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
                f"{COMMAND_LINE} {ARCHES[arch].console} {workaround} {tickless} {self.boot}"]


@contextmanager
def started(machine: Machine, share: Path, *fds: int) -> Iterator["subprocess.Popen[bytes]"]:
    with subprocess.Popen([*TIED, *machine.command(share)], stdin=subprocess.DEVNULL, pass_fds=fds,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        try:
            yield process
        finally:
            process.kill()


@dataclass(frozen=True)
class Job:
    name: str
    command: str
    seconds: int = 600
    # What the lines of an oops or a warning that the job provokes have in them.
    provokes: str = ""


@dataclass(frozen=True)
class Outcome:
    job: Job
    status: int | None
    output: str
    console: str
    # It has the logs of the whole boot.
    share: Path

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
        self.has_ended = False

    def until(self, pattern: str, seconds: float) -> tuple[re.Match[str] | None, str]:
        """Reads up to a match, the end of the guest, or the time limit."""
        deadline = time.monotonic() + seconds
        while not (match := re.search(pattern, self.unread)):
            left = max(0, deadline - time.monotonic())
            if not select.select([self.fd], [], [], None if left == math.inf else left)[0]:
                break
            if not (data := os.read(self.fd, 65536)):
                self.has_ended = True
                break
            with open(self.log, "ab") as file:
                file.write(data)
            self.unread += data.decode(errors="replace").replace("\r", "")
        end = match.end() if match else len(self.unread)
        text, self.unread = self.unread[:end], self.unread[end:]
        return match, text


def run_until_death(machine: Machine, jobs: list[Job], share: Path) -> Iterator[Outcome]:
    (share / "jobs").write_text("".join(f"{job.command}\n" for job in jobs))
    with started(machine, share) as process:
        console = Console(process, share / "console.log")
        booted, boot_log = console.until(r"harness: booted\n", BOOT_SECONDS)
        for number, job in enumerate(jobs):
            done, text = console.until(rf"harness: job {number} ended with (\d+)\n",
                                       job.seconds if booted else 0)
            log = share / f"job{number}.log"
            yield Outcome(job, int(done[1]) if done else None,
                          log.read_text(errors="replace") if log.exists() else "",
                          boot_log + text, share)
            boot_log = ""
            if booted and not done:
                return


def run_jobs(machine: Machine, jobs: list[Job], share: Path) -> Iterator[Outcome]:
    """A job that takes the guest down has failed; those after it get a new guest."""
    fresh_folder(share)
    while jobs:
        for outcome in run_until_death(machine, jobs, share):
            jobs = jobs[1:]
            yield outcome
        share = fresh_folder(share / "again") if jobs else share
