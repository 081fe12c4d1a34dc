# SPDX-License-Identifier: GPL-2.0
"""Verdicts: printed as KTAP, and left in OUT as KTAP and JUnit XML with the failures' logs."""

import re
import shutil
import threading
import time
import xml.etree.ElementTree as xml
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..cache import say
from ..options import Options
from ..source import Withdrawn
from ..steps import StepError, tail
from .verdicts import Verdict, Verdicts

NOT_IN_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


class CannotTest(Exception):
    """Something that a test needs is not here."""


def expect(condition: object, message: str) -> None:
    if not condition:
        raise StepError(message)


class Report:
    def __init__(self, target: str, options: Options, kept: Verdicts | None = None) -> None:
        self.options, self.kept = options, kept
        self.counts: Counter[str] = Counter()
        self.lock = threading.Lock()
        self.started = time.monotonic()
        self.suite = xml.Element("testsuite", name=f"poketrace {target}")
        self.ktap, self.junit = (options.out / f"{target}.{kind}" for kind in ("ktap", "xml"))
        self.logs = options.out / f"{target}-logs"

        options.out.mkdir(parents=True, exist_ok=True)
        shutil.rmtree(self.logs, ignore_errors=True)
        self.ktap.write_text("")
        self.write_junit()
        self.print("KTAP version 1")
        if kept:
            self.print(f"# build {kept.build}")

    def print(self, text: str) -> None:
        print(text, flush=True)
        with open(self.ktap, "a", encoding="utf-8", errors="replace") as file:
            print(text, file=file)

    def write_junit(self) -> None:
        self.suite.attrib |= {"tests": str(self.counts.total()),
                              "failures": str(self.counts["failed"]),
                              "skipped": str(self.counts["skipped"]),
                              "time": f"{time.monotonic() - self.started:.0f}"}
        xml.ElementTree(self.suite).write(self.junit, "utf-8", xml_declaration=True)

    def needs(self, name: str) -> bool:
        """Ask this last, just before a test would run: it may report a kept verdict."""
        if not self.options.wants(name):
            return False
        verdict = self.kept.find(name) if self.kept and self.options.resume else None
        if verdict:
            self.show(verdict, " # kept from an earlier run")
        return not verdict

    def show(self, verdict: Verdict, remark: str = "") -> None:
        name, result, text, logs = verdict
        with self.lock:
            self.counts[result] += 1
            folder, _, title = NOT_IN_XML.sub("?", name).rpartition("/")
            case = xml.SubElement(self.suite, "testcase", classname=folder, name=title)
            if result == "failed":
                if logs and Path(logs).exists():
                    shutil.copytree(logs, self.logs / name, dirs_exist_ok=True)
                    text += f"\nlogs: {self.logs / name}"
                xml.SubElement(case, "failure").text = NOT_IN_XML.sub("?", text)
                self.print("\n".join(f"# {line}" for line in tail(text, 60).splitlines() or [""]))
            elif result == "skipped":
                xml.SubElement(case, "skipped", message=NOT_IN_XML.sub("?", text))
                remark = f" # SKIP {text}"
            self.print(f"{'not ok' if result == 'failed' else 'ok'} {self.counts.total()} "
                       f"{name}{remark}")
            self.write_junit()

    def reach(self, verdict: Verdict) -> None:
        if self.kept:
            self.kept.keep(verdict)
        self.show(verdict)

    def add(self, name: str, passed: bool, log: str = "", logs: Path | None = None) -> None:
        self.reach(Verdict(name, "passed") if passed else
                   Verdict(name, "failed", tail(log, 200), str(logs or "")))

    def skip(self, name: str, reason: str) -> None:
        self.reach(Verdict(name, "skipped", reason))

    def run_tests(self, folder: str, tests: Iterable[Callable[[], None]], at_once: int = 1) -> None:
        """Each is a function test_NAME(), which raises StepError to fail."""
        def run(test: Callable[[], None]) -> None:
            name = f"{folder}/{test.__name__.removeprefix('test_')}"
            if self.needs(name):
                try:
                    test()
                    self.add(name, True)
                except (CannotTest, Withdrawn) as reason:
                    self.skip(name, str(reason))
                except StepError as error:
                    self.add(name, False, str(error))

        with ThreadPoolExecutor(at_once) as pool:
            list(pool.map(run, tests))

    def finish(self) -> int:
        self.print(f"1..{self.counts.total()}")
        if not self.counts:
            say("no test matches")
        say(f"the results are in {self.ktap} and {self.junit}")
        print(", ".join(f"{self.counts[each]} {each}" for each in ("passed", "failed", "skipped")))
        return int(self.counts["failed"] > 0 or not self.counts)
