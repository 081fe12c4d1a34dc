# SPDX-License-Identifier: GPL-2.0
# A module's text is recorded as it comes and goes, within the limit and the switch.
# full: lockdep debug othergcc
PARAMETERS=/sys/module/poketrace/parameters
cat >workload <<-END
	insmod /opt/modules/pt_late.ko; rmmod pt_late
	! insmod /opt/modules/pt_late.ko refuse=1
	echo 1 >$PARAMETERS/max_module_kb
	insmod /opt/modules/pt_target.ko
END
recorded -e dummy -a sh workload
# powerpc keeps a module's init code with the rest.
texts=pt_late.text
[ "$ARCH" != x86_64 ] || texts="$texts pt_late.init.text"
for text in $texts; do
	for what in 'comes at' 'NULL -> [0-9]+ bytes' '[0-9]+ bytes -> NULL' goes; do
		is "$text: $what" "$(count changes "module +$text \[pt_late\] +$what")" 2
	done
done
has changes 'pt_target.text \[pt_target\] +comes at .* too large'
lacks changes 'pt_target.text .*NULL'
! poketrace check recording >verdict || fail "a text was left out, yet the check passes"
is "problems" "$(count verdict '^[0-9]')" "$(count verdict 'module-text +pt_target.*max_module_kb')"

echo N >$PARAMETERS/record_modules
recorded -e dummy -a insmod /opt/modules/pt_ops.ko
has /proc/modules '^pt_ops '
lacks changes pt_ops

reset_tracing
reloads() {
	echo '*:mod:pt_late' >"$T/set_ftrace_filter"
	echo function >"$T/current_tracer"
	for module in pt_late pt_target pt_late; do
		load $module
		rmmod $module
	done
	load pt_late
}
replayed reloads
replayed rmmod pt_late
