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

import graft

from .cache import CACHE, PROJECT, fingerprint, locked, say, whole_folder
from .steps import StepError, mirror, output, step

TARBALL = Path("/usr/src/linux-source-6.12.tar.xz")


class Source:
    folder: Path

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
            with locked(self.folder.name):
                if not self.is_current():
                    self.update()


class DebianSource(Source):
    """With the given graft. All share one folder, and so one set of builds."""

    folder = CACHE / "linux"
    stamp = folder / ".unpacked-from"

    def __init__(self, hooks: dict[str, str], files: dict[str, bytes]) -> None:
        self.hooks, self.files = hooks, files

    def package(self) -> str:
        return f"{TARBALL.stat().st_size} {TARBALL.stat().st_mtime:.0f}"

    def identity(self) -> str:
        return fingerprint(self.package(), self.hooks, self.files)

    def is_unpacked(self) -> bool:
        return self.stamp.exists() and self.stamp.read_text() == self.package()

    def is_current(self) -> bool:
        receipt = graft.read_receipt(self.folder)
        return (self.is_unpacked() and receipt.hooks == self.hooks and
                receipt.files == {name: graft.digest(data) for name, data in self.files.items()})

    def update(self) -> None:
        if not self.is_unpacked():
            # The files get the time of now, so that make rebuilds what an older package built.
            with whole_folder(self.folder) as draft:
                draft.mkdir()
                step("unpacking Linux",
                     ["tar", "-xf", TARBALL, "-C", draft, "--strip-components=1", "--touch"])
            self.stamp.write_text(self.package())
        graft.change(self.folder, self.hooks, self.files)


@functools.cache
def debian_source() -> DebianSource:
    """With the project as it is now, whatever is edited while the command runs."""
    return DebianSource(graft.own_hooks(), graft.own_files())


class UserSource(Source):
    """A copy, because kbuild cannot build elsewhere from a tree that has been built in."""

    GENERATED = ("/.config*", "/include/config", "/include/generated", "/arch/*/include/generated",
                 "/vmlinux*", "/.tmp_*")

    def __init__(self, tree: Path) -> None:
        graft.check_kernel(tree)
        if not graft.is_grafted(tree):
            command = shlex.join(["make", "-C", str(PROJECT), "graft", f"KDIR={tree}"])
            raise StepError(f"poketrace is not grafted onto {tree}. To graft it:\n  {command}")
        if CACHE.is_relative_to(tree):
            raise StepError(f"the cache {CACHE} is inside {tree}; set POKETRACE_CACHE elsewhere")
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
        with locked(DebianSource.folder.name, shared=True):
            if DebianSource.stamp.exists():
                with whole_folder(self.folder) as draft:
                    output(["cp", "-al", DebianSource.folder, draft])
