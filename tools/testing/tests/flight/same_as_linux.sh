# SPDX-License-Identifier: GPL-2.0
# A recorder gives the calls, parents and nesting that Linux's tracer gives: beside it on the
# same sites, where it is a callback, and alone, where it is generated code.
# needs: POKETRACE_FLIGHT
# full: plain othergcc
LINUX=$T/instances/linux
OURS=$T/instances/ours
mkdir "$LINUX" "$OURS"

# run LINUX_TRACER OUR_TRACER: leaves what each saw of the workload in ./linux and ./ours.
run() {
	echo "$1" >"$LINUX/current_tracer"
	echo "$2" >"$OURS/current_tracer"
	: >"$LINUX/trace"
	: >"$OURS/trace"
	echo 1 | tee "$LINUX/tracing_on" >"$OURS/tracing_on"
	workload trips 10
	echo 0 | tee "$LINUX/tracing_on" >"$OURS/tracing_on"
	for name in linux ours; do
		sed -n 's/.*workload-[0-9]* .*[0-9]: //p; s/.*workloa-[0-9]* *|[^|]*|//p' \
			"$T/instances/$name/trace" | sed -n '/read_zero/,$p' >$name
	done
}

same() {
	at_least "lines from $1" "$(wc -l <ours)" 150
	cmp ours expected || fail "$1 differs: $(diff expected ours | head -n 20)"
}

# An interrupt between the two tracers' turns would order the calls differently for each.
grep -E '^(ksys_|vfs_|do_sys_poll|do_pollfd|rw_verify_area|read_zero|write_null|_*fdget|cp_new_stat)' \
	"$T/available_filter_functions" >names
grep -E 'sys_(read|write|poll|getppid|newfstat)|fillattr|security_(file_perm|inode_getattr)' \
	"$T/available_filter_functions" >>names
for instance in "$LINUX" "$OURS"; do
	cat names >"$instance/set_ftrace_filter"
	echo 1 >"$instance/options/funcgraph-proc"
	echo 0 >"$instance/options/funcgraph-irqs"
done
for tracer in function function_graph; do
	run $tracer ${tracer}_flight
	mv linux expected
	same "${tracer}_flight on shared sites"
	run nop ${tracer}_flight
	same "${tracer}_flight alone"
	is "reads" "$(count ours read_zero)" 10
done
echo 0 >"$OURS/options/funcgraph-proc"
echo 1 >"$OURS/options/funcgraph-irqs"

# With every function, interrupts included, the counts are the same.
echo nop >"$OURS/current_tracer"
mkfifo go
(read -r _ <go && exec workload trips 10) &
for instance in "$LINUX" "$OURS"; do
	: >"$instance/set_ftrace_filter"
	echo 4096 >"$instance/buffer_size_kb"
	echo $! >"$instance/set_ftrace_pid"
	echo 1 >"$instance/tracing_on"
done
await grep -q '^State:.S' /proc/$!/status
echo function >"$LINUX/current_tracer"
echo function_flight >"$OURS/current_tracer"
echo >go
wait $!
# A zombie still runs until it leaves its CPU, and the two tracers stop one after the other.
await grep -q ' do_task_dead <-' "$LINUX/trace"
for cpu in $(seq "$(nproc)"); do
	taskset "$(printf %x $((1 << (cpu - 1))))" true
done
for instance in "$LINUX" "$OURS"; do
	echo 0 >"$instance/tracing_on"
done
# Apart from the PID filters' own calls: at a context switch, one filter acts before the other.
for name in linux ours; do
	sed -n "/<-trace_pid_list_is_set/d; s/.*-$! .*[0-9]: //p" "$T/instances/$name/trace" |
		sort | uniq -c >$name
done
mv linux expected
same "the count of each function and parent"
