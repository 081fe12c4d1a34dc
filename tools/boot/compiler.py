# SPDX-License-Identifier: GPL-2.0
"""The tools that build a kernel: the host's, or else those of Debian 13."""

import functools
import re
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

from .arch import ARCHES
from .debian import private_root
from .steps import output

LIBRARIES = "usr/lib/x86_64-linux-gnu"
LOADER = f"{LIBRARIES}/ld-linux-x86-64.so.2"


@dataclass(frozen=True)
class Compiler:
    cross: str
    cc: str
    version: str


def relocate(draft: Path, root: Path) -> None:
    """Starts each program through the root's own loader, so that it needs no chroot."""
    for folder in "usr/bin", "usr/libexec", "usr/lib/gcc-cross":
        for path in list((draft / folder).rglob("*")):
            if path.is_symlink() or not path.is_file():
                continue
            with open(path, "rb") as file:
                header = file.read(4096)
            if header.startswith(b"\x7fELF") and b"/lib64/ld-linux-x86-64.so.2" in header:
                program = root / path.rename(f"{path}.real").relative_to(draft)
                command = map(str, (root / LOADER, "--library-path", root / LIBRARIES, program))
                path.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
                path.chmod(0o755)


def private_cross(arch: str, gcc: str) -> str:
    target = ARCHES[arch]
    packages = f"{gcc}-{target.cross.rstrip('-')},libc6-dev-{target.debian}-cross"
    root = private_root(f"{arch}-compiler", "trixie", "amd64", packages, relocate)
    return f"{root}/usr/bin/{target.cross}"


@functools.cache
def compiler(arch: str, cross_gcc: str) -> Compiler:
    cross = ARCHES[arch].cross
    gcc = cross_gcc if cross else "gcc"
    # The guest's programs need the architecture's C library too. GCC gives a path if it has one.
    if cross and not (shutil.which(cross + gcc) and
                      "/" in output([cross + gcc, "-print-file-name=libc.a"])):
        cross = private_cross(arch, gcc)
    return Compiler(cross, cross + gcc, output([cross + gcc, "--version"]).splitlines()[0])


@functools.cache
def pahole(oldest: tuple[int, ...]) -> str:
    if tuple(map(int, re.findall(r"\d+", output(["pahole", "--version"])))) >= oldest:
        return "pahole"
    root = private_root("pahole", "trixie", "amd64", "pahole", relocate)
    return f"{root}/usr/bin/pahole"
