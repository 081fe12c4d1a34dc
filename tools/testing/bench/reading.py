# SPDX-License-Identifier: GPL-2.0
"""Times the program on the host, as it reads what a guest has recorded."""

import subprocess
import time
from pathlib import Path

from boot.cache import scratch
from boot.machine import Machine
from boot.payload import Payload
from boot.program import program
from boot.steps import output
from boot.streams import say
from release.project import Failure

from ..checks.project.program import data
from ..harness.guest import run_alone

RUNS = 3


def cost(*command: str | Path) -> tuple[int, int]:
    """The picoseconds of the best run, and the KiB of memory of the last."""
    memory, times = scratch("time") / "memory", []
    for _ in range(RUNS):
        start = time.monotonic_ns()
        subprocess.run(["/usr/bin/time", "-f", "%M", "-o", memory, *command], check=True,
                       stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        times.append(time.monotonic_ns() - start)
    return min(times) * 1000, int(memory.read_text())


def time_views(path: Path, calls: int) -> dict[str, int]:
    made = path.with_name("made")
    views: dict[str, list[str | Path]] = {"calls": [], "errors": [], "flame": ["-o", made],
                                          "timeline": ["-o", made]}
    figures = {f"{view}_10": cost(program(), view, path, *options)[0] // calls
               for view, options in views.items()}
    return figures | {"timeline_bytes": made.stat().st_size * 1000 // calls}


def time_trace_cmd(path: Path) -> int:
    calls = int(output(["sh", "-c", 'trace-cmd report "$0" | grep -c funcgraph_entry', path]))
    return cost("trace-cmd", "report", "--profile", path)[0] // calls


def time_reading(payload: Payload) -> dict[str, int]:
    figures = {}
    # The largest takes minutes to record, and the host reads either architecture alike.
    for millions in (1, 10, 100) if payload.kernel.arch == "x86" else (1, 10):
        share = run_alone(Machine(payload), f"/opt/guest/run-bench record_millions {millions}",
                          3600).check().share
        report = data("report", share / "calls")
        if report["lost"]["records"]:
            raise Failure(f"{payload.kernel} lost records: {report['lost']}")
        took, figures[f"report_memory_{millions}"] = cost(program(), "report", share / "calls")
        figures[f"report_{millions}"] = took // report["calls"]
        if millions == 1:
            figures["stock_report_1"] = time_trace_cmd(share / "trace.dat")
        if millions == 10:
            figures |= time_views(share / "calls", report["calls"])
        for path in share.iterdir():
            path.unlink()
        say(f"{payload.kernel}: read {report['calls']:,} calls on the host")
    return figures
