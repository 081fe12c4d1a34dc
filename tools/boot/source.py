# SPDX-License-Identifier: GPL-2.0
"""The source trees in the cache: Debian's, grafted, and copies of the user's own."""

import functools
import os
import shlex
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from release import graft
from release.hooks import Hooks, own_hooks, read_series
from release.project import PROJECT, Failure
from release.receipt import read_receipt, receipt_for
from release.versions import VERSIONS

from .cache import CACHE, fingerprint, locked, whole_folder
from .debian import private_root
from .steps import mirror, output, step
from .streams import say

# Patches for faults of Linux's and QEMU's own. No user's tree gets them. They go in and out as
# hooks do, so each edit has to name poketrace.
FIXES = Path(__file__).with_name("patches")


class Withdrawn(Failure):
    def __init__(self, linux: str) -> None:
        super().__init__(f"Debian no longer serves linux-source-{linux}; graft a tree of your own, "
                         "and give it as KDIR")
        self.linux = linux


@functools.cache
def backported(linux: str) -> Path | None:
    """The root that has the source package, or None if backports has dropped it."""
    package = f"linux-source-{linux}"
    try:
        return private_root(f"linux-{linux}-source", "trixie", "amd64",
                            f"{package}/trixie-backports")
    except Failure as error:
        # apt gets as far as these only with every index in hand, so none is a network failure.
        if any(words in str(error) for words in (
                f"Unable to locate package {package}",
                f"Package '{package}' has no installation candidate",
                f"Release 'trixie-backports' for '{package}' was not found")):
            return None
        raise


def tarball(linux: str) -> Path:
    name = f"usr/src/linux-source-{linux}.tar.xz"
    if not VERSIONS[linux].backported or Path("/", name).exists():
        return Path("/", name)
    if not (root := backported(linux)):
        raise Withdrawn(linux)
    return root / name


def is_withdrawn(linux: str) -> bool:
    try:
        return not tarball(linux)
    except Withdrawn:
        return True


class Source:
    folder: Path
    # The supported version that it is, or whose hooks it has.
    linux: str

    def is_current(self) -> bool:
        raise NotImplementedError

    def update(self) -> None:
        raise NotImplementedError

    def identity(self) -> str:
        """It changes whenever the contents do."""
        raise NotImplementedError

    @contextmanager
    def in_use(self) -> Iterator[Path]:
        """Nobody changes the tree meanwhile. Any number of builds can use it at once."""
        while True:
            with locked(self.folder.name, shared=True):
                if self.is_current():
                    yield self.folder
                    return
            # Look again before asking for the whole tree. Whoever has just updated it may be
            # building in it already, and we would wait for the end of that build.
            with locked(f"{self.folder.name}-update"):
                if not self.is_current():
                    with locked(self.folder.name):
                        self.update()


class DebianSource(Source):
    """Debian's source with a given graft. All grafts of a version share its folder and builds."""

    def __init__(self, linux: str, hooks: Hooks, files: dict[str, bytes]) -> None:
        self.linux, self.hooks, self.files = linux, hooks, files
        self.folder = CACHE / f"linux-{VERSIONS[linux].tag}".rstrip("-")
        self.stamp = self.folder / ".unpacked-from"

    def package(self) -> str:
        status = tarball(self.linux).stat()
        return f"{status.st_size} {status.st_mtime:.0f}"

    def identity(self) -> str:
        return fingerprint(self.package(), self.hooks, self.files)

    def is_unpacked(self) -> bool:
        return self.stamp.exists() and self.stamp.read_text() == self.package()

    def is_current(self) -> bool:
        return (self.is_unpacked() and
                read_receipt(self.folder) == receipt_for(self.hooks, self.files))

    def update(self) -> None:
        if not self.is_unpacked():
            # The files get the time of now, so that make rebuilds what an older package built.
            with whole_folder(self.folder) as draft:
                draft.mkdir()
                step(f"unpacking Linux {self.linux}", ["tar", "-xf", tarball(self.linux), "-C",
                                                       draft, "--strip-components=1", "--touch"])
            self.stamp.write_text(self.package())
        graft.change(self.folder, self.hooks, self.files)


@functools.cache
def debian_source(linux: str) -> DebianSource:
    """Has the project's files as they are now, whatever is edited while the command runs."""
    return DebianSource(linux, own_hooks(linux) | read_series(FIXES, linux), graft.own_files(linux))


class UserSource(Source):
    """A copy, because kbuild cannot build elsewhere from a tree that has been built in."""

    GENERATED = ("/.config*", "/include/config", "/include/generated", "/arch/*/include/generated",
                 "/vmlinux*", "/.tmp_*")

    def __init__(self, tree: Path, linux: str = "") -> None:
        self.linux = graft.hooks_for(tree, linux)
        if not graft.is_grafted(tree):
            command = shlex.join(["make", "-C", str(PROJECT), "graft", f"KDIR={tree}",
                                  *[f"LINUX={linux}"] * bool(linux)])
            raise Failure(f"poketrace is not grafted onto {tree}. To graft it:\n  {command}")
        if CACHE.is_relative_to(tree):
            raise Failure(f"the cache {CACHE} is inside {tree}; set POKETRACE_CACHE elsewhere")
        self.tree = tree
        self.folder = CACHE / f"linux-{fingerprint(tree)}"
        self.stamp = self.folder.with_suffix(".copied")
        self.checked = False

    def identity(self) -> str:
        with self.in_use():
            return self.stamp.read_text()

    def is_current(self) -> bool:
        """A command looks at the user's tree only once, so that its kernels agree."""
        self.checked = self.checked or (
            self.stamp.exists() and self.folder.exists() and
            not output(["find", self.tree, "-name", ".git", "-prune", "-o", "-cnewer", self.stamp,
                        "-print", "-quit"]))
        return self.checked

    def update(self) -> None:
        say(f"copying {self.tree}")
        identity = self.stamp.read_text() if self.stamp.exists() else ""
        self.stamp.unlink(missing_ok=True)
        # Dated before the copy, so that an edit during it is seen the next time.
        draft = self.stamp.with_suffix(".copying")
        draft.write_text("")
        started = draft.stat().st_mtime_ns

        if not self.folder.exists():
            self.start_from_debian()
        changes = mirror(self.tree, self.folder, "--links", "--copy-unsafe-links",
                         *(f"--exclude={name}" for name in self.GENERATED))
        if any((self.tree / name).exists() for name in (".config", "include/config")):
            step("cleaning the copy", ["make", "-C", self.folder, "mrproper"])
        draft.write_text(identity if identity and not changes else uuid.uuid4().hex)
        os.utime(draft, ns=(started, started))
        draft.rename(self.stamp)
        self.checked = True

    def start_from_debian(self) -> None:
        """The files that the trees share keep their times, and Debian's objects stay good."""
        for build in (CACHE / "build").glob(f"*-{self.folder.name}*"):
            shutil.rmtree(build)
        debian = debian_source(self.linux)
        with locked(debian.folder.name, shared=True):
            if debian.stamp.exists():
                with whole_folder(self.folder) as draft:
                    output(["cp", "-al", debian.folder, draft])
