# SPDX-License-Identifier: GPL-2.0
"""Runs the same benchmark on both engines, and prints each figure with its ratio."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

from . import chart
from .figures import CHARTED, ROWS, Row
from .guest import THREADED_CLOCK, Job, Machine, run_jobs
from .kernel import ENGINES, Kernel
from .options import Options
from .payload import payload
from .rootfs import guest_root
from .steps import CACHE, JOBS, TESTING, StepError, say, step

Figures = dict[str, int]

# One CPU, where a nanosecond is an instruction and a sleep takes no host time.
COUNTING = {"clock": "-icount shift=0,sleep=off", "qemu": "-smp 1", "boot": "nokaslr nosoftlockup"}
# The second CPU comes late: threads can run stale translations of what the boot patches.
THREADED = {"clock": THREADED_CLOCK, "boot": "maxcpus=1"}
PLUGIN = CACHE / "build" / "tally.so"
# Two CPUs: with one, the kernel sends no IPI and patches its lock prefixes out.
TALLYING = {"clock": "-icount shift=0", "qemu": f"-plugin {str(PLUGIN).replace(',', ',,')}"}
GROUPS = ("boot", "api", "files", "perf_event", "clients")
# Stock has no state file, and would take hours to load the large module.
OWN_GROUPS = ("growth",)


def measure(machine: Machine, groups: list[str], figures: Figures) -> None:
    jobs = [Job(group, f"/opt/guest/run-bench {group}", 3600) for group in groups]
    for outcome in run_jobs(machine, jobs, CACHE / "run" / f"{machine.kernel}-bench"):
        if not outcome.passed:
            raise StepError(f"{machine.kernel} {outcome.job.name}:\n{outcome.log}")
        say(f"{machine.kernel}: measured {outcome.job.name}")
        figures |= {name: int(value)
                    for name, value in re.findall(r"^figure (\S+) (-?\d+)$", outcome.output, re.M)}
        tallies = re.findall(r"tally (\S+) (\d+)$", outcome.console, re.M)
        figures |= {name: min(int(value) for other, value in tallies if other == name)
                    for name, _ in tallies}


def measure_all(options: Options, results: dict[str, Figures]) -> None:
    kernels = [Kernel(arch, engine) for engine in reversed(ENGINES) for arch in options.arches]
    for kernel in kernels:
        guest_root(kernel.arch)
        payload(kernel, "bench")
        results.setdefault(str(kernel), {})
    step("building the QEMU plugin", ["gcc", "-O2", "-Wall", "-Werror", "-shared", "-fPIC",
                                      "-o", PLUGIN, TESTING / "qemu/tally.c"])

    def count(kernel: Kernel) -> None:
        groups = GROUPS + OWN_GROUPS * (kernel.engine != "stock")
        measure(Machine(kernel, payload(kernel, "bench"), **COUNTING),
                [group for group in groups if options.wants(f"{kernel}/{group}")],
                results[str(kernel)])
        if options.wants(f"{kernel}/tally"):
            measure(Machine(kernel, payload(kernel, "bench"), **TALLYING), ["tally"],
                    results[str(kernel)])

    with ThreadPoolExecutor(JOBS) as pool:
        list(pool.map(count, kernels))
    # The wall clock needs the host to itself.
    for kernel in kernels:
        if options.wants(f"{kernel}/threads"):
            measure(Machine(kernel, payload(kernel, "bench"), **THREADED), ["threads"],
                    results[str(kernel)])


def pretty(value: float | None, unit: str) -> str:
    if value is None:
        return "-"
    scales = {"time": ((1e9, " s"), (1e6, " ms"), (1e3, " us")), "count": (),
              "instructions": ((1e6, " M"), (1e4, ""))}[unit]
    for scale, suffix in scales:
        if value >= scale and suffix:
            return f"{value / scale:,.{0 if value >= 100 * scale else 1}f}{suffix}"
    return f"{value:,}"


def pretty_ratio(ratio: float) -> str:
    return f"{ratio:,.{0 if ratio >= 100 else 1 if ratio >= 2 else 3}f}x"


def judge(row: Row, arch: str, stock: Figures, ours: Figures) -> str:
    target, value = row.target(arch), ours[row.figure]
    if isinstance(target, str):
        factor, _, other = target.removeprefix("<=").partition("*")
        if other and other not in ours:
            return ""
        met = value <= float(factor) * ours.get(other, 1)
        wording = f"at most {pretty(int(float(factor)), row.unit)}"
        if other:
            title = next(each.title for each in ROWS if each.figure == other)
            wording = f'at most {factor}x "{title}", and it is {value / ours[other]:.2f}x'
    elif target and row.figure in stock:
        met, wording = stock[row.figure] >= target * value, f"a ratio of at least {target:g}x"
    else:
        return ""
    return f"{'met' if met else 'MISSED'}: {wording}"


def table(arch: str, stock: Figures, ours: Figures) -> str:
    lines = [(arch, "stock", "poketrace", "ratio", "target")]
    for row in (row for row in ROWS if row.figure in ours):
        theirs, value = stock.get(row.figure), ours[row.figure]
        lines.append((row.title, pretty(theirs, row.unit), pretty(value, row.unit),
                      pretty_ratio(theirs / value) if theirs and value else "-",
                      judge(row, arch, stock, ours)))
    return "".join(f"{a:44} {b:>10} {c:>10} {d:>8}  {e}".rstrip() + "\n" for a, b, c, d, e in lines)


def run(options: Options) -> None:
    """With T=, the figures that are not measured again stay as the last run left them."""
    options.out.mkdir(parents=True, exist_ok=True)
    path = options.out / "bench.json"
    saved: dict[str, Figures] = {}
    if path.exists() and (options.only or options.arch):
        saved = json.loads(path.read_text())
    try:
        measure_all(options, saved)
    finally:
        path.write_text(json.dumps(saved, indent=1))

    ratios = {}
    for arch in options.arches:
        stock, ours = saved[str(Kernel(arch, "stock"))], saved[str(Kernel(arch))]
        print(f"\n{table(arch, stock, ours)}", end="")
        ratios[arch] = {row.title: stock[row.figure] / ours[row.figure] for row in CHARTED
                        if row.figure in stock and ours.get(row.figure)}
    (options.out / "bench.svg").write_text(chart.draw(ratios))
    print(f"\nThe chart is {options.out}/bench.svg, and the figures are in {path}.")
