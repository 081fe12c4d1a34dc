# SPDX-License-Identifier: GPL-2.0
"""The programs and modules that a guest finds under /opt."""

import functools
import shutil
from pathlib import Path

from .kernel import ARCHES, Kernel, build
from .steps import CACHE, JOBS, PROJECT, TESTING, copy_if_changed, fresh_folder, step


def mirror(source: Path, target: Path) -> Path:
    for path in source.iterdir():
        copy_if_changed(path, target / path.name)
    return target


@functools.cache
def programs(arch: str) -> Path:
    folder = mirror(TESTING / "programs", CACHE / "build" / f"{arch}-programs")
    step(f"building the {arch} test programs",
         ["make", f"-j{JOBS}", f"CC={ARCHES[arch].cross}gcc", f"GUEST={arch}"], cwd=folder)
    return folder / "bin"


def modules(kernel: Kernel, source: str) -> list[Path]:
    folder = mirror(TESTING / source, CACHE / "build" / f"{kernel}-{source}")
    step(f"building {source} for {kernel}",
         kernel.make(f"M={folder}", "CONFIG_DEBUG_INFO_BTF_MODULES=", "modules"))
    return built_modules(folder)


def built_modules(folder: Path) -> list[Path]:
    order = (folder / "modules.order").read_text().split()
    return [(folder / name).with_suffix(".ko") for name in order]


@functools.cache
def payload(kernel: Kernel, module_source: str = "modules") -> Path:
    build(kernel)
    folder = fresh_folder(CACHE / "payload" / f"{kernel}-{module_source}")
    shutil.copytree(programs(kernel.arch), folder / "bin")
    shutil.copytree(TESTING / "guest", folder / "guest")
    shutil.copytree(TESTING / "tests", folder / "tests")
    shutil.copytree(PROJECT / "Documentation", folder / "manual")
    (folder / "modules").mkdir()
    if kernel.config.get("MODULES") == "y":
        for module in built_modules(kernel.folder) + modules(kernel, module_source):
            shutil.copy(module, folder / "modules")
    return folder
