# SPDX-License-Identifier: GPL-2.0
"""Has perf's own Intel PT decoder follow a guest through code that comes, changes and goes."""

import re
import shutil
from pathlib import Path

import pytest

from boot.cache import scratch
from boot.kernel import Kernel
from boot.machine import Machine
from boot.source import Withdrawn, is_withdrawn
from boot.steps import Command
from boot.streams import say
from release.versions import NEWEST, VERSIONS

from ...harness.guest import TEST_MODULES, built, run_alone
from ...harness.qemu_plugins import newer_qemu, plugin_option
from ...harness.run import TESTING
from ...harness.selection import RUN, for_each, named, on_base, on_x86, slow
from . import perf_file
from .program import changes, data, text
from .real_perf import View, packaged_perf, patched_perf, view

pytestmark = [named("{kernel.platform}/base/decoder/{test}"), on_x86, on_base]
on_newest = for_each("kernel", [RUN.kernel("x86", linux=RUN.quick_versions("x86")[-1])])
on_each = for_each("kernel", [RUN.kernel("x86", linux=each) for each in RUN.versions(*VERSIONS)])

# Something of each kind of code has to run, and perf has to know its name.
NAMES = (r"ftrace_trampoline pt_target_a pt_late_init pt_late_exit late_patched_c "
         r"kprobe_\w+_page bpf_trampoline_\d+ bpf_dispatcher_xdp bpf__tcp_congestion_ops_init "
         r"bpf_prog_\w+_test bpf_prog_\w+_jumper bpf_prog_\w+_F bpf_classic_filter").split()


class Trace:
    def __init__(self, kernel: Kernel, work: str, boot: str = "", qemu: str = "",
                 modules: tuple[Path, ...] = ()) -> None:
        if is_withdrawn(NEWEST):
            raise Withdrawn(NEWEST)
        machine_payload, folder = built(kernel, TEST_MODULES + modules), scratch("packets")
        emulator, firmware = newer_qemu()
        machine = Machine(machine_payload, boot, qemu, emulator=emulator, devices=(
            *firmware, *plugin_option(emulator, "intel_pt", f"folder={folder}")))
        outcome = run_alone(machine, f"/opt/guest/record-lives {work}", 3000).check()
        self.recording = (outcome.share / "recording").rename(scratch("lives") / "recording")
        self.packets = {int(path.name): path.read_bytes() for path in folder.iterdir()}
        assert len(self.packets) == machine.cpus

    def decoded(self, perf: Command = (), **withholding) -> View:
        traced = perf_file.with_trace(self.recording, self.packets, **withholding)
        return view(perf or packaged_perf(NEWEST), traced, "--itrace=be")

    def check(self, *more_names: str, **how) -> None:
        seen = self.decoded(**how)
        say(f"perf decoded {sum(map(len, self.packets.values())) >> 20} MiB of packets")
        assert not seen.refusals and not seen.errors, "\n".join(seen.refusals + seen.errors[:20])
        assert not [name for name in seen.names if name.startswith(("[unknown]", "__bpf_"))]
        assert not [pattern for pattern in (*NAMES, *more_names)
                    if not any(re.fullmatch(pattern, name) for name in seen.names)], seen.names
        assert data("check", self.recording)["whole"]


def with_patched_perf(kernel: Kernel, command: str) -> Path:
    payload = built(kernel)
    shutil.copy(patched_perf(), payload.folder / "bin/patched-perf")
    return run_alone(Machine(payload), command).check().share


def is_birth(record: perf_file.Record) -> bool:
    return record.type == perf_file.TEXT_POKE and record.content[16:18] == bytes(2)


def is_placeholder(record: perf_file.Record) -> bool:
    return record.type == perf_file.KSYMBOL and b"bpf_prog_placeholder" in record.content


@on_newest
def test_old_and_new(kernel):
    trace = Trace(kernel, "old")
    trace.check()
    assert trace.decoded(withholds=is_birth).errors, "it does not need the bytes of new code"
    assert trace.decoded(withholds=is_placeholder).errors, "it does not need the placeholders"


@slow
@on_newest
def test_patched_perf(kernel):
    """It needs no placeholders, which the kernel leaves out if the ring is too small for them."""
    trace, perf = Trace(kernel, "old"), [patched_perf()]
    trace.check(perf=perf)
    trace.check(perf=perf, withholds=is_placeholder)


@slow
@on_newest
def test_text_poke_option(kernel):
    share = with_patched_perf(kernel, (
        "cd /tmp; for option in text-poke no-text-poke; do patched-perf record -q --$option "
        "-e dummy -o $option insmod /opt/modules/pt_late.ko; rmmod pt_late; done; "
        "cp *-poke /share"))
    assert changes(share / "text-poke", "-s", "pt_late.text")
    assert "did not ask for text pokes" in text("history", share / "no-text-poke", status=2)


@slow
@on_newest
def test_patched_report(kernel):
    with_patched_perf(kernel, "/opt/guest/report-freed")


@slow
@on_each
def test_only_new(kernel):
    Trace(kernel, "new").check()


@slow
@on_each
def test_call_thunks(kernel):
    Trace(kernel, "old", "spectre_v2=retpoline retbleed=stuff,force",
          "-global x86_64-cpu.vendor=GenuineIntel").check()


@slow
@on_newest
def test_its_thunks(kernel):
    """The number is that of X86_FEATURE_INDIRECT_THUNK_ITS, which has no name."""
    if kernel.linux != NEWEST:
        pytest.skip("the kernel has no setcpuid=, with which to force the mitigation")
    Trace(kernel, "old", "setcpuid=682 spectre_v2=off").check("its_thunks")


@slow
@on_newest
def test_long(kernel):
    if built(kernel).config.get("HAVE_SINGLE_FTRACE_DIRECT_OPS") != "y":
        pytest.skip("the kernel has no CONFIG_HAVE_SINGLE_FTRACE_DIRECT_OPS")
    Trace(kernel, "long", modules=(TESTING / "huge-module",)).check("pt_huge_end")
