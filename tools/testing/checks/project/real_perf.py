# SPDX-License-Identifier: GPL-2.0
"""Runs the guests' perf on the host, where it is far faster, and sees what it makes of a file."""

import functools
import re
from dataclasses import dataclass
from pathlib import Path

from boot.cache import CACHE, fingerprint, locked, scratch, whole_folder
from boot.compiler import LIBRARIES
from boot.rootfs import guest_root
from boot.source import debian_source
from boot.steps import JOBS, Command, output, step
from release.hooks import apply_hook, perf_patches
from release.versions import DEFAULT_LINUX, NEWEST

LEFT_OUT = "LIBTRACEEVENT JEVENTS LIBPYTHON LIBBPF LIBLLVM LIBDW CAPSTONE SLANG RUST".split()


@functools.cache
def view_filter() -> Path:
    library = scratch("filter") / "perf_view.so"
    with debian_source(DEFAULT_LINUX).in_use() as linux:
        output(["gcc", "-O2", "-Wall", "-Werror", "-shared", "-fPIC", "-o", library,
                f"-I{linux}/tools/perf/include", Path(__file__).with_name("perf_view.c")])
    return library


@dataclass
class View:
    log: str

    @property
    def refusals(self) -> list[str]:
        return re.findall(r"Failed to \w+ kernel text poke.*", self.log)

    @property
    def errors(self) -> list[str]:
        return re.findall(r".*instruction trace error.*", self.log)

    @property
    def names(self) -> list[str]:
        return re.findall(r"^name (\S+)$", self.log, re.M)

    @property
    def code(self) -> dict[tuple[int, int], bytes]:
        """By time and address."""
        return {(int(time), int(address, 16)): bytes.fromhex(code) for time, address, code
                in re.findall(r"^code (\d+) (\w+) (\w*)$", self.log, re.M)}


def packaged_perf(linux: str) -> Command:
    """The perf that x86 guests have with that version of Linux."""
    root = guest_root("x86", linux)
    folders = [root / LIBRARIES, root / LIBRARIES.removeprefix("usr/")]
    loader = next(path for each in folders for path in each.glob("ld-linux-x86-64.so.2"))
    return [loader, "--library-path", ":".join(map(str, folders)), root / "usr/bin/perf"]


def patched_perf() -> Path:
    """Builds the newest perf with the series' patches, and with few of its optional features."""
    patches, source = perf_patches(NEWEST), debian_source(NEWEST)
    with source.in_use() as linux, locked("patched-perf"):
        folder = CACHE / "build" / f"perf-{fingerprint(source.package(), patches)}"
        if not folder.exists():
            with whole_folder(folder) as draft:
                # patch replaces a file, so the links leave Debian's source as it is.
                output(["cp", "-al", linux, draft])
                for name, text in patches.items():
                    apply_hook(draft, name, text)
                step("building perf", ["make", f"-j{JOBS}", "-C", draft / "tools/perf", "WERROR=0",
                                       *(f"NO_{each}=1" for each in LEFT_OUT), "perf"])
    return folder / "tools/perf/perf"


def view(perf: Command, recording: Path, *options: str) -> View:
    # With standard error in the same pipe, a line of either could be cut in two.
    printed = scratch("view") / "printed"
    log = output(["sh", "-c", '"$@" >"$0"', printed, "env", f"HOME={printed.parent}", *perf,
                  "script", "-v", "--force", "-i", recording, "-F", "ip", "--dlfilter",
                  view_filter(), *options])
    return View(log + printed.read_text(errors="replace"))
