# SPDX-License-Identifier: GPL-2.0
"""The kernel's own selftests, from its source package, on stock and on poketrace."""

import re
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import graft

from ..cache import TESTING, fingerprint, run_folder, say
from ..guest import Job, Machine, Outcome, run_jobs
from ..kernel import Kernel
from ..options import Options
from ..payload import Payload, payload
from ..source import DEFAULT_LINUX, debian_source
from ..steps import JOBS, StepError, step
from . import bpf_selftests
from .report import Report

FTRACE_CASES = ("ftrace/*.tc", "direct/*.tc", "instances/*.tc", "tracer/*.tc", "kprobe/*.tc",
                "dynevent/*fprobe*.tc")
EXCLUDED = {("powerpc", "ftracetest/kprobe/multiple_kprobes"): "it hangs on stock powerpc"}
SECONDS = 900
FEW = 5
SELFTESTS = "tools/testing/selftests"


def list_jobs(kernel: Kernel) -> list[Job]:
    with kernel.source.in_use() as linux:
        cases = linux / SELFTESTS / "ftrace/test.d"
        names = [str(path.relative_to(cases).with_suffix(""))
                 for pattern in FTRACE_CASES for path in sorted(cases.glob(pattern))]
        scripts = sorted(path.stem for path in (linux / SELFTESTS).glob("livepatch/test-*.sh"))
        programs = bpf_selftests.names(linux) if kernel.linux != DEFAULT_LINUX else []
    suites = {"ftracetest": names, "livepatch": scripts, "bpf": programs}
    return [Job(f"{suite}/{name}", f"/opt/guest/run-upstream {suite} {name}", SECONDS)
            for suite, group in suites.items() for name in group]


def assemble(kernel: Kernel, jobs: list[Job]) -> Payload:
    selftests = kernel.source.folder / SELFTESTS
    with_bpf = any(job.name.startswith("bpf/") for job in jobs)
    result = payload(kernel, (selftests / "livepatch/test_modules",
                              *([bpf_selftests.module_folder(kernel)] if with_bpf else [])))
    if with_bpf:
        bpf_selftests.add_to(result)
    with kernel.source.in_use():
        for suite in "ftrace", "livepatch":
            shutil.copytree(selftests / suite, result.folder / suite)
    for module in result.folder.glob("modules/test_klp_*.ko"):
        shutil.copy(module, result.folder / "livepatch/test_modules")
    step(f"building the livepatch selftests' {kernel.arch} program",
         [kernel.tools.cc, "-static", "-D_GNU_SOURCE", "-o", "test_klp-call_getpid",
          "test_klp-call_getpid.c"], cwd=result.folder / "livepatch")
    return result


def verdict(outcome: Outcome) -> str:
    if outcome.crashed:
        return "crash"
    if not outcome.passed:
        return "skip" if outcome.status == 4 else "fail"
    if outcome.job.name.startswith("bpf/"):
        return "skip" if "Summary: 0/" in outcome.output else "pass"
    if not outcome.job.name.startswith("ftracetest/"):
        return "pass"
    # ftracetest also exits with zero if it ran nothing.
    match = re.search(r"^\[1\] .*\[([A-Z]+)\]", outcome.output, re.M)
    return match[1].lower() if match else "crash"


def subtests(outcome: Outcome) -> str:
    """Those of a BPF test that pass. If stock fails some, the rest still have to pass here."""
    return "".join(f" {name}" for name in re.findall(r"^#\S+ +(\S+/\S+):OK$", outcome.output, re.M))


def is_excused(ours: str, stock: str) -> bool:
    """Nothing that stock does excuses an oops, a warning or a hang."""
    return ours not in ("pass", "crash") and stock in (ours, "fail", "crash")


def run_on(kernel: Kernel, jobs: list[Job], take: Callable[[Outcome], None]) -> None:
    machine = Machine(assemble(kernel, jobs))

    def run_share(start: int) -> None:
        for outcome in run_jobs(machine, jobs[start::JOBS],
                                run_folder() / f"{kernel}-upstream-{start}"):
            say(f"{kernel}: {outcome.job.name}: {verdict(outcome)}")
            take(outcome)

    with ThreadPoolExecutor(JOBS) as pool:
        list(pool.map(run_share, range(JOBS)))


def stock_verdicts(kernel: Kernel, jobs: list[Job]) -> dict[str, str]:
    """Kept until Linux's source, the config or the way that a case is run changes."""
    debian = debian_source(kernel.linux)
    linux = debian.package() if kernel.source is debian else kernel.source.identity()
    key = fingerprint(linux, kernel.wishes(), (TESTING / "guest/run-upstream").read_text(),
                      bpf_selftests.NEEDLESS)
    folder = kernel.folder.with_name(f"{kernel}-verdicts-{key}")
    folder.mkdir(parents=True, exist_ok=True)
    paths = {job.name: folder / job.name.replace("/", "-") for job in jobs}
    known = {name: path.read_text() for name, path in paths.items() if path.exists()}

    def take(outcome: Outcome) -> None:
        known[outcome.job.name] = verdict(outcome) + subtests(outcome)
        # A guest that died says nothing lasting about its case.
        if outcome.status is not None:
            paths[outcome.job.name].write_text(known[outcome.job.name])

    if unknown := [job for job in jobs if not known.get(job.name)]:
        run_on(kernel, unknown, take)
    return known


def judge(name: str, outcome: Outcome, stock: str, report: Report) -> None:
    theirs, *passed = stock.split()
    if lost := set(passed) - set(subtests(outcome).split()):
        report.add(name, False, f"{outcome.log}\nstock passes: {sorted(lost)}", outcome.share)
    elif is_excused(verdict(outcome), theirs):
        report.skip(name, f"stock does not pass it either: {theirs}")
    else:
        report.add(name, verdict(outcome) == "pass", f"{outcome.log}\nstock: {theirs}",
                   outcome.share)


def run_beside_stock(kernel: Kernel, report: Report) -> None:
    arch, jobs = kernel.arch, []
    for job in list_jobs(kernel):
        if not report.needs(f"{kernel.platform}/upstream/{job.name}"):
            continue
        if (arch, job.name) in EXCLUDED:
            report.skip(f"{kernel.platform}/upstream/{job.name}", EXCLUDED[arch, job.name])
        else:
            jobs.append(job)
    if not jobs:
        return
    doubtful = []

    def take(outcome: Outcome) -> None:
        """Stock has to run only what does not pass whole here."""
        if verdict(outcome) == "pass" and ":SKIP" not in outcome.output:
            report.add(f"{kernel.platform}/upstream/{outcome.job.name}", True, outcome.log)
        else:
            doubtful.append(outcome)

    run_on(kernel, jobs, take)
    # A suite that cannot run in this guest would be excused whole.
    for suite in {job.name.split("/")[0] for job in jobs}:
        nr_cases = sum(job.name.startswith(f"{suite}/") for job in jobs)
        if FEW < nr_cases == sum(each.job.name.startswith(f"{suite}/") for each in doubtful):
            raise StepError(f"{kernel.platform}: none of the {suite} selftests passes")
    stock = stock_verdicts(replace(kernel, engine="stock"), [each.job for each in doubtful])
    for outcome in doubtful:
        judge(f"{kernel.platform}/upstream/{outcome.job.name}", outcome, stock[outcome.job.name],
              report)


def run(options: Options, report: Report) -> None:
    for kernel in options.platforms(*graft.VERSIONS):
        run_beside_stock(kernel, report)
