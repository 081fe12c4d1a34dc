# SPDX-License-Identifier: GPL-2.0
"""The QEMU plugins of tools/testing/qemu."""

import re

from boot.arch import ARCHES
from boot.cache import scratch
from boot.steps import output

from .run import TESTING


def plugin_option(arch: str, name: str, *arguments: str) -> tuple[str, str]:
    """Builds one for this host's QEMU, and gives the option that loads it."""
    release = re.findall(r"\d+", output([ARCHES[arch].qemu.split()[0], "-version"]))
    qemu = int(release[0]), int(release[1])
    plugin = scratch("plugin") / f"{name}.so"
    output(["gcc", "-O2", "-Wall", "-Werror", "-shared", "-fPIC", "-o", plugin,
            f"-DPLUGIN_VERSION={1 + (qemu >= (9, 0)) + (qemu >= (9, 1))}",
            TESTING / f"qemu/{name}.c"])
    return "-plugin", ",".join(word.replace(",", ",,") for word in (str(plugin), *arguments))
