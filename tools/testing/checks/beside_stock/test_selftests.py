# SPDX-License-Identifier: GPL-2.0
"""The kernel's own selftests, from its source package, on stock and on poketrace."""

import functools
import re
import shutil
from dataclasses import dataclass, replace

import pytest

from boot.cache import fingerprint
from boot.kernel import Kernel
from boot.machine import Machine
from boot.source import debian_source
from boot.steps import step
from release.versions import VERSIONS

from ...harness.guest import Guest, Outcome, built
from ...harness.run import TESTING
from ...harness.selection import RUN, for_each, named, sharing_guests, slow
from . import bpf_selftests

FTRACE_CASES = ("ftrace/*.tc", "direct/*.tc", "instances/*.tc", "tracer/*.tc", "kprobe/*.tc",
                "dynevent/*fprobe*.tc")
EXCLUDED = {("powerpc", "ftracetest/kprobe/multiple_kprobes"): "it hangs on stock powerpc"}
# Stock does not excuse these. Or a suite that cannot run in our guests would be excused whole.
MUST_PASS = ("ftracetest/ftrace/func-filter-glob", "livepatch/test-livepatch", "bpf/fentry_test")
SECONDS = 900
SELFTESTS = "tools/testing/selftests"


@dataclass(frozen=True)
class Case:
    kernel: Kernel
    suite: str
    name: str

    def __str__(self) -> str:
        return f"{self.suite}/{self.name}"

    @property
    def title(self) -> str:
        return f"{self.kernel.platform}/upstream/{self}"

    @property
    def setting(self) -> tuple[Kernel, bool]:
        return self.kernel, self.suite == "bpf"

    def run_in(self, guest: Guest) -> Outcome:
        return guest.run(machine_for(*self.setting),
                         f"/opt/guest/run-upstream {self.suite} {self.name}", SECONDS)


def cases_of(kernel: Kernel) -> list[Case]:
    with kernel.source.in_use() as linux:
        cases = linux / SELFTESTS / "ftrace/test.d"
        names = [str(path.relative_to(cases).with_suffix(""))
                 for pattern in FTRACE_CASES for path in sorted(cases.glob(pattern))]
        scripts = sorted(path.stem for path in (linux / SELFTESTS).glob("livepatch/test-*.sh"))
        programs = bpf_selftests.names(linux) if kernel.version.runs_bpf_selftests else []
    suites = {"ftracetest": names, "livepatch": scripts, "bpf": programs}
    return [Case(kernel, suite, name) for suite, group in suites.items() for name in group]


@functools.cache
def machine_for(kernel: Kernel, with_bpf: bool) -> Machine:
    selftests = kernel.source.folder / SELFTESTS
    result = built(kernel, (selftests / "livepatch/test_modules",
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
    return Machine(result)


def verdict(case: Case, outcome: Outcome) -> str:
    if outcome.crashed:
        return "crash"
    if not outcome.passed:
        return "skip" if outcome.status == 4 else "fail"
    if case.suite == "bpf":
        return "skip" if "Summary: 0/" in outcome.output else "pass"
    if case.suite != "ftracetest":
        return "pass"
    # ftracetest also exits with zero if it ran nothing.
    match = re.search(r"^\[1\] .*\[([A-Z]+)\]", outcome.output, re.M)
    return match[1].lower() if match else "crash"


def subtests(outcome: Outcome) -> list[str]:
    """Those of a BPF test that pass. If stock fails some, the rest still have to pass here."""
    return re.findall(r"^#\S+ +(\S+/\S+):OK$", outcome.output, re.M)


def on_stock(case: Case) -> list[str]:
    """The verdict and the subtests. They are kept until the source, config or runner changes."""
    kernel, debian = replace(case.kernel, engine="stock"), debian_source(case.kernel.linux)
    linux = debian.package() if kernel.source is debian else kernel.source.identity()
    key = fingerprint(linux, kernel.wishes(), (TESTING / "guest/run-upstream").read_text(),
                      bpf_selftests.NEEDLESS)
    path = kernel.folder.with_name(f"{kernel}-verdicts-{key}") / str(case).replace("/", "-")
    if path.exists() and (known := path.read_text().split()):
        return known
    with Guest() as guest:
        outcome = replace(case, kernel=kernel).run_in(guest)
    known = [verdict(case, outcome), *subtests(outcome)]
    # A guest that died says nothing lasting about its case.
    if outcome.status is not None:
        path.parent.mkdir(exist_ok=True)
        path.write_text(" ".join(known))
    return known


@sharing_guests(case for kernel in RUN.platforms(*VERSIONS) for case in cases_of(kernel))
def test_selftest(case, guest):
    if reason := EXCLUDED.get((case.kernel.arch, str(case))):
        pytest.skip(reason)
    outcome = case.run_in(guest)
    ours = verdict(case, outcome)
    if ours == "pass" and ":SKIP" not in outcome.output:
        return
    stock, *passed = on_stock(case)
    if lost := set(passed) - set(subtests(outcome)):
        raise outcome.failure(f"stock passes: {sorted(lost)}")
    if ours == "pass":
        return
    # Nothing that stock does excuses an oops, a warning or a hang.
    if ours != "crash" and stock in (ours, "fail", "crash") and str(case) not in MUST_PASS:
        pytest.skip(f"stock does not pass it either: {stock}")
    raise outcome.failure(f"stock: {stock}")


def passed_in_one_boot(kernel: Kernel) -> set[str]:
    with Guest() as guest:
        outcome = guest.run(machine_for(kernel, False), "/opt/guest/run-upstream ftracetest whole",
                            10 * SECONDS)
    if outcome.crashed or "# of passed" not in outcome.output:
        raise outcome.failure(f"ftracetest did not finish on {kernel.engine}")
    return set(re.findall(r"^\[\d+\] (.*?)\s+\[PASS\]", outcome.output, re.M))


@slow
@named("{kernel.platform}/upstream/ftracetest/whole")
@for_each("kernel", RUN.platforms(*VERSIONS))
def test_whole(kernel):
    """A case can leave settings behind, with which a later one then starts every tracer."""
    ours, stock = (passed_in_one_boot(replace(kernel, engine=each))
                   for each in ("poketrace", "stock"))
    assert stock and not stock - ours
