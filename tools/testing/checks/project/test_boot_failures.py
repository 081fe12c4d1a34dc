# SPDX-License-Identifier: GPL-2.0
"""Tests of what scripts/boot tells of a kernel that has failed."""

import json
import os
import re
import signal
from pathlib import Path

from boot.cache import scratch
from boot.payload import EXAMPLES

from . import perfetto
from .booting import MODULE, PATIENCE, await_text, boot, booting, on_each_arch, on_x86_only
from .program import data

# The boot has to fit into this, also on a slow and busy host. On a fast one, the kernel would
# report a stall first.
TIMEOUT = "--timeout=25", "--append=nosoftlockup rcupdate.rcu_cpu_stall_suppress=1"


def line_of(source: Path, text: str) -> str:
    number, = (number for number, line in enumerate(source.read_text().splitlines(), 1)
               if text in line)
    return rf"{re.escape(str(source))}:{number}\b"


def last_calls(errors: bytes) -> dict[int, list[str]]:
    """The functions that are printed for each CPU. The CPU that is printed last comes last."""
    calls: dict[int, list[str]] = {}
    for cpu, function in re.findall(r"^\d+\.\d+ +(\d+) .*?  ([\w.]+)(?: \[\w+\])?\(\)",
                                    errors.decode(), re.M):
        calls.setdefault(int(cpu), []).append(function)
    return calls


def fails(kernel, how, *options, status, says="", then="true"):
    result = boot(*kernel, "--flight", *options, "--", "sh", "-c",
                  f"modprobe pt_fail how={how}; {then}", status=status, says=says)
    calls = last_calls(result.stderr)
    assert len(calls) == 2, result.stderr.decode()
    return result, calls


def recording_of(result):
    return re.findall(r"all calls are in (.*), for ", result.stderr.decode())[0]


def check_end(result, printed: list[str], guilty: str) -> None:
    """An interrupt can come at any point, so the exact end is looked for in the recording."""
    assert guilty in printed, printed
    cpu, = (cpu for cpu in data("last", recording_of(result), "--last=20000")["cpus"]
            if guilty in [call["function"] for call in cpu["open"]])
    names = [call["function"] for call in cpu["calls"]]
    assert [call["function"] for call in cpu["calls"] if call["module"]][-2:] == [
        "pt_find_device", guilty]
    assert not [name for name in names[names.index(guilty):] if "printk" in name]


@on_each_arch
def test_flight_warning(arch, kernel):
    """The command goes on, with a tracer of its own, and warns again."""
    result, calls = fails(kernel, "warn", status=122, then="""cd /sys/kernel/tracing
        echo read_zero >set_graph_function; echo function_graph >current_tracer; reads 2
        grep -c 'read_zero(' trace; rmmod pt_fail; modprobe pt_fail how=warn""",
                          says=f"WARNING: [^\n]*{line_of(EXAMPLES / 'pt_fail.c', 'WARN_ON')}")
    assert result.stdout == b"2\n"
    check_end(result, list(calls.values())[-1], "pt_check_device")
    report = data("report", recording_of(result), "--function=pt_check_device")
    assert [each["calls"] for each in report["functions"]] == [1]


@on_each_arch
def test_flight_oops(arch, kernel):
    """After a warning, whose history is kept too."""
    out = scratch("results") / "new folder"
    result, calls = fails(kernel, "warn", "--out", out, status=121,
                          then="rmmod pt_fail; modprobe pt_fail how=oops",
                          says=f"(RIP|NIP)[^\n]*{line_of(EXAMPLES / 'pt_fail.c', '*READ_ONCE(dev')}"
                               r".*do_one_initcall\S* \(init/main.c:\d+")
    check_end(result, list(calls.values())[-1], "pt_start_device")

    verdict = json.loads((out / "verdict.json").read_text())
    assert (verdict["status"], verdict["verdict"]) == (121, "crashed")
    assert verdict["complaint"].startswith("Oops: ")
    assert sorted(path.name for path in out.iterdir()) == sorted(
        verdict["files"] + ["verdict.json"]) and len(verdict["files"]) == 4
    assert all(path.stat().st_mode & 0o004 for path in (out, *out.iterdir()))
    assert "CONFIG_POKETRACE=y" in (out / "config").read_text()
    assert re.search(r"pt_fail.c:\d+.*# trigger at", (out / "report.txt").read_text(), re.S)

    recording = out / "poketrace.data"
    assert [each["trigger"]["kind"] for each in data("report", recording)["snapshots"]] == [
        "on-warn", "crash"]
    assert data("calls", recording, "--function=pt_start_device")["calls"]
    assert data("flame", recording, "-o", out / "flame.svg")["nanoseconds"]
    slices = data("timeline", recording, "-o", out / "trace")["slices"]
    # Each trigger has a mark.
    assert perfetto.query(out / "trace", all="count(*) from slice")["all"] == [(slices + 2,)]


@on_each_arch
def test_flight_panic(arch, kernel):
    result, calls = fails(kernel, "panic", status=121)
    check_end(result, list(calls.values())[-1], "pt_give_up")


@on_each_arch
def test_flight_hang(arch, kernel):
    """Either CPU can be the one, so it need not come last."""
    result, calls = fails(kernel, "hang", *TIMEOUT, status=124,
                          says=r"CPU \d was in pt_wait_for_device\+\w+ \[pt_fail\] \(\S*pt_fail.c:")
    check_end(result, calls[0] + calls[1], "pt_wait_for_device")


@on_each_arch
def test_flight_deadlock(arch, kernel):
    """The rings are so small that timer ticks overwrite the calls themselves."""
    _, calls = fails(kernel, "deadlock", *TIMEOUT, "--append=poketrace_flight=8K", status=124)
    assert "pt_send" in calls[0] and "pt_receive" in calls[1]


@on_x86_only
def test_flight_stall():
    result = boot("--module", MODULE, "--flight", "--memory=3G", "--timeout=600",
                  "--append=watchdog_thresh=1 poketrace_flight=64K", "--", "modprobe", "pt_user",
                  "stall=1", status=123, says=r"pt_user_init \[pt_user\]\(\) \{ /\* began earlier")
    assert len(last_calls(result.stderr)) == 2


@on_x86_only
def test_flight_report_that_is_no_warn():
    result = boot("--module", MODULE, "--flight", "--", "modprobe", "pt_user", "doze=1", status=122,
                  says="scheduling while atomic.*# trigger at .*the kernel warned")
    assert list(last_calls(result.stderr).values())[-1][-1] == "__schedule_bug"


@on_x86_only
def test_flight_interrupted():
    with booting("--flight", "--", "sh", "-c", "trap 'echo heard' INT; modprobe pt_fail how=block &"
                 "until grep -q pt_fail_init /proc/$!/stack; do :; done; echo stuck; "
                 "while :; do sleep 1; done") as (guest, console):
        await_text(console, "(?m)^stuck$", PATIENCE)
        while not console.wait_for("was blocked in", 1):
            assert not console.has_ended, console.unread
            if guest.poll() is None:
                os.kill(guest.pid, signal.SIGINT)
        await_text(console, "(?s)pt_reset.*the console's log is /")
        assert guest.wait() == 130


@on_x86_only
def test_flight_refused():
    boot("--flight", "--engine=stock", "--", "true", status=125, says="no flight recorder")
    boot("--flight", "--append=poketrace_flight=big", "--", "true", status=125,
         says="--flight: poketrace_flight=big is refused")


@on_x86_only
def test_places_without_flight():
    boot(*TIMEOUT, "--", "taskset", "2", "modprobe", "pt_fail", "how=hang", status=124,
         says=r"CPU 0 was in \w+\+0x\w+ \(\S+:\d.*CPU 1 was in pt_wait_for_device\+\w+ \[pt_fail\]")


@on_x86_only
def test_line_in_init_function():
    """Linux's script alone takes that for a place in the module's other text."""
    boot("--", "modprobe", "pt_fail", "how=oops", status=121,
         says=r"pt_fail_init\S* \[pt_fail\] \(" +
         line_of(EXAMPLES / "pt_fail.c", "pt_start_device();"))


@on_x86_only
def test_out():
    out = scratch("results")
    (out / "mine").write_text("kept")
    for command, status, word in ("false", 1, "failed"), ("true", 0, "passed"):
        boot("--out", out, "--", command, status=status, says=f"log is {out}/console.log\n$")
        verdict = json.loads((out / "verdict.json").read_text())
        assert (verdict["command_status"], verdict["verdict"]) == (status, word)
        assert (out / "console.log").read_text().count("guest: tainted") == 1
    boot("--out", out, "--module=/nowhere", "--", "true", status=125)
    assert json.loads((out / "verdict.json").read_text())["verdict"] == "tool failed"
    assert sorted(path.name for path in out.iterdir()) == ["mine", "verdict.json"]

    (out / "verdict.json").rename(out / "config")
    boot("--out", out, "--", "true", status=125, says="config is not from an earlier run")
    boot("--out", out / "mine", "--", "true", status=125, says="--out: .*Not a directory")
