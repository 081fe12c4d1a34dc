# SPDX-License-Identifier: GPL-2.0
"""Sets of guest tests, for the kernels that do not run them all. A word may be a glob."""

# What make test runs on the oldest Linux, besides the tests that are for that version alone.
SHORT = (
    # These reach a hook that each version has for itself, or the code in compat/.
    "boot/function boot/graph boot/kunit bounds/bpf_images clients/bpf clients/bpf_kprobe_multi "
    "clients/bpf_patched clients/direct clients/graph clients/probes clients/sharing "
    "clients/tracers flight/controls flight/options flight/same_as_linux flight/sharing "
    "flight/gaps flight/graph_settings flight/model flight/snapshots answers/* "
    "count/exact count/modules count/profiler clients/perf_kprobes "
    "perf/announcements records/bpf_images records/other_patchers status/bpf status/probes "
    "trust/bpf_detach trust/fprobe_exit engine/sysctl engine/interrupted_stacks "
    "records/tail_calls "
    # A sample of each area.
    "bounds/burst clients/livepatch engine/all_functions engine/modules engine/one_ops "
    "engine/registers filters/commands filters/waiting manual/walkthrough perf/real_perf "
    "perf/plain_report perf/sampled_code records/life trust/no_missed_call trust/preempted").split()

ONLY_ARCH = {"lockdep": "x86", "plain": "x86", "bare": "x86", "softmask": "powerpc",
             "othergcc": "powerpc", "rt": "x86", "clang": "x86", "debian": "x86"}

# The configs that run the broad set, whatever the tests' headers say.
BROAD_VARIANTS = ("rt", "clang", "debian")
BROAD = (
    "boot/function boot/graph bounds/burst clients/arguments clients/bpf clients/bpf_kprobe_multi "
    "clients/bpf_patched clients/direct clients/direct_hash clients/direct_jump "
    "clients/fprobe_graph clients/graph clients/livepatch clients/probes clients/reliable_stack "
    "clients/tools clients/tracers engine/* filters/* flight/controls flight/lifetimes "
    "answers/counts answers/slow_call answers/tidy answers/triggers count/* "
    "flight/same_as_linux flight/sharing flight/storm perf/announcements perf/function_event "
    "perf/real_perf records/life records/module_text records/other_patchers status/ops_file "
    "status/probes trust/fallback trust/nmi trust/no_early_free trust/no_missed_call "
    "trust/preempted trust/runner trust/sleeper trust/spinner trust/unload trust/unpatch").split()
