# SPDX-License-Identifier: GPL-2.0
"""Builds a kernel with the tests, boots it, and runs shell commands in it one after another."""

import functools
import shutil
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from boot.cache import run_folder
from boot.console import Console
from boot.kernel import Kernel
from boot.machine import BOOT_SECONDS, Machine, started
from boot.payload import EXAMPLES, Payload, payload
from boot.source import Withdrawn
from boot.steps import tail
from boot.verdict import Complaint, Health, health_in, judge, without_priorities
from release.project import PROJECT, Failure

from .run import TESTING

TEST_MODULES = (EXAMPLES, TESTING / "modules")


class BuildFailure(Failure):
    """No test of that kernel can run, so the whole run stops."""


class GuestFailure(Failure):
    def __init__(self, text: str, logs: Path) -> None:
        super().__init__(text)
        self.logs = logs


@functools.cache
def built(kernel: Kernel, modules: tuple[Path, ...] = TEST_MODULES) -> Payload:
    try:
        # A source that cannot be had then fails before a guest's root is fetched for it.
        kernel.source.identity()
        result = payload(kernel, modules, (TESTING / "programs",))
    except Withdrawn:
        raise
    except Failure as error:
        raise BuildFailure(str(error)) from error
    shutil.copytree(TESTING / "guest", result.folder / "guest", dirs_exist_ok=True)
    shutil.copytree(TESTING / "tests", result.folder / "tests")
    shutil.copytree(PROJECT / "Documentation", result.folder / "manual")
    (result.folder / "session").write_text("exec /opt/guest/run-jobs\n")
    return result


@dataclass(frozen=True)
class Outcome:
    # None if the guest died or ran out of time.
    status: int | None
    output: str
    console: str
    complaint: Complaint | None
    # The guest's /share, which has the logs of the whole boot.
    share: Path

    @property
    def crashed(self) -> bool:
        return self.status is None or self.complaint is not None

    @property
    def passed(self) -> bool:
        return self.status == 0 and not self.crashed

    def failure(self, *remarks: str) -> GuestFailure:
        """Its text ends with what most likely went wrong."""
        shown = (self.complaint.excerpt.splitlines()[:50] if self.complaint else
                 [tail(without_priorities(self.console), 10)])
        ending = ["the guest died or timed out"] * (self.status is None)
        return GuestFailure("\n".join([*self.output.splitlines(), *shown, *ending, *remarks]),
                            self.share)

    def check(self) -> "Outcome":
        if not self.passed:
            raise self.failure()
        return self


class Guest:
    """Boots for its first job, and again after one that took it down. See guest/run-jobs."""

    def __init__(self, *fds: int) -> None:
        """QEMU inherits @fds."""
        self.fds = fds
        self.running: ExitStack | None = None

    def __enter__(self) -> "Guest":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self, machine: Machine) -> tuple[bool, str]:
        """Whether it came up, and its log so far."""
        self.share = Path(tempfile.mkdtemp(prefix=f"{machine.payload.kernel}-", dir=run_folder()))
        self.running, self.jobs, self.health = ExitStack(), 0, Health()
        self.qemu = self.running.enter_context(started(machine, self.share, *self.fds))
        assert self.qemu.stdout
        self.console = Console(self.qemu.stdout.fileno(), self.share / "console.log")
        booted, log = self.console.until(r"harness: booted\n", BOOT_SECONDS)
        return bool(booted), log

    def stop(self) -> None:
        if self.running:
            self.running.close()
        self.running = None

    def run(self, machine: Machine, command: str, seconds: int = 600,
            provokes: str = "", reboots: bool = False) -> Outcome:
        """@provokes matches the lines of an oops or a warning that the job causes on purpose."""
        is_up, log = (True, "") if self.running else self.start(machine)
        if is_up and self.qemu.poll() is None:
            assert self.qemu.stdin
            self.qemu.stdin.write(f"{self.jobs} {command}\n".encode())
        done, text = self.console.until(rf"harness: job {self.jobs} ended with (\d+)\n" +
                                        "|harness: booted\n" * reboots, seconds if is_up else 0)
        log += text
        output = self.share / f"job{self.jobs}.log"
        outcome = Outcome(int(done[1]) if done and done[1] else None,
                          output.read_text(errors="replace") if output.exists() else "",
                          log, judge(log, self.health, provokes), self.share)
        self.jobs, self.health = self.jobs + 1, health_in(log, self.health)
        if not done:
            self.stop()
        return outcome

    def run_to_next_boot(self, machine: Machine, command: str, provokes: str = "") -> None:
        """For a job that ends in a reset or a kexec, after which the guest has to come up again."""
        outcome = self.run(machine, command, 120, provokes, reboots=True)
        if outcome.status is not None or outcome.complaint or not self.running:
            raise outcome.failure("it was to boot again")


def run_alone(machine: Machine, command: str, seconds: int = 600) -> Outcome:
    with Guest() as guest:
        return guest.run(machine, command, seconds)
