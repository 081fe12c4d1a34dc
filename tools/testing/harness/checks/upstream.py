# SPDX-License-Identifier: GPL-2.0
"""The kernel's own selftests, from its source package, on stock and on poketrace."""

import re
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from ..cache import TESTING, fingerprint, run_folder, say
from ..compiler import compiler
from ..guest import Job, Machine, Outcome, run_jobs
from ..kernel import Kernel
from ..options import Options
from ..payload import Payload, payload
from ..source import debian_source
from ..steps import JOBS, step
from .report import Report

FTRACE_CASES = ("ftrace/*.tc", "direct/*.tc", "instances/*.tc", "tracer/*.tc", "kprobe/*.tc",
                "dynevent/*fprobe*.tc")
EXCLUDED = {("powerpc", "ftracetest/kprobe/multiple_kprobes"): "it hangs on stock powerpc"}
SECONDS = 900
SELFTESTS = "tools/testing/selftests"


def list_jobs(kernel: Kernel) -> list[Job]:
    with kernel.source.in_use() as linux:
        cases = linux / SELFTESTS / "ftrace/test.d"
        names = [str(path.relative_to(cases).with_suffix(""))
                 for pattern in FTRACE_CASES for path in sorted(cases.glob(pattern))]
        scripts = sorted(path.stem for path in (linux / SELFTESTS).glob("livepatch/test-*.sh"))
    return [Job(f"{suite}/{name}", f"/opt/guest/run-upstream {suite} {name}", SECONDS)
            for suite, group in (("ftracetest", names), ("livepatch", scripts)) for name in group]


def assemble(kernel: Kernel) -> Payload:
    selftests = kernel.source.folder / SELFTESTS
    result = payload(kernel, (selftests / "livepatch/test_modules",))
    with kernel.source.in_use():
        for suite in "ftrace", "livepatch":
            shutil.copytree(selftests / suite, result.folder / suite)
    for module in result.folder.glob("modules/test_klp_*.ko"):
        shutil.copy(module, result.folder / "livepatch/test_modules")
    step(f"building the livepatch selftests' {kernel.arch} program",
         [compiler(kernel.arch).cc, "-static", "-D_GNU_SOURCE", "-o", "test_klp-call_getpid",
          "test_klp-call_getpid.c"], cwd=result.folder / "livepatch")
    return result


def verdict(outcome: Outcome) -> str:
    if outcome.crashed:
        return "crash"
    if not outcome.passed:
        return "skip" if outcome.status == 4 else "fail"
    if not outcome.job.name.startswith("ftracetest/"):
        return "pass"
    # ftracetest also exits with zero if it ran nothing.
    match = re.search(r"^\[1\] .*\[([A-Z]+)\]", outcome.output, re.M)
    return match[1].lower() if match else "crash"


def is_excused(ours: str, stock: str) -> bool:
    """Nothing that stock does excuses an oops, a warning or a hang."""
    return ours not in ("pass", "crash") and stock in (ours, "fail", "crash")


def run_on(kernel: Kernel, jobs: list[Job], take: Callable[[Outcome], None]) -> None:
    machine = Machine(assemble(kernel))

    def run_share(start: int) -> None:
        for outcome in run_jobs(machine, jobs[start::JOBS],
                                run_folder() / f"{kernel}-upstream-{start}"):
            say(f"{kernel}: {outcome.job.name}: {verdict(outcome)}")
            take(outcome)

    with ThreadPoolExecutor(JOBS) as pool:
        list(pool.map(run_share, range(JOBS)))


def stock_verdicts(kernel: Kernel, jobs: list[Job]) -> dict[str, str]:
    """Kept until Linux's source, the config or the way that a case is run changes."""
    linux = debian_source().package() if kernel.source is debian_source() else \
        kernel.source.identity()
    key = fingerprint(linux, kernel.wishes(), (TESTING / "guest/run-upstream").read_text())
    folder = kernel.folder.with_name(f"{kernel}-verdicts-{key}")
    folder.mkdir(parents=True, exist_ok=True)
    paths = {job.name: folder / job.name.replace("/", "-") for job in jobs}
    known = {name: path.read_text() for name, path in paths.items() if path.exists()}

    def take(outcome: Outcome) -> None:
        known[outcome.job.name] = verdict(outcome)
        # A guest that died says nothing lasting about its case.
        if outcome.status is not None:
            paths[outcome.job.name].write_text(verdict(outcome))

    if unknown := [job for job in jobs if not known.get(job.name)]:
        run_on(kernel, unknown, take)
    return known


def run_arch(arch: str, options: Options, report: Report) -> None:
    jobs = []
    for job in list_jobs(options.kernel(arch)):
        if not report.needs(f"{arch}/upstream/{job.name}"):
            continue
        if (arch, job.name) in EXCLUDED:
            report.skip(f"{arch}/upstream/{job.name}", EXCLUDED[arch, job.name])
        else:
            jobs.append(job)
    if not jobs:
        return
    stock = stock_verdicts(options.kernel(arch, "stock"), jobs)

    def take(outcome: Outcome) -> None:
        name, theirs = f"{arch}/upstream/{outcome.job.name}", stock[outcome.job.name]
        if is_excused(verdict(outcome), theirs):
            report.skip(name, f"stock does not pass it either: {theirs}")
        else:
            report.add(name, verdict(outcome) == "pass", f"{outcome.log}\nstock: {theirs}",
                       outcome.share)

    run_on(options.kernel(arch), jobs, take)


def run(options: Options, report: Report) -> None:
    for arch in options.arches:
        run_arch(arch, options, report)
