# SPDX-License-Identifier: GPL-2.0
# The kernel's own sample of many ops checks its counts as it loads.
# It always refuses to stay loaded.
load ftrace-ops nr_function_calls=1000 nr_ops_relevant=5 nr_ops_irrelevant=20 check_count=1 \
	save_regs=1 2>/dev/null || true
dmesg | has - 'Attempted 1000 calls to tracee_relevant'
