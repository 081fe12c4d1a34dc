# SPDX-License-Identifier: GPL-2.0
"""libFuzzer on the filter parser's own source file."""

import os
from pathlib import Path

from ..cache import CACHE, PROJECT, TESTING, run_folder, say, scratch
from ..options import Options
from ..steps import capture, step, tail
from .report import Report


def fuzz(corpus: Path, *limits: str) -> tuple[bool, str]:
    folder = scratch("fuzzer")
    corpus.mkdir(parents=True, exist_ok=True)
    step("building the fuzzer",
         ["clang", "-g", "-O1", "-Wall", "-Werror", "-funsigned-char",
          "-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all",
          f"-I{TESTING / 'fuzz'}", f"-I{PROJECT / 'kernel/poketrace/tracefs'}",
          "-o", folder / "fuzz_words", TESTING / "fuzz/fuzz_words.c",
          PROJECT / "kernel/poketrace/tracefs/words.c"])
    # Clang 14's sanitizers can fail to start when mappings are randomised widely.
    fixed = ["setarch", "-R"] if capture(["setarch", "-R", "true"])[0] else []
    return capture([*fixed, folder / "fuzz_words", "-max_len=2048", "-len_control=0",
                    "-detect_leaks=0", *limits, corpus], cwd=run_folder())


def run_briefly(options: Options, report: Report) -> None:
    if report.needs("fuzz/words"):
        report.add("fuzz/words", *fuzz(scratch("corpus"), "-seed=1", "-runs=20000"))


def run(options: Options, report: Report) -> None:
    seconds = os.environ.get("FUZZ_SECONDS") or "60"
    ok, log = fuzz(CACHE / "fuzz/corpus", f"-max_total_time={seconds}")
    say(tail(log, 2))
    report.add("fuzz/words", ok, log)
