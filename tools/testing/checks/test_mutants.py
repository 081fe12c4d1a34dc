# SPDX-License-Identifier: GPL-2.0
"""Removes one safety mechanism at a time, and expects the test of its guarantee to fail."""

import re
import shutil

from boot.kernel import Kernel
from boot.machine import Machine
from boot.streams import say

from ..harness.guest import built, run_alone
from ..harness.selection import RUN, for_each, named
from .mutants import MUTANTS, mutated_source


@for_each("mutant, kernel", [(mutant, Kernel(arch, source=mutated_source(mutant, linux)))
                             for linux in RUN.versions() for mutant in MUTANTS
                             for arch in mutant.arches(linux) if arch in RUN.arches])
@named("{kernel.platform}/mutant/{mutant.name}")
def test_is_caught(mutant, kernel):
    outcome = run_alone(Machine(built(kernel)), f"/opt/guest/run-test {mutant.test}")
    # Each has a vmlinux of its own.
    shutil.rmtree(built(kernel).folder)
    seen = re.search(f".*(?:{mutant.symptom}).*", outcome.output + outcome.console)
    if outcome.passed or not seen:
        raise outcome.failure(f"{mutant.test} did not fail with: {mutant.symptom}")
    say(seen[0])
