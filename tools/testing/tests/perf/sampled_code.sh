# SPDX-License-Identifier: GPL-2.0
# With --kcore, perf names every sample outside vmlinux, in old code and in new, after it has gone.
has_bpf() {
	configured DYNAMIC_FTRACE_WITH_DIRECT_CALLS && configured DEBUG_INFO_BTF
}
bpf='sh -c'
! has_bpf || bpf='bpf_client count fexit read_zero'
cat >come <<-'END'
	. /opt/guest/lib.sh
	load_ops
	ops "new 0" "filter 0 pt_target_a" "register 0"
END
cat >run_and_go <<-END
	. /opt/guest/lib.sh
	load pt_late
	rmmod pt_late
	$bpf 'reads 30000'
	calls a 300000
	ops "free 0"
	rmmod pt_ops pt_target
END

sampled() {
	recorded -e cpu-clock -F 5000 -g --kernel-callchains sh -ec "$1"
	perf script -v -i recording -F ip,sym >samples 2>log
	lacks log 'Failed to .* text poke'
	lacks samples '(ffffffffc|c008)[0-9a-f]+ (\[unknown\]|__bpf_tramp|bpf_prog_placeholder)'
	for name in pt_target_call pt_count ftrace_trampoline; do
		has samples " $name\$"
	done
	! has_bpf || has samples ' bpf_trampoline_[0-9]+$'
}

sampled '. ./come; . ./run_and_go'
sh -e come
sampled '. ./run_and_go'
perf annotate -i recording --stdio -s pt_count 2>/dev/null | has - '^ +[0-9.]+ +: +[0-9a-f]+:'
