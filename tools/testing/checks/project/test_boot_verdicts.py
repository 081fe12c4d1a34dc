# SPDX-License-Identifier: GPL-2.0
"""Tests of the status by which scripts/boot says what the kernel did."""

import re

from .booting import MODULE, boot, on_x86_only


@on_x86_only
def test_warning():
    for level in 5, 1:
        result = boot("--module", MODULE, f"--append=loglevel={level}", "--", "sh", "-c",
                      "modprobe pt_user warn=1; echo went on", status=122,
                      says="WARNING: .* pt_user_init.*the kernel warned")
        assert result.stdout == b"went on\n", "the command did not finish"


@on_x86_only
def test_oops():
    boot("--module", MODULE, "--", "modprobe", "pt_user", "oops=1", status=121,
         says="NULL pointer.*pt_user_init.*the kernel crashed")


@on_x86_only
def test_stall():
    boot("--module", MODULE, "--append=watchdog_thresh=1", "--timeout=600", "--", "modprobe",
         "pt_user", "stall=1", status=123, says="soft lockup.*pt_user_init.*the kernel stalled")


@on_x86_only
def test_timeout():
    boot("--timeout=12", "--", "sleep", "999", status=124, says="ran out of time")


@on_x86_only
def test_warning_without_log():
    """The kernel's count of warnings shows it."""
    boot("--module", MODULE, "--", "sh", "-c", "dmesg -n 1; modprobe pt_user warn=1; dmesg -C",
         status=122, says="taint flags or counters show it")


@on_x86_only
def test_rcu_stall():
    boot("--module", MODULE, "--append=nosoftlockup rcupdate.rcu_cpu_stall_timeout=3",
         "--timeout=600", "--", "modprobe", "pt_user", "stall=1", status=123,
         says="rcu.*detected.* stall.*the kernel stalled")


@on_x86_only
def test_harmless_messages():
    boot("--module", MODULE, "--", "sh", "-ec", """
        modprobe pt_user grumble=1
        echo '<0>Kernel panic - not syncing: says a program' >/dev/kmsg
        dmesg | grep -q 'fan is slow'""", says=r"\A(?!.*the kernel)")


@on_x86_only
def test_dump_at_panic():
    """The recorder stops as the panic begins, so its own printing overwrites nothing.

    The dump takes longer than a stuck kernel is otherwise given, and its end is what is shown.
    """
    result = boot("--append=ftrace=function_flight ftrace_dump_on_oops=orig_cpu",
                  "--", "sh", "-c", "reads 50000; echo c >/proc/sysrq-trigger", status=121,
                  says=r"can take minutes.*Kernel panic.*ftrace buffer:\n# \.\.\. \d{6} lines")
    calls = re.findall(r"us : (\w+) <-", result.stderr.decode())
    assert "sysrq_handle_crash" in calls[-5:] and len(calls) < 50, calls[-20:]
