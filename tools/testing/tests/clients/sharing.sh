# SPDX-License-Identifier: GPL-2.0
# An IPMODIFY ops that comes to an fexit program's function by a filter edit is not bypassed.
# needs: DYNAMIC_FTRACE_WITH_DIRECT_CALLS
load_ops
ops "new 0 ipmodify,skip" "filter 0 pt_target_a" "register 0"
lines='grep -c Linux /proc/version'
is "lines of /proc/version, then the program's calls" "$(bpf_client count fexit version_proc_show "
	echo filter 0 version_proc_show >$OPS; $lines
	echo filter 0 !version_proc_show >$OPS; $lines
	echo only 0 version_proc_show >$OPS; $lines
	echo unregister 0 >$OPS; $lines" | xargs)" "0 1 0 1 4"
