# SPDX-License-Identifier: GPL-2.0
"""What the user has asked a testing target for, and so which kernels it covers."""

import argparse
import functools
import json
import os
from dataclasses import dataclass
from pathlib import Path

from boot.kernel import Kernel
from boot.options import Options, add_kernel_arguments, kernel_options, one_of
from boot.source import is_withdrawn
from release.project import PROJECT, path_of
from release.versions import DEFAULT_LINUX, NEWEST, OLDEST, VERSIONS

TESTING = PROJECT / "tools/testing"
# The variable that takes the command line to each of pytest's processes.
ARGUMENTS = "POKETRACE_TEST_ARGUMENTS"


@dataclass(frozen=True)
class Run(Options):
    target: str = "test"
    # The patterns of T.
    only: str = ""
    resume: bool = False
    out: Path = Path("out")

    @property
    def has_own_kernel(self) -> bool:
        """Whether the source and the config are the project's, and not the user's."""
        return not self.tree and not self.config

    @property
    def is_bare(self) -> bool:
        """No variable has a say in which versions make test boots."""
        return not (self.linux or self.config or self.only or self.variant)

    def result(self, suffix: str) -> Path:
        return self.out / f"{self.target}{suffix}"

    def wants(self, name: str) -> bool:
        return any(pattern in name for pattern in self.only.split(","))

    def versions(self, *default: str) -> list[str]:
        """The one given, or else those of T's patterns, or else the target's own choice."""
        if self.linux or self.config:
            return [self.linux or DEFAULT_LINUX]
        if not self.only:
            return list(default or [DEFAULT_LINUX])
        return list(dict.fromkeys(
            next((linux for linux in VERSIONS if linux in pattern), DEFAULT_LINUX)
            for pattern in self.only.split(",")))

    def quick_versions(self, arch: str) -> list[str]:
        """What make test boots. It has time for three kernels."""
        if not self.is_bare:
            return self.versions()
        return [OLDEST, NEWEST] if arch == "x86" or is_withdrawn(NEWEST) else [NEWEST]

    def platforms(self, *default: str) -> list[Kernel]:
        """The base kernel of each architecture and version."""
        return [self.kernel(arch, linux=linux) for linux in self.versions(*default)
                for arch in self.arches]


def parse(words: list[str]) -> Run:
    parser = argparse.ArgumentParser()
    parser.add_argument("target")
    add_kernel_arguments(parser)
    for name, default in ("only", ""), ("resume", ""), ("out", "out"):
        parser.add_argument(f"--{name}", default=default)
    args = parser.parse_args(words)
    return Run(**vars(kernel_options(args)), target=args.target, only=args.only,
               resume=one_of("RESUME", args.resume, ("0", "1")) == "1", out=path_of(args.out))


@functools.cache
def this_run() -> Run:
    return parse(json.loads(os.environ[ARGUMENTS]))
