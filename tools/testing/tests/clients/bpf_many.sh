# SPDX-License-Identifier: GPL-2.0
# One BPF link on several functions counts exactly, also where other programs are.
# arch: x86
# linux: 7.3
work='reads 5; echo >/dev/null'
on_both() {
	echo read_zero write_null | bpf_many "$@" | xargs
}

programs() {
	is fentry "$(on_both FENTRY "$work")" 6
	is fexit "$(on_both FEXIT "$work; grep -c 'direct(jmp)-->' $T/enabled_functions")" "2 6"
	is fsession "$(on_both FSESSION "$work")" 12
	is "around one link" "$(on_both FENTRY "bpf_client count fexit read_zero '$work'")" "5 6"
	is "inside one link" "$(bpf_client count fentry read_zero \
		"echo read_zero write_null | bpf_many FEXIT '$work'" | xargs)" "6 5"
	is "what is left" "$(state ops) $(state sites_direct)" "0 0"
}

replayed programs
