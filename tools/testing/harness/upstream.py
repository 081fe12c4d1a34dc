# SPDX-License-Identifier: GPL-2.0
"""The kernel's own selftests, from its source package, on stock and on poketrace."""

import hashlib
import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .guest import Job, Machine, Outcome, run_jobs
from .kernel import ARCHES, Kernel, build, configure, grafted_source
from .options import Options
from .payload import built_modules
from .report import Report
from .rootfs import guest_root
from .steps import CACHE, JOBS, TESTING, copy_if_changed, fresh_folder, say, step

FTRACE_CASES = ("ftrace/*.tc", "direct/*.tc", "instances/*.tc", "tracer/*.tc", "kprobe/*.tc",
                "dynevent/*fprobe*.tc")
EXCLUDED = {("powerpc", "ftracetest/kprobe/multiple_kprobes"): "it hangs on stock powerpc"}
SECONDS = 900


def selftests() -> Path:
    return grafted_source() / "tools/testing/selftests"


def list_jobs() -> list[Job]:
    cases = selftests() / "ftrace/test.d"
    names = [str(path.relative_to(cases).with_suffix(""))
             for pattern in FTRACE_CASES for path in sorted(cases.glob(pattern))]
    scripts = sorted(path.stem for path in selftests().glob("livepatch/test-*.sh"))
    return [Job(f"{suite}/{name}", f"/opt/guest/run-upstream {suite} {name}", SECONDS)
            for suite, group in (("ftracetest", names), ("livepatch", scripts)) for name in group]


def assemble(kernel: Kernel) -> Path:
    build(kernel)
    guest_root(kernel.arch)
    folder = fresh_folder(CACHE / "payload" / f"{kernel}-upstream")
    shutil.copytree(TESTING / "guest", folder / "guest")
    for suite in "ftrace", "livepatch":
        shutil.copytree(selftests() / suite, folder / suite)

    modules = CACHE / "build" / f"{kernel}-livepatch"
    for path in (selftests() / "livepatch/test_modules").iterdir():
        copy_if_changed(path, modules / path.name)
    step(f"building the livepatch selftests for {kernel}",
         kernel.make(f"M={modules}", "CONFIG_DEBUG_INFO_BTF_MODULES=", "modules"))
    for module in built_modules(modules):
        shutil.copy(module, folder / "livepatch/test_modules")
    step(f"building their {kernel.arch} program",
         [f"{ARCHES[kernel.arch].cross}gcc", "-static", "-D_GNU_SOURCE", "-o",
          "test_klp-call_getpid", "test_klp-call_getpid.c"], cwd=folder / "livepatch")
    (folder / "modules").mkdir()
    for module in built_modules(kernel.folder):
        shutil.copy(module, folder / "modules")
    return folder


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


def run_on(kernel: Kernel, jobs: list[Job]) -> dict[str, Outcome]:
    machine = Machine(kernel, assemble(kernel))

    def run_share(start: int) -> list[Outcome]:
        outcomes = []
        for outcome in run_jobs(machine, jobs[start::JOBS],
                                CACHE / "run" / f"{kernel}-upstream-{start}"):
            say(f"{kernel}: {outcome.job.name}: {verdict(outcome)}")
            outcomes.append(outcome)
        return outcomes

    with ThreadPoolExecutor(JOBS) as pool:
        shares = list(pool.map(run_share, range(JOBS)))
    return {outcome.job.name: outcome for share in shares for outcome in share}


def stock_verdicts(arch: str, jobs: list[Job]) -> dict[str, str]:
    """Kept until the source package, the config or the way that a case is run changes."""
    kernel = Kernel(arch, "stock")
    configure(kernel)
    key = hashlib.sha256((kernel.fragments() + (TESTING / "guest/run-upstream").read_text())
                         .encode()).hexdigest()[:16]
    path = CACHE / "build" / f"{kernel}-verdicts-{key}.json"
    known: dict[str, str] = json.loads(path.read_text()) if path.exists() else {}
    unknown = [job for job in jobs if job.name not in known]
    if unknown:
        outcomes = run_on(kernel, unknown)
        known |= {name: verdict(outcome) for name, outcome in outcomes.items()}
        # A guest that died says nothing lasting about its case.
        died = [name for name, outcome in outcomes.items() if outcome.status is None]
        path.write_text(json.dumps({n: v for n, v in known.items() if n not in died}, indent=1))
    return known


def wanted_jobs(arch: str, options: Options) -> list[Job]:
    return [job for job in list_jobs() if options.wants(f"{arch}/upstream/{job.name}")]


def run(options: Options, report: Report) -> None:
    for arch in options.arches:
        jobs = []
        for job in wanted_jobs(arch, options):
            if (arch, job.name) in EXCLUDED:
                report.skip(f"{arch}/upstream/{job.name}", EXCLUDED[arch, job.name])
            else:
                jobs.append(job)
        if not jobs:
            continue

        stock, ours = stock_verdicts(arch, jobs), run_on(Kernel(arch), jobs)
        say(f"{arch + ' case':62} {'stock':12} poketrace")
        for job in jobs:
            say(f"{job.name:62} {stock[job.name]:12} {verdict(ours[job.name])}")
        for job in jobs:
            name, got = f"{arch}/upstream/{job.name}", verdict(ours[job.name])
            if is_excused(got, stock[job.name]):
                report.skip(name, f"stock does not pass it either: {stock[job.name]}")
            else:
                report.add(name, got == "pass", ours[job.name].log)
