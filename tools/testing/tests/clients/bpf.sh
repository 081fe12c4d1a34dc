# SPDX-License-Identifier: GPL-2.0
# libbpf's fentry, fexit and kprobe.multi count exactly, also on a patched function.
# arch: x86
patch=/sys/kernel/livepatch/pt_livepatch
patch_on="insmod /opt/modules/pt_livepatch.ko
	until grep -qx 0 $patch/transition; do sleep 0.1; done"
patch_off="echo 0 >$patch/enabled
	until rmmod pt_livepatch 2>/dev/null; do sleep 0.1; done"
read_version='read -r line </proc/version'

programs() {
	is fentry "$(bpf_client count fentry read_zero 'reads 11')" 11
	is "fexit around fentry" \
		"$(bpf_client count fexit read_zero "bpf_client count fentry read_zero 'reads 12'" | xargs)" \
		"12 12"
	is multi "$(bpf_client count multi read_zero,write_null 'reads 13; echo >/dev/null')" 14
	is "multi, by an alias and in a module" "$(bpf_client count multi pt_target_a,__x64_sys_sync \
		'sync; echo a 2 >/sys/module/pt_target/parameters/call')" 3
	is "multi by glob, with addresses hidden" "$(echo 2 >/proc/sys/kernel/kptr_restrict
		bpf_client count glob 'read_zer?' 'reads 15'
		echo 0 >/proc/sys/kernel/kptr_restrict)" 15

	is "BPF first" "$(bpf_client count fexit version_proc_show \
		"$patch_on; cat /proc/version; $patch_off; grep -c Linux /proc/version" | xargs)" \
		"patched 1 2"
	sh -c "$patch_on"
	is "the patch first" "$(bpf_client count fexit version_proc_show \
		"cat /proc/version; $patch_off; $read_version" | xargs)" "patched 2"
}

load pt_target
replayed programs
