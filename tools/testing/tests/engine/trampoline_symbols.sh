# SPDX-License-Identifier: GPL-2.0
# /proc/kallsyms has each trampoline once, in whichever order they go. Their memory is used again.
# full: lockdep
listed() {
	sed -n 's/ t ftrace_trampoline\t.*//p' /proc/kallsyms | sort >symbols
	is "$1" "$(sort -u symbols | wc -l)" "$2"
	is "$1, by address" "$(cat symbols)" \
		"$(sed -n 's/^trampoline: \([0-9a-f]*\) .*/\1/p' "$T/poketrace_state" | sort)"
}

attach() {
	for slot; do
		ops "new $slot" "add $slot $(sed -n "$((slot + 1))p" sites)" "register $slot"
	done
}

detach() {
	for slot; do
		ops "free $slot"
	done
}

# While something traces, the names of a module's init functions are kept, and listed first.
echo read_zero >"$T/set_ftrace_filter"
echo function >"$T/current_tracer"
load_ops
echo nop >"$T/current_tracer"
site_of 'vfs_[a-z_]*' >sites
await state_is pending_frees 0

even=$(seq 0 2 58) odd=$(seq 1 2 59)
# shellcheck disable=SC2086
attach $even $odd
listed "all" 60
full=$(state executable_bytes)
detach 0 58 59 30
listed "without the first, the last and some between" 56
attach 0 58 59 30

for _ in 1 2 3; do
	# shellcheck disable=SC2046
	detach $(seq 0 3 59)
	await state_is pending_frees 0
	# shellcheck disable=SC2046
	attach $(seq 0 3 59)
done
listed "all again" 60
is "executable memory" "$(state executable_bytes)" "$full"
