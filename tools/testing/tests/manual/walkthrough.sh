# SPDX-License-Identifier: GPL-2.0
# The walkthrough's commands, as printed, lead to its answer.
# arch: x86
sed -n 's/^  guest# //p' /opt/manual/walkthrough.rst >commands
# Not straight into a file, which would be on the tmpfs that is being traced.
printed=$(bash commands 2>&1)
rm /tmp/file
echo "$printed" | tee output
is "refusals" "$(grep -cE 'commands: line [0-9]+:' output)" 1
is "pages in both profiles" "$(awk '$1 == "shmem_write_begin" { n += $2 } END { print n }' output)" 20480
has output 'try: shmem_get_folio_gfp\.'
is "calls in the graph" "$(count output '\|  shmem_get_folio_gfp.*\{')" 2
is "allocations in the graph" "$(count output '\|    __folio_alloc')" 1
has output '^trampoline: .* ->ftrace_graph_func$'
is "perf's counts" "$(awk '$2 == "ftrace:function" { print $1 }' output | xargs)" "10240 0"
