# SPDX-License-Identifier: GPL-2.0
# CONFIG_FTRACE_STARTUP_TEST.
# variants:
# full: selftest
dmesg >log
for test in 'tracer function' 'dynamic ftrace' 'ftrace recursion' 'ftrace regs' \
	'tracer function_graph' 'tracer wakeup'; do
	has log "Testing $test:"
done
at_least "selftests passed" "$(count log PASSED)" 10
lacks log FAILED
