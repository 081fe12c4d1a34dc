# SPDX-License-Identifier: GPL-2.0
"""Compiles the engine and every hooked file with Debian's own configs, and with Clang."""

import re
from pathlib import Path

from boot.cache import fresh_folder
from boot.debian import debian_config
from boot.kernel import Kernel
from boot.steps import output, step
from release.hooks import hooked_files, own_hooks

from ..harness.selection import RUN, for_each, named

BUILDS = ("x86", "debian-gcc"), ("x86", "debian-clang"), ("powerpc", "debian-gcc")


def hooked_objects(kernel: Kernel) -> list[str]:
    hooked, arch = hooked_files(own_hooks(kernel.linux)), kernel.arch
    # Kconfig drops this one with Debian 12's Clang.
    if kernel.config.get("CALL_THUNKS") != "y":
        hooked.discard("arch/x86/kernel/callthunks.c")
    return sorted(str(Path(name).with_suffix(".o")) for name in hooked
                  if name.endswith(".c") and name.startswith(("kernel/", f"arch/{arch}/")))


def compile_cleanly(kernel: Kernel) -> None:
    arch = kernel.arch
    choice = [f"CC={kernel.version.clang}"] * (kernel.variant == "debian-clang")
    config = debian_config(arch) + "CONFIG_POKETRACE=y\n"
    own = ["kernel/poketrace/", f"arch/{arch}/poketrace/"]
    for folder in own:
        fresh_folder(kernel.folder / folder)
    (kernel.folder / ".config").write_text(config)
    step(f"preparing {kernel}", kernel.make(*choice, "olddefconfig", "prepare"))
    assert kernel.config.get("POKETRACE") == "y"

    objects = hooked_objects(kernel)
    for name in objects:
        (kernel.folder / name).unlink(missing_ok=True)
    log = output(kernel.make(*choice, *objects))
    # W=1 rebuilds Linux's own tools, and they warn.
    step(f"preparing {kernel} for W=1", kernel.make(*choice, "W=1", "prepare"))
    log += output(kernel.make(*choice, "W=1", *own))
    assert not (warnings := re.findall(r"^.*\bwarning:.*$", log, re.M)), "\n".join(warnings)


@for_each("kernel", [RUN.kernel(arch, "poketrace", variant, linux) for arch, variant in BUILDS
                     for linux in RUN.versions() if arch in RUN.arches])
@named("{kernel.platform}/{kernel.variant}")
def test_compiles(kernel):
    with kernel.held():
        compile_cleanly(kernel)
