# SPDX-License-Identifier: GPL-2.0
# The ftrace:function event through the system call.
# full: lockdep debug
# Debian's config starts at 3, which turns an unprivileged user away before the event sees it.
echo 2 >/proc/sys/kernel/perf_event_paranoid
for case in overlapping enabling groups refresh exec inheritance scopes hotplug bad_filter \
	permissions sampling; do
	function_event $case || fail "case $case"
done
