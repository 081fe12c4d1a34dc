# SPDX-License-Identifier: GPL-2.0
# The kernel's own sample of many ops. It always refuses to stay loaded, and only logs a wrong count.
dmesg -c >/dev/null
load ftrace-ops nr_function_calls=1000 nr_ops_relevant=5 nr_ops_irrelevant=20 check_count=1 \
	save_regs=1 2>&1 | has - '[Ii]nvalid (parameter|argument)'
dmesg >log
has log 'tracer: ops_func_count'
has log 'Attempted 1000 calls to tracee_relevant'
lacks log 'Counter called'
