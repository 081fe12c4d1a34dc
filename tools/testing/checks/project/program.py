# SPDX-License-Identifier: GPL-2.0
"""Runs the program on the host."""

import json
import subprocess
from pathlib import Path
from typing import Any

from boot.program import program
from boot.steps import ENVIRONMENT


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
