# SPDX-License-Identifier: GPL-2.0
# A boot filter adds to the one before, and can name a module.
# boot: ftrace_filter=read_zero ftrace_filter=write_null,*_a:mod:pt_target ftrace_notrace=vfs_read ftrace_notrace=vfs_write ftrace_graph_filter=vfs_read ftrace_graph_filter=vfs_write
load pt_target
is "the filter" "$(words "$T/set_ftrace_filter")" "pt_target_a [pt_target] read_zero write_null"
for file in set_ftrace_notrace set_graph_function; do
	is $file "$(words "$T/$file")" "vfs_read vfs_write"
done
