# SPDX-License-Identifier: GPL-2.0
"""Runs one command in a guest."""

import math
import os
import shlex
import signal
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from release.project import Failure

from .arch import ARCHES
from .cache import scratch
from .console import Console
from .ending import Remains, conclude
from .machine import BOOT_SECONDS, Machine, started
from .memory import Memory
from .monitor import Monitor
from .relay import Relay
from .results import CONFIG, LOG, Results
from .steps import tail
from .streams import STDERR, STDIN, STDOUT
from .watch import Watch

# timeout(1) and others signal a process and then its whole group. That is one request, not two.
SAME_SIGNAL_SECONDS = 0.1


def has_terminal() -> bool:
    with suppress(OSError):
        return os.isatty(STDOUT) and os.isatty(STDERR) and os.tcgetpgrp(STDIN) == os.getpgrp()
    return False


def pass_signals(relay: Relay) -> None:
    """The first goes to the command, since tracing tools print their results then."""
    first = math.inf

    def interrupt(number: int, _: object) -> None:
        nonlocal first
        now = time.monotonic()
        if first == math.inf and relay.has_started.is_set() and relay.status is None:
            first = now
            relay.send_signal(number)
        elif not 0 <= now - first < SAME_SIGNAL_SECONDS:
            relay.abandon(128 + number)

    signal.signal(signal.SIGINT, interrupt)
    signal.signal(signal.SIGTERM, interrupt)
    signal.signal(signal.SIGWINCH, lambda *_: relay.resize())
    # In the background, to read the terminal would stop us. Now that input is empty instead.
    signal.signal(signal.SIGTTIN, signal.SIG_IGN)


def write_session(machine: Machine, command: list[str], folder: str, terminal: str) -> None:
    """The guest's init runs this script."""
    words = ["/opt/guest/run-command", folder, terminal, *command]
    (machine.payload.folder / "session").write_bytes(os.fsencode(f"exec {shlex.join(words)}\n"))
    # One of the places where perf looks for the kernel.
    (machine.payload.folder / "modules/build").mkdir()
    (machine.payload.folder / "modules/build/vmlinux").symlink_to("/opt/vmlinux")


def run(machine: Machine, command: list[str], share: Path | None, folder: str,
        seconds: float = math.inf, boot_seconds: float = BOOT_SECONDS,
        results: Results | None = None) -> int:
    """Returns the command's status, or a Status. With a terminal, the command gets one too."""
    relay, monitor = Relay(has_terminal(), is_shell=not command), Monitor()
    memory, results = Memory.of_size(machine.arch, machine.memory), results or Results()
    write_session(machine, command or ["bash"], folder,
                  ARCHES[machine.arch].terminal if relay.terminal else "")
    results.write(CONFIG, (machine.payload.folder / "config").read_text())
    results.write(LOG, "")
    machine = replace(machine, shows_source=True, devices=(
        *machine.devices, *relay.qemu_arguments(), *memory.qemu_arguments(),
        *monitor.qemu_arguments()))

    with started(machine, share or scratch("share"), memory.fd, monitor.qemus.fileno(),
                 *(port.qemus.fileno() for port in relay.ports)) as qemu:
        assert qemu.stdout
        monitor.qemus.close()
        relay.start()
        pass_signals(relay)
        watch = Watch(Console(qemu.stdout.fileno(), results.folder / LOG), relay, seconds)
        watch.run(boot_seconds)
        if watch.console.has_ended and qemu.wait() > 0:
            raise Failure(f"QEMU failed:\n{tail(watch.log)}\n"
                          f"the console's log is {watch.console.log}")
        if not watch.console.has_ended:
            watch.read_during(monitor.stop_guest)
    watch.await_output()
    return conclude(watch, Remains(machine.payload, memory, monitor.stop, machine.records), results)
