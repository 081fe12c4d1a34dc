# SPDX-License-Identifier: GPL-2.0
"""Builds the poketrace program for the host."""

import functools
from pathlib import Path

from release.project import PROJECT

from .cache import CACHE, locked, scratch
from .steps import JOBS, install, mirror, output


@functools.cache
def build(name: str, target: str, *variables: str, extra: Path | None = None) -> Path:
    """Returns the command's own copy."""
    folder = CACHE / "build" / f"tool-{name}"
    with locked(folder.name):
        kept = ["version.h", target, *([extra.name] if extra else [])]
        mirror(PROJECT / "tools/poketrace", folder, *(f"--exclude=/{each}" for each in kept))
        if extra:
            output(["rsync", "--checksum", extra, folder])
        output(["make", f"-j{JOBS}", target, *variables], folder)
        copy = scratch(name) / target
        output(["cp", folder / target, copy])
    return copy


@functools.cache
def program() -> Path:
    install("tool")
    return build("host", "poketrace")
