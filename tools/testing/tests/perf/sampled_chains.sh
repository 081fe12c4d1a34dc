# SPDX-License-Identifier: GPL-2.0
# perf's call chains name the callers, wherever a sample finds a call under a recorder.
# needs: POKETRACE_FLIGHT SMP !UNWINDER_FRAME_POINTER
# full: othergcc
load pt_target
load pt_unwind
echo 'pt_step_*' pt_target_a pt_live pt_elder >"$T/set_ftrace_filter"
for tracer in function_flight function_graph_flight; do
	echo $tracer >"$T/current_tracer"
	echo 1 >/sys/module/pt_unwind/parameters/spin
	perf record -q -o samples -C 0 -e cpu-clock -c 200003 -g --kernel-callchains \
		--no-buildid --no-bpf-event usleep 200000
	cp /proc/kallsyms .
	echo 0 >/sys/module/pt_unwind/parameters/spin
	perf script -i samples --kallsyms kallsyms -F comm,ip,sym |
		awk -v RS= '/^ *pt_unwind/ { $1 = $1; print }' >chains
	# On powerpc, a chain from the end of any function that has a frame lacks the caller.
	[ "$ARCH" = x86_64 ] || sed -Ei '/^[^ ]* [^ ]* pt_step_(branch|tail) /d' chains
	at_least "samples" "$(wc -l <chains)" 300
	is "chains that lack a caller under $tracer" \
		"$(grep -v ' pt_live .* pt_elder .* run_thread' chains | head -n 3)" ""
done
