# SPDX-License-Identifier: GPL-2.0
"""Applies the series of make patch one step at a time, and compiles each with the option off."""

import shutil
from dataclasses import replace
from pathlib import Path

import graft

from ..cache import CACHE, locked, scratch
from ..kernel import Kernel, configure
from ..options import Options
from ..release import make_series
from ..source import Source
from ..steps import capture, output
from .report import Report


class SteppedSource(Source):
    """Debian's source without the graft, to which the caller applies patches."""

    def __init__(self, grafted: Source) -> None:
        self.linux, self.folder = grafted.linux, CACHE / "linux-steps"
        shutil.rmtree(self.folder, ignore_errors=True)
        with grafted.in_use() as tree:
            output(["cp", "-al", tree, self.folder])
        graft.change(self.folder, {}, {})

    def is_current(self) -> bool:
        return True


def objects_for(kernel: Kernel, patch: Path) -> list[str]:
    """A header or a Makefile can break any file, so each step also compiles the tracers' core."""
    changed = graft.hooked_files({patch.name: patch.read_text()})
    return ["kernel/trace/ftrace.o", *(
        str(Path(name).with_suffix(".o")) for name in changed if name.endswith(".c") and
        "poketrace" not in name and name.startswith(("kernel/", f"arch/{kernel.arch}/")))]


def build_steps(base: Kernel) -> tuple[bool, str]:
    patches = make_series(scratch("patches"), base.linux)
    with locked("series-steps"):
        kernel = replace(base, engine="stock", variant="lint", source=SteppedSource(base.source))
        shutil.rmtree(kernel.folder, ignore_errors=True)
        configure(kernel)
        for patch in patches:
            output(["patch", "-p1", "-i", patch], kernel.source.folder)
            ok, log = capture(kernel.make("olddefconfig", *objects_for(kernel, patch)))
            if not ok or "warning:" in log:
                return False, f"after {patch.name}:\n{log}"
    return True, ""


def run(options: Options, report: Report) -> None:
    for base in options.platforms(*graft.VERSIONS):
        if report.needs(f"{base.platform}/series_steps"):
            report.add(f"{base.platform}/series_steps", *build_steps(base))
