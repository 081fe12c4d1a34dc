# SPDX-License-Identifier: GPL-2.0
"""Runs the same benchmark on both engines, and prints each figure with its ratio."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from ..cache import TESTING, run_folder, say
from ..guest import THREADED_CLOCK, Job, Machine, run_jobs
from ..kernel import ENGINES, Kernel
from ..options import Options
from ..payload import Payload, payload
from ..plugin import plugin_option
from ..steps import JOBS, StepError, output
from . import chart
from .figures import CHARTED, ROWS, Row, differences

Figures = dict[str, int]

# One CPU, where a nanosecond is an instruction and a sleep takes no host time.
COUNTING_CLOCK = "-icount shift=0,sleep=off"
GROUPS = ("boot", "api", "files", "flight", "perf_event", "clients", "halves")
# Stock has no state file, and would take hours to load the large module.
OWN_GROUPS = ("many_perf_events", "many_trampolines", "growth")
# These want a guest with so many possible CPUs.
POSSIBLE_CPUS = {"cpus 8": 8, "distribution": 64}


def label(kernel: Kernel) -> str:
    """Its name in bench.json."""
    return f"{kernel.platform.replace('/', '-')}-{kernel.engine}-{kernel.variant}"


def figures_in(text: str) -> Figures:
    return {name: int(value) for name, value in re.findall(r"^figure (\S+) (-?\d+)$", text, re.M)}


def measure(machine: Machine, groups: list[str], figures: Figures) -> None:
    kernel = machine.payload.kernel
    jobs = [Job(group, f"/opt/guest/run-bench {group}", 3600) for group in groups]
    for outcome in run_jobs(machine, jobs, run_folder() / f"{kernel}-bench"):
        if not outcome.passed:
            raise StepError(f"{kernel} {outcome.job.name}:\n{outcome.log}")
        say(f"{kernel}: measured {outcome.job.name}")
        figures |= figures_in(outcome.output)
        tallies = re.findall(r"tally (\S+) (\d+)$", outcome.console, re.M)
        figures |= {name: min(int(value) for other, value in tallies if other == name)
                    for name, _ in tallies}
        figures |= differences(figures)


def measure_all(options: Options, results: dict[str, Figures]) -> None:
    payloads = [payload(options.kernel(arch, engine), (TESTING / "bench",))
                for engine in reversed(ENGINES) for arch in options.arches]
    plugin = plugin_option(options.arches[0], "tally")

    def take(machine: Machine, *groups: str) -> None:
        name = label(machine.payload.kernel)
        measure(machine, [group for group in groups if options.wants(f"{name}/{group}")],
                results.setdefault(name, {}))

    def count(built: Payload) -> None:
        counting = Machine(built, "nokaslr nosoftlockup", clock=COUNTING_CLOCK, cpus=1)
        take(counting, *GROUPS)
        if built.kernel.engine != "stock":
            take(counting, *OWN_GROUPS)
            for group, cpus in POSSIBLE_CPUS.items():
                take(replace(counting, boot=f"{counting.boot} maxcpus=1", cpus=cpus), group)
        # Two CPUs: with one, the kernel sends no IPI and patches its lock prefixes out.
        take(Machine(built, clock="-icount shift=0", devices=plugin), "tally")

    with ThreadPoolExecutor(JOBS) as pool:
        list(pool.map(count, payloads))
    # The wall clock needs the host to itself. The second CPU comes late: threads can run
    # stale translations of what the boot patches.
    for built in payloads:
        take(Machine(built, "maxcpus=1", clock=THREADED_CLOCK), "threads")
        name = label(built.kernel)
        if re.match("x86.*-poketrace-", name) and options.wants(f"{name}/processor"):
            results[name] |= figures_in(output([built.folder / "bin/workload", "processor"]))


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


def judge(row: Row, kernel: Kernel, stock: Figures, ours: Figures) -> str:
    target, value = row.target(kernel.arch, kernel.linux), ours[row.figure]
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


def table(kernel: Kernel, stock: Figures, ours: Figures) -> str:
    lines = [(f"{kernel.arch}, Linux {kernel.linux}", "stock", "poketrace", "ratio", "target")]
    for row in (row for row in ROWS if row.figure in ours):
        theirs, value = stock.get(row.figure), ours[row.figure]
        lines.append((row.title, pretty(theirs, row.unit), pretty(value, row.unit),
                      pretty_ratio(theirs / value) if theirs and value else "-",
                      judge(row, kernel, stock, ours)))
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
        ours, stock = (saved[label(options.kernel(arch, engine))] for engine in ENGINES)
        print(f"\n{table(options.kernel(arch), stock, ours)}", end="")
        ratios[arch] = {row.title: stock[row.figure] / ours[row.figure] for row in CHARTED
                        if row.figure in stock and ours.get(row.figure)}
    (options.out / "bench.svg").write_text(chart.draw(ratios))
    print(f"\nThe chart is {options.out}/bench.svg, and the figures are in {path}.")
