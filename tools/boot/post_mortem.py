# SPDX-License-Identifier: GPL-2.0
"""What the host can tell from a guest's memory and registers, with no help from the guest."""

import bisect
import json
import subprocess
from contextlib import suppress
from pathlib import Path

from release.project import Failure

from .decode import symbols
from .memory import Memory
from .monitor import Stop
from .payload import Payload
from .program import program
from .steps import ENVIRONMENT

KERNEL_HALF = 1 << 63
# KASLR moves x86's kernel by a multiple of this.
KERNEL_ALIGN = 2 << 20


def poketrace(*args: str | Path) -> "subprocess.CompletedProcess[str]":
    return subprocess.run([program(), *args], stdin=subprocess.DEVNULL, capture_output=True,
                          text=True, errors="replace", env=ENVIRONMENT)


def places_in_vmlinux(payload: Payload, stop: Stop) -> list[str]:
    """This works on any kernel, and needs no program. Other code gets an empty name."""
    code = sorted((int(address, 16), name) for address, kind, name in
                  (line.split()[:3] for line in symbols(payload).splitlines()) if kind in "tTwW")
    starts = {name: address for address, name in code}
    # Early in a boot the table of handlers is another one.
    moved = next((distance for name in ("asm_exc_divide_error", "early_idt_handler_array")
                  for distance in [stop.first_handler - starts.get(name, 1)]
                  if stop.first_handler and not distance % KERNEL_ALIGN), 0)

    def place(address: int) -> str:
        if address < KERNEL_HALF:
            return "user space"
        address -= moved
        if not starts["_stext"] <= address < starts["_einittext"]:
            return ""
        start, name = code[bisect.bisect(code, (address, "~")) - 1]
        return f"{name}+{address - start:#x}"

    return [place(address) for address in stop.addresses]


def places(payload: Payload, memory: Memory, stop: Stop) -> list[str]:
    """Where each CPU was."""
    found = places_in_vmlinux(payload, stop) if stop.addresses else []
    if not all(found) and payload.config.get("POKETRACE_FLIGHT") == "y":
        # The program may not build on this host, or the guest may have no anchor yet.
        with suppress(Failure, ValueError):
            last = poketrace("last", "--json", "--last=1", memory.as_dump(stop.addresses))
            named = {cpu["cpu"]: cpu["place"] for cpu in json.loads(last.stdout)["cpus"]}
            found = [place or named.get(cpu) or "" for cpu, place in enumerate(found)]
    return [place or f"a module or generated code, at {address:#x}"
            for place, address in zip(found, stop.addresses)]


def save_calls(memory: Memory, stop: Stop, recording: Path, ends_at_warning: bool) -> str:
    """Returns the last calls of every CPU, or else why there are none."""
    saved = poketrace("extract", memory.as_dump(stop.addresses), "--instance=flight",
                      "-o", recording, *["--snapshot=1"] * ends_at_warning)
    if saved.returncode:
        return ("No calls were saved, as when the kernel fails before its recorder starts:\n" +
                saved.stderr.replace(str(memory.path), "the guest's memory"))
    last = poketrace("last", recording)
    if ends_at_warning and "# trigger at " not in last.stdout:
        return (f"{last.stdout}The recorder does not stop at this kind of report, so these are the "
                "last calls of the whole run.")
    return last.stdout + last.stderr
