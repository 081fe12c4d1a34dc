# SPDX-License-Identifier: GPL-2.0
"""Configuring and building a kernel."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from release.project import Failure
from release.versions import DEFAULT_LINUX, VERSIONS, Version

from . import config
from .arch import ARCHES
from .cache import CACHE, fingerprint, locked, whole_folder
from .compiler import Compiler, compiler, pahole
from .config import UserConfig, Values
from .debian import debian_config
from .rootfs import SOURCE_IN_GUEST
from .source import Source, debian_source
from .steps import JOBS, install, output, step
from .streams import say

ENGINES = ("poketrace", "stock")
VARIANTS = ("base", "debug", "lockdep", "plain", "bare", "selftest", "softmask", "othergcc",
            "rt", "clang", "debian")
# The variants that add to another one's fragment.
EXTENDS = {"rt": "lockdep"}
# These differ from the base in so little that they start from a copy of its build.
NEAR_BASE = ("base", "selftest")
LISTED_OPTIONS = 20
# The version in the names of the programs that build the clang variant.
LLVM = 19


@dataclass(frozen=True)
class Kernel:
    arch: str
    engine: str = "poketrace"
    variant: str = "base"
    source: Source = debian_source(DEFAULT_LINUX)
    user: UserConfig | None = None

    def __str__(self) -> str:
        name = f"{self.arch}-{self.engine}-{self.variant}"
        if self.source.folder.name != "linux":
            name += f"-{self.source.folder.name}"
        return f"{name}-config-{fingerprint(self.user.path)}" if self.user else name

    @property
    def linux(self) -> str:
        return self.source.linux

    @property
    def version(self) -> Version:
        return VERSIONS[self.linux]

    @property
    def platform(self) -> str:
        """How the names of its tests begin."""
        return f"{self.arch}/{self.version.tag}".rstrip("/")

    @property
    def tools(self) -> Compiler:
        return compiler(self.arch, self.version.powerpc_gcc[self.variant == "othergcc"])

    @property
    def folder(self) -> Path:
        return CACHE / "build" / str(self)

    @property
    def image(self) -> Path:
        return self.folder / ARCHES[self.arch].image

    @property
    def config(self) -> Values:
        return config.read(self.folder / ".config")

    @property
    def is_whole_config(self) -> bool:
        return self.variant == "debian" or bool(self.user and self.user.is_whole)

    def make(self, *args: str) -> list[str]:
        tools = [f"PAHOLE={pahole(self.version.pahole)}"] if self.version.pahole else []
        if self.arch == "powerpc" and self.version.disassembles_vmlinux:
            tools.append(f"OBJDUMP=sh {self.folder}/objdump {self.tools.cross}objdump")
        cc = ([f"LLVM=-{LLVM}", "HOSTCC=gcc"] if self.variant == "clang" else
              [f"CC={self.tools.cc}"])
        return ["make", "-C", str(self.source.folder), f"O={self.folder}", f"ARCH={self.arch}",
                f"CROSS_COMPILE={self.tools.cross}", *cc, f"-j{JOBS}", *tools,
                f"KCFLAGS=-fdebug-prefix-map={self.source.folder}={SOURCE_IN_GUEST}", *args]

    def fragments(self, *names: str) -> Values:
        """Each may have a supplement for this version of Linux."""
        return config.fragments(*(each for name in names
                                  for each in (name, f"{self.linux}/{name}")))

    def needs(self) -> Values:
        """The options that every config gets, whatever the user's says."""
        return self.fragments("guest", f"guest-{self.arch}") | {
            "POKETRACE": "y" if self.engine == "poketrace" else "n"}

    def wishes(self) -> Values:
        own = self.user.values if self.user else {}
        variant = EXTENDS.get(self.variant, self.variant), self.variant
        if self.variant == "debian":
            debian = config.parse(debian_config(self.arch), "Debian's config")
            built_in = {name: "n" if value == "m" else value for name, value in debian.items()}
            return config.merge(built_in, self.fragments(*variant), own, self.needs())
        if self.is_whole_config:
            return config.merge(own, self.fragments(*variant), self.needs())
        defaults = self.fragments("common", self.arch, "clients", *variant, self.engine)
        return config.merge(defaults, own, self.needs())

    @contextmanager
    def held(self) -> Iterator[None]:
        """Locks the source and the build folder, as configure() and build() need."""
        with self.source.in_use(), locked(str(self)):
            yield


def keep_objtool_old(kernel: Kernel) -> None:
    """A copy rebuilds objtool for its new path, and on powerpc every object depends on it."""
    folder = kernel.folder / "tools/objtool"
    if not (folder / "objtool").exists():
        return
    built = (folder / "objtool").stat().st_mtime_ns
    step(f"preparing {kernel}", kernel.make("olddefconfig", "prepare"))
    sources = kernel.source.folder / "tools/objtool"
    if not output(["find", sources, "-type", "f", "-newermt", f"@{built / 1e9}"]):
        for path in folder.rglob("*"):
            os.utime(path, ns=(built, built))


def adopt_objects(build: Path, old: Path, new: Path) -> None:
    """Has a build of the tree @old go on with @new, which began as hard links to it."""
    # kbuild remembers each command, and would take a new path for a new command.
    pattern = re.sub(r"[][\\.*^$|]", r"\\\g<0>", str(old))
    replacement = re.sub(r"[\\&|]", r"\\\g<0>", str(new))
    output(["find", build, "-name", "*.cmd", "-exec", "sed", "-i", f"s|{pattern}|{replacement}|g",
            "{}", "+"])
    # An object may be newer than such a file, and yet be made from the other tree's.
    for path in new.rglob("*"):
        twin = old / path.relative_to(new)
        if path.is_file() and not (twin.exists() and path.samefile(twin)):
            path.touch()


def seed(kernel: Kernel) -> None:
    """Starts a new build from a copy of a like one. make then rebuilds what differs."""
    if kernel.folder.exists() or kernel.variant not in NEAR_BASE:
        return
    engines = sorted(ENGINES, key=lambda engine: engine != kernel.engine)
    siblings = [Kernel(kernel.arch, engine, "base", source)
                for source in (kernel.source, debian_source(kernel.linux)) for engine in engines]
    sibling = next((each for each in siblings if (each.folder / ".built").exists()), None)
    if not sibling:
        return
    with locked(str(sibling)), whole_folder(kernel.folder) as draft:
        step(f"copying {sibling}", ["cp", "-a", sibling.folder, draft])
        (draft / ".built").unlink(missing_ok=True)
        if sibling.source.folder != kernel.source.folder:
            adopt_objects(draft, sibling.source.folder, kernel.source.folder)
    keep_objtool_old(kernel)


def check_config(kernel: Kernel) -> None:
    """An option is lost if it does not exist, or depends on one that is off."""
    own = kernel.user.values if kernel.user else {}
    lost = config.unmet(kernel.wishes(), kernel.config)
    # A whole config may be another version's, and the user's options may rule out defaults.
    insisted = kernel.needs() | ({} if kernel.is_whole_config else own or lost)
    if fatal := {name: value for name, value in lost.items() if name in insisted}:
        raise Failure(f"{kernel}: these options do not exist, or depend on others that are "
                      f"off or on: {' '.join(config.lines(fatal))}")
    dropped = config.lines({name: lost[name] for name in own if lost.get(name) in ("y", "m")})
    if dropped:
        say(f"Kconfig changed {len(dropped)} of your options, among them: "
            f"{' '.join(dropped[:LISTED_OPTIONS])}")


def configure(kernel: Kernel) -> None:
    if kernel.user:
        needs, own = kernel.needs(), kernel.user.values
        added = config.unmet(needs, own if kernel.is_whole_config else needs | own)
        if added:
            say(f"added for the guest: {' '.join(config.lines(added))}")
    if kernel.variant == "clang":
        install("llvm")
    seed(kernel)
    kernel.folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(Path(__file__).with_name("objdump"), kernel.folder / "objdump")
    stamp, wishes = kernel.folder / ".configured", kernel.wishes()
    key = fingerprint(wishes, kernel.is_whole_config, kernel.tools)
    if stamp.exists() and stamp.read_text() == key:
        return

    stamp.unlink(missing_ok=True)
    (kernel.folder / ".config").unlink(missing_ok=True)
    if not kernel.is_whole_config:
        output(kernel.make("tinyconfig"))
    with open(kernel.folder / ".config", "a") as file:
        file.writelines(f"{line}\n" for line in config.lines(wishes))
    step(f"configuring {kernel}", kernel.make("olddefconfig"))
    check_config(kernel)
    stamp.write_text(key)


def build(kernel: Kernel) -> None:
    """Runs make only if something has changed, since even an idle make outlasts a boot."""
    configure(kernel)
    stamp, key = kernel.folder / ".built", fingerprint(kernel.make(), kernel.config)
    if stamp.exists() and stamp.read_text() == key and not output(
            ["find", kernel.source.folder, "-newer", stamp, "-print", "-quit"]):
        return

    stamp.unlink(missing_ok=True)
    # The source may have new options, or have lost some.
    output(kernel.make("olddefconfig"))
    check_config(kernel)
    targets = [kernel.image.name] + ["modules"] * (kernel.config.get("MODULES") == "y")
    step(f"building {kernel}", kernel.make(*targets))
    stamp.write_text(fingerprint(kernel.make(), kernel.config))
