# SPDX-License-Identifier: GPL-2.0
# A filter by either entry address, and probes by name, fire once for each call.
# arch: powerpc
# full: othergcc
load_ops
global=$(module_symbol pt_target_a)
for offset in 0 8; do
	address=$(printf '%s%08x' "${global%????????}" $((0x${global#????????} + offset)))
	ops "new 0" "add 0 $address" "register 0"
	calls outer 3
	is "a filter at +$offset" "$(hits 0)" 6
	ops "free 0"
done

echo 'p:entry pt_target_a' >"$T/kprobe_events"
echo 'r:exit pt_target_a' >>"$T/kprobe_events"
echo 1 >"$T/events/kprobes/enable"
has "$T/enabled_functions" '^pt_target_a '
calls outer 3
is "probes" "$(count "$T/trace" ' entry:') $(count "$T/trace" ' exit:')" "6 6"
refused EINVAL "$T/kprobe_events" 'r:late read_zero+32'
