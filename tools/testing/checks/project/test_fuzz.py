# SPDX-License-Identifier: GPL-2.0
"""libFuzzer on the filter parser, the readers of recordings and of calls, and the ring decoder."""

import os
import shutil
import struct
from pathlib import Path

import pytest

from boot import program
from boot.cache import CACHE, run_folder, scratch
from boot.steps import capture, output, step, tail
from boot.streams import say
from release.project import PROJECT

from ...harness.run import TESTING
from ...harness.selection import RUN, named, only_if
from .call_file import BASE, BLOCK, HEADER, Calls

SANITIZERS = ["-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all"]
RECORDINGS = CACHE / "fuzz/recordings"


def run_fuzzer(fuzzer: Path, corpus: Path, *arguments: str) -> str:
    corpus.mkdir(parents=True, exist_ok=True)
    # Clang 14's sanitizers can fail to start when mappings are randomised widely.
    fixed = ["setarch", "-R"] if capture(["setarch", "-R", "true"])[0] else []
    return output([*fixed, fuzzer, "-len_control=0", *arguments, corpus], cwd=run_folder())


def fuzz_words(corpus: Path, *limits: str) -> str:
    fuzzer = scratch("fuzzer") / "fuzz_words"
    step("building the fuzzer",
         ["clang", "-g", "-O1", "-Wall", "-Werror", "-funsigned-char", *SANITIZERS,
          f"-I{TESTING / 'fuzz'}", f"-I{PROJECT / 'kernel/poketrace/tracefs'}",
          "-o", fuzzer, TESTING / "fuzz/fuzz_words.c",
          PROJECT / "kernel/poketrace/tracefs/words.c"])
    return run_fuzzer(fuzzer, corpus, "-max_len=2048", "-detect_leaks=0", *limits)


def with_program(name: str) -> Path:
    return program.build("fuzz", f"with-{name}", "CC=clang",
                         f"CFLAGS=-g -O1 -Werror {' '.join(SANITIZERS)}",
                         "CPPFLAGS=-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION",
                         extra=TESTING / f"fuzz/{name}.c")


def fuzz_ring(corpus: Path, *limits: str) -> str:
    return run_fuzzer(with_program("fuzz_ring"), corpus, "-max_len=4096", *limits)


def smallest_recording() -> bytes:
    """A pipe with one event, whose sample ids have a task and a time, and one text poke."""
    attr = struct.pack("<4xI16xQ8xQ16x", 64, 6, 1 << 18 | 1 << 33)
    poke = struct.pack("<QHH12sQQ", 0xffffffff81000000, 5, 5, b"\x0f\x1f\x44\0\0\xe8", 1, 1)
    return b"PERFILE2" + struct.pack("<Q", 16) + b"".join(
        struct.pack("<I2xH", kind, 8 + len(body)) + body for kind, body in ((64, attr), (20, poke)))


def fuzz_recordings(corpus: Path, *limits: str) -> str:
    fuzzer = with_program("fuzz_recording")
    corpus.mkdir(parents=True, exist_ok=True)
    (corpus / "smallest").write_bytes(smallest_recording())
    return run_fuzzer(fuzzer, corpus, "-max_len=65536", "-timeout=60", "-close_fd_mask=3",
                      "-detect_leaks=0", *limits)


def fuzz_calls(corpus: Path, *limits: str) -> str:
    calls = Calls().enter("sys_one").leaf("two", value=-22).leaf("irq", level=2).switch(2)
    of_a_dump = (f"whole_since: 1006 trigger {{ kind: CRASH pid: 1 }} places {{ address: {BASE} }} "
                 f"tasks {{ pid: 1 name: 'one' is_blocked: true open_calls: [{BASE}, {BASE}] }}")
    seed = calls.switch(1).leave(value=-22).save(since=1005, more=of_a_dump).read_bytes()
    corpus.mkdir(parents=True, exist_ok=True)
    # The fuzzer's build takes zero for every checksum.
    end = HEADER + BLOCK
    (corpus / "smallest").write_bytes(seed[:HEADER - 8] + bytes(8) + seed[HEADER:end] + bytes(8) +
                                      seed[end + 8:])
    return run_fuzzer(with_program("fuzz_calls"), corpus, "-max_len=16384", "-timeout=60",
                      "-close_fd_mask=3", "-detect_leaks=0", *limits)


def fuzz_recordings_briefly(folder: Path) -> str:
    """From a guest's recordings, which make fuzz then starts from too."""
    corpus = scratch("corpus")
    RECORDINGS.mkdir(parents=True, exist_ok=True)
    for name in "story/data", "short/data", "compressed/data", "pipe":
        for target in corpus, RECORDINGS:
            shutil.copyfile(folder / name, target / name.removesuffix("/data"))
    return fuzz_recordings(corpus, "-seed=1", "-runs=3000")


@only_if(RUN.target != "fuzz")
@named("fuzz/words")
def test_briefly():
    fuzz_words(scratch("corpus"), "-seed=1", "-runs=20000")


@only_if(RUN.target != "fuzz")
@named("fuzz/ring")
def test_ring_briefly():
    fuzz_ring(scratch("corpus"), "-seed=1", "-runs=300000")


@only_if(RUN.target != "fuzz")
@named("fuzz/calls")
def test_calls_briefly():
    fuzz_calls(scratch("corpus"), "-seed=1", "-runs=10000")


@only_if(RUN.target == "fuzz")
@named("fuzz/{name}")
@pytest.mark.parametrize("name, fuzz, corpus", [("words", fuzz_words, CACHE / "fuzz/corpus"),
                                                ("ring", fuzz_ring, CACHE / "fuzz/rings"),
                                                ("calls", fuzz_calls, CACHE / "fuzz/calls"),
                                                ("recordings", fuzz_recordings, RECORDINGS)])
def test_at_length(name, fuzz, corpus):
    say(tail(fuzz(corpus, f"-max_total_time={os.environ.get('FUZZ_SECONDS') or '60'}"), 2))
