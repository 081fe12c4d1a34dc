# SPDX-License-Identifier: GPL-2.0
"""The linters, on the project's own files only."""

import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import graft

from ..cache import CACHE, PROJECT, fresh_folder
from ..kernel import Kernel, configure
from ..options import Options
from ..source import DEFAULT_LINUX, debian_source
from ..steps import JOBS, Command, capture
from . import layers, mutants
from .report import Report

Verdict = tuple[bool, str]
SOURCE_FOLDERS = (".ci", "arch", "include", "kernel", "scripts", "tools")
# Linux 7.3 needs these two of sparse, and Debian's has neither.
SPARSE = "CHECK=sparse -D__typeof_unqual__=__typeof__ '-D__builtin_strlen(s)=(sizeof(s)-1)'"
# Debian's, whichever python3 comes first in PATH.
TOOLS = Path("/usr/bin")


def own_files() -> list[Path]:
    return sorted(path.relative_to(PROJECT) for folder in SOURCE_FOLDERS
                  for path in (PROJECT / folder).rglob("*") if path.is_file())


def checkpatch(version: str, *args: str | Path) -> Verdict:
    with debian_source(version).in_use() as linux:
        command: Command = [linux / "scripts/checkpatch.pl", f"--root={linux}", "--quiet",
                            "--terse", "--show-types", *args]
        return capture(command)


def findings(log: str) -> list[str]:
    return [line for line in log.splitlines() if "WARNING:" in line or "ERROR:" in line]


def check_c() -> Verdict:
    files = [path for path in own_files() if path.suffix in (".c", ".h", ".S")]
    with ThreadPoolExecutor(JOBS) as pool:
        results = list(pool.map(
            lambda at: checkpatch(DEFAULT_LINUX, "--typedefsfile=tools/poketrace/types.txt",
                                  "--file", *files[at::JOBS]), range(JOBS)))
    found = [line for _, log in results for line in findings(log)]
    return all(ok for ok, _ in results), "\n".join(found)


def c_sources() -> layers.Sources:
    return {path: (PROJECT / path).read_text() for path in own_files()
            if path.suffix in (".c", ".h") and path.parts[0] != "tools"}


def check_layers() -> Verdict:
    sources = c_sources()
    faults = layers.find_faults(sources) or [
        f"the check itself misses {fault}" for fault in layers.faults_missed(sources)]
    return not faults, "\n".join(faults)


def check_versions() -> Verdict:
    """What differs between kernels is in compat/ and in the hooks, or goes by a Kconfig name."""
    asks = re.compile(r"LINUX_VERSION_|KERNEL_VERSION|linux/version\.h")
    found = [f"{path} asks for the kernel's version" for path, text in c_sources().items()
             if asks.search(text)]
    return not found, "\n".join(found)


def check_mutants() -> Verdict:
    stale = mutants.stale()
    return not stale, "\n".join(stale)


def check_shell() -> Verdict:
    scripts = [path for path in own_files()
               if path.suffix == ".sh" or (PROJECT / path).read_bytes().startswith(b"#!/bin/")]
    ok, log = capture([TOOLS / "shellcheck", "--shell=dash", *scripts])
    completes, more = capture([TOOLS / "shellcheck", "--shell=bash",
                               "tools/poketrace/completion.bash"])
    return ok and completes, log + more


def check_python() -> Verdict:
    styled, style_log = capture([TOOLS / "flake8", "scripts", "tools", "Documentation"])
    typed, type_log = capture([TOOLS / "mypy", f"--cache-dir={CACHE / 'mypy'}", "scripts/graft.py",
                               "tools/testing/harness"])
    return styled and typed, style_log + type_log


def check_manual(manual: Path) -> Verdict:
    """It builds without a warning, and describes each exported function."""
    with debian_source(DEFAULT_LINUX).in_use() as linux:
        ok, log = capture(["env", f"KDIR={linux}", TOOLS / "sphinx-build", "-q", "-W", "-n",
                           "Documentation", fresh_folder(manual)])
    if not ok:
        return False, log
    page = (manual / "api.html").read_text()
    exported = re.findall(r"^EXPORT_SYMBOL\w*\((\w+)\)", "\n".join(c_sources().values()), re.M)
    missing = [name for name in exported if f'id="c.poketrace.{name}"' not in page]
    return not missing and not log, log + "".join(f"api.rst lacks {name}\n" for name in missing)


def check_engine(kernel: Kernel) -> Verdict:
    """W=1 and sparse. Sparse's remarks on Linux's own headers are not ours to fix."""
    folders = ["kernel/poketrace/", f"arch/{kernel.arch}/poketrace/"]
    with kernel.held():
        configure(kernel)
        ok, log = capture(kernel.make("olddefconfig", "prepare"))
        for folder in folders:
            fresh_folder(kernel.folder / folder)
        if ok:
            ok, log = capture(kernel.make("W=1", "C=1", SPARSE, *folders))
    ours = [line for line in log.splitlines() if ("warning" in line or "error" in line)
            and "poketrace" in line.split(":")[0].removeprefix(str(CACHE))]
    return ok and not ours and " CHECK " in log, "\n".join(ours) or log


def run(options: Options, report: Report) -> None:
    checks: dict[str, Callable[[], Verdict]] = {
        "lint/checkpatch": check_c,
        "lint/layers": check_layers,
        "lint/shellcheck": check_shell,
        "lint/python": check_python,
        "lint/manual": lambda: check_manual(options.out / "manual"),
        "lint/versions": check_versions,
        "lint/mutants": check_mutants,
    }
    for name, check in checks.items():
        if report.needs(name):
            report.add(name, *check())

    def lint_engine(kernel: Kernel) -> None:
        name = f"lint/sparse-{kernel.platform}"
        if not report.needs(name):
            return
        if reason := options.why_missing(kernel.linux):
            report.skip(name, reason)
        else:
            report.add(name, *check_engine(kernel))

    # Builds of their own, so that the real objects keep their flags.
    kernels = [options.kernel(arch, "poketrace", "lint", linux) for arch in options.arches
               for linux in ([options.linux] if options.linux else graft.VERSIONS)]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lint_engine, kernels))
