# SPDX-License-Identifier: GPL-2.0
# BPF's images have a trampoline's life, in a late recording and in one of a single task too.
# A dispatcher stays for good, so this test has a guest of its own.
# boot: bpf_images
# needs: DYNAMIC_FTRACE_WITH_DIRECT_CALLS DEBUG_INFO_BTF
replayed bpf_images struct_ops
replayed bpf_images dispatcher

# The program is attached before the recording, and detached by a task outside it.
mkfifo detach
bpf_client count fexit read_zero 'touch attached; cat detach' &
await test -e attached
recorded -e dummy -a sh -c "echo >detach; while grep -q 'bpf_trampoline_[0-9]' /proc/kallsyms; do
	usleep 50000; done; bpf_images struct_ops; usleep 500000"
wait
poketrace check recording
image='bpf +bpf_trampoline_[0-9]+#1'
sed -nE "s/.* $image(\+0x[0-9a-f]+)? +//p" changes |
	sed -E 's/ at 0x.*//; s/[0-9]+ bytes/CODE/; s/, calling .*bpf_prog_.*counter.*|, calling .*bpf_prog_.*test.*//
		s/^nop.* -> (jmp|b) .*/nop -> jump/' | uniq >got
is "the image's life" "$(cat got)" "$(printf '%s\n' 'is already' 'NULL -> CODE' 'nop -> jump' 'CODE -> NULL' goes)"
has changes 'bpf +bpf_dispatcher_xdp +NULL -> [0-9]+ bytes'
has changes 'bpf +bpf__tcp_congestion_ops_ssthresh +NULL -> [0-9]+ bytes'

await has_no_bpf_image
rm attached
bpf_client count fexit read_zero 'touch attached; cat detach' &
await test -e attached
listen image "echo >detach; while grep -q 'bpf_trampoline_[0-9]' /proc/kallsyms; do usleep 50000; done"

# An image has room to spare at its end, and the heap's old contents must not be in that.
recorded -e dummy -a bpf_client count fexit read_zero true
poketrace history recording --json --symbol 'bpf_trampoline_*' | has - '"new": \{"bytes": "[0-9a-f]+0{64}"'
