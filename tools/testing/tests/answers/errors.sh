# SPDX-License-Identifier: GPL-2.0
# One record and one reading command find the function that an EINVAL came from.
# needs: POKETRACE_FLIGHT DEBUG_INFO_BTF

# origin MISTAKE SYSTEM_CALL FUNCTION
origin() {
	exits 0 poketrace record -- known "$1"
	poketrace errors --errno EINVAL | sed -n "/^$2 failed with EINVAL at /,/^\$/p" >chain
	has chain "^ +($3)(\.[a-z0-9.]+)?  <- returned EINVAL first\$"
}

origin mount mount shmem_parse_one
has chain '^ +vfs_parse_fs_param$'
origin socket setsockopt 'tcp_sock_set_keepidle_locked|do_tcp_setsockopt'
origin perf perf_event_open perf_copy_attr
origin bpf bpf array_map_alloc_check
exits 1 poketrace errors --errno ELOOP
has said 'none of the [0-9]+ system calls failed with that error'
