# SPDX-License-Identifier: GPL-2.0
"""Decides whether a kernel crashed, stalled or warned. The tests use this too.

A guest that is still alive reports the kernel's taint flags and its counts of warnings and
oopses; see guest/health.sh. A dead or stuck one cannot, and some reports, such as lockdep's, are
counted nowhere. So the log counts too, but only whole lines in the kernel's own formats.
"""

import enum
import re
from collections.abc import Iterator
from typing import NamedTuple


class Status(enum.IntEnum):
    """Above most commands' own, and below those that a shell gives a meaning."""

    CRASHED = 121
    WARNED = 122
    STALLED = 123
    TIMED_OUT = 124
    TOOL_FAILED = 125


# With console_msg_format=syslog a line starts with its priority, which is above 7 if a program
# wrote it to /dev/kmsg. The earliest lines have none. The time and the caller come next.
PREFIX = r"^(?:<[0-7]>)?(?:\[[ \w.]+\])* ?"

# The worst first.
FORMATS = {
    Status.CRASHED: (
        r"Kernel panic - not syncing: .*",
        r"Oops: .* \[#\d+\].*",
        r"PANIC: (?:early exception|double fault,) .*",
    ),
    Status.STALLED: (
        r"watchdog: BUG: soft lockup - CPU#\d+ stuck for \d+s! \[.*\]",
        r"(?:NMI )?watchdog: .*detected hard LOCKUP .*",
        r"(?:rcu: )?INFO: rcu_\w+ (?:self-)?detected (?:expedited )?stalls?\b.*",
        r"INFO: task .*:\d+ blocked.* for more than \d+ seconds\.",
    ),
    Status.WARNED: (
        # WARN(), in 6.12 and in 7.3.
        r"WARNING: CPU: \d+ PID: \d+ at .*",
        r"WARNING: (?:\S+:\d+ )?at .*, CPU#\d+: .*/\d+",
        # lockdep.
        r"WARNING: (?:possible .* lock.*|\S+ -> \S+ lock order) detected",
        r"WARNING: (?:possible \w+ lock.* detected|inconsistent lock state|suspicious RCU usage)",
        r"WARNING: (?:bad (?:unlock balance|contention) detected|held lock freed)!",
        r"WARNING: (?:.*/\d+ still has locks held|lock held when returning to user space)!",
        r"WARNING: (?:Nested lock was not taken|chain_key collision)",
        r"BUG: (?:MAX_\w+ too low!|key \w+ has not been registered!)",
        r"BUG: looking up invalid subclass: \d+",
        r"\[ BUG: Invalid wait context \]",
        r"INFO: trying to register non-static key\.",
        # The scheduler, locks and workqueues.
        r"BUG: (?:sleeping function called from invalid|assuming .*) context at \S+:\d+",
        r"BUG: scheduling (?:while atomic|in a non-blocking section): .*",
        r"BUG: using \S+\(\) in preemptible \[\w+\] code: .*",
        r"BUG: (?:spinlock|rwlock) .* on CPU#\d+, .*",
        r"BUG: workqueue (?:lockup - pool|leaked atomic, lock or RCU:).*",
        r"BUG: Function graph tracer hang!",
        # Memory, and the sanitizers.
        r"BUG: (?:KASAN|KCSAN|KFENCE|KMSAN): .*",
        r"BUG: (?:Bad page \w+ in process|Bad rss-counter state|non-zero pgtables_bytes) .*",
        r"UBSAN: \S+ in \S+:\d+:\d+",
        r"kmemleak: \d+ new suspected memory leaks .*",
        # The unwinders of x86.
        r"WARNING: (?:stack going in the wrong direction\?|can't access (?:iret )?registers) at .*",
        r"WARNING: (?:missing \w+ value|unknown (?:[SB]P base reg|\.orc_unwind entry) .*) .*",
        r"WARNING: (?:kernel stack (?:frame pointer|regs) at|stack recursion on stack type) .*",
        r"WARNING: WARNING: (?:bad lookup |.*\.orc_unwind table).*",
    ),
}
LINES = {status: re.compile(f"{PREFIX}(?:{'|'.join(formats)})$", re.M)
         for status, formats in FORMATS.items()}

# The bits in /proc/sys/kernel/tainted: an oops; a soft lockup; a bad page or a warning.
TAINTS = {Status.CRASHED: 1 << 7, Status.STALLED: 1 << 14, Status.WARNED: 1 << 5 | 1 << 9}
LINES_BEFORE, LINES_AFTER = 8, 100

# What ftrace_dump_on_oops prints. The guest can be stopped in the middle of it.
DUMP_BEGINS = re.compile(f"{PREFIX}Dumping ftrace (?:instance .* )?buffer:$", re.M)
DUMP_ENDS = re.compile(PREFIX + r"(?:-{33}| +\(ftrace buffer empty\))$", re.M)
DUMP_LINES = 40


class Health(NamedTuple):
    tainted: int = 0
    warnings: int = 0
    oopses: int = 0

    def faults_since(self, before: "Health", status: Status) -> int:
        """How many there have been at least."""
        counted = {Status.CRASHED: self.oopses - before.oopses,
                   Status.WARNED: self.warnings - before.warnings}.get(status, 0)
        return max(counted, bool(self.tainted & ~before.tainted & TAINTS[status]))


class Complaint(NamedTuple):
    status: Status
    # The part of the log that shows it.
    excerpt: str
    line: str | None = None


def health_in(log: str, before: Health) -> Health:
    reports = re.findall(r"guest: tainted (\d+), warnings (\d+), oopses (\d+)$", log, re.M)
    return Health(*map(int, reports[-1])) if reports else before


def without_priorities(text: str) -> str:
    return re.sub(r"^<\d+>", "", text, flags=re.M)


def is_stuck(text: str) -> bool:
    """Whether a command may never end. A panic stops there if the user has set panic=0."""
    return bool(LINES[Status.STALLED].search(text) or
                re.search(f"{PREFIX}(?:Kernel panic - not syncing|PANIC): ", text, re.M))


def dumps_in(log: str) -> Iterator[tuple[int, int, bool]]:
    """The start and the end of each dump of the trace, and whether it is whole."""
    at = 0
    while begins := DUMP_BEGINS.search(log, at):
        ends = DUMP_ENDS.search(log, begins.end())
        if ends and "empty" not in ends[0]:
            ends = DUMP_ENDS.search(log, ends.end())
        at = ends.end() + 1 if ends else len(log)
        yield begins.start(), at, bool(ends)


def without_dumps(log: str) -> str:
    """A dump that is cut short stays, since whatever has cut it is somewhere in there."""
    for start, end, is_whole in reversed(list(dumps_in(log))):
        log = log[:start] + log[end:] if is_whole else log
    return log


def ends_of_dumps(log: str) -> str:
    """A dump has its oldest events first, and those that led to the fault last."""
    shown = []
    for start, end, is_whole in dumps_in(log):
        title, *lines = without_priorities(log[start:end]).splitlines()
        if len(lines) > 1:
            left_out = len(lines) - DUMP_LINES
            shown += [title, *[f"... {left_out} lines, which the log has"] * (left_out > 0),
                      *lines[-DUMP_LINES:],
                      *["The guest was stopped before the end of this dump."] * (not is_whole)]
    return "\n".join(shown)


def excerpt(log: str, at: int) -> str:
    after = DUMP_BEGINS.split(log[at:], 1)[0]
    lines = log[:at].splitlines()[-LINES_BEFORE:] + after.splitlines()[:LINES_AFTER]
    return without_priorities("\n".join(lines))


def judge(log: str, before: Health = Health(), provoked: str = "") -> Complaint | None:
    """The worst that happened in @log, but for what a line that matches @provoked reports."""
    after = health_in(log, before)
    for status, pattern in LINES.items():
        lines = list(pattern.finditer(log))
        for line in lines:
            if not (provoked and re.search(provoked, line[0])):
                return Complaint(status, excerpt(log, line.start()), re.sub(PREFIX, "", line[0]))
        if after.faults_since(before, status) > len(lines):
            return Complaint(status, f"{excerpt(log, len(log))}\nThe log has no line for it, "
                                     "but the kernel's taint flags or counters show it.")
    return None
