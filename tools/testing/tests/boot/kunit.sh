# SPDX-License-Identifier: GPL-2.0
# The KUnit suites of the planner, kprobes and fprobe.
# boot: kunit.enable=1
dmesg >log
for suite in poketrace_planner kprobes_test fprobe_test; do
	has log "\] ok [0-9]+ $suite\$"
done
lacks log 'not ok'
