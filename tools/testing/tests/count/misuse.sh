# SPDX-License-Identifier: GPL-2.0
# A mistake gets a message and runs nothing, and a count leaves nothing behind however it ends.

tool_refuses count 'did you mean vfs_write\?' --lcov file --filter vfs_wirte
tool_refuses count 'is no function' --filter '!vfs_read'
tool_refuses count 'No such file' --lcov nowhere/file
tool_refuses count 'is for --lcov' --debug-info /tmp
tool_refuses count 'is no folder' --lcov file --debug-info /etc/passwd
exits 2 poketrace count
has said 'needs -- COMMAND or --all'
exits 2 /usr/bin/setpriv --reuid=65534 poketrace count -- true
has said 'as root'
exits 2 poketrace count --filter read_zero -- poketrace count -- true
has said 'give one of them --all'
exits 7 poketrace count --filter read_zero -- sh -c 'exit 7'

exec 7<>"$T/count_session"
for command in stop 'filter !read_zero' 'filter 1' 'filter read_zero:traceoff' 'follow me' \
	'follow 99999' 'start now'; do
	! echo "$command" >&7 || fail "'$command' is taken"
done
echo start >&7
for command in start 'filter read_zero' "follow $$"; do
	! echo "$command" >&7 || fail "'$command' is taken after the start"
done
! cat <&7 || fail "there are results before the stop"
! echo 0 >/proc/sys/kernel/ftrace_enabled || fail "tracing is switched off under a count"
exec 7>&-
is "ops after a close" "$(state ops)" 0

for signal in TERM KILL; do
	: >said
	poketrace count --all --filter read_zero >said 2>&1 &
	await grep -q Ctrl-C said
	reads 4
	kill -$signal $!
	wait $! || true
	[ $signal = KILL ] || is "reads before the signal" "$(counted read_zero)" 4
	is "ops after SIG$signal" "$(state ops)" 0
done
