# SPDX-License-Identifier: GPL-2.0
# The walkthrough's commands, as printed, lead to its answers.
# arch: x86
# needs: POKETRACE_FLIGHT DEBUG_INFO_BTF
sed -n 's/^  guest# //p' /opt/manual/walkthrough.rst >commands
# Not straight into a file, which would be on the tmpfs that is being traced.
printed=$(bash commands 2>&1)
echo 1 >/sys/devices/system/cpu/cpu1/online
rm /tmp/file /tmp/new /tmp/old
echo "$printed" | tee output
has output ' ms +\} pt_refill \[pt_rare\]'
has output '^ +shmem_parse_one  <- returned EINVAL first$'
is "pages of both runs" "$(awk '$NF == "shmem_write_begin" { print $1 }' output | xargs)" "10240 10240"
is "pages that were charged" "$(awk '$NF == "shmem_inode_acct_blocks" { print $1 }' output)" 10240
has new.svg '<title>shmem_write_begin: '
has output '^new.pftrace: [0-9]+ slices'
