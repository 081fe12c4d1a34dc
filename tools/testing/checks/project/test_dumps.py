# SPDX-License-Identifier: GPL-2.0
"""The program on dumps of memory: QEMU's, /proc/vmcore after a real kexec, and makedumpfile's."""

import os
import re
import struct
import time
from dataclasses import replace
from pathlib import Path

from boot.arch import ARCHES
from boot.cache import scratch
from boot.machine import COMMAND_LINE, Machine
from boot.monitor import Monitor
from boot.post_mortem import places_in_vmlinux
from boot.program import program
from boot.steps import output

from ...harness.guest import Guest, built
from ...harness.selection import for_each, named
from . import perfetto
from .program import data, text
from .recordings import kernels

pytestmark = [for_each("kernel", kernels()), named("{kernel.platform}/crashes/{test}")]

TRACING = "/sys/kernel/tracing"
PASSING_MODULE = ("insmod /opt/modules/pt_target.ko && "
                  "echo a 3 >/sys/module/pt_target/parameters/call && rmmod pt_target")
CRASH = r"Oops: "
ANCHOR_STEP = 16 << 20


def calls_of(dump: Path, function: str, *options: str) -> list[tuple[str | None, int]]:
    return [(each["module"], each["calls"])
            for each in data("report", dump, "--function", function, *options)["functions"]]


def check_crash(dump: Path) -> None:
    last = data("last", dump)
    assert last["snapshots"][0]["trigger"]["kind"] == "crash"
    assert ("pt_start_device", "pt_fail") in [(call["function"], call["module"])
                                              for call in last["cpus"][-1]["open"]]
    assert calls_of(dump, "pt_target_a") == [("pt_target", 3)]


def segments(dump: Path) -> tuple[struct.Struct, int, list[tuple[int, ...]]]:
    """Their format, where they start, and of each: type, flags, offset, addresses and sizes."""
    with open(dump, "rb") as file:
        header = file.read(58)
        order = " <>"[header[5]]
        start, count = struct.unpack(f"{order}32xQ16xH", header)
        segment = struct.Struct(f"{order}IIQQQQQQ")
        file.seek(start)
        return segment, start, list(segment.iter_unpack(file.read(segment.size * count)))


def bytes_read(dump: Path) -> int:
    log = scratch("strace") / "log"
    output(["strace", "-o", log, "-P", dump, "-e", "read,pread64,mmap", program(), "report", dump])
    assert "mmap(" not in log.read_text()
    return sum(int(line.rpartition("= ")[2]) for line in log.read_text().splitlines()[:-1])


def check_size_does_not_matter(dump: Path) -> None:
    """The last segment, which on x86 is only the firmware, becomes 100 GB of memory."""
    before, (segment, start, parts) = bytes_read(dump), segments(dump)
    _, _, offset, _, address, _, _, _ = parts[-1]
    with open(dump, "r+b") as file:
        file.seek(start + segment.size * (len(parts) - 1))
        file.write(segment.pack(1, 0, offset, address, address, 100 << 30, 100 << 30, 0))
        file.truncate(offset + (100 << 30))
    assert before < 60 << 20 and bytes_read(dump) < before + (8 << 20)


def check_bad_anchors(dump: Path) -> None:
    with open(dump, "r+b") as file:
        anchor, = (at for kind, _, offset, _, start, size, _, _ in segments(dump)[2] if kind == 1
                   for at in range(offset + -start % ANCHOR_STEP, offset + min(size, 1 << 30),
                                   ANCHOR_STEP)
                   if os.pread(file.fileno(), 16, at) == b"poketrace anchor")
        os.pwrite(file.fileno(), b"\7", anchor + 16)
        assert "has format version 7, and this program reads" in text("calls", dump, status=2)
        os.pwrite(file.fileno(), b"\0", anchor)
        assert "kernel without the flight recorder" in text("calls", dump, status=2)


def check_cut_short(dump: Path) -> None:
    for size in dump.stat().st_size - 50000, dump.stat().st_size // 2, 20000, 100:
        os.truncate(dump, size)
        assert "is cut short" in text("report", dump, status=2), size


def stop_when_idle(monitor: Monitor, machine: Machine) -> list[str]:
    """Returns where the CPUs are, by QEMU's registers and the symbols of vmlinux."""
    deadline = time.monotonic() + 120
    while True:
        monitor.stop_guest()
        places = places_in_vmlinux(machine.payload, monitor.stop)
        if all(re.match(r"default_idle\+|\w*safe_halt\+|plpar_hcall", each) for each in places):
            return places
        assert time.monotonic() < deadline, places
        monitor.ask("cont")
        time.sleep(0.1)


def test_qemu_dump(kernel):
    monitor, folder = Monitor(), scratch("dumps")
    machine = Machine(built(kernel), memory="256M", devices=tuple(monitor.qemu_arguments()))
    dump = folder / "dump"

    def take(*options: str) -> None:
        dump.unlink(missing_ok=True)
        assert not monitor.type(f"dump-guest-memory {' '.join(options)} {dump}")
        dump.chmod(0o600)

    with Guest(monitor.qemus.fileno()) as guest:
        guest.run(machine, "true").check()
        monitor.ours.settimeout(600)
        monitor.ask("qmp_capabilities")
        take()
        assert "no flight recorder was running" in text("calls", dump, status=2)
        assert len(data("last", dump, status=1)["cpus"]) == 2

        guest.run(machine, f"""cd {TRACING} && mkdir instances/bare &&
            echo read_zero >instances/bare/set_ftrace_filter &&
            echo function_flight >instances/bare/current_tracer &&
            echo 16384 >buffer_size_kb && echo function_graph_flight >current_tracer &&
            {PASSING_MODULE} && reads 7 &&
            {{ insmod /opt/modules/pt_fail.ko how=block & }} &&
            until grep -q pt_fail_init /proc/$!/stack; do sleep 0.1; done;
            sleep 0.1""".replace("\n", " "), 120).check()
        idle = stop_when_idle(monitor, machine)
        take("-z")
        assert "makedumpfile -R" in text("calls", dump, status=2)
        take()

    last = data("last", dump)
    assert [task["task"] for task in last["blocked"] if "pt_reset" in task["open"]] == ["insmod"]
    assert [cpu["place"] for cpu in last["cpus"]] == idle and len(idle) == 2
    assert "also takes bare" in last["notes"][0]
    assert calls_of(dump, "pt_target_a") == [("pt_target", 3)]
    # No switch was recorded, and yet the blocked task's time is not its own.
    waiting, = data("report", dump, "--function", "pt_reset")["functions"]
    assert waiting["asleep"] > 10 * waiting["own"]
    assert calls_of(dump, "read_zero", "--instance=bare") == [(None, 7)]
    assert "read_zero() <- " in text("calls", dump, "--instance=bare")
    assert "--instance takes /, bare" in text("calls", dump, "--instance=other", status=2)
    assert "pt_reset" in text("flame", "--folded", "--asleep", dump)
    data("extract", dump, "-o", folder / "calls")
    assert data("report", folder / "calls")["functions"] == data("report", dump)["functions"]
    slices = data("timeline", dump, "-o", folder / "trace")["slices"]

    check_size_does_not_matter(dump)
    check_bad_anchors(dump)
    check_cut_short(dump)
    assert perfetto.query(folder / "trace", all="count(*), min(dur) >= 0 from slice")["all"] == [
        (slices, 1)]


def test_kdump(kernel):
    payload = built(kernel)
    machine = Machine(payload, "crashkernel=256M poketrace_flight=8M", memory="1G")
    # The other tests have radix. With hash, two emulated CPUs take long to boot.
    if kernel.arch == "powerpc":
        machine = replace(machine, boot=f"{machine.boot} disable_radix", cpus=1)
    image = "/opt/image" if kernel.arch == "x86" else "/share/vmlinux"
    # On powerpc, Debian 12's makedumpfile cannot find these kernels' struct page.
    level = 31 if kernel.arch == "x86" else 1
    with Guest() as guest:
        share = guest.run(machine, "true").check().share
        if kernel.arch != "x86":
            payload.stripped().rename(share / "vmlinux")
        guest.run(machine, f"kexec -c -p {image} --append='{COMMAND_LINE} "
                           f"{ARCHES[kernel.arch].console} nr_cpus=1 reset_devices "
                           f"{'disable_radix' * (kernel.arch == 'powerpc')}'").check()
        guest.run_to_next_boot(machine, f"{PASSING_MODULE} && "
                               "taskset 1 insmod /opt/modules/pt_fail.ko how=oops", CRASH)
        guest.run(machine, "poketrace extract /proc/vmcore -o /share/calls && "
                           f"makedumpfile -l -d {level} /proc/vmcore /tmp/dump && "
                           "cp /tmp/dump /share").check()
    (share / "vmlinux").unlink(missing_ok=True)
    for name in "calls", "dump":
        check_crash(share / name)
    check_cut_short(share / "dump")
