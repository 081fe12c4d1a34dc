# SPDX-License-Identifier: GPL-2.0
"""The commands behind the Makefile's targets."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from graft import GraftError

from . import (bench, compare, demo, distro, fuzz, lint, model, mutants, release, suite,
               upstream)
from .kernel import ARCHES, ENGINES, VARIANTS
from .options import Options
from .report import Report
from .steps import StepError, lock_cache

Check = Callable[[Options, Report], None]

CHECKS: dict[str, list[Check]] = {
    "test": [lint.run, fuzz.run_briefly, model.run, suite.run_quick, release.run_tests],
    "test-full": [lint.run, fuzz.run_briefly, model.run, suite.run_full, release.run_tests,
                  compare.run, upstream.run],
    "lint": [lint.run],
    "stress": [suite.run_stress],
    "fuzz": [fuzz.run],
    "mutants": [mutants.run],
    "distro": [distro.run],
}
ACTIONS: dict[str, Callable[[Options], None]] = {
    "run": demo.run,
    "shell": demo.shell,
    "bench": bench.run,
    "patch": release.write_series,
    "dist": release.write_tarball,
}


def one_of(variable: str, value: str, allowed: tuple[str, ...]) -> str:
    if value and value not in allowed:
        raise StepError(f"{variable}={value} is unknown; choose from {', '.join(allowed)}")
    return value


def main() -> int:
    parser = argparse.ArgumentParser(prog="harness")
    parser.add_argument("command", choices=[*CHECKS, *ACTIONS])
    for name in "arch", "engine", "variant", "only", "out":
        parser.add_argument(f"--{name}", default="")
    args = parser.parse_args()
    arch = {"x86_64": "x86", "ppc64le": "powerpc"}.get(args.arch, args.arch)

    try:
        options = Options(one_of("ARCH", arch, tuple(ARCHES)),
                          one_of("ENGINE", args.engine, ENGINES) or "poketrace",
                          one_of("VARIANT", args.variant, VARIANTS),
                          args.only, Path(args.out or "out").resolve())
        with lock_cache():
            if args.command in ACTIONS:
                ACTIONS[args.command](options)
                return 0
            report = Report()
            for check in CHECKS[args.command]:
                check(options, report)
            return report.finish()
    except (StepError, GraftError) as error:
        print(f"{args.command}: {error}", file=sys.stderr)
        return 1


sys.exit(main())
