# SPDX-License-Identifier: GPL-2.0
"""Reads the console until the guest ends, or until there is a reason to end it."""

import math
import termios
import time
import tty
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress

from .console import Console
from .relay import Relay, in_background
from .streams import STDERR, STDIN, say, write_whole
from .verdict import DUMP_BEGINS, DUMP_ENDS, is_stuck, without_priorities

# Time for a stalled kernel to print its stack traces, and for a well one to shut down.
REPORT_SECONDS = 3
SHUTDOWN_SECONDS = 60
POLL_SECONDS = 0.02
# After this many lines of a dump of the trace, the user is told what takes so long.
LONG_DUMP = 5000


@contextmanager
def raw_terminal() -> Iterator[None]:
    """Keys such as Ctrl-C then go to the guest."""
    saved = termios.tcgetattr(STDIN)
    tty.setraw(STDIN, termios.TCSADRAIN)
    try:
        yield
    finally:
        # The terminal may have hung up.
        with suppress(termios.error):
            termios.tcsetattr(STDIN, termios.TCSADRAIN, saved)


class Watch:
    def __init__(self, console: Console, relay: Relay, seconds: float) -> None:
        self.console, self.relay = console, relay
        self.deadline = time.monotonic() + seconds
        self.lines: list[str] = []
        self.timed_out = False
        # When to give up on a kernel that is stuck.
        self.stuck_until = math.inf
        # How many lines the dump of the trace has had, while one is being printed.
        self.dumped = 0

    def follow_dump(self, line: str) -> None:
        """The calls that matter are its last, so a stuck kernel may finish it."""
        if self.dumped or DUMP_BEGINS.match(line):
            self.dumped += 1
            if self.stuck_until < math.inf:
                self.stuck_until = time.monotonic() + REPORT_SECONDS
        if self.dumped == LONG_DUMP:
            say("ftrace_dump_on_oops can take minutes to print a large trace; --flight does not")
        # The same rule stands above the events and below them.
        if DUMP_ENDS.match(line) and (self.dumped > 2 or "empty" in line):
            self.dumped = 0

    def read(self, limit: float, is_watched: bool = False) -> bool:
        """Takes the next line if there is one, and says whether to go on."""
        line = self.console.line(POLL_SECONDS)
        if line:
            self.lines.append(line)
            self.follow_dump(line)
        # Somebody at a shell sees the log, and may want to look into a stall.
        if is_watched and self.relay.status is None:
            with suppress(OSError):
                write_whole(STDERR, without_priorities(line).replace("\n", "\r\n").encode())
        elif is_stuck(line):
            self.stuck_until = min(self.stuck_until, time.monotonic() + REPORT_SECONDS)
        if self.console.has_ended or self.relay.abandoned:
            return False
        self.timed_out = time.monotonic() > min(self.deadline, self.stuck_until, limit)
        return not self.timed_out

    def run(self, boot_seconds: float) -> None:
        relay, boot_limit = self.relay, time.monotonic() + boot_seconds
        while not relay.has_started.is_set():
            if not self.read(boot_limit):
                return
        with raw_terminal() if relay.terminal else nullcontext():
            in_background(relay.send_input)
            is_watched = bool(relay.terminal) and relay.is_shell
            while self.read(relay.ended + SHUTDOWN_SECONDS, is_watched):
                pass

    def read_during(self, work: Callable[[], None]) -> None:
        """QEMU answers nobody while its console is full."""
        thread = in_background(work)
        while thread.is_alive() and not self.console.has_ended:
            self.lines.append(self.console.line(POLL_SECONDS))
        thread.join()

    def await_output(self) -> None:
        """The guest has gone, but our reader may be slow, or may have stopped."""
        writer, deadline = self.relay.writer, min(self.deadline, self.stuck_until)
        while writer.is_alive() and not self.relay.abandoned and time.monotonic() < deadline:
            writer.join(POLL_SECONDS)
        writer.join(REPORT_SECONDS)
        self.timed_out |= writer.is_alive() and not self.relay.abandoned

    @property
    def log(self) -> str:
        return "".join(self.lines) + self.console.unread
