# SPDX-License-Identifier: GPL-2.0
"""The Makefile's testing targets: installs what they need, and hands over to pytest."""

import json
import os
import sys
from typing import NoReturn

from boot import kvm
from boot.cache import CACHE, run_folder
from boot.steps import JOBS, begin, install
from boot.streams import STDERR, STDOUT, say
from release.project import Failure

from .run import ARGUMENTS, TESTING, Run, this_run

# What pytest collects for each target, under checks/.
CHECKS = {
    "test": ["test_scripts.py", "project"],
    "test-full": ["test_scripts.py", "project", "beside_stock"],
    "stress": ["test_scripts.py"],
    "lint": ["project/test_lint.py"],
    "fuzz": ["project/test_fuzz.py"],
    "mutants": ["test_mutants.py"],
    "distro": ["test_distro.py"],
}


def setup_groups(run: Run) -> list[str]:
    boot, build = run.boot_needs(run.arches), run.build_needs(run.arches)
    test = boot + ["lint", "fuzz", "git", "test", "tool"] * run.has_own_kernel
    return {"test": test, "test-full": test, "lint": [*build, "lint"], "distro": [*build, "clang"],
            "fuzz": ["fuzz", "tool"]}.get(run.target, boot)


def become_pytest(run: Run) -> NoReturn:
    checks = [name for name in CHECKS[run.target] if name != "project" or run.has_own_kernel]
    if checks != CHECKS[run.target]:
        say("with KDIR or CONFIG, only the kernel is tested, and not the project's own files")
    # pytest's own report goes to a log. KTAP and the builds' progress go through standard
    # error, the only stream that pytest's workers inherit.
    os.dup2(STDOUT, STDERR)
    os.dup2(os.open(run_folder() / "pytest.log", os.O_WRONLY | os.O_CREAT), STDOUT)
    # Debian's Python has Debian's pytest, whichever comes first in PATH.
    os.execv("/usr/bin/python3", [
        "/usr/bin/python3", "-m", "pytest", f"--numprocesses={JOBS}",
        f"--junit-xml={run.result('.xml')}", "-o", f"junit_suite_name=poketrace {run.target}",
        "-o", f"cache_dir={CACHE / 'pytest'}",
        *(str(TESTING / "checks" / name) for name in checks)])


def main() -> int:
    os.environ[ARGUMENTS] = json.dumps(sys.argv[1:])
    try:
        run = this_run()
        begin()
        install("pytest", *setup_groups(run))
        kvm.check(run.arches)
        run.out.mkdir(parents=True, exist_ok=True)
        become_pytest(run)
    except (Failure, OSError) as error:
        print(f"{sys.argv[1]}: {error}", file=sys.stderr)
        return 1


sys.exit(main())
