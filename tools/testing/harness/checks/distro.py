# SPDX-License-Identifier: GPL-2.0
"""Compiles the engine and every hooked file with Debian's own configs, and with Clang."""

import re
from pathlib import Path

import graft

from ..cache import fresh_folder
from ..debian import debian_config
from ..kernel import Kernel
from ..options import Options
from ..source import DEFAULT_LINUX
from ..steps import capture, step
from .report import Report


def hooked_objects(kernel: Kernel) -> list[str]:
    hooked, arch = graft.hooked_files(graft.own_hooks(kernel.linux)), kernel.arch
    # Kconfig drops this one with Debian 12's Clang.
    if kernel.config.get("CALL_THUNKS") != "y":
        hooked.discard("arch/x86/kernel/callthunks.c")
    return sorted(str(Path(name).with_suffix(".o")) for name in hooked
                  if name.endswith(".c") and name.startswith(("kernel/", f"arch/{arch}/")))


def compile_cleanly(kernel: Kernel, compiler: str) -> tuple[bool, str]:
    arch = kernel.arch
    # Debian 12's default Clang is too old for later kernels.
    clang = "clang" if kernel.linux == DEFAULT_LINUX else "clang-19"
    choice = [f"CC={clang}"] * (compiler == "clang")
    config = debian_config(arch) + "CONFIG_POKETRACE=y\n"
    own = ["kernel/poketrace/", f"arch/{arch}/poketrace/"]
    for folder in own:
        fresh_folder(kernel.folder / folder)
    (kernel.folder / ".config").write_text(config)
    step(f"preparing {kernel}", kernel.make(*choice, "olddefconfig", "prepare"))
    if kernel.config.get("POKETRACE") != "y":
        return False, "CONFIG_POKETRACE did not take effect"

    objects = hooked_objects(kernel)
    for name in objects:
        (kernel.folder / name).unlink(missing_ok=True)
    hooks_ok, hooks_log = capture(kernel.make(*choice, *objects))
    # W=1 rebuilds Linux's own tools, and they warn.
    step(f"preparing {kernel} for W=1", kernel.make(*choice, "W=1", "prepare"))
    own_ok, own_log = capture(kernel.make(*choice, "W=1", *own))
    log = hooks_log + own_log
    warnings = re.findall(r"^.*\bwarning:.*$", log, re.M)
    return hooks_ok and own_ok and not warnings, "\n".join(warnings) or log


def run(options: Options, report: Report) -> None:
    for arch, compiler in ("x86", "gcc"), ("x86", "clang"), ("powerpc", "gcc"):
        for linux in options.versions() if arch in options.arches else ():
            kernel = options.kernel(arch, "poketrace", f"debian-{compiler}", linux)
            name = f"{kernel.platform}/{kernel.variant}"
            if not report.needs(name):
                continue
            with kernel.held():
                report.add(name, *compile_cleanly(kernel, compiler))
