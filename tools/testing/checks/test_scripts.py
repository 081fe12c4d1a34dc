# SPDX-License-Identifier: GPL-2.0
"""Runs the guest tests.

Each is a shell script in tests/. Header lines of the form "# key: value" say where it runs:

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
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

import pytest

from boot.kernel import VARIANTS, Kernel
from boot.machine import THREADED_CLOCK, TURNS_CLOCK, Machine
from boot.source import is_withdrawn
from boot.streams import say
from release.versions import DEFAULT_LINUX, NEWEST, OLDEST, VERSIONS

from ..harness.guest import built
from ..harness.run import TESTING
from ..harness.selection import RUN, sharing_guests
from . import sets

TESTS = TESTING / "tests"


def thorough_versions() -> tuple[str, ...]:
    """The versions on which this run has all tests and configs by default, if there are any."""
    if RUN.target == "test-full":
        return tuple(VERSIONS)
    # Whoever names a config gets its tests, from make test too.
    names_config = RUN.variant or set(VARIANTS) - {"base"} & set(re.findall(r"\w+", RUN.only))
    return (DEFAULT_LINUX,) if RUN.target == "stress" or names_config else ()


@dataclass(frozen=True)
class Script:
    path: Path

    @property
    def name(self) -> str:
        return str(self.path.relative_to(TESTS).with_suffix(""))

    def header(self, key: str, default: str = "") -> str:
        match = re.search(rf"^# {key}: *(.*)$", self.path.read_text(), re.M)
        return match[1] if match else default

    def is_in(self, patterns: list[str]) -> bool:
        return any(fnmatch(self.name, pattern) for pattern in patterns)

    def variants(self) -> list[str]:
        variants = self.header("variants", "base").split()
        if thorough_versions():
            variants += [*self.header("full").split(),
                         *sets.BROAD_VARIANTS * self.is_in(sets.BROAD)]
        return [each for each in dict.fromkeys(variants) if RUN.variant in ("", each)]

    def versions(self, arch: str, variant: str) -> list[str]:
        # The broad variants take long to build, so by default only the newest version has them.
        if thorough := thorough_versions():
            return RUN.versions(*(thorough[-1:] if variant in sets.BROAD_VARIANTS else thorough))
        # The oldest Linux gets only the short set, as long as the newest gets every test.
        is_short = self.header("linux") == OLDEST or self.is_in(sets.SHORT)
        if RUN.is_bare and not is_short and not is_withdrawn(NEWEST):
            return [NEWEST]
        return RUN.quick_versions(arch)

    def kernels(self) -> Iterator[Kernel]:
        for arch in RUN.arches:
            for variant in self.variants():
                if self.header("arch", arch) == arch == sets.ONLY_ARCH.get(variant, arch):
                    yield from (RUN.kernel(arch, "poketrace", variant, linux)
                                for linux in self.versions(arch, variant)
                                if self.header("linux", linux) == linux)


@dataclass(frozen=True)
class Case:
    script: Script
    kernel: Kernel

    @property
    def title(self) -> str:
        return f"{self.kernel.platform}/{self.kernel.variant}/{self.script.name}"

    @property
    def setting(self) -> tuple[object, ...]:
        return self.kernel, *map(self.script.header, ("boot", "qemu", "clock", "board"))

    def machine(self) -> Machine:
        header = self.script.header
        clock = THREADED_CLOCK if header("clock") == "threads" else TURNS_CLOCK
        # tools/boot/patches/common/powerpc-store-twice.patch says why threads need this.
        boot = header("boot") + " poketrace_store_twice=1" * (clock == THREADED_CLOCK)
        return Machine(built(self.kernel), boot, header("qemu"), clock, header("board"))


def cases() -> list[Case]:
    scripts = [Script(path) for path in sorted(TESTS.glob("*/*.sh"))]
    for pattern in sets.SHORT + sets.BROAD:
        assert any(each.is_in([pattern]) for each in scripts), f"sets.py: {pattern} is no test"
    return [Case(script, kernel) for script in scripts
            if (script.path.parent.name == "stress") == (RUN.target == "stress")
            for kernel in script.kernels()]


@sharing_guests(cases())
def test_script(case, guest):
    machine, header = case.machine(), case.script.header
    for need in header("needs").split():
        name = need.lstrip("!")
        if (machine.payload.config.get(name) == "y") != (need == name):
            pytest.skip(f"the kernel has {'no ' * (need == name)}CONFIG_{name}")
    seconds = int(header("seconds", "1800" if case.kernel.variant == "debug" else "600"))
    outcome = guest.run(machine, f"/opt/guest/run-test {case.script.name}", seconds,
                        header("provokes")).check()
    if RUN.target == "stress":
        say(outcome.output)
