# SPDX-License-Identifier: GPL-2.0
"""Has spin search the model of detach: whole, and with each mechanism removed."""

import re

import pytest

from boot.cache import scratch
from boot.steps import output

from ...harness.run import TESTING
from ...harness.selection import named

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


@named("model/{name}")
@pytest.mark.parametrize("name", CASES)
def test_search(name):
    folder, switches = scratch("model"), CASES[name]
    output(["spin", "-a", *(f"-D{each}" for each in switches), TESTING / "model/detach.pml"],
           folder)
    output(["gcc", "-DSAFETY", "-o", "pan", "pan.c"], folder)
    log = output(["./pan", "-m100000"], folder)
    if any(each.startswith("NO_") for each in switches):
        assert re.search(r"assertion violated .*freed", log), log
    else:
        assert "errors: 0" in log and not re.search(r"too small|not completed", log), log
