# SPDX-License-Identifier: GPL-2.0

# Prints the line from which verdict.py learns what the kernel has been through.
health() {
	local tainted=0 warnings=0 oopses=0

	read -r tainted </proc/sys/kernel/tainted
	read -r warnings </sys/kernel/warn_count
	read -r oopses </sys/kernel/oops_count
	echo "guest: tainted $tainted, warnings $warnings, oopses $oopses"
} 2>/dev/null
