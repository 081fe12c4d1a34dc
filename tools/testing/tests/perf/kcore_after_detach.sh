# SPDX-License-Identifier: GPL-2.0
# perf record --kcore works while trampolines wait to be freed, and while they go.
load pt_target
load pt_race
race churn 30
at_least "pending frees" "$(state pending_frees)" 1
lacks /proc/kallsyms " ftrace_trampoline"
race churn 30
perf record --quiet --kcore --no-buildid --no-bpf-event --synth=no -e dummy -a -o recording true
test -s recording/kcore_dir/kcore
