# SPDX-License-Identifier: GPL-2.0
# Replaced sets of functions stay within their cap, even when the worker that frees them is starved.
# qemu: -smp 1
# Starts no process, which would let the worker run.
read_free_kb() {
	{ read -r _ && read -r _ free_kb _; } </proc/meminfo
}

echo '*' >"$T/set_graph_function"
rounds=$(seq 150)
/usr/bin/chrt --fifo --pid 1 $$
read_free_kb
before=$free_kb
lowest=$free_kb
for _ in $rounds; do
	# Each leaves behind a set of all functions, which the graph tracer may be reading.
	: >>"$T/set_graph_function"
	read_free_kb
	lowest=$((free_kb < lowest ? free_kb : lowest))
done
/usr/bin/chrt --other --pid 0 $$
echo "at most $((before - lowest)) KiB held"
at_least "KiB left of 10 MiB" $((10240 - (before - lowest))) 0
