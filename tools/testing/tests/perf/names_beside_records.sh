# SPDX-License-Identifier: GPL-2.0
# perf names samples in vmlinux and in a module while other modules and BPF images come and go.
load pt_target
# Its addresses are then in perf's map of the modules, and free for the next one.
load pt_late
load pt_ops
echo 'p:test/module pt_target:pt_target_b' >"$T/kprobe_events"
echo 'p:test/vmlinux read_zero' >>"$T/kprobe_events"
bpf=true
! configured DYNAMIC_FTRACE_WITH_DIRECT_CALLS || bpf='bpf_client count fexit write_null true'
calls='echo b 1 >/sys/module/pt_target/parameters/call; reads 1'
recorded -e test:module -e test:vmlinux -a sh -c "$calls; rmmod pt_late; $calls
	insmod /opt/modules/pt_late.ko; $calls; $bpf; $calls; rmmod pt_late; $calls"
has changes 'pt_late.text \[pt_late\] +NULL ->'
perf script -i recording -F ip,sym >samples 2>/dev/null
is "the samples" "$(awk '{ print $2 }' samples | sort | uniq -c | xargs)" "5 pt_target_b 5 read_zero"
