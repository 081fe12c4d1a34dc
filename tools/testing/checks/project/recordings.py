# SPDX-License-Identifier: GPL-2.0
"""Has a guest make recordings, while the witness logs the code that QEMU runs."""

import functools
from dataclasses import dataclass
from pathlib import Path

from boot.cache import scratch
from boot.kernel import Kernel
from boot.machine import Machine

from ...harness.guest import built, run_alone
from ...harness.qemu_plugins import plugin_option


def record(kernel: Kernel, script: str) -> Path:
    folder = scratch("recordings")
    witness = plugin_option(kernel.arch, "witness", f"log={folder / 'witness.log'}")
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
