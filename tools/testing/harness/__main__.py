# SPDX-License-Identifier: GPL-2.0
"""The commands behind the Makefile's targets."""

import argparse
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from graft import GraftError

from . import demo, kvm, release
from .bench import measure
from .cache import say
from .checks import (boot_tests, compare, distro, fuzz, graft_tests, host_tests, lint, model,
                     mutants, object_code, series_steps, suite, tool_tests, upstream)
from .checks.report import Report
from .checks.verdicts import Verdict, Verdicts
from .options import Options, add_kernel_arguments, kernel_options, one_of, path_of
from .steps import StepError, begin, install

Check = Callable[[Options, Report], None]

# Those of the project's own files, which say nothing about a user's tree or config.
BESIDE: list[Check] = [lint.run, fuzz.run_briefly, model.run, graft_tests.run]
AFTER: list[Check] = [object_code.run, boot_tests.run, host_tests.run]
SLOW: list[Check] = [boot_tests.run_slow, series_steps.run, host_tests.run_slow]
TOOL: list[Check] = [tool_tests.run_quick, tool_tests.run_full]
CHECKS: dict[str, list[Check]] = {
    "test": [*BESIDE, suite.run_quick, tool_tests.run_quick, *AFTER],
    "test-full": [*BESIDE, suite.run_full, tool_tests.run_full, *AFTER, compare.run, upstream.run,
                  *SLOW],
    "lint": [lint.run],
    "stress": [suite.run_stress],
    "fuzz": [fuzz.run],
    "mutants": [mutants.run],
    "distro": [distro.run],
}
RESUMABLE = ("test-full", "stress", "mutants", "distro")
ACTIONS: dict[str, Callable[[Options], None]] = {
    "run": demo.run,
    "shell": demo.shell,
    "bench": measure.run,
    "patch": release.write_series,
    "dist": release.write_tarball,
    "setup": lambda _: say("all that the targets need is there"),
}


def tests_project(options: Options) -> bool:
    return not options.tree and not options.config


def groups_for(command: str, options: Options) -> list[str]:
    """What scripts/setup has to provide."""
    if command in ("run", "shell"):
        return options.boot_needs([options.one_kernel().arch])
    boot, build = options.boot_needs(options.arches), options.build_needs(options.arches)
    test = boot + ["lint", "fuzz", "git", "test", "tool"] * tests_project(options)
    return {"test": test, "test-full": test, "setup": [*test, "llvm"], "stress": boot,
            "mutants": boot, "bench": boot, "lint": [*build, "lint"], "distro": [*build, "clang"],
            "fuzz": ["fuzz", "tool"], "patch": ["git", "graft"], "dist": ["python"]}[command]


def run_in_turn(checks: list[Check], options: Options, report: Report) -> bool:
    """Whether it came to the end."""
    try:
        for check in checks:
            check(options, report)
    except (StepError, GraftError) as error:
        # Not kept: it is no test's verdict, and the next run has to try again.
        report.show(Verdict("harness/stopped_early", "failed", str(error)))
        return False
    return True


def run_checks(command: str, options: Options) -> int:
    report = Report(command, options, Verdicts(options) if command in RESUMABLE else None)
    checks = CHECKS[command]
    if not tests_project(options):
        checks = [each for each in checks if each not in (*BESIDE, *AFTER, *SLOW, *TOOL)]
        say("with KDIR or CONFIG, only the kernel is tested, and not the project's own files")
    # These mostly use one core, so they run beside the next check and its kernel builds.
    beside = [each for each in checks if each in BESIDE]
    rest = [each for each in checks if each not in BESIDE]
    with ThreadPoolExecutor(2) as pool:
        lanes = [pool.submit(run_in_turn, lane, options, report) for lane in (beside, rest[:1])]
    if all(lane.result() for lane in lanes):
        run_in_turn(rest[1:], options, report)
    return report.finish()


def run(args: argparse.Namespace) -> int:
    out = path_of(args.out)
    # A series can be made against a tree that is not grafted.
    if args.command == "patch" and args.kdir:
        begin()
        install("git", "graft")
        release.write_series(Options(out=out, linux=args.linux), path_of(args.kdir))
        return 0

    options = replace(kernel_options(args), only=args.only, out=out,
                      resume=one_of("RESUME", args.resume, ("0", "1")) == "1")
    begin()
    install(*groups_for(args.command, options))
    kvm.check(options.arches)
    if args.command in CHECKS:
        return run_checks(args.command, options)
    ACTIONS[args.command](options)
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="harness")
    parser.add_argument("command", choices=[*CHECKS, *ACTIONS])
    add_kernel_arguments(parser)
    for name, default in ("only", ""), ("resume", ""), ("out", "out"):
        parser.add_argument(f"--{name}", default=default)
    args = parser.parse_args()
    try:
        return run(args)
    except (StepError, GraftError, OSError) as error:
        print(f"{args.command}: {error}", file=sys.stderr)
        return 1


sys.exit(main())
