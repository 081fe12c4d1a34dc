# SPDX-License-Identifier: GPL-2.0
"""The grafted source tree, and the kernels built from it."""

import functools
import os
import re
import shutil
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import graft

from .steps import CACHE, JOBS, TESTING, StepError, capture, fresh_folder, step

TARBALL = Path("/usr/src/linux-source-6.12.tar.xz")
SOURCE = CACHE / "linux"
ENGINES = ("poketrace", "stock")
VARIANTS = ("base", "debug", "lockdep", "plain", "bare", "selftest", "softmask")
# These differ from the base in so little that they start from a copy of its build.
NEAR_BASE = ("base", "selftest")
FULL_BUILD_STEPS = 2300


@dataclass(frozen=True)
class Arch:
    cross: str
    debian: str
    image: str


ARCHES = {
    "x86": Arch("", "amd64", "arch/x86/boot/bzImage"),
    "powerpc": Arch("powerpc64le-linux-gnu-", "ppc64el", "vmlinux"),
}


@functools.cache
def grafted_source() -> Path:
    stamp = SOURCE / ".unpacked-from"
    package = f"{TARBALL.stat().st_size} {TARBALL.stat().st_mtime:.0f}"
    if not stamp.exists() or stamp.read_text() != package:
        shutil.rmtree(CACHE / "build", ignore_errors=True)
        step("unpacking Linux",
             ["tar", "-xf", TARBALL, "-C", fresh_folder(SOURCE), "--strip-components=1"])
        stamp.write_text(package)
    graft.graft(SOURCE)
    return SOURCE


def parse_config(text: str) -> dict[str, str]:
    """Later lines win. An option that is not set has the value n."""
    found = re.findall(r"^(?:CONFIG_(\w+)=(.*)|# CONFIG_(\w+) is not set)$", text, re.M)
    return {name or unset: value or "n" for name, value, unset in found}


@dataclass(frozen=True)
class Kernel:
    arch: str
    engine: str = "poketrace"
    variant: str = "base"

    def __str__(self) -> str:
        return f"{self.arch}-{self.engine}-{self.variant}"

    @property
    def folder(self) -> Path:
        return CACHE / "build" / str(self)

    @property
    def image(self) -> Path:
        return self.folder / ARCHES[self.arch].image

    @property
    def config(self) -> dict[str, str]:
        return parse_config((self.folder / ".config").read_text())

    def make(self, *args: str) -> list[str]:
        return ["make", "-C", str(grafted_source()), f"O={self.folder}", f"ARCH={self.arch}",
                f"CROSS_COMPILE={ARCHES[self.arch].cross}", f"-j{JOBS}", *args]

    def fragments(self) -> str:
        names = ["common", self.arch, "clients", self.variant, self.engine]
        paths = [TESTING / "configs" / f"{name}.config" for name in names]
        return "".join(path.read_text() for path in paths if path.exists())


def keep_objtool_old(kernel: Kernel) -> None:
    """A copy rebuilds objtool for its new path, and on powerpc every object depends on it."""
    folder = kernel.folder / "tools/objtool"
    built = (folder / "objtool").stat().st_mtime_ns
    step(f"preparing {kernel}", kernel.make("prepare"))
    for path in folder.rglob("*"):
        os.utime(path, ns=(built, built))


def seed(kernel: Kernel) -> None:
    siblings = [Kernel(kernel.arch, kernel.engine), *(Kernel(kernel.arch, e) for e in ENGINES)]
    built = [sibling for sibling in siblings if sibling.image.exists()]
    if built and kernel.variant in NEAR_BASE and not kernel.folder.exists():
        step(f"copying {built[0]}", ["cp", "-a", built[0].folder, kernel.folder])
        keep_objtool_old(kernel)


@functools.cache
def configure(kernel: Kernel) -> None:
    grafted_source()
    seed(kernel)
    kernel.folder.mkdir(parents=True, exist_ok=True)
    stamp, wanted = kernel.folder / ".fragments", kernel.fragments()
    if stamp.exists() and stamp.read_text() == wanted:
        return

    step(f"configuring {kernel}", kernel.make("tinyconfig"))
    with open(kernel.folder / ".config", "a") as file:
        file.write(wanted)
    ok, log = capture(kernel.make("olddefconfig"))
    got = kernel.config
    missed = [f"CONFIG_{name}={value}" for name, value in parse_config(wanted).items()
              if got.get(name, "n") != value]
    if missed or not ok:
        raise StepError(f"{kernel}: these did not take effect: {' '.join(missed) or log}")
    stamp.write_text(wanted)


@functools.cache
def build(kernel: Kernel) -> Kernel:
    configure(kernel)
    targets = [kernel.image.name] + ["modules"] * (kernel.config.get("MODULES") == "y")
    step(f"building {kernel}", kernel.make(*targets), expected_lines=FULL_BUILD_STEPS)
    return kernel


def build_together(kernels: Iterable[Kernel]) -> None:
    """Two at a time, so that one compiles while the other links on a single core."""
    grafted_source()
    # The others wait for the base that they copy.
    independent = [kernel for kernel in dict.fromkeys(kernels)
                   if kernel.variant == "base" or kernel.variant not in NEAR_BASE]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(build, independent))
