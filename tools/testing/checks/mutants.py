# SPDX-License-Identifier: GPL-2.0
"""Edits that each remove one safety mechanism, and the test that has to fail without it."""

from dataclasses import dataclass
from os.path import normpath

from boot.arch import ARCHES
from boot.source import DebianSource, debian_source
from release.project import Failure


@dataclass(frozen=True)
class Mutant:
    name: str
    test: str
    # What the test or the kernel must say: a failure for another reason proves nothing.
    symptom: str
    # A file of the engine, or a hook.
    file: str
    old: str
    new: str = ";"
    # The architecture, the version of Linux, or both, if not all have the mechanism.
    where: str = ""

    def arches(self, linux: str) -> list[str]:
        return [arch for arch in ARCHES if self.where in f"{arch} {linux}"]


STILL_INSIDE = r"not true: !atomic_read\(&tracer->inside\)"
MISCOUNTED = "FAIL: records written"
BPF_COMPAT = "../bpf/compat/6.12/poketrace.c"
MUTANTS = [
    Mutant("nop_between_chains", "trust/no_missed_call", r"not true: .*hits\) == calls",
           "update/route.c", "set_state(site, state);",
           "set_state(site, state); queue_poke(text, site, 0);"
           "poketrace_route_flush(); old_target = 0; schedule_timeout_uninterruptible(1);"),
    Mutant("calls_stay_open", "trust/preempted", r"not true: .*late_calls",
           "api/ops.c", "poketrace_rewrite_calls(client);\n\n\tops->flags", "ops->flags"),
    Mutant("no_drain", "trust/sleeper", STILL_INSIDE,
           "code/drain.c", "if (counts_meet(client))", "if (counts_meet(client) || true)"),
    Mutant("no_dispatcher_drain", "trust/sleeper_dispatched", STILL_INSIDE,
           "code/drain.c", "sum(client->dispatched)", "0"),
    Mutant("free_while_busy", "trust/no_early_free", r"Oops",
           "code/trampoline.c", "if (trampoline->entries == ", "if (true || 0 == "),
    Mutant("sleepers_uncounted", "trust/sleeper", STILL_INSIDE,
           "../../arch/powerpc/include/asm/poketrace.h", "unlikely(innermost)) {\n\t\tpoketrace",
           "innermost) {\n\t\tpoketrace_count_exits(innermost); poketrace", "powerpc"),
    Mutant("runners_uncounted", "trust/runner", STILL_INSIDE,
           "../../arch/powerpc/poketrace/count.c", "(count_interrupted_calls, NULL, true)",
           "_mask(cpu_none_mask, count_interrupted_calls, NULL, true)", "powerpc"),
    Mutant("never_free", "trust/many_ops", r"FAIL: executable memory",
           "code/pool.c", "page != first_page &&", "false &&"),
    Mutant("commit_unchecked", "trust/no_memory", r"FAIL: .*'filter 1 pt_target_b'",
           "update/selection.c", "0 : poketrace_transaction_check(tx)", "0 : 0"),
    Mutant("bytes_unchecked", "trust/set_aside", r"FAIL: no 'site at pt_target_a",
           "update/route.c", "return poketrace_arch_holds(&expected);", "return true;"),
    Mutant("only_first_checked", "trust/set_aside_among_all", r"FAIL: attached",
           "update/route.c", "&& unlikely(!holds(", "&& site == first && unlikely(!holds("),
    Mutant("grace_for_all", "trust/spinner", r"not true: .*spun_out",
           "code/drain.c", "&& !client->needs_grace)", "&& false)"),
    Mutant("unpatch_never_waits", "trust/unpatch", r"FAIL: waits: got '0'",
           "code/drain.c", "if (unpatcher_owes_wait)", "if (false && unpatcher_owes_wait)"),
    Mutant("no_exclusion", "engine/misuse", r"FAIL: writing 'register 1' .* expected 'EBUSY'",
           "plan/plan.c", "members[i]->flags & taken", "false"),
    Mutant("dispatcher_loses_place", "trust/bystander", r"FAIL: the call goes on",
           "code/dispatch.c", "if (poketrace_runs_before(", "if (false && poketrace_runs_before("),
    Mutant("no_repair", "trust/no_memory_module", r"FAIL: waited in vain for: is_whole",
           "update/transaction.c", "tx->lacks_memory && poketrace_started", "false"),
    Mutant("no_cap_on_data", "bounds/old_sets", r"FAIL: KiB left",
           "sync/deferred_free.c", "BYTES\tSZ_2M", "BYTES\tSZ_1G"),
    Mutant("stale_direct_target", "trust/covered_direct", r"site at pt_target_c.* set aside",
           "update/route.c", "if (route == POKETRACE_ROUTE_DIRECT)", "if (false)", "x86"),
    # A writer that goes on after an interrupt can also store past the end of its block.
    Mutant("sections_survive_interrupts", "flight/storm",
           rf"{MISCOUNTED}|RIP: 0010:poketrace_flight_text",
           "flight/gates.c", "section < poketrace_sections_end;", "false;"),
    Mutant("gates_survive_switches", "flight/storm", r"FAIL: wrong lines",
           "flight/gates.c", "READ_ONCE(poketrace_used_slots); slots; slots &= slots - 1)\n",
           "0; slots;)\n"),
    Mutant("marks_stay_on_tasks", "count/tasks", r"FAIL: calls of an earlier count's task",
           "count/session.c", "if (mark && (mark == last ||", "if (false && (mark == last ||"),
    Mutant("counts_go_with_module", "count/modules", r"FAIL: of every function",
           "count/session.c", "ledger->text_goes = keep_counts;"),
    Mutant("frames_outlive_run", "count/profiler", r"FAIL: microseconds from an earlier run",
           "count/profiler.c", "if ((frame->mark & ~MARK_CPU) != READ_ONCE(run_mark))",
           "if (false)"),
    Mutant("dying_programs_unrecorded", "records/tail_calls", r"old-bytes .*_jumper",
           "code/bpf.c", "return poketrace_foreign_holds(", "return 0 && poketrace_foreign_holds(",
           "x86"),
    Mutant("no_fprobe_wait", "trust/fprobe_exit", r"not true: .*in_handler",
           "fprobe-wait-for-exit-handlers.patch", "synchronize_rcu();", "{}", "6.12"),
    Mutant("programs_not_held", "trust/bpf_detach", r"Oops",
           BPF_COMPAT, "if (!bpf_prog_has_trampoline(prog) ||", "if (true ||",
           "x86 6.12"),
    Mutant("one_sleeper_only", "trust/bpf_asleep", r"Oops",
           BPF_COMPAT, "nr += link->link.prog->sleepable;", "nr += 0;", "x86 6.12"),
    Mutant("pairs_unchecked", "clients/direct_hash", "FAIL: a wrong target",
           "api/direct_hash.c", "(removes && target", "(false && target", "x86 7.3"),
]


def mutate(mutant: Mutant, text: str) -> str:
    if text.count(mutant.old) != 1:
        raise Failure(f"{mutant.name}: '{mutant.old}' is not in {mutant.file} exactly once")
    return text.replace(mutant.old, mutant.new)


def mutated_source(mutant: Mutant, linux: str) -> DebianSource:
    """Whoever builds next grafts their own version again, so nothing has to be put back."""
    hooks, files = dict(debian_source(linux).hooks), dict(debian_source(linux).files)
    if mutant.file in hooks:
        hooks[mutant.file] = mutate(mutant, hooks[mutant.file])
    else:
        name = normpath(f"kernel/poketrace/{mutant.file}")
        files[name] = mutate(mutant, files[name].decode()).encode()
    return DebianSource(linux, hooks, files)
