# SPDX-License-Identifier: GPL-2.0
# BPF leaves a site that another patcher covers. Once that is back, no image is left, and
# programs attach as before.
# arch: x86
# linux: 7.3
# needs: DEBUG_INFO_BTF
site=$(site_of read_zero)
cover="echo $site >/sys/module/pt_damage/parameters"
work='reads 5; echo >/dev/null'
on_both() {
	echo read_zero write_null | bpf_many "$@" | xargs
}

images() {
	count /proc/kallsyms 'bpf_trampoline_[0-9]'
}

has_one_image() {
	[ "$(images)" = 1 ]
}

all_is_freed() {
	await has_no_bpf_image
	await state_is ops 0
}

load pt_damage
is "until the detach" "$(on_both FENTRY "$work; $cover/site")" 6
await has_one_image
is "the covered function" "$(echo read_zero | bpf_many FENTRY true 2>&1 | grep -c 'Input/output')" 1
is "the other one" "$(echo write_null | bpf_many FENTRY "$work")" 1
await has_one_image
other_patcher restore read_zero
# The old call is back, and its image has to be there.
reads 1
all_is_freed

# A jump cannot be sent to the dispatcher, as a call under a breakpoint is.
is "under a breakpoint" "$(on_both FEXIT "$work; $cover/breakpoint")" 6
other_patcher restore read_zero
is "at once afterwards" "$(on_both FENTRY "$work")" 6
all_is_freed

is "a program of its own" "$(bpf_client count fentry read_zero "reads 2; $cover/site")" 2
other_patcher restore read_zero
all_is_freed

# Another program stays on the function, and so the detach has to replace the image.
is "beside one that stays" "$(bpf_client count fentry read_zero \
	"echo read_zero write_null | bpf_many FENTRY '$work; $cover/site'; $cover/restore; reads 2" |
	xargs)" "6 7"
all_is_freed
