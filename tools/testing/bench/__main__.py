# SPDX-License-Identifier: GPL-2.0
"""make bench."""

import sys

from boot.steps import begin, install
from release.project import Failure

from ..harness.run import parse
from .measure import run_benchmarks

try:
    run = parse(sys.argv[1:])
    begin()
    install("tool", "bench", *run.boot_needs(run.arches))
    run_benchmarks(run)
except (Failure, OSError) as error:
    sys.exit(f"bench: {error}")
