# SPDX-License-Identifier: GPL-2.0
# libbpf's fentry, fexit and fmod_ret count exactly: alone, in a chain and on the dispatcher.
# needs: DYNAMIC_FTRACE_WITH_DIRECT_CALLS DEBUG_INFO_BTF
programs() {
	is "fentry $1" "$(bpf_client count fentry read_zero 'reads 11')" 11
	is "fexit around fentry $1" \
		"$(bpf_client count fexit read_zero "bpf_client count fentry read_zero 'reads 12'" | xargs)" \
		"12 12"
	is "fmod_ret $1" "$(bpf_client count fmod_ret security_task_setnice 'busybox renice 0 $$')" 1
}

on_each_route() {
	programs alone
	ops "new 0" "filter 0 read_zero" "filter 0 security_task_setnice" "register 0"
	programs "in a chain"
	echo 0 >/sys/module/poketrace/parameters/max_text_kb
	programs "on the dispatcher"
	echo 16384 >/sys/module/poketrace/parameters/max_text_kb
	is "the ops beside them" "$(hits 0)" 48
	ops "free 0"
}

load_ops
replayed on_each_route
