# SPDX-License-Identifier: GPL-2.0
"""Gives the code in a kernel's report its file and line, through Linux's own script."""

import functools
import os
import re
import subprocess
from pathlib import Path

from .cache import scratch
from .payload import Payload
from .rootfs import SOURCE_IN_GUEST
from .steps import ENVIRONMENT, output

# Only what matches this reaches the script, which would evaluate any other text of the guest's.
CODE = re.compile(r"(?<![\w.])(?!return_to_handler)([A-Za-z_][\w.]*)\+(0x[0-9a-f]+)"
                  r"(?:/0x[0-9a-f]+)?( \[\w+)?(?(3)(?: [0-9a-f]+)?\])", re.A)
# These lines have an instruction itself. The others have the one after a call.
EXACT = re.compile(r"\b(?:RIP:|NIP|WARNING:|CPU \d+ was in) ")


@functools.cache
def symbols(payload: Payload) -> str:
    return output(["nm", "--defined-only", payload.vmlinux])


def stand_ins(payload: Payload) -> Path:
    folder = scratch("decoder")
    for name in "nm", "addr2line", "gdb", "debuginfod-find":
        (folder / name).symlink_to(Path(__file__).with_name("decoder"))
    # The script would pass over weak functions.
    (folder / "symbols").write_text(symbols(payload).replace(" W ", " T "))
    return folder


def run_script(payload: Payload, codes: list[str]) -> dict[str, str]:
    """Returns the file and line of each code that has any."""
    options = ["-R"] * payload.kernel.version.decodes_callers
    lines = subprocess.run(
        ["bash", payload.decoder, *options, payload.vmlinux, SOURCE_IN_GUEST,
         (payload.folder / "modules").resolve()],
        input="".join(f"{code}\n" for code in codes), capture_output=True, text=True,
        errors="replace", env=ENVIRONMENT | {
            "CROSS_COMPILE": "", "DEBUGINFOD_URLS": "",
            "PATH": f"{stand_ins(payload)}{os.pathsep}{ENVIRONMENT['PATH']}"}).stdout
    for copy, source in payload.module_copies.items():
        lines = lines.replace(f"{copy}/./", f"{source}/").replace(f"{copy}/", f"{source}/")
    # The assembler is not told the guest's name for the source.
    lines = lines.replace(f"{payload.kernel.source.folder}/", "")
    found = (re.search(r" \((.*:\d+)\)", line) for line in lines.splitlines())
    return {code: place[1] for code, place in zip(codes, found) if place}


def for_script(code: re.Match[str]) -> str:
    """The byte before a return address belongs to the call, whose line is the one that matters."""
    offset = int(code[2], 16)
    offset -= bool(offset) and not EXACT.search(code.string)
    return f"{code[1]}+{offset:#x}/0x0{code[3] + ']' if code[3] else ''}"


def decoded(payload: Payload, report: str) -> str:
    lines = report.splitlines()
    codes = sorted({for_script(code) for line in lines for code in CODE.finditer(line)})
    if not codes:
        return report
    if payload.config.get("DEBUG_INFO") != "y":
        return f"{report}\nFiles and lines need a kernel with CONFIG_DEBUG_INFO."
    places = run_script(payload, codes)

    def with_place(code: re.Match[str]) -> str:
        place = places.get(for_script(code))
        return f"{code[0]} ({place})" if place else code[0]

    return "\n".join(CODE.sub(with_place, line) for line in lines)
