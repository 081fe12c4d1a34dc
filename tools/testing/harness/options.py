# SPDX-License-Identifier: GPL-2.0
"""The choices that make's variables and scripts/boot's options have in common."""

import argparse
import os
from dataclasses import dataclass
from pathlib import Path

import graft

from .arch import ALIASES, ARCHES
from .config import UserConfig, read_user_config
from .kernel import ENGINES, VARIANTS, Kernel
from .source import DEFAULT_LINUX, UserSource, Withdrawn, debian_source, tarball
from .steps import StepError

USES_KVM = os.environ.get("KVM") == "1"


@dataclass(frozen=True)
class Options:
    arch: str = ""
    engine: str = "poketrace"
    variant: str = ""
    tree: UserSource | None = None
    config: UserConfig | None = None
    modules: tuple[Path, ...] = ()
    only: str = ""
    out: Path = Path("out")
    resume: bool = False
    linux: str = ""

    @property
    def arches(self) -> list[str]:
        return [self.arch] if self.arch else list(ARCHES)

    def versions(self, *default: str) -> list[str]:
        """The one given, or else those of T's patterns, or else the target's own choice."""
        if self.linux or self.config:
            return [self.linux or DEFAULT_LINUX]
        if not self.only:
            return list(default or [DEFAULT_LINUX])
        return list(dict.fromkeys(
            next((linux for linux in graft.VERSIONS if linux in pattern), DEFAULT_LINUX)
            for pattern in self.only.split(",")))

    def why_missing(self, linux: str) -> str:
        """The reason to skip a version's tests. Whoever asks for it by LINUX gets an error."""
        try:
            if not self.linux:
                tarball(linux)
        except Withdrawn as reason:
            return str(reason)
        return ""

    def platforms(self, *default: str) -> list[Kernel]:
        """The base kernel of each architecture and version."""
        return [self.kernel(arch, linux=linux) for linux in self.versions(*default)
                for arch in self.arches]

    def wants(self, name: str) -> bool:
        return any(pattern in name for pattern in self.only.split(","))

    def kernel(self, arch: str, engine: str = "poketrace", variant: str = "base",
               linux: str = "") -> Kernel:
        source = self.tree or debian_source(linux or self.linux or DEFAULT_LINUX)
        return Kernel(arch, engine, variant, source, self.config)

    def one_kernel(self) -> Kernel:
        return self.kernel(self.arch or "x86", self.engine, self.variant or "base")

    def build_needs(self, arches: list[str]) -> list[str]:
        """Groups of scripts/setup."""
        return ["build", *["source"] * (not self.tree), *(f"build-{arch}" for arch in arches)]

    def boot_needs(self, arches: list[str]) -> list[str]:
        return self.build_needs(arches) + [f"boot-{arch}" for arch in arches]


def path_of(text: str) -> Path:
    """A shell leaves the tilde alone in NAME=~/folder and in --name=~/folder."""
    return Path(os.path.expanduser(text)).resolve()


def one_of(what: str, value: str, allowed: tuple[str, ...]) -> str:
    if value and value not in allowed:
        raise StepError(f"the {what} '{value}' is unknown; choose from {', '.join(allowed)}")
    return value


def add_kernel_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--linux", metavar="VERSION", default="",
        help=f"{' or '.join(graft.VERSIONS)}; {DEFAULT_LINUX}, or that of --kdir, by default")
    add("--kdir", metavar="DIR", help="your own grafted tree, which is not changed")
    add("--config", metavar="FILE", help="a whole .config, or a fragment to add to the variant's")
    add("--module", metavar="DIR", action="append", default=[],
        help="build this module, ready for modprobe; may be repeated")
    add("--arch", default="", help="x86, the default, or powerpc")
    add("--engine", default="", help="poketrace, the default, or stock")
    add("--variant", default="", help=f"one of the project's configs: {', '.join(VARIANTS)}")


def kernel_options(args: argparse.Namespace) -> Options:
    arch = one_of("architecture", ALIASES.get(args.arch) or args.arch, tuple(ARCHES))
    config = read_user_config(path_of(args.config)) if args.config else None
    if config and config.arch and arch not in ("", config.arch):
        raise StepError(f"{config.path} is for {config.arch}, not {arch}")
    modules = tuple(path_of(folder) for folder in args.module if folder)
    for folder in modules:
        if not any((folder / name).is_file() for name in ("Kbuild", "Makefile")):
            raise StepError(f"{folder} is not a module's folder: it has no Kbuild or Makefile")
    linux = one_of("version of Linux", args.linux, graft.VERSIONS)
    tree = UserSource(path_of(args.kdir), linux) if args.kdir else None
    return Options(arch or (config.arch if config else ""),
                   one_of("engine", args.engine, ENGINES) or "poketrace",
                   one_of("variant", args.variant, VARIANTS),
                   tree, config, modules, linux=tree.linux if tree else linux)
