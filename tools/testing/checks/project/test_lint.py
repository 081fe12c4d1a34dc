# SPDX-License-Identifier: GPL-2.0
"""The linters, on the project's own files only."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from boot.cache import CACHE, fresh_folder
from boot.kernel import configure
from boot.source import debian_source
from boot.steps import JOBS, capture, output
from release.project import PROJECT, Failure
from release.versions import DEFAULT_LINUX, VERSIONS

from ...harness.selection import RUN, for_each, named
from .. import mutants
from . import layers

pytestmark = named("lint/{test}")

SOURCE_FOLDERS = (".ci", "arch", "include", "kernel", "scripts", "tools")
# Linux 7.3 needs these two of sparse, and Debian's has neither.
SPARSE = "CHECK=sparse -D__typeof_unqual__=__typeof__ '-D__builtin_strlen(s)=(sizeof(s)-1)'"
# Debian's, whichever python3 comes first in PATH.
TOOLS = Path("/usr/bin")


def own_files() -> list[Path]:
    return sorted(path.relative_to(PROJECT) for folder in SOURCE_FOLDERS
                  for path in (PROJECT / folder).rglob("*") if path.is_file())


def sources(*suffixes: str) -> layers.Sources:
    return {path: (PROJECT / path).read_text() for path in own_files() if path.suffix in suffixes}


def engine_sources() -> layers.Sources:
    return {path: text for path, text in sources(".c", ".h").items() if path.parts[0] != "tools"}


def checkpatch(version: str, *args: str | Path) -> None:
    with debian_source(version).in_use() as linux:
        ok, log = capture([linux / "scripts/checkpatch.pl", f"--root={linux}", "--quiet",
                           "--terse", "--show-types", *args])
    if not ok:
        raise Failure("\n".join(re.findall(r".*(?:WARNING|ERROR):.*", log)) or log)


def test_checkpatch():
    files = list(sources(".c", ".h", ".S"))
    with ThreadPoolExecutor(JOBS) as pool:
        list(pool.map(
            lambda at: checkpatch(DEFAULT_LINUX, "--typedefsfile=tools/poketrace/types.txt",
                                  "--file", *files[at::JOBS]), range(JOBS)))


def test_layers():
    # The tests' own C may use any layer.
    found = sources(".py") | {path: text for path, text in sources(".c", ".h").items()
                              if not path.is_relative_to("tools/testing")}
    assert not (faults := layers.find_faults(found)), "\n".join(faults)
    assert not layers.faults_missed(found)


def test_versions():
    """What differs between kernels is in compat/ and in the hooks, or goes by a Kconfig name."""
    asks = re.compile(r"LINUX_VERSION_|KERNEL_VERSION|linux/version\.h")
    assert not [path for path, text in engine_sources().items() if asks.search(text)]


def test_mutants():
    """Each still fits the code."""
    for linux in VERSIONS:
        for mutant in mutants.MUTANTS:
            if mutant.arches(linux):
                mutants.mutated_source(mutant, linux)


def test_shellcheck():
    scripts = [path for path in own_files()
               if path.suffix == ".sh" or (PROJECT / path).read_bytes().startswith(b"#!/bin/")]
    output([TOOLS / "shellcheck", "--shell=dash", *scripts])
    output([TOOLS / "shellcheck", "--shell=bash", *sources(".bash")])


def test_python():
    output([TOOLS / "flake8", "tools", "Documentation"])
    output([TOOLS / "mypy", f"--cache-dir={CACHE / 'mypy'}", "tools/boot", "tools/release",
            "tools/testing"])


def test_manual():
    """It builds without a warning, and describes each exported function."""
    manual = fresh_folder(RUN.out / "manual")
    with debian_source(DEFAULT_LINUX).in_use() as linux:
        log = output(["env", f"KDIR={linux}", TOOLS / "sphinx-build", "-q", "-W", "-n",
                      "Documentation", manual])
    assert not log, log
    page = (manual / "api.html").read_text()
    exported = re.findall(r"^EXPORT_SYMBOL\w*\((\w+)\)", "\n".join(engine_sources().values()), re.M)
    assert not [name for name in exported if f'id="c.poketrace.{name}"' not in page]


# Builds of their own, so that the real objects keep their flags.
@for_each("kernel", [RUN.kernel(arch, "poketrace", "lint", linux) for arch in RUN.arches
                     for linux in ([RUN.linux] if RUN.linux else VERSIONS)])
@named("lint/sparse-{kernel.platform}")
def test_engine(kernel):
    """W=1 and sparse. Sparse's remarks on Linux's own headers are not ours to fix."""
    folders = ["kernel/poketrace/", f"arch/{kernel.arch}/poketrace/"]
    with kernel.held():
        configure(kernel)
        output(kernel.make("olddefconfig", "prepare"))
        for folder in folders:
            fresh_folder(kernel.folder / folder)
        log = output(kernel.make("W=1", "C=1", SPARSE, *folders))
    ours = [line for line in log.splitlines() if ("warning" in line or "error" in line)
            and "poketrace" in line.split(":")[0].removeprefix(str(CACHE))]
    assert not ours, "\n".join(ours)
    assert " CHECK " in log, log
