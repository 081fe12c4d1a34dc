# SPDX-License-Identifier: GPL-2.0
"""This copy of the project: where it is, its files and its version."""

import functools
import os
import shutil
import subprocess
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
# A tarball and an installation have no git history to ask for the version.
VERSION_FILE = ".version"
PRODUCT = ("CHANGELOG.md", "COPYING", "Documentation", "Kconfig", "Makefile", "README.md", "arch",
           "include", "kernel", "patches", "scripts", "tools/boot", "tools/poketrace",
           "tools/release")
WITH_TESTS = (*PRODUCT, ".ci", ".gitignore", "setup.cfg", "tools/testing")


class Failure(Exception):
    """A command cannot go on. The message tells the user why."""


def path_of(text: str) -> Path:
    """Expands a tilde, which a shell leaves alone in NAME=~/folder and in --name=~/folder."""
    return Path(os.path.expanduser(text)).resolve()


def git(folder: Path, *args: str | Path, isolated: bool = False) -> str:
    """With @isolated, the user's settings do not count. That is for repositories of our own."""
    settings = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1"} if isolated else {}
    identity = ["-c", "user.name=poketrace", "-c", "user.email=poketrace@invalid"] * isolated
    result = subprocess.run(["git", "--no-optional-locks", *identity, *args], cwd=folder,
                            env=os.environ | settings, stdin=subprocess.DEVNULL,
                            capture_output=True)
    if result.returncode:
        raise Failure(f"git {args[0]} failed in {folder}:\n"
                      f"{(result.stdout + result.stderr).decode(errors='replace').rstrip()}")
    return os.fsdecode(result.stdout)


def files_of(tops: tuple[str, ...]) -> dict[str, Path]:
    paths = (path for name in tops
             for path in (PROJECT / name, *sorted((PROJECT / name).rglob("*"))))
    return {str(path.relative_to(PROJECT)): path for path in paths
            if path.is_file() and "__pycache__" not in path.parts}


@functools.cache
def version() -> str:
    """The last commit's date and hash, such as 2025.01.31-1a2b3c4."""
    if (PROJECT / VERSION_FILE).exists():
        return (PROJECT / VERSION_FILE).read_text().strip()
    if not (PROJECT / ".git").exists() or not shutil.which("git"):
        return "unknown"
    try:
        commit = git(PROJECT, "log", "-1", "--no-show-signature", "--date=format:%Y.%m.%d",
                     "--format=%cd-%h").strip()
        return commit + "-dirty" * bool(git(PROJECT, "status", "--porcelain", *WITH_TESTS))
    except Failure:
        # git does not read another user's checkout, and that is no reason not to boot.
        return "unknown"
