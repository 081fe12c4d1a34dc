# SPDX-License-Identifier: GPL-2.0
# Debian's bpftrace counts exactly.
script='kprobe:read_zero { @probe = count(); } kretprobe:read_zero { @return = count(); }'
maps='probe return'
if configured DYNAMIC_FTRACE_WITH_DIRECT_CALLS; then
	script="$script kfunc:read_zero { @entry = count(); } kretfunc:read_zero { @exit = count(); }"
	maps="$maps entry exit"
fi
bpftrace -c '/opt/bin/reads 16' -e "$script" >log
for map in $maps; do
	has log "^@$map: 16\$"
done
