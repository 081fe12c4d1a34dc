# SPDX-License-Identifier: GPL-2.0
"""Small kernel trees, and copies of the project, for tests to work on."""

import shutil
from pathlib import Path

from boot.cache import scratch
from boot.source import debian_source
from boot.steps import output
from release import project, series
from release.versions import DEFAULT_LINUX


def git(tree: Path, *args: str | Path) -> str:
    return project.git(tree, *args, isolated=True)


def pristine_excerpt(linux: str = DEFAULT_LINUX) -> Path:
    """The files that a graft reads, with no hook in them."""
    tree = scratch("a tree")
    with debian_source(linux).in_use() as source:
        series.copy_pristine(source, tree)
    return tree


def pristine_repository(linux: str = DEFAULT_LINUX) -> Path:
    tree = pristine_excerpt(linux)
    git(tree, "init", "-q")
    series.commit(tree, "Linux")
    return tree


def series_for(linux: str) -> list[Path]:
    with debian_source(linux).in_use() as source:
        return series.make_series(source, linux, series.NOBODY, scratch("patches"))


def unpacked_tarball() -> Path:
    folder = scratch("dist")
    output(["make", "dist", f"OUT={folder}"])
    tarball = folder / f"poketrace-{project.version()}.tar.gz"
    assert tarball.read_bytes() == (folder / "poketrace.tar.gz").read_bytes()
    shutil.unpack_archive(tarball, folder)
    return folder / "poketrace"
