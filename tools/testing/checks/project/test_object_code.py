# SPDX-License-Identifier: GPL-2.0
"""Reads vmlinux for what the engine does about CPU features that QEMU does not have."""

import re
import struct
from pathlib import Path

import pytest

from boot.cache import scratch
from boot.steps import output

from ...harness.guest import built
from ...harness.selection import RUN, named, on_base, on_x86

pytestmark = [named("object_code/{test}"), on_x86, on_base]

# An entry of .altinstructions: the place, the replacement, the feature, and their two lengths.
ALTERNATIVE = struct.Struct("<iiIBB")
STAC, CLAC = b"\x0f\x01\xcb", b"\x0f\x01\xca"
STORE = re.compile(r"\b(?:movs[bwlq]?|stos[bwlq]?|mov[bwlq]?) .*,(?:%es:|-?0x\w+)?\((?!%rsp)")


def section(vmlinux: Path, name: str) -> tuple[int, bytes]:
    """Its address and its contents."""
    match = re.search(rf" {re.escape(name)} +\w+ +(\w+) (\w+) (\w+)",
                      output(["readelf", "--sections", "--wide", vmlinux]))
    assert match
    address, offset, size = (int(number, 16) for number in match.groups())
    with open(vmlinux, "rb") as file:
        file.seek(offset)
        return address, file.read(size)


def alternatives(vmlinux: Path) -> dict[int, tuple[int, bytes]]:
    """For each place that the kernel may patch as it boots: the feature, and the new code."""
    table_at, table = section(vmlinux, ".altinstructions")
    code_at, code = section(vmlinux, ".altinstr_replacement")
    found = {}
    for at in range(0, len(table) - ALTERNATIVE.size + 1, ALTERNATIVE.size):
        place, replacement, feature, _, length = ALTERNATIVE.unpack_from(table, at)
        start = table_at + at + 4 + replacement - code_at
        found[table_at + at + place] = feature, code[start:start + length]
    return found


def instructions(vmlinux: Path, function: str) -> dict[int, str]:
    listing = output(["objdump", f"--disassemble={function}", "--section=.text",
                      "--no-show-raw-insn", vmlinux])
    return {int(address, 16): text
            for address, text in re.findall(r"^(\w{16}):\t(.*)$", listing, re.M)}


def callbacks(vmlinux: Path, *functions: str) -> list[str]:
    """The functions whose addresses these take."""
    names = dict(re.findall(r"^(\w+) [tT] (\S+)$", output(["nm", vmlinux]), re.M))
    code = "\n".join(text for each in functions for text in instructions(vmlinux, each).values())
    return [names[address] for address in re.findall(r"\$0x(\w{16})", code) if address in names]


def guarded_stores(vmlinux: Path, function: str) -> set[int | None]:
    """For each store, the feature under which a STAC comes before it and a CLAC after it."""
    patches, opened, stores, features = alternatives(vmlinux), None, 0, set[int | None]()
    for address, text in instructions(vmlinux, function).items():
        feature, code = patches.get(address, (None, b""))
        if code == STAC:
            opened = feature
        elif code == CLAC and feature == opened:
            features |= {opened} if stores else set()
            opened, stores = None, 0
        elif STORE.search(text) and opened is None:
            features.add(None)
        elif STORE.search(text):
            stores += 1
    return features | ({None} if stores else set())


def test_lass():
    """LASS forbids the low address through which text is poked, unless STAC lifts it."""
    kernel = RUN.kernel("x86", linux=RUN.quick_versions("x86")[-1])
    if not kernel.version.uses_lass:
        pytest.skip(f"Linux {kernel.linux} does not use LASS")
    vmlinux = scratch("object") / "vmlinux"
    # objdump would spend most of its time on the debug information.
    output(["objcopy", "--strip-debug", built(kernel).vmlinux, vmlinux])
    wanted = guarded_stores(vmlinux, "text_poke_memcpy")
    assert len(wanted) == 1 and None not in wanted, f"Linux's own routine gives {wanted}"
    writers = callbacks(vmlinux, "poketrace_flush_pokes", "text_poke_gathered")
    assert writers, "the function that stores a batch of pokes was not found"
    for writer in writers:
        assert guarded_stores(vmlinux, writer) == wanted, f"{writer} stores with LASS in force"
