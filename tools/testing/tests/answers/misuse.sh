# SPDX-License-Identifier: GPL-2.0
# A mistake gets a message that says what to do, runs nothing, and leaves nothing.
# needs: POKETRACE_FLIGHT DEBUG_INFO_BTF

tool_refuses record 'did you mean vfs_read\?' --on vfs_raed
tool_refuses record 'did you mean vfs_write\?' --filter vfs_wirte
tool_refuses record 'may be inlined, or its module not loaded' --on no_such_function_at_all
tool_refuses record 'cannot be traced' --on ftrace_set_filter
tool_refuses record 'is no function' --filter 'vfs_read:traceoff'
tool_refuses record 'is no function' --filter 'vfs_read vfs_write'
tool_refuses record 'is no function' --on '!vfs_read'
tool_refuses record 'FUNCTION=TIME' --slower-than vfs_read
tool_refuses record 'with its unit' --slower-than vfs_read=5
tool_refuses record 'is no error' --on-error vfs_read=EWRONG
tool_refuses record 'cannot return an error' --on-error kfree
tool_refuses record 'needs a trigger' --count 2
tool_refuses record 'is available' --memory 1T
tool_refuses record 'need at least' --memory 4K
tool_refuses record 'No such file' -o nowhere/file
exits 2 poketrace record -- no-such-command
has said 'no such command'
exits 2 poketrace record -- /etc/passwd
has said 'cannot run /etc/passwd: Permission denied'
exits 2 /usr/bin/setpriv --reuid=65534 poketrace record -- true
has said 'as root'
restriction=$(cat /proc/sys/kernel/kptr_restrict)
echo 2 >/proc/sys/kernel/kptr_restrict
tool_refuses record 'kptr_restrict=1'
echo "$restriction" >/proc/sys/kernel/kptr_restrict
is "instances" "$(ls "$T/instances")" ""
