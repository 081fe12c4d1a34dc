# SPDX-License-Identifier: GPL-2.0
"""Tests of what make's targets give a CI job, and of hosts unlike this one."""

import os
import re
import shutil
import signal
import subprocess
import threading
import time
import xml.etree.ElementTree as xml
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from boot.arch import ARCHES
from boot.cache import scratch
from boot.debian import host_mirror
from boot.source import Source
from boot.steps import ENVIRONMENT, capture, output, step
from release.project import PROJECT, Failure
from release.versions import NEWEST, OLDEST

from ...harness.selection import named, on_x86, slow
from .booting import PATIENCE, await_text, console_of, started
from .trees import pristine_excerpt, unpacked_tarball

pytestmark = named("host/{test}")


def path_without(pattern: str) -> str:
    """Sets PATH to a folder of all programs but those whose names match."""
    folder = scratch("bin")
    for path in [*Path("/usr/bin").iterdir(), *Path("/usr/sbin").iterdir()]:
        if not re.match(pattern, path.name) and not (folder / path.name).is_symlink():
            (folder / path.name).symlink_to(path)
    return f"PATH={folder}"


def test_variables():
    for target, variable in [("run", "ENGINE=stock"), ("run", "T=x"), ("test", "M=x"),
                             ("test", "RESUME=1"), ("bench", "VARIANT=debug"), ("bench", "KVM=1"),
                             ("mutants", "KDIR=x"), ("dist", "KDIR=x"), ("graft", "CONFIG=x")]:
        ok, log = capture(["make", "--dry-run", target, variable])
        assert not ok and f"cannot honour {variable.split('=')[0]};" in log, log
    output(["env", "ARCH=x86_64", "make", "dist", "ENGINE=poketrace", "T=", f"OUT={scratch('o')}"])
    for target in "run", "shell", "test", "bench":
        ok, log = capture(["make", target, f"KDIR={pristine_excerpt()}"])
        assert not ok and "is not grafted" in log, log


def test_other_distribution():
    """It has no dpkg, no QEMU, no linter and no cross compiler."""
    host = ["env", path_without("dpkg|apt|qemu|shellcheck|sparse|clang|powerpc64le|flex"), "make"]
    tree, out = f"KDIR={pristine_excerpt()}", f"OUT={scratch('out')}"
    for target in ["patch", tree, out], ["graft", tree], ["ungraft", tree], ["dist", out]:
        output([*host, *target])
    for target, missing in ((["run"], "flex qemu-system-x86_64"),
                            (["run", "ARCH=powerpc"], "flex qemu-system-ppc64"),
                            (["lint"], "flex shellcheck sparse")):
        ok, log = capture([*host, *target])
        assert not ok and re.findall(r"^\t(\S+)", log, re.M) == missing.split(), log


class StaleSource(Source):
    folder = Path("stale-source")
    updates = 0

    def is_current(self) -> bool:
        current = self.updates > 0
        # Long enough for every user to find it stale.
        time.sleep(0.2)
        return current

    def update(self) -> None:
        self.updates += 1


def test_shared_source():
    """Builds that start together on a stale tree update it once, and then run together."""
    users = 8
    source, all_inside = StaleSource(), threading.Barrier(users, timeout=30)

    def use(_: int) -> None:
        with source.in_use(), suppress(threading.BrokenBarrierError):
            all_inside.wait()

    with ThreadPoolExecutor(users) as pool:
        list(pool.map(use, range(users)))
    assert not all_inside.broken, "one user of the tree waited for another to finish"
    assert source.updates == 1, f"the tree was updated {source.updates} times"


def add_test(project: Path, name: str, text: str) -> None:
    (project / f"tools/testing/tests/{name}.sh").write_text(f"# arch: x86\n{text}\n")


@on_x86
def test_reports():
    project = unpacked_tarball()
    add_test(project, "engine/mine_good", "true")
    add_test(project, "engine/mine_skipped", "# needs: NO_SUCH_OPTION")
    add_test(project, "engine/mine_bad", r"printf '<a> & \033\377\n'; false")
    ok, log = capture(["make", "test", "T=/mine_", "OUT=re sults"], project)
    assert not ok and "1 passed, 1 failed, 1 skipped" in log, log

    out = project / "re sults"
    ktap = (out / "test.ktap").read_text()
    assert (re.search(r"\AKTAP version 1\n.*^not ok \d x86/base/engine/mine_bad$.*^1\.\.3\n\Z",
                      ktap, re.M | re.S)), ktap
    suite = xml.parse(out / "test.xml").getroot()[0]
    counts = [suite.get(name) for name in ("tests", "failures", "skipped")]
    assert counts == ["3", "1", "1"], f"JUnit counts {counts}"
    assert "<a> & " in suite.findtext(
        "testcase[@classname='x86/base/engine'][@name='mine_bad']/failure", "")
    console = out / "test-logs/x86/base/engine/mine_bad/console.log"
    assert b"job 0 ended with 1" in console.read_bytes()


@on_x86
def test_failed_build():
    project = unpacked_tarball()
    (project / "tools/testing/programs/Makefile").write_text("$(error it is broken)\n")
    ok, log = capture(["make", "test", "ARCH=x86", "T=/engine/"], project)
    assert not ok and re.search(r"it is broken.*\nnot ok 1 harness/stopped_early\n.*"
                                r"\n0 passed, 1 failed, 0 skipped\n", log, re.S), log
    ok, log = capture(["make", "test", "T=nothing has this name"], project)
    assert not ok and "no test matches" in log, log


def test_early_error():
    """A failed step shows a compiler's error, however much the build printed after it."""
    with pytest.raises(Failure, match=r"\n100\n.*\na.c:1:2: error: mine$"):
        step("failing", ["sh", "-c", "echo 'a.c:1:2: error: mine'; seq 100; false"])


@on_x86
def test_resume():
    project = unpacked_tarball()
    add_test(project, "stress/mine_1", f"# {project}\nfalse")
    add_test(project, "stress/mine_2", "sleep 2")
    make = ["make", "stress", "T=/mine_"]
    with started("env", "-C", project, *make, stderr=subprocess.STDOUT) as first:
        try:
            await_text(console_of(first.stdout), "not ok 1 .*mine_1\n", PATIENCE)
        finally:
            os.killpg(first.pid, signal.SIGINT)

    def kept(*variables: str) -> list[str]:
        _, log = capture([*make, *variables], project)
        assert "1 passed, 1 failed" in log, log
        return re.findall(r"(mine_\d) # kept", log)

    assert kept("RESUME=1") == ["mine_1"], "it did not go on from where it stopped"
    add_test(project, "stress/mine_2", "true")
    assert kept("RESUME=1") == [], "verdicts outlived their build"


def host_whose_apt_says(words: str) -> list[str]:
    """A command's prefix. Its cache is empty, and each fetch fails with these words."""
    if Path(f"/usr/src/linux-source-{NEWEST}.tar.xz").exists():
        pytest.skip(f"this host has linux-source-{NEWEST} installed")
    fetcher = scratch("bin") / "mmdebstrap"
    fetcher.write_text(f"#!/bin/sh\necho '{words}'\nexit 1\n")
    fetcher.chmod(0o755)
    return ["env", f"PATH={fetcher.parent}:{ENVIRONMENT['PATH']}",
            f"POKETRACE_CACHE={scratch('cache')}"]


def test_withdrawn_source():
    """Without the newest source, make test falls back on the oldest. Without a network it fails."""
    names = [f"x86/{NEWEST}/base/engine/one_ops", f"powerpc/{NEWEST}/base/tool/witness",
             f"lint/sparse-x86/{NEWEST}", "release/graft_onto_neighbour"]
    make = ["make", "test", f"T=lint/versions,{','.join(names)}", f"OUT={scratch('out')}"]
    host = host_whose_apt_says(f"E: Unable to locate package linux-source-{NEWEST}")
    log = output([*host, *make])
    skipped = re.findall(r"^ok \d+ (\S+) # SKIP Debian no longer serves", log, re.M)
    assert sorted(skipped) == sorted(names) and "1 passed, 0 failed, 4 skipped" in log, log

    names_run = output([*host, "PYTEST_ADDOPTS=--collect-only", "make", "test",
                        f"OUT={scratch('out')}"]).split()
    # This test is not in the short set.
    assert {f"{arch}/{tag}base/engine/pids" for arch in ARCHES for tag in ("", f"{NEWEST}/")
            } <= set(names_run), f"some do not run on {OLDEST}, or do not count as skipped"

    ok, log = capture([*host, *make, f"LINUX={NEWEST}", f"T={names[2]}"])
    assert not ok and "Debian no longer serves" in log, f"LINUX={NEWEST} did not fail:\n{log}"
    ok, log = capture([*host_whose_apt_says("E: Failed to fetch InRelease  Connection failed"),
                       *make])
    assert not ok and "Connection failed" in log and "SKIP" not in log, log


@slow
def test_private_compiler():
    """A user without privileges, a cache or a cross compiler boots powerpc."""
    home = Path(output(["mktemp", "-d"]).strip())
    try:
        shutil.copytree(unpacked_tarball(), home / "poketrace")
        programs = Path(path_without("powerpc64le|sudo").removeprefix("PATH="))
        shutil.copytree(programs, home / "bin", symlinks=True)
        user = []
        if os.geteuid() == 0:
            output(["chown", "-hR", "nobody", home])
            user = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
        log = output([*user, "env", f"PATH={home}/bin", f"HOME={home}",
                      f"POKETRACE_CACHE={home}/cache", home / "poketrace/scripts/boot",
                      "--arch=powerpc", "--", "sh", "-c",
                      "cat /proc/version /sys/kernel/tracing/poketrace_state"], home)
        assert "fetching the powerpc-compiler root" in log and "\nsites: " in log, log
    finally:
        shutil.rmtree(home)


@slow
def test_debian_13():
    """make test passes from nothing, in a root that has only apt and make."""
    hooks = [f"copy-in {unpacked_tarball()} /",
             'chroot "$1" env -u POKETRACE_CACHE HOME=/root make -C /poketrace test']
    step("testing in Debian 13",
         ["mmdebstrap", "--variant=apt", "--include=make,ca-certificates",
          *(f"--customize-hook={hook}" for hook in hooks), "trixie", "/dev/null", *host_mirror()],
         PROJECT)
