# SPDX-License-Identifier: GPL-2.0
"""A pytest plugin that keeps the long targets' verdicts in pytest's cache, for RESUME=1."""

import functools
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from boot.arch import ARCHES
from boot.cache import fingerprint
from boot.options import USES_KVM
from boot.source import debian_source, is_withdrawn
from boot.steps import capture
from release.project import WITH_TESTS, Failure, files_of
from release.versions import DEFAULT_LINUX, VERSIONS

from .guest import GuestFailure
from .report import STOPPED_EARLY, text_of
from .selection import RUN, title

KEEPS = RUN.target in ("test-full", "stress", "mutants", "distro")
BUILD = KEEPS and fingerprint(
    [(name, path.read_bytes()) for name, path in files_of(WITH_TESTS).items()],
    (RUN.tree or debian_source(DEFAULT_LINUX)).identity(), RUN.config and RUN.config.values,
    USES_KVM)


@functools.cache
def surroundings(arch: str, linux: str) -> str:
    """Apart from the build, so that a run on one platform counts towards one on several."""
    if arch not in ARCHES or (not RUN.tree and is_withdrawn(linux)):
        return "none"
    kernel = RUN.kernel(arch, linux=linux)
    return fingerprint(kernel.source.identity(), kernel.tools.version,
                       capture(["env", ARCHES[arch].emulator, "-version"]))


def key(name: str) -> str:
    arch, tag = name.split("/")[:2]
    linux = next((linux for linux, version in VERSIONS.items() if version.tag == tag),
                 next(linux for linux, version in VERSIONS.items() if not version.tag))
    return f"verdicts/{BUILD}/{surroundings(arch, linux)}/{name}"


def kept(item: pytest.Item) -> Any:
    assert item.config.cache
    return RUN.resume and item.config.cache.get(key(title(item)), None)


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem: pytest.Item) -> bool | None:
    """Repeats a kept verdict in place of the test."""
    if not (verdict := kept(pyfuncitem)):
        return None
    outcome, text, logs = verdict
    if outcome == "skipped":
        pytest.skip(text)
    if outcome == "failed":
        raise GuestFailure(text, Path(logs)) if logs else Failure(text)
    return True


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item,
                              call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
    report = (yield).get_result()
    # A build that failed is no test's verdict, and the next run has to try again.
    if not KEEPS or call.when != "call" or report.title == STOPPED_EARLY:
        return
    assert item.config.cache
    error = call.excinfo.value if call.excinfo else None
    if kept(item):
        report.remark = " # kept from an earlier run"
    elif isinstance(error, GuestFailure):
        item.config.cache.set(key(report.title), [report.outcome, str(error), str(error.logs)])
    else:
        item.config.cache.set(key(report.title), [report.outcome, text_of(report), ""])


def pytest_sessionstart(session: pytest.Session) -> None:
    if KEEPS and (ktap := session.config.pluginmanager.get_plugin("ktap")):
        ktap.print(f"# build {BUILD}")
