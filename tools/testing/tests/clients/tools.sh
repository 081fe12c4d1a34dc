# SPDX-License-Identifier: GPL-2.0
# Debian's trace-cmd and perf ftrace count exactly.
trace-cmd record -q -p function -l read_zero reads 14 >/dev/null 2>&1
is trace-cmd "$(trace-cmd report | count - 'function: +read_zero')" 14
trace-cmd reset >/dev/null 2>&1
perf ftrace -t function -T read_zero reads 15 >log
is "perf ftrace" "$(count log 'read_zero <-')" 15
