# SPDX-License-Identifier: GPL-2.0
# Overlapping ops and live filter edits count exactly, and replay is exact.
# full: lockdep plain debug
overlap() {
	ops "new 0" "filter 0 pt_target_[ab]" "register 0"
	ops "new 1 regs" "filter 1 pt_target_[bc]" "register 1"
	ops "new 2 rcu" "filter 2 pt_target_?" "notrace 2 pt_target_a" "register 2"
	is "one trampoline for each set of ops" "$(state trampolines)" 3
	calls a 1
	calls b 10
	calls c 100
	is "counts" "$(hits 0) $(hits 1) $(hits 2)" "11 110 110"

	ops "filter 0 !pt_target_a" "filter 0 pt_target_c" "unregister 1"
	is "sites with the same ops share one" "$(state trampolines)" 1
	calls a 1
	calls b 10
	calls c 100
	is "after live edits" "$(hits 0) $(hits 1) $(hits 2)" "110 0 110"
}

load_ops
replayed overlap
