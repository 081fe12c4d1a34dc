# SPDX-License-Identifier: GPL-2.0
# BPF's stacks name the same callers under a recorder as without one.
# needs: POKETRACE_FLIGHT DEBUG_INFO_BTF
probes='kprobe kretprobe'
# On powerpc, the other stacks have a zero as their second entry, and bpftrace stops there.
[ "$ARCH" != x86_64 ] || probes="$probes kfunc kretfunc"
script=
for probe in $probes; do
	for function in read_zero ksys_read; do
		script="$script $probe:$function /comm == \"reads\"/ {
			@${probe}_${function}[kstack] = count(); }"
	done
done

# One line for each, without BPF's own code, which bpftrace names after whatever lies before it.
stacks() {
	bpftrace -c '/opt/bin/reads 1' -e "$script" |
		awk '{ sub(/\+.*/, "") } /^@/ { printf "\n" }
			/^@|read|sys_?.*call|SYSCALL|return_to_handler/ { printf "%s ", $1 }' |
		grep '^@' | sort -u
}

stacks >untraced
is "stacks that reach the system call's entry" \
	"$(grep -E 'entry_SYSCALL_64|system_call_(vectored_)?common' untraced | cut -d '[' -f 1 | uniq |
		wc -l)" $(($(echo "$probes" | wc -w) * 2))

# The system call's function ends in a jump to ksys_read(), so the two share a return address.
echo read_zero '*sys_read*' '*vfs_read*' >"$T/set_ftrace_filter"
echo function_graph_flight >"$T/current_tracer"
# A return probe's stack starts where the function returns to, and that may be the hook.
stacks | sed '/^@kretprobe/s/\[ return_to_handler /[ /' | sort -u >recorded
diff untraced recorded || fail "the stacks differ"
