# SPDX-License-Identifier: GPL-2.0
# pstore's function recorder borrows the global filter, and its records come back.
# arch: x86
# boot: memmap=1M$0x30000000
ramoops() {
	load ramoops mem_address=0x30000000 mem_size=0x100000 ftrace_size=0x20000
}

load reed_solomon
ramoops
echo write_null >"$T/set_ftrace_filter"
echo 1 >/sys/kernel/debug/pstore/record_ftrace
echo read_zero >"$T/set_ftrace_filter"
reads 6
echo 0 >/sys/kernel/debug/pstore/record_ftrace
rmmod ramoops
ramoops
mount -t pstore pstore /sys/fs/pstore
is "recorded calls" "$(cat /sys/fs/pstore/ftrace-* | count - 'read_zero <-')" 6
umount /sys/fs/pstore
