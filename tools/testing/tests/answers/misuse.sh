# SPDX-License-Identifier: GPL-2.0
# A mistake gets a message that says what to do, runs nothing, and leaves nothing.
# needs: POKETRACE_FLIGHT DEBUG_INFO_BTF

# says MESSAGE OPTION...
says() {
	message=$1
	shift
	exits 2 poketrace record "$@" -- touch ran
	has said "$message"
	is "files after '$*'" "$(ls)" said
}

says 'did you mean vfs_read\?' --on vfs_raed
says 'did you mean vfs_write\?' --filter vfs_wirte
says 'may be inlined, or its module not loaded' --on no_such_function_at_all
says 'cannot be traced' --on ftrace_set_filter
says 'is no function' --filter 'vfs_read:traceoff'
says 'is no function' --filter 'vfs_read vfs_write'
says 'is no function' --on '!vfs_read'
says 'FUNCTION=TIME' --slower-than vfs_read
says 'with its unit' --slower-than vfs_read=5
says 'is no error' --on-error vfs_read=EWRONG
says 'cannot return an error' --on-error kfree
says 'needs a trigger' --count 2
says 'is available' --memory 1T
says 'need at least' --memory 4K
says 'No such file' -o nowhere/file
exits 2 poketrace record -- no-such-command
has said 'no such command'
exits 2 poketrace record -- /etc/passwd
has said 'cannot run /etc/passwd: Permission denied'
exits 2 /usr/bin/setpriv --reuid=65534 poketrace record -- true
has said 'as root'
restriction=$(cat /proc/sys/kernel/kptr_restrict)
echo 2 >/proc/sys/kernel/kptr_restrict
says 'kptr_restrict=1'
echo "$restriction" >/proc/sys/kernel/kptr_restrict
is "instances" "$(ls "$T/instances")" ""
