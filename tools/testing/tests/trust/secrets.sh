# SPDX-License-Identifier: GPL-2.0
# Addresses follow kptr_restrict; permissions and lockdown apply as on stock.
# boot: lsm=lockdown
echo read_zero >"$T/set_ftrace_filter"
echo function >"$T/current_tracer"
cat "$T/poketrace_state" "$T/enabled_functions" "$T/available_filter_functions_addrs" >open
has open '^(ffff|c00)[0-9a-f]+ read_zero$'
echo 2 >/proc/sys/kernel/kptr_restrict
cat "$T/poketrace_state" "$T/enabled_functions" "$T/available_filter_functions_addrs" >hidden
lacks hidden '(ffff|c00)[0-9a-f]{12}'
is "modes" "$(stat -c %a "$T/poketrace_state" "$T/set_ftrace_filter" | xargs)" "440 640"
echo nop >"$T/current_tracer"

echo confidentiality >/sys/kernel/security/lockdown
for file in poketrace_state available_filter_functions set_ftrace_filter set_graph_function \
	set_ftrace_pid; do
	! cat "$T/$file" >/dev/null 2>&1 || fail "$file opens under lockdown"
done
cat "$T/enabled_functions"
