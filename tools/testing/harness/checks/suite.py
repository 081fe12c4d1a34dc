# SPDX-License-Identifier: GPL-2.0
"""Finds the guest tests, groups them into boots, and runs those side by side.

A test is a shell script. Header lines of the form "# key: value" say where it runs:

    arch      only this architecture
    linux     only this version
    needs     Kconfig options without which, or with which if after "!", it is skipped
    variants  kernel configs for make test, base by default
    full      further ones for make test-full
    boot      kernel parameters; it then gets a guest of its own
    qemu      QEMU options, likewise
    board     a powernv machine, likewise
    clock     "threads" runs each CPU on a host thread, likewise
    provokes  a pattern for the lines of an oops or a warning that the test causes on purpose
    seconds   its time limit, by the host's clock: 600, or 1800 on the far slower debug kernel

sets.py says which tests run on the configs that no header has to name.
"""

import re
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

import graft

from ..cache import TESTING, run_folder, say
from ..config import Values
from ..guest import TESTING_CLOCK, THREADED_CLOCK, Job, Machine, run_jobs
from ..kernel import VARIANTS, Kernel
from ..options import Options
from ..payload import build_together, payload
from ..source import DEFAULT_LINUX
from ..steps import JOBS
from . import sets
from .report import Report, expect

TESTS = TESTING / "tests"
OTHER_VARIANTS = set(VARIANTS) - {"base"}
ONLY_ARCH = {"lockdep": "x86", "plain": "x86", "bare": "x86", "softmask": "powerpc",
             "othergcc": "powerpc", "rt": "x86", "clang": "x86", "debian": "x86"}
OLDEST, NEWEST = graft.VERSIONS[0], graft.VERSIONS[-1]
SLOW_VARIANTS = ("debug", "lockdep", "rt")
TESTS_PER_BOOT = 12


def is_bare(options: Options) -> bool:
    """No variable has a say in which versions make test boots."""
    return not (options.linux or options.config or options.only or options.variant)


def quick_versions(options: Options, arch: str) -> list[str]:
    """What make test boots. It has time for three kernels."""
    if not is_bare(options):
        return options.versions()
    return [OLDEST, NEWEST] if arch == "x86" or options.why_missing(NEWEST) else [NEWEST]


@dataclass(frozen=True)
class Test:
    path: Path

    @property
    def name(self) -> str:
        return str(self.path.relative_to(TESTS).with_suffix(""))

    def header(self, key: str, default: str = "") -> str:
        match = re.search(rf"^# {key}: *(.*)$", self.path.read_text(), re.M)
        return match[1] if match else default

    def is_in(self, patterns: list[str]) -> bool:
        return any(fnmatch(self.name, pattern) for pattern in patterns)

    def quick_versions(self, options: Options, arch: str) -> list[str]:
        """The oldest Linux gets only the short set, as long as the newest gets every test."""
        is_short = self.header("linux") == OLDEST or self.is_in(sets.SHORT)
        if is_bare(options) and not is_short and not options.why_missing(NEWEST):
            return [NEWEST]
        return quick_versions(options, arch)

    def kernels(self, options: Options, arch: str, versions: tuple[str, ...]) -> list[Kernel]:
        if self.header("arch", arch) != arch:
            return []
        variants = self.header("variants", "base").split()
        if versions:
            variants += self.header("full").split()
            variants += [variant for variant in sets.BROAD_VARIANTS
                         if variant not in variants and self.is_in(sets.BROAD)]
        linuxes = options.versions(*versions) if versions else self.quick_versions(options, arch)
        # These configs take long to build, so by default only the newest version has them.
        pairs = [(variant, linux) for variant in variants for linux in
                 (options.versions(*versions[-1:]) if variant in sets.BROAD_VARIANTS else linuxes)]
        return [options.kernel(arch, "poketrace", variant, linux) for variant, linux in pairs
                if ONLY_ARCH.get(variant, arch) == arch and self.header("linux", linux) == linux]

    def obstacle(self, config: Values) -> str:
        for need in self.header("needs").split():
            name = need.lstrip("!")
            if (config.get(name) == "y") != (need == name):
                return f"the kernel has {'no ' * (need == name)}CONFIG_{name}"
        return ""

    def job(self, kernel: Kernel) -> Job:
        seconds = self.header("seconds", "1800" if kernel.variant == "debug" else "600")
        return Job(f"{kernel.platform}/{kernel.variant}/{self.name}",
                   f"/opt/guest/run-test {self.name}", int(seconds), self.header("provokes"))

    def machine(self, kernel: Kernel) -> Machine:
        clock = THREADED_CLOCK if self.header("clock") == "threads" else TESTING_CLOCK
        # patches/common/powerpc-store-twice.patch says why threads need this.
        boot = self.header("boot") + " poketrace_store_twice=1" * (clock == THREADED_CLOCK)
        return Machine(payload(kernel), boot, self.header("qemu"), clock, self.header("board"))


def select(tests: list[Test], options: Options, report: Report,
           versions: tuple[str, ...]) -> list[tuple[Test, Kernel]]:
    """With @versions, also the tests and the configs that make test leaves out."""
    # Whoever names a config gets its tests, from make test too.
    if options.variant or OTHER_VARIANTS & set(re.findall(r"\w+", options.only)):
        versions = versions or (DEFAULT_LINUX,)
    wanted = [(test, kernel) for arch in options.arches for test in tests
              for kernel in test.kernels(options, arch, versions)
              if options.variant in ("", kernel.variant) and report.needs(test.job(kernel).name)]
    for test, kernel in wanted:
        if reason := options.why_missing(kernel.linux):
            report.skip(test.job(kernel).name, reason)
    return [(test, kernel) for test, kernel in wanted if not options.why_missing(kernel.linux)]


def plan(tests: list[Test], options: Options, report: Report,
         versions: tuple[str, ...]) -> list[tuple[Machine, list[Job]]]:
    wanted = select(tests, options, report, versions)
    build_together(kernel for _, kernel in wanted)

    groups: dict[Machine, list[Job]] = defaultdict(list)
    for test, kernel in wanted:
        machine = test.machine(kernel)
        job = test.job(kernel)
        if obstacle := test.obstacle(machine.payload.config):
            report.skip(job.name, obstacle)
        else:
            groups[machine].append(job)
    boots = [(machine, jobs[start:start + TESTS_PER_BOOT]) for machine, jobs in groups.items()
             for start in range(0, len(jobs), TESTS_PER_BOOT)]
    return sorted(boots, key=lambda boot: (boot[0].payload.kernel.variant not in SLOW_VARIANTS,
                                           -len(boot[1])))


def run_boots(boots: list[tuple[Machine, list[Job]]], report: Report, verbose: bool) -> None:
    def run_boot(number: int) -> None:
        machine, jobs = boots[number]
        share = run_folder() / f"{machine.payload.kernel}-{number}"
        for outcome in run_jobs(machine, jobs, share):
            if verbose and outcome.passed:
                say(outcome.output)
            report.add(outcome.job.name, outcome.passed, outcome.log, outcome.share)

    if boots:
        say(f"running {sum(len(jobs) for _, jobs in boots)} tests in {len(boots)} guests")
    with ThreadPoolExecutor(JOBS) as pool:
        list(pool.map(run_boot, range(len(boots))))


def find(stress: bool) -> list[Test]:
    tests = [Test(path) for path in sorted(TESTS.glob("*/*.sh"))]
    for pattern in sets.SHORT + sets.BROAD:
        expect(any(test.is_in([pattern]) for test in tests), f"sets.py: {pattern} is no test")
    return [test for test in tests if (test.path.parent.name == "stress") == stress]


def run_quick(options: Options, report: Report) -> None:
    run_boots(plan(find(stress=False), options, report, ()), report, verbose=False)


def run_full(options: Options, report: Report) -> None:
    run_boots(plan(find(stress=False), options, report, graft.VERSIONS), report, verbose=False)


def run_stress(options: Options, report: Report) -> None:
    run_boots(plan(find(stress=True), options, report, (DEFAULT_LINUX,)), report, verbose=True)
