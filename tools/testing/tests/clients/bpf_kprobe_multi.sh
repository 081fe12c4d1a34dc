# SPDX-License-Identifier: GPL-2.0
# libbpf's kprobe.multi counts exactly.
# needs: BPF_EVENTS
sync=sys_sync
[ "$ARCH" != x86_64 ] || sync=__x64_sys_sync

programs() {
	is "by name" "$(bpf_client count multi read_zero,write_null 'reads 13; echo >/dev/null')" 14
	is "by an alias, and in a module" "$(bpf_client count multi pt_target_a,$sync \
		'sync; echo a 2 >/sys/module/pt_target/parameters/call')" 3
	is "by glob, with addresses hidden" "$(echo 2 >/proc/sys/kernel/kptr_restrict
		bpf_client count glob 'read_zer?' 'reads 15'
		echo 0 >/proc/sys/kernel/kptr_restrict)" 15
}

load pt_target
replayed programs

# So many names are looked for among the sites, and not in kallsyms' index.
grep -Ev '[. ]' "$T/available_filter_functions" | sort | uniq -u |
	grep -E '^(tcp|udp|inet)_' >names
at_least "names" "$(wc -l <names)" 300
bpf_client count multi "$(xargs <names | tr ' ' ,)" "cat $T/enabled_functions >enabled"
awk '/^[a-z]/ { print $1 }' enabled | sort | cmp - names || fail "other functions are traced"
