# SPDX-License-Identifier: GPL-2.0
"""The choices that make's variables and scripts/boot's options have in common."""

import argparse
import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from release.project import Failure, path_of
from release.versions import DEFAULT_LINUX, VERSIONS

from .arch import ALIASES, ARCHES
from .config import UserConfig, read_user_config
from .kernel import ENGINES, VARIANTS, Kernel
from .source import UserSource, debian_source

USES_KVM = os.environ.get("KVM") == "1"


@dataclass(frozen=True)
class Options:
    arch: str = ""
    engine: str = "poketrace"
    variant: str = ""
    tree: UserSource | None = None
    config: UserConfig | None = None
    modules: tuple[Path, ...] = ()
    linux: str = ""

    @property
    def arches(self) -> list[str]:
        return [self.arch] if self.arch else list(ARCHES)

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


def one_of(what: str, value: str, allowed: Collection[str]) -> str:
    if value and value not in allowed:
        raise Failure(f"the {what} '{value}' is unknown; choose from {', '.join(allowed)}")
    return value


def add_kernel_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument

    def choice(option: str, allowed: Collection[str], meaning: str) -> None:
        """completion.bash reads the choices from the help. one_of() checks them."""
        add(option, metavar=f"{{{','.join(allowed)}}}", default="", help=meaning)

    choice("--linux", VERSIONS, f"{DEFAULT_LINUX}, or that of --kdir, by default")
    add("--kdir", metavar="DIR", help="your own grafted tree, which is not changed")
    add("--config", metavar="FILE", help="a whole .config, or a fragment to add to the variant's")
    add("--module", metavar="DIR", action="append", default=[],
        help="build this module, ready for modprobe; may be repeated")
    choice("--arch", ARCHES, "x86 by default")
    choice("--engine", ENGINES, "poketrace by default")
    choice("--variant", VARIANTS, "one of the project's kernel configs; base by default")


def kernel_options(args: argparse.Namespace) -> Options:
    arch = one_of("architecture", ALIASES.get(args.arch) or args.arch, ARCHES)
    config = read_user_config(path_of(args.config)) if args.config else None
    if config and config.arch and arch not in ("", config.arch):
        raise Failure(f"{config.path} is for {config.arch}, not {arch}")
    modules = tuple(path_of(folder) for folder in args.module if folder)
    for folder in modules:
        if not any((folder / name).is_file() for name in ("Kbuild", "Makefile")):
            raise Failure(f"{folder} is not a module's folder: it has no Kbuild or Makefile")
    linux = one_of("version of Linux", args.linux, VERSIONS)
    tree = UserSource(path_of(args.kdir), linux) if args.kdir else None
    return Options(arch or (config.arch if config else ""),
                   one_of("engine", args.engine, ENGINES) or "poketrace",
                   one_of("variant", args.variant, VARIANTS),
                   tree, config, modules, tree.linux if tree else linux)
