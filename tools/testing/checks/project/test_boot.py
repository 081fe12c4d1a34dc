# SPDX-License-Identifier: GPL-2.0
"""Tests of scripts/boot: its options, and what a guest has."""

import os
import re
import shlex
import subprocess
import time
from pathlib import Path

from boot.cache import scratch
from boot.kernel import Kernel
from boot.kvm import firmware_trouble
from boot.options import USES_KVM
from boot.steps import ENVIRONMENT, output
from boot.streams import say

from ...harness.selection import alone
from .booting import BOOT, PATIENCE, await_text, boot, booting, on_each_arch, on_x86_only, script
from .trees import pristine_excerpt


@on_each_arch
def test_debugging(arch, kernel):
    share = scratch("a share, with a comma")
    (share / "from-host").write_text("given\n")
    text = script("""
        cat from-host
        modprobe pt_ops && grep '^pt_target ' /proc/modules
        perf probe -a 'vfs_read count'
        perf probe -L vfs_read:0-0
        perf record -q -o perf.data -e probe:vfs_read dd if=/dev/zero of=/dev/null bs=1234 count=1
        perf script -f -i perf.data
        cd /sys/kernel/tracing/events/syscalls/sys_enter_read
        echo hist:key=count >trigger
        strace -o /dev/stdout -e read dd if=/dev/zero of=/dev/null bs=4321 count=3
        cat hist
        bpftool prog list; less --version; which vi; nano --version
        """, *kernel, "--share", share)
    for pattern in ("^given", "^pt_target ", r"ssize_t vfs_read\(struct file", "count=(0x4d2|1234)",
                    r"read\(0, .* = 4321", r"count: +4321 } hitcount: +3", "^less ", "GNU nano"):
        assert re.search(pattern, text, re.M), f"{text}\nno '{pattern}'"
    assert (share / "perf.data").read_bytes().startswith(b"PERFILE2"), "no recording on the host"


@on_each_arch
def test_guest_basics(arch, kernel):
    """What scripts take for granted on any machine."""
    script("""
        touch /tmp/a /var/tmp/a /run/a /var/run/b /dev/shm/a
        grep -q ' /sys/fs/bpf bpf ' /proc/mounts
        [ $(($(cat /sys/class/net/lo/flags) & 1)) = 1 ]
        grep -q ' / / .* shared:' /proc/self/mountinfo
        setpriv --reuid 65534 sh -ec 'cat /dev/stdin >/dev/stdout; : >/dev/stderr; : >/var/tmp/b'
        """, *kernel)


@on_x86_only
def test_machine_options():
    text = script("nproc; grep MemTotal /proc/meminfo; cat /proc/cmdline", "--cpus=3",
                  "--memory=512M", "--append", "one=1 two", "--append=three")
    assert re.fullmatch(r"3\nMemTotal: +4\d{5} kB\n.* one=1 two three\n", text), text
    boot("--", "./no-such", status=127, says="no-such: not in the guest")


@on_x86_only
def test_refusals():
    folder = scratch("refusals")
    for name, text in ("typo", "CONFIG_SMP=y\nKASAN=y\n"), ("empty", "# nothing\n"):
        (folder / name).write_text(text)
    (folder / "wide").write_text("CONFIG_SMP=y\n", encoding="utf-16")
    (folder / "whole").write_text("CONFIG_GCC_VERSION=1\nCONFIG_PPC64=y\n")
    tree = pristine_excerpt()
    cases = [
            (["--kdir", tree], re.escape(shlex.join(["graft", f"KDIR={tree}"]))),
            (["--kdir", folder], "not a Linux source tree"),
            (["--config", folder / "absent"], "No such file"),
            (["--config", folder / "typo"], "typo:2: expected CONFIG_"),
            (["--config", folder / "empty"], "sets no option"),
            (["--config", folder / "wide"], "not UTF-8"),
            (["--config", folder / "whole", "--arch=x86"], "is for powerpc"),
            (["--module", folder], "no Kbuild or Makefile"),
            (["--share", folder / "absent"], "not a folder"),
            (["--cpus=0"], "--cpus"), (["--memory=lots"], "--memory"), (["--arch=arm"], "arm"),
            (["--cpus=99"], "NR_CPUS=64"), (["true"], "comes after --")]
    for args, cause in cases:
        boot(*args, status=125, says=cause)


@on_x86_only
def test_two_guests():
    """The first is an idle shell, which answers each line as it comes."""
    with booting() as (shell, console):
        assert shell.stdin
        shell.stdin.write(b"echo $((6 * 7))\n")
        await_text(console, "(?m)^42\n", PATIENCE)
        boot("--", "true", says=r"\A(?!.*waiting for linux)")
        shell.stdin.write(b"exit 5\n")
        assert shell.wait(60) == 5, f"the shell's status is {shell.returncode}"


@alone
@on_x86_only
def test_waits_for_same_kernel():
    """We stand for a build. Only a user of that very kernel waits, and is told for whom."""
    with Kernel("x86", "stock").held():
        with booting("--", "echo", "free") as (_, console):
            await_text(console, "(?m)^free$", PATIENCE)
    with Kernel("x86").held():
        with booting("--", "true") as (_, console):
            await_text(console, f"waiting for x86-poketrace-base, .* process {os.getpid()} ", 60)


@on_x86_only
def test_gdb():
    with booting("--gdb", "--", "reads", "1") as (guest, console):
        command = shlex.split(await_text(console, "waiting for: (.*)\n", PATIENCE)[1])
        socket = Path(command[-1].split()[-1])
        while not socket.exists() and guest.poll() is None:
            time.sleep(0.1)
        log = output(["timeout", "600", command[0], "-batch", *command[1:], "-ex",
                      "hbreak read_zero", "-ex", "continue", "-ex", "list", "-ex", "delete",
                      "-ex", "detach"])
        assert re.search(r"Breakpoint 1, read_zero .*\n(.*\n)*\d+\t.*cleared", log), log
        assert guest.wait(300) == 0, f"the status is {guest.returncode}"


@alone
@on_x86_only
def test_kvm():
    """Whether or not it works on this host, KVM=1 soon says so."""
    result = subprocess.run(["timeout", "30", BOOT, "--", "true"], env=ENVIRONMENT | {"KVM": "1"},
                            stdin=subprocess.DEVNULL, capture_output=True, text=True)
    refused = result.returncode == 125 and "KVM=1 cannot work: " in result.stderr
    assert result.returncode == 0 or (refused and not USES_KVM), (
        f"{result.stderr}the status is {result.returncode}")
    trouble = firmware_trouble("tcg")
    assert not trouble, f"the probe refuses an accelerator that works: {trouble}"


@alone
@on_x86_only
def test_speed():
    boot("--", "true")
    started = time.monotonic()
    boot("--", "true")
    seconds = time.monotonic() - started
    say(f"scripts/boot -- true took {seconds:.1f} s")
    assert seconds < 15, "that is not under 15 s"
