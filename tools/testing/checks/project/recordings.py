# SPDX-License-Identifier: GPL-2.0
"""Has a guest make recordings, while the witness logs the code that QEMU runs."""

import functools
from dataclasses import dataclass
from pathlib import Path

import pytest

from boot.arch import ARCHES
from boot.cache import scratch
from boot.kernel import Kernel
from boot.machine import Machine
from release.versions import VERSIONS

from ...harness.guest import built, run_alone
from ...harness.qemu_plugins import plugin_option
from ...harness.selection import RUN, for_each
from ..sets import ONLY_ARCH


def record(kernel: Kernel, script: str) -> Path:
    folder = scratch("recordings")
    witness = plugin_option(ARCHES[kernel.arch].emulator, "witness",
                            f"log={folder / 'witness.log'}")
    outcome = run_alone(Machine(built(kernel), devices=witness), f"/opt/guest/{script}", 1200)
    # The share is among the logs, which outlive the command.
    for path in list(outcome.check().share.iterdir()):
        path.rename(folder / path.name)
    return folder


@dataclass
class Recordings:
    """Those of guest/record-story, which runs when a test first needs one."""

    kernel: Kernel

    @functools.cached_property
    def folder(self) -> Path:
        return record(self.kernel, "record-story")

    @property
    def story(self) -> Path:
        return self.folder / "story"

    @property
    def short(self) -> Path:
        return self.folder / "short"

    def has(self, *options: str) -> bool:
        return all(built(self.kernel).config.get(name) == "y" for name in options)

    @property
    def has_bpf(self) -> bool:
        return self.has("DEBUG_INFO_BTF", "DYNAMIC_FTRACE_WITH_DIRECT_CALLS")


def kernels() -> list[Kernel]:
    if RUN.target == "test-full":
        return RUN.platforms(*VERSIONS)
    return [RUN.kernel(arch, "poketrace", RUN.variant or "base", linux)
            for arch in RUN.arches for linux in RUN.quick_versions(arch)
            if RUN.variant in ("", "base", "lockdep") and ONLY_ARCH.get(RUN.variant, arch) == arch]


def recorded_on(kernel: Kernel) -> object:
    """One worker gets all the tests of a kernel, so that it records only once."""
    return pytest.param(Recordings(kernel), marks=pytest.mark.xdist_group(f"tool-{kernel}"))


RECORDED = [recorded_on(kernel) for kernel in kernels()]
# For the tests whose result depends on the recording's machine or its perf, and for the others.
on_each, on_one = for_each("made", RECORDED), for_each("made", RECORDED[:1])
# Stock has no text pokes on powerpc.
on_stock = for_each("made", [recorded_on(RUN.kernel("x86", "stock", linux=kernel.linux))
                             for kernel in kernels()
                             if kernel.arch == "x86" and RUN.target == "test-full"])
