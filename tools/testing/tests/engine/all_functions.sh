# SPDX-License-Identifier: GPL-2.0
# An ops on every function: every site is patched, counts stay exact, and so does replay.
# full: plain othergcc
everything() {
	ops "new 0" "register 0" "new 1" "filter 1 read_zero" "register 1"
	is "patched sites" "$(state sites_on_trampolines)" "$(state sites)"
	reads 20
	is "the narrow ops" "$(hits 1)" 20
	ops "only 0 pt_target_a" "take 0"
	calls a 6
	is "narrowed while registered" "$(hits 0)" 6
	ops "free 0" "free 1"

	echo function >"$T/current_tracer"
	echo >"$T/trace"
	reads 9
	echo 0 >"$T/tracing_on"
	is "the function tracer" "$(count "$T/trace" ' read_zero <-')" 9
	echo nop >"$T/current_tracer"
	is "patched sites" "$(state sites_on_trampolines)" 0
}

load_ops
echo 4096 >"$T/buffer_size_kb"
replayed everything
echo 1408 >"$T/buffer_size_kb"
