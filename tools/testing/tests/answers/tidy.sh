# SPDX-License-Identifier: GPL-2.0
# However record ends, tracefs is as it was, and a file is whole or not there.
# needs: POKETRACE_FLIGHT
# full: lockdep debug

settings() {
	ls "$T/instances"
	for file in current_tracer tracing_on trace_options set_ftrace_filter set_ftrace_pid \
		trace_clock buffer_size_kb enabled_functions; do
		cat "$T/$file"
	done
}

is_as_before() {
	settings | cmp -s - before
}

echo vfs_read >"$T/set_ftrace_filter"
settings >before
exits 3 poketrace record -o saved -- sh -c 'exit 3'
is_as_before || fail "record left something behind"
is "the file's mode" "$(stat -c %a saved)" 600

for signal in TERM HUP; do
	record_in_background --all -o "$signal"
	kill -$signal $!
	wait $!
	is_as_before || fail "SIG$signal left something behind"
	poketrace report "$signal" >/dev/null
done

cp saved copy
record_in_background --slower-than vfs_read=1h --on-warn --count 2 -o saved
# Someone else holds a file of the instance, which can go only after that is closed.
exec 7<"$(echo "$T"/instances/poketrace.*/trace_pipe)"
kill -KILL $!
wait $! || true
is "recording after a kill" "$(cat "$T"/instances/poketrace.*/tracing_on)" 0
exec 7<&-
await is_as_before
cmp saved copy
exits 2 poketrace report saved.*
has said 'never finished'

mkdir small
mount -t tmpfs -o size=256k none small
exits 2 poketrace record -o small/file -- reads 10000
has said 'No space left'
is "files on a full disk" "$(ls small)" ""
umount small
await is_as_before
