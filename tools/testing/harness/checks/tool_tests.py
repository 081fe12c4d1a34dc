# SPDX-License-Identifier: GPL-2.0
"""Has guests make recordings under the witness, and tests the poketrace program on them."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import graft

from ..cache import scratch
from ..guest import Job, Machine, run_jobs
from ..kernel import Kernel
from ..options import Options
from ..payload import payload
from ..plugin import plugin_option
from ..steps import JOBS, StepError
from . import fuzz
from .report import Report, expect
from .suite import ONLY_ARCH, quick_versions
from .tool import speed
from .tool.cases import Cases

# These read a recording in a way that depends on its machine, or on its perf.
FOR_EACH = ("witness", "history", "text_and_image", "check", "base_caught_midway", "timeline",
            "formats")
FOR_ONE = ("filters", "damage", "misuse", "terminal", "progress")


def record(kernel: Kernel, script: str) -> Path:
    share, log = scratch("recordings"), scratch("witness") / "witness.log"
    machine = Machine(payload(kernel), devices=plugin_option(kernel.arch, "witness", f"log={log}"))
    for outcome in run_jobs(machine, [Job(script, f"/opt/guest/{script}", 1200)], share):
        expect(outcome.passed, outcome.log)
    log.rename(share / log.name)
    return share


def test_recordings(kernel: Kernel, names: tuple[str, ...], report: Report) -> None:
    folder = f"{kernel.platform}/{kernel.variant}/tool"
    wanted = [name for name in names if report.needs(f"{folder}/{name}")]
    if not wanted:
        return
    if reason := report.options.why_missing(kernel.linux):
        for name in wanted:
            report.skip(f"{folder}/{name}", reason)
        return
    try:
        cases = Cases(payload(kernel), record(kernel, "record-story"))
    except StepError as error:
        report.add(f"{folder}/recording", False, str(error))
        return

    def test_fuzz() -> None:
        expect(*fuzz.fuzz_recordings_briefly(cases.folder))

    tests: list[Callable[[], None]] = [
        test_fuzz if name == "fuzz" else getattr(cases, f"test_{name}") for name in wanted]
    report.run_tests(folder, tests)


def run_on(kernels: list[Kernel], report: Report) -> None:
    def run(kernel: Kernel) -> None:
        once = (*FOR_ONE, "fuzz") if kernel == kernels[0] else ()
        test_recordings(kernel, (*FOR_EACH, *once), report)

    with ThreadPoolExecutor(JOBS) as pool:
        list(pool.map(run, kernels))


def run_quick(options: Options, report: Report) -> None:
    if options.variant in ("", "base", "lockdep"):
        run_on([options.kernel(arch, "poketrace", options.variant or "base", linux)
                for arch in options.arches for linux in quick_versions(options, arch)
                if ONLY_ARCH.get(options.variant, arch) == arch], report)


def run_full(options: Options, report: Report) -> None:
    kernels = options.platforms(*graft.VERSIONS)
    run_on(kernels, report)
    for kernel in kernels:
        # Stock has no text pokes on powerpc.
        if kernel.arch == "x86":
            test_recordings(options.kernel("x86", "stock", linux=kernel.linux), ("stock",), report)

        def test_speed() -> None:
            speed.check_speed(record(kernel, "record-cycle") / "cycle")

        report.run_tests(f"{kernel.platform}/base/tool", [test_speed])
