# SPDX-License-Identifier: GPL-2.0
"""The long targets' verdicts, each kept with the build that it was reached on."""

import functools
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

import graft

from ..arch import ARCHES
from ..cache import CACHE, fingerprint
from ..options import USES_KVM, Options
from ..release import distributed_files
from ..source import DEFAULT_LINUX, debian_source
from ..steps import capture


class Verdict(NamedTuple):
    name: str
    result: str
    # A failure's log, or the reason for a skip.
    text: str = ""
    logs: str = ""


@functools.cache
def surroundings(options: Options, arch: str, linux: str) -> str:
    """Apart from the build, so that a run on one platform counts towards one on several."""
    kernel = options.kernel(arch, linux=linux)
    return fingerprint(kernel.source.identity(), kernel.tools.version,
                       capture(["env", ARCHES[arch].qemu.split()[0], "-version"]))


class Verdicts:
    def __init__(self, options: Options) -> None:
        self.options = options
        self.build = fingerprint(
            [(name, path.read_bytes()) for name, path in distributed_files().items()],
            (options.tree or debian_source(DEFAULT_LINUX)).identity(),
            options.config and options.config.values, USES_KVM)

    def key(self, name: str) -> str:
        arch, second = name.split("/")[:2]
        linux = second if second in graft.VERSIONS else DEFAULT_LINUX
        tools = surroundings(self.options, arch, linux) if arch in ARCHES else ""
        return f"{self.build} {tools} {name}"

    @contextmanager
    def database(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(CACHE / "verdicts.db", timeout=60)) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS verdicts"
                             " (key PRIMARY KEY, name, result, text, logs)")
            yield database

    def keep(self, verdict: Verdict) -> None:
        with self.database() as database:
            database.execute("REPLACE INTO verdicts VALUES (?, ?, ?, ?, ?)",
                             (self.key(verdict.name), *verdict))

    def find(self, name: str) -> Verdict | None:
        with self.database() as database:
            row = database.execute("SELECT name, result, text, logs FROM verdicts WHERE key = ?",
                                   (self.key(name),)).fetchone()
        return Verdict(*row) if row else None
