# SPDX-License-Identifier: GPL-2.0
"""Has spin search the model of detach: whole, and with each mechanism removed."""

import re

from ..cache import TESTING, scratch
from ..options import Options
from ..steps import Command, capture
from .report import Report

# A case's name, and the model's switches. With a NO_ switch, spin must find a late callback.
CASES: dict[str, list[str]] = {
    "trampoline": [],
    "trampoline_needs_drain_ipi": ["NO_DRAIN_IPI"],
    "trampoline_needs_patch_ipi": ["NO_PATCH_IPI"],
    "dispatcher": ["DISPATCHER"],
    "dispatcher_needs_drain_ipi": ["DISPATCHER", "NO_DRAIN_IPI"],
    "dispatcher_needs_peek_barrier": ["DISPATCHER", "NO_PEEK_BARRIER"],
    "dispatcher_needs_peek_wait": ["DISPATCHER", "NO_PEEK_WAIT"],
}


def search(switches: list[str]) -> tuple[bool, str]:
    folder = scratch("model")
    commands: list[Command] = [
        ["spin", "-a", *(f"-D{name}" for name in switches), TESTING / "model/detach.pml"],
        ["gcc", "-DSAFETY", "-o", "pan", "pan.c"],
        ["./pan", "-m100000"],
    ]
    for command in commands:
        ok, log = capture(command, folder)
        if not ok:
            return False, log
    if any(name.startswith("NO_") for name in switches):
        return bool(re.search(r"assertion violated .*freed", log)), log
    return "errors: 0" in log and not re.search(r"too small|not completed", log), log


def run(options: Options, report: Report) -> None:
    for name, switches in CASES.items():
        if report.needs(f"model/{name}"):
            report.add(f"model/{name}", *search(switches))
