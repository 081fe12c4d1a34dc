# SPDX-License-Identifier: GPL-2.0
"""A pytest plugin that prints KTAP, and leaves that and the failures' logs in OUT.

pytest writes the JUnit XML. The first hooks run in its workers, and Ktap in its main process.
"""

import shutil
import signal
import sys
from collections import Counter
from collections.abc import Generator
from typing import Any

import pytest
from _pytest.junitxml import xml_key

from boot.source import Withdrawn
from boot.steps import tail
from boot.streams import STDERR, say, send_messages_to, tell
from release.project import Failure

from .guest import BuildFailure, GuestFailure
from .selection import RUN, title

STOPPED_EARLY = "harness/stopped_early"


def text_of(report: pytest.TestReport) -> str:
    """A failure's log, or the reason for a skip."""
    if isinstance(report.longrepr, tuple):
        return report.longrepr[2].removeprefix("Skipped: ")
    return str(report.longrepr or "")


@pytest.hookimpl(hookwrapper=True, trylast=True)
def pytest_runtest_makereport(item: pytest.Item,
                              call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
    report = (yield).get_result()
    error = call.excinfo.value if call.excinfo else None
    report.title = STOPPED_EARLY if isinstance(error, BuildFailure) else title(item)
    # Whoever asks for that version by LINUX gets an error.
    if isinstance(error, Withdrawn) and error.linux != RUN.linux:
        report.outcome, report.longrepr = "skipped", (str(item.path), 0, str(error))
    elif isinstance(error, Failure):
        report.longrepr = tail(str(error), 200)
    if isinstance(error, GuestFailure) and error.logs.exists():
        copy = shutil.copytree(error.logs, RUN.result("-logs") / report.title, dirs_exist_ok=True)
        report.longrepr += f"\nlogs: {copy}"


class Ktap:
    def __init__(self, config: pytest.Config) -> None:
        self.junit = config.stash[xml_key]
        self.counts: Counter[str] = Counter()
        shutil.rmtree(RUN.result("-logs"), ignore_errors=True)
        self.file = open(RUN.result(".ktap"), "w", 1, encoding="utf-8", errors="replace")
        self.print("KTAP version 1")

    def print(self, text: str) -> None:
        tell(text)
        print(text, file=self.file)

    def show(self, name: str, outcome: str, text: str, remark: str = "") -> None:
        self.counts[outcome] += 1
        if outcome == "failed":
            self.print("\n".join(f"# {line}" for line in tail(text, 60).splitlines() or [""]))
        self.print(f"{'not ' * (outcome == 'failed')}ok {self.counts.total()} {name}"
                   f"{f' # SKIP {text}' if outcome == 'skipped' else remark}")
        if name == STOPPED_EARLY:
            pytest.exit(name)

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" or not report.passed:
            name = getattr(report, "title", report.nodeid)
            for attribute, value in zip(("classname", "name"), name.rpartition("/")[::2]):
                self.junit.node_reporter(report).add_attribute(attribute, value)
            # This writes the file, so that a run which is killed leaves one too.
            self.junit.pytest_sessionfinish()
            self.show(name, report.outcome, text_of(report), getattr(report, "remark", ""))

    @pytest.hookimpl(trylast=True)
    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.show(STOPPED_EARLY, "failed", str(report.longrepr))

    def pytest_internalerror(self, excrepr: object) -> None:
        say(str(excrepr))

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """Only with --collect-only does the main process collect."""
        tell("\n".join(map(title, session.items)))

    def pytest_sessionfinish(self, exitstatus: int) -> None:
        self.print(f"1..{self.counts.total()}")
        if exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
            say("no test matches")
        say(f"the results are in {RUN.result('.ktap')} and {RUN.result('.xml')}")
        tell(", ".join(f"{self.counts[each]} {each}" for each in ("passed", "failed", "skipped")))


@pytest.hookimpl(trylast=True)
def pytest_configure(config: pytest.Config) -> None:
    send_messages_to(STDERR)
    # Whoever waits for one of our locks is told this.
    sys.argv = ["make", RUN.target]
    # End at once. Builds and guests are tied to their process, and the results are on disk.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Ktap(config), "ktap")
