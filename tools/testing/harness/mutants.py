# SPDX-License-Identifier: GPL-2.0
"""Removes one safety mechanism at a time, and expects the test of its guarantee to fail."""

from dataclasses import dataclass
from pathlib import Path

import graft

from .guest import Job, Machine, run_jobs
from .kernel import Kernel, grafted_source
from .options import Options
from .payload import payload
from .report import Report
from .steps import CACHE, StepError, say, step, tail


@dataclass(frozen=True)
class Mutant:
    name: str
    test: str
    file: str
    old: str
    new: str = ";"


MUTANTS = [
    Mutant("nop_between_chains", "trust/no_missed_call", "route.c", "assign(site, chain, route);",
           "assign(site, chain, route); queue_poke(poketrace_site_ip(text, site), 0);"
           "poketrace_route_flush(); old_target = 0; schedule_timeout_uninterruptible(1);"),
    Mutant("calls_stay_open", "trust/preempted", "ops.c",
           "poketrace_rewrite_calls(client);\n\n\tops->flags", "ops->flags"),
    Mutant("no_drain", "trust/sleeper", "drain.c", "poketrace_wait_until(client_is_idle, client);",
           "client_is_idle(client);"),
    Mutant("no_dispatcher_drain", "trust/sleeper_dispatched", "drain.c",
           "poketrace_wait_for_dispatcher();"),
    Mutant("free_while_busy", "trust/no_early_free", "trampoline.c", "!counts || entries ==",
           "true || entries =="),
    Mutant("never_free", "trust/many_ops", "pool.c", "nr_pages > 1 &&", "false &&"),
    Mutant("commit_unchecked", "trust/no_memory", "selection.c", "0 : poketrace_check(tx)",
           "0 : 0"),
    Mutant("bytes_unchecked", "trust/set_aside", "route.c", "likely(!memcmp(",
           "likely(true || !memcmp("),
    Mutant("grace_for_all", "trust/spinner", "drain.c", "if (client->needs_grace)", "if (true)"),
    Mutant("no_exclusion", "engine/misuse", "plan.c", "members[i]->flags & taken", "false"),
]


def mutated_files(mutant: Mutant) -> dict[str, Path]:
    files, name = graft.own_files(), f"kernel/poketrace/{mutant.file}"
    text = files[name].read_text()
    if text.count(mutant.old) != 1:
        raise StepError(f"{mutant.name}: '{mutant.old}' is not in {name} exactly once")
    copy = CACHE / "mutant.c"
    copy.write_text(text.replace(mutant.old, mutant.new))
    return files | {name: copy}


def run(options: Options, report: Report) -> None:
    for kernel in map(Kernel, options.arches):
        machine = Machine(kernel, payload(kernel))
        for mutant in MUTANTS:
            name = f"{kernel.arch}/mutant/{mutant.name}"
            if not options.wants(name):
                continue
            try:
                graft.change(grafted_source(), graft.own_hooks(), mutated_files(mutant))
                step(f"building {name}", kernel.make(kernel.image.name))
            finally:
                graft.graft(grafted_source())
            job = Job(name, f"/opt/guest/run-test {mutant.test}")
            for outcome in run_jobs(machine, [job], CACHE / "run" / "mutant"):
                say(tail(outcome.log, 4))
                report.add(name, "harness: booted" in outcome.console and not outcome.passed,
                           f"{mutant.test} does not notice")
