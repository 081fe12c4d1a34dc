# SPDX-License-Identifier: GPL-2.0
# poketrace status names the kprobes and fprobes behind their shared callbacks.
# full: lockdep
printf 'x\033[2J' >/proc/self/comm
echo 'p:mine/in read_zero' >"$T/dynamic_events"
echo 'r:mine/out read_zero' >>"$T/dynamic_events"
echo 'p:mine/other write_null' >>"$T/dynamic_events"
! configured FPROBE_EVENTS || echo 'f:mine/fast read_zero' >>"$T/dynamic_events"
echo 1 >"$T/events/mine/enable"
reads 3
poketrace status read_zero | tee status
has status '^ops [0-9]+  kprobe_ftrace_handler, registered by x\\033\[2J/[0-9]+: 2 sites'
has status '^        kprobe mine/in: 3 calls$'
has status '^        kretprobe mine/out: 3 calls$'
! configured FPROBE_EVENTS || has status '^        fprobe mine/fast$'
lacks status 'write_null|mine/other'
poketrace status --json >json
has json '"task": "x\\u001B\[2J"'
has json '"function": "write_null", "module": null, "users": \[\{"type": "kprobe", "name": "mine/other"'

status=0
poketrace status vfs_statx 2>message || status=$?
is "for a function that is not traced" "$status $(cat message)" \
	"1 poketrace: note: nothing is attached to vfs_statx"
/usr/bin/setpriv --reuid=65534 poketrace status 2>&1 | has - 'Permission denied; run this as root'
