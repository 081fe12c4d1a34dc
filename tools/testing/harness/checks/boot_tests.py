# SPDX-License-Identifier: GPL-2.0
"""Tests of scripts/boot, run as a user would run it."""

import os
import pty
import random
import re
import shlex
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial, update_wrapper
from pathlib import Path

import graft

from ..cache import CACHE, PROJECT, TESTING, locked, say, scratch
from ..guest import Console
from ..kernel import Kernel
from ..kvm import firmware_trouble
from ..options import USES_KVM, Options
from ..release import pristine_excerpt
from ..source import DEFAULT_LINUX, debian_source
from ..steps import ENVIRONMENT, TIED, StepError, output
from .report import Report, expect
from .suite import quick_versions

BOOT = PROJECT / "scripts/boot"
MODULE = TESTING / "user-module"
# Enough to build a kernel.
PATIENCE = 3600


def boot(*args: str | Path, status: int = 0, stdin: bytes = b"",
         says: str = "") -> "subprocess.CompletedProcess[bytes]":
    """Checks the status, and that standard error matches @says."""
    result = subprocess.run([*TIED, BOOT, *args], input=stdin, capture_output=True,
                            env=ENVIRONMENT, cwd="/")
    errors = result.stderr.decode(errors="replace")
    expect(result.returncode == status and re.search(says, errors, re.S),
           f"{result.stdout[-2000:].decode(errors='replace')}{errors}"
           f"{args}: the status is {result.returncode}; expected {status} and '{says}'")
    return result


def script(text: str, *options: str | Path, says: str = "") -> str:
    return boot("--timeout=900", *options, "--", "sh", "-exc", text, says=says).stdout.decode()


def await_text(console: Console, pattern: str, seconds: int = 300) -> re.Match[str]:
    match, text = console.until(pattern, seconds)
    if not match:
        raise StepError(f"{text}\nwaited in vain for '{pattern}'")
    return match


@contextmanager
def booting(*args: str) -> Iterator[tuple["subprocess.Popen[bytes]", Console]]:
    with subprocess.Popen([*TIED, BOOT, *args], env=ENVIRONMENT, stdin=subprocess.PIPE, bufsize=0,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        try:
            yield process, Console(process, scratch("boot") / "log")
        finally:
            process.kill()


def test_streams(kernel: list[str]) -> None:
    data = random.Random(1).randbytes(1 << 20)
    result = boot(*kernel, "--", "sh", "-c",
                  'cat; echo "$0|$1|$(id -u)" >/dev/stderr; sleep 999 & exit 3', "a  b", "'$x\"",
                  status=3, stdin=data, says=r"(^|\n)a  b\|'\$x\"\|0\n$")
    expect(result.stdout == data, f"{len(result.stdout)} bytes came back, and not the same")


def test_debugging(kernel: list[str]) -> None:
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
        expect(re.search(pattern, text, re.M), f"{text}\nno '{pattern}'")
    expect((share / "perf.data").read_bytes().startswith(b"PERFILE2"), "no recording on the host")


def test_machine_options() -> None:
    text = script("nproc; grep MemTotal /proc/meminfo; cat /proc/cmdline", "--cpus=3",
                  "--memory=512M", "--append", "one=1 two", "--append=three")
    expect(re.fullmatch(r"3\nMemTotal: +4\d{5} kB\n.* one=1 two three\n", text), text)
    boot("--", "./no-such", status=127, says="no-such: not in the guest")


def test_warning() -> None:
    for level in 5, 1:
        result = boot("--module", MODULE, f"--append=loglevel={level}", "--", "sh", "-c",
                      "modprobe pt_user warn=1; echo went on", status=122,
                      says="WARNING: .* pt_user_init.*the kernel warned")
        expect(result.stdout == b"went on\n", "the command did not finish")


def test_oops() -> None:
    boot("--module", MODULE, "--", "modprobe", "pt_user", "oops=1", status=121,
         says="NULL pointer.*pt_user_init.*the kernel crashed")


def test_stall() -> None:
    boot("--module", MODULE, "--append=watchdog_thresh=1", "--timeout=600", "--", "modprobe",
         "pt_user", "stall=1", status=123, says="soft lockup.*pt_user_init.*the kernel stalled")


def test_timeout() -> None:
    boot("--timeout=12", "--", "sleep", "999", status=124, says="ran out of time")


def test_refusals() -> None:
    folder = scratch("refusals")
    for name, text in ("typo", "CONFIG_SMP=y\nKASAN=y\n"), ("empty", "# nothing\n"):
        (folder / name).write_text(text)
    (folder / "wide").write_text("CONFIG_SMP=y\n", encoding="utf-16")
    (folder / "whole").write_text("CONFIG_GCC_VERSION=1\nCONFIG_PPC64=y\n")
    tree = pristine_excerpt()
    cases: list[tuple[list[str | Path], str]] = [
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


def test_two_guests() -> None:
    """The first is an idle shell, which answers each line as it comes."""
    with booting() as (shell, console):
        assert shell.stdin
        shell.stdin.write(b"echo $((6 * 7))\n")
        await_text(console, "(?m)^42\n", PATIENCE)
        boot("--", "true", says=r"\A(?!.*waiting for linux)")
        shell.stdin.write(b"exit 5\n")
        expect(shell.wait(60) == 5, f"the shell's status is {shell.returncode}")


def test_waits_for_same_kernel() -> None:
    """We stand for a build. Only a user of that very kernel waits, and is told for whom."""
    with Kernel("x86", "stock").held():
        with booting("--", "echo", "free") as (_, console):
            await_text(console, "(?m)^free$", PATIENCE)
    with Kernel("x86").held():
        with booting("--", "true") as (_, console):
            await_text(console, f"waiting for x86-poketrace-base, .* process {os.getpid()} ", 60)


def test_terminal() -> None:
    ours, theirs = pty.openpty()
    with open(ours, "r+b", buffering=0) as terminal, subprocess.Popen(
            ["setsid", "--ctty", *TIED, "sh", "-c", f"stty rows 33 cols 99; exec '{BOOT}'"],
            env=ENVIRONMENT, stdin=theirs, stdout=theirs, stderr=theirs) as shell:
        try:
            os.close(theirs)
            shell.stdout = terminal
            console = Console(shell, scratch("boot") / "log")
            await_text(console, r"root@\S+# $", PATIENCE)
            terminal.write(b"stty size; sh -c 'echo $((6 * 7)); exec sleep 999'\r")
            await_text(console, "33 99\n42\n")
            terminal.write(b"\x03")
            await_text(console, r"root@\S+# $")
            terminal.write(b"exit 7\r")
            expect(shell.wait(60) == 7, f"the shell's status is {shell.returncode}")
        finally:
            shell.kill()


def test_gdb() -> None:
    with booting("--gdb", "--", "reads", "1") as (guest, console):
        command = shlex.split(await_text(console, "waiting for: (.*)\n", PATIENCE)[1])
        socket = Path(command[-1].split()[-1])
        while not socket.exists() and guest.poll() is None:
            time.sleep(0.1)
        log = output(["timeout", "600", command[0], "-batch", *command[1:], "-ex",
                      "hbreak read_zero", "-ex", "continue", "-ex", "list", "-ex", "delete",
                      "-ex", "detach"])
        expect(re.search(r"Breakpoint 1, read_zero .*\n(.*\n)*\d+\t.*cleared", log), log)
        expect(guest.wait(300) == 0, f"the status is {guest.returncode}")


def listing(*folders: Path) -> str:
    return output(["find", *folders, "-printf", "%p %s %T@\n"])


def users_tree(home: Path) -> Path:
    """One with an edit of its own, and that has been built in."""
    tree = home / "my linux"
    shutil.rmtree(tree, ignore_errors=True)
    with debian_source(DEFAULT_LINUX).in_use() as linux:
        output(["cp", "-al", linux, tree])
    version = (tree / "fs/proc/version.c").read_bytes()
    graft.write_all(tree, {"fs/proc/version.c": version.replace(b"utsname()->sysname", b'"Mine"'),
                           ".config": b"CONFIG_64BIT=y\n", "include/config/auto.conf": b"",
                           "lib/crc32table.h": b"#error left by a build\n"})
    return tree


def check_further_edit(tree: Path, options: list[str | Path]) -> None:
    """The new function renumbers BTF, and kallsyms needs two bytes for the length of its name."""
    name = "mine_" + random.Random(1).randbytes(200).hex()
    function = f"void {name}(void);\nvoid {name}(void) {{ barrier(); }}\n"
    graft.write_all(tree, {"fs/proc/version.c":
                           (tree / "fs/proc/version.c").read_bytes() + function.encode()})
    text = script(f"""
        modprobe pt_user
        cd /sys/kernel/tracing
        names=$(grep -E '^(tcp|udp|inet)_[^.]*$' available_filter_functions | sort | uniq -u)
        bpf_client count multi "$(echo $names {name} | tr ' ' ,)" 'grep ^mine_ enabled_functions'
        echo '*{name[-20:]}' >set_ftrace_filter
        cat set_ftrace_filter
        """, *options)
    expect(text.count(name) == 2, f"{text}\nkprobe.multi or the glob missed the function")


def test_own_kernel() -> None:
    # Always the same paths, so that the next run finds the build.
    home = CACHE / "test-user"
    with locked(home.name):
        home.mkdir(exist_ok=True)
        tree, config = users_tree(home), home / "my.config"
        # Only a module outside the project gets BTF.
        module = shutil.copytree(MODULE, home / "my module", dirs_exist_ok=True)
        options: list[str | Path] = ["--kdir", tree, "--config", config, "--module", module]
        before = listing(tree, module)
        check = "modprobe pt_user; cut -d ' ' -f 1 /proc/version; uname -r; zcat /proc/config.gz"

        config.write_bytes(b'\xef\xbb\xbf# Mine\r\n\r\n CONFIG_LOCALVERSION="-mine" \r\n'
                           b"#\xc2\xa0CONFIG_9P_FS  is not set")
        text = script(check, *options, says="added for the guest: CONFIG_9P_FS=y\n")
        expect(re.match(r"Mine\n6\.12\.\d+-mine\n", text), text[:200])

        whole = text.split("\n", 2)[2]
        config.write_text(whole.replace("CONFIG_POKETRACE=y", "").replace("CONFIG_NET_9P=y", ""))
        again = script(check, *options,
                       says="added for the guest: CONFIG_NET_9P=y CONFIG_POKETRACE=y\n")
        expect(again == text, "the whole config gave another kernel")

        log = output(["make", "test", f"KDIR={tree}", f"CONFIG={config}", f"OUT={scratch('out')}",
                      "T=base/engine/one_ops"])
        expect(re.search("building modules for x86-poketrace-base-linux-.*-config-.*"
                         "1 passed, 0 failed", log, re.S), log)
        expect(listing(tree, module) == before, "the user's tree or module has changed")
        check_further_edit(tree, options)

        config.write_text("CONFIG_NO_SUCH_OPTION=y\n")
        boot(*options, "--", "true", status=125, says="do not exist.*CONFIG_NO_SUCH_OPTION=y")


def test_kvm() -> None:
    """Whether or not it works on this host, KVM=1 soon says so."""
    result = subprocess.run(["timeout", "30", BOOT, "--", "true"], env=ENVIRONMENT | {"KVM": "1"},
                            stdin=subprocess.DEVNULL, capture_output=True, text=True)
    refused = result.returncode == 125 and "KVM=1 cannot work: " in result.stderr
    expect(result.returncode == 0 or (refused and not USES_KVM),
           f"{result.stderr}the status is {result.returncode}")
    trouble = firmware_trouble("tcg")
    expect(not trouble, f"the probe refuses an accelerator that works: {trouble}")


def test_speed() -> None:
    boot("--", "true")
    started = time.monotonic()
    boot("--", "true")
    seconds = time.monotonic() - started
    say(f"scripts/boot -- true took {seconds:.1f} s")
    expect(seconds < 15, "that is not under 15 s")


def on(arch: str, options: Options,
       *tests: Callable[[list[str]], None]) -> list[Callable[[], None]]:
    """By default on a kernel that make test has built anyway."""
    def run_test(test: Callable[[list[str]], None]) -> None:
        linux = quick_versions(Options(linux=options.linux), arch)[0]
        test([f"--arch={arch}", f"--linux={linux}"])

    return [update_wrapper(partial(run_test, test), test) for test in tests]


def run(options: Options, report: Report) -> None:
    if options.variant not in ("", "base"):
        return
    tests = {f"{arch}/command": on(arch, options, test_debugging, test_streams)
             for arch in options.arches}
    if "x86" in options.arches:
        tests["x86/command"] += [test_machine_options, test_warning, test_oops, test_stall,
                                 test_timeout, test_refusals, test_two_guests, test_terminal,
                                 test_gdb]
    for folder, group in tests.items():
        report.run_tests(folder, group, at_once=2)
    # These need the locks, or the host, to themselves.
    if "x86" in options.arches:
        report.run_tests("x86/command", [test_waits_for_same_kernel, test_speed, test_kvm])


def run_slow(options: Options, report: Report) -> None:
    if options.variant in ("", "base") and "x86" in options.arches:
        report.run_tests("x86/command", [test_own_kernel])
