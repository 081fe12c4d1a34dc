# SPDX-License-Identifier: GPL-2.0
"""Builds the program for the host, and runs it."""

import functools
import json
import subprocess
from pathlib import Path
from typing import Any

from boot.cache import CACHE, locked, scratch
from boot.steps import ENVIRONMENT, JOBS, mirror, output
from release.project import PROJECT


@functools.cache
def build(name: str, target: str, *variables: str, extra: Path | None = None) -> Path:
    """Returns the command's own copy."""
    folder = CACHE / "build" / f"tool-{name}"
    with locked(folder.name):
        kept = ["version.h", target, *([extra.name] if extra else [])]
        mirror(PROJECT / "tools/poketrace", folder, *(f"--exclude=/{each}" for each in kept))
        if extra:
            output(["rsync", "--checksum", extra, folder])
        output(["make", f"-j{JOBS}", target, *variables], folder)
        copy = scratch(name) / target
        output(["cp", folder / target, copy])
    return copy


def program() -> Path:
    return build("host", "poketrace", "CFLAGS=-O2 -g -Werror")


def run(*args: str | Path, status: int = 0,
        feed: bytes = b"") -> "subprocess.CompletedProcess[bytes]":
    result = subprocess.run([program(), *args], input=feed, capture_output=True, env=ENVIRONMENT)
    assert result.returncode == status, (
        f"poketrace {' '.join(map(str, args))} gave {result.returncode}, not {status}:\n"
        f"{(result.stdout[-3000:] + result.stderr).decode(errors='replace')}")
    return result


def text(*args: str | Path, status: int = 0, feed: bytes = b"") -> str:
    """The result, and then the messages. All of it has to be ASCII."""
    result = run(*args, status=status, feed=feed)
    printed = result.stdout + result.stderr
    assert printed.isascii() and printed.replace(b"\n", b"").decode().isprintable(), (
        f"poketrace {args[0]} printed what could control a terminal")
    return printed.decode()


def data(*args: str | Path, status: int = 0, feed: bytes = b"") -> Any:
    return json.loads(run(*args, "--json", status=status, feed=feed).stdout)


def changes(*args: str | Path, status: int = 0, feed: bytes = b"") -> list[dict[str, Any]]:
    return list(data("history", *args, status=status, feed=feed)["changes"])


def seconds(time: int) -> str:
    return f"{time // 10 ** 9}.{time % 10 ** 9:09}"
