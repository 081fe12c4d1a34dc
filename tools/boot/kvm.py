# SPDX-License-Identifier: GPL-2.0
"""Finds out, before a long build, whether KVM=1 can work."""

import os
import re

from release.project import Failure

from .arch import ARCHES
from .options import USES_KVM
from .steps import capture

# Even emulated, the firmware needs a tenth of this. A KVM that gets through it only slowly
# boots no kernel. The wall clock's limit is wider, because the host may be busy.
CPU_SECONDS = 2
SECONDS = 10


def firmware_trouble(accelerator: str) -> str:
    """With nothing to boot, the firmware resets at once, and QEMU then exits."""
    ok, log = capture(["timeout", str(SECONDS), "prlimit", f"--cpu={CPU_SECONDS}",
                       *ARCHES["x86"].qemu.split(), "-accel", accelerator, "-nodefaults", "-nic",
                       "none", "-display", "none", "-no-reboot", "-boot", "reboot-timeout=0"])
    if ok:
        return ""
    errors = [line for line in log.splitlines() if not re.search("warning:|on signal", line)]
    return "\n".join(errors) or (
        f"a guest does not get through its firmware in {CPU_SECONDS} seconds; if this host is "
        "itself a virtual machine, its nested virtualization is broken")


def check(arches: list[str]) -> None:
    if not USES_KVM:
        return
    if "x86" not in arches:
        trouble = "it is only for x86 guests"
    elif not os.access("/dev/kvm", os.R_OK | os.W_OK):
        trouble = "/dev/kvm is missing, or you may not open it"
    else:
        trouble = firmware_trouble("kvm")
    if trouble:
        raise Failure(f"KVM=1 cannot work: {trouble}. Without KVM=1, QEMU emulates the CPU.")
