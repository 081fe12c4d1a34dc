# SPDX-License-Identifier: GPL-2.0
"""The long targets' verdicts, each kept with the build that it was reached on."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

from ..arch import ARCHES
from ..cache import CACHE, fingerprint
from ..compiler import compiler
from ..options import USES_KVM, Options
from ..release import distributed_files
from ..source import debian_source
from ..steps import capture


class Verdict(NamedTuple):
    name: str
    result: str
    # A failure's log, or the reason for a skip.
    text: str = ""
    logs: str = ""


class Verdicts:
    def __init__(self, options: Options) -> None:
        self.build = fingerprint(
            [(name, path.read_bytes()) for name, path in distributed_files().items()],
            (options.tree or debian_source()).identity(),
            options.config and options.config.values, USES_KVM)
        # Apart from the build, so that a run on one architecture counts towards one on both.
        self.tools = {arch: fingerprint(compiler(arch).version,
                                        capture(["env", ARCHES[arch].qemu.split()[0], "-version"]))
                      for arch in options.arches}

    def key(self, name: str) -> str:
        return f"{self.build} {self.tools.get(name.split('/')[0], '')} {name}"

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
