# SPDX-License-Identifier: GPL-2.0
"""The QEMU plugins of tools/testing/qemu."""

import re

from boot.cache import scratch
from boot.compiler import relocate
from boot.debian import private_root
from boot.steps import output

from .run import TESTING


def plugin_option(emulator: str, name: str, *arguments: str) -> tuple[str, str]:
    """Builds one for that QEMU, and gives the option that loads it."""
    release = re.findall(r"\d+", output([emulator, "-version"]))
    qemu = int(release[0]), int(release[1])
    plugin = scratch("plugin") / f"{name}.so"
    output(["gcc", "-O2", "-Wall", "-Werror", "-shared", "-fPIC", "-o", plugin,
            f"-DPLUGIN_VERSION={1 + (qemu >= (9, 0)) + (qemu >= (9, 1))}",
            TESTING / f"qemu/{name}.c"])
    return "-plugin", ",".join(word.replace(",", ",,") for word in (str(plugin), *arguments))


def newer_qemu() -> tuple[str, tuple[str, ...]]:
    """Debian 13's for x86, unpacked into the cache, and the options that find its firmware."""
    root = private_root("qemu", "trixie", "amd64", "qemu-system-x86", relocate)
    return (f"{root}/usr/bin/qemu-system-x86_64",
            ("-L", f"{root}/usr/share/qemu", "-L", f"{root}/usr/share/seabios"))
