# SPDX-License-Identifier: GPL-2.0
"""Times the booting tool on the host, from an oops in a guest of 2 GB to its printed calls."""

import subprocess
import time

from boot.cache import scratch
from boot.kernel import Kernel
from boot.steps import output
from release.project import PROJECT, Failure

BOOT = PROJECT / "scripts/boot"
RUNS = 3


def from_oops_to_calls(options: list[str]) -> int:
    out = scratch("crash")
    log = out / "console.log"
    with subprocess.Popen([BOOT, *options, "--flight", "--out", out, "--", "modprobe", "pt_fail",
                           "how=oops"], stdin=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL) as tool:
        while tool.poll() is None and not (log.exists() and b"BUG: " in log.read_bytes()):
            time.sleep(0.01)
        start = time.monotonic_ns()
        tool.wait()
    took = time.monotonic_ns() - start
    if "pt_start_device [pt_fail]()" not in (out / "report.txt").read_text():
        raise Failure(f"{options}: the calls do not end at the oops")
    return took


def whole_run(options: list[str]) -> int:
    start = time.monotonic_ns()
    output([BOOT, *options, "--", "true"])
    return time.monotonic_ns() - start


def time_crash(kernel: Kernel) -> dict[str, int]:
    options = [f"--arch={kernel.arch}", f"--linux={kernel.linux}"]
    return {"run_plain": min(whole_run(options) for _ in range(RUNS)),
            "run_flight": min(whole_run([*options, "--flight"]) for _ in range(RUNS)),
            "oops_to_calls": min(from_oops_to_calls(options) for _ in range(RUNS))}
