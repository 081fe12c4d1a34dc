# SPDX-License-Identifier: GPL-2.0
# pstore's function recorder borrows the global filter, and its records come back.
# boot: reserve_mem=1M:64K:records pstore.backend=ramoops
ramoops() {
	load ramoops mem_name=records ftrace_size=0x20000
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
