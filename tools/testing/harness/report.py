# SPDX-License-Identifier: GPL-2.0
"""Verdicts, as KTAP."""

import threading

from .steps import say, tail


class Report:
    def __init__(self) -> None:
        self.passed = self.failed = self.skipped = 0
        self.lock = threading.Lock()
        print("KTAP version 1", flush=True)

    @property
    def total(self) -> int:
        return self.passed + self.failed + self.skipped

    def add(self, name: str, passed: bool, log: str = "") -> None:
        with self.lock:
            self.passed += passed
            self.failed += not passed
            if not passed:
                say(tail(log, 60))
            print(f"{'ok' if passed else 'not ok'} {self.total} {name}", flush=True)

    def skip(self, name: str, reason: str) -> None:
        with self.lock:
            self.skipped += 1
            print(f"ok {self.total} {name} # SKIP {reason}", flush=True)

    def finish(self) -> int:
        print(f"1..{self.total}")
        if not self.total:
            say("no test matches")
        print(f"{self.passed} passed, {self.failed} failed, {self.skipped} skipped")
        return int(self.failed > 0 or not self.total)
