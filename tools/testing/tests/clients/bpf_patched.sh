# SPDX-License-Identifier: GPL-2.0
# BPF programs and a live patch share a function, whichever comes first.
# needs: DYNAMIC_FTRACE_WITH_DIRECT_CALLS DEBUG_INFO_BTF
patch=/sys/kernel/livepatch/pt_livepatch
patch_on="insmod /opt/modules/pt_livepatch.ko
	until grep -qx 0 $patch/transition; do sleep 0.1; done"
patch_off="echo 0 >$patch/enabled
	until rmmod pt_livepatch 2>/dev/null; do sleep 0.1; done"
call='busybox renice 0 $$ 2>/dev/null && echo plain || echo patched'

either_order() {
	for kind in fentry fexit fmod_ret; do
		is "$kind first" "$(bpf_client count $kind security_task_setnice \
			"$call; $patch_on; $call; $patch_off; $call" | xargs)" "plain patched plain 3"
		sh -c "$patch_on"
		is "the patch before $kind" "$(bpf_client count $kind security_task_setnice \
			"$call; $patch_off; $call" | xargs)" "patched plain 2"
	done
}

load pt_target
replayed either_order
