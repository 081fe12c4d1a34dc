# SPDX-License-Identifier: GPL-2.0
# The engine's own files follow kptr_restrict; permissions and lockdown apply as on stock.
# boot: lsm=lockdown
echo read_zero >"$T/set_ftrace_filter"
echo function >"$T/current_tracer"
has "$T/poketrace_state" '^trampoline: (ffff|c00)'
has "$T/poketrace_ops" ' ops=(ffff|c00)'
echo 2 >/proc/sys/kernel/kptr_restrict
has "$T/poketrace_state" '^trampoline: 0{16} '
lacks "$T/poketrace_state" '(ffff|c00)[0-9a-f]{12}'
has "$T/poketrace_ops" ' ops=0{16} callback=function_trace_call '
cat "$T/poketrace_ops" "$T/poketrace_sites" | lacks /proc/self/fd/0 '(ffff|c00)[0-9a-f]{12}'
# libbpf needs these, and stock gives them.
has "$T/available_filter_functions_addrs" '^(ffff|c00)[0-9a-f]+ read_zero$'
is "modes" "$(stat -c %a "$T"/poketrace_* "$T/set_ftrace_filter" | xargs)" "440 440 440 640"

files="poketrace_state poketrace_ops poketrace_sites available_filter_functions
	available_filter_functions_addrs set_ftrace_filter set_graph_function set_ftrace_pid"
for file in $files; do
	head -n 1 "$T/$file" >/dev/null
done
echo confidentiality >/sys/kernel/security/lockdown
for file in $files; do
	# Stock's filter file answers a refusal with ENODEV.
	error='Operation not permitted'
	[ "$file" != set_ftrace_filter ] || error='No such device'
	head -n 1 "$T/$file" 2>&1 | has - "$error"
done
poketrace status 2>&1 | has - 'poketrace_ops: Operation not permitted'
has "$T/enabled_functions" '^read_zero '
