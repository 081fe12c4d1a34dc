# SPDX-License-Identifier: GPL-2.0
# Debian's bpftrace counts exactly.
# arch: x86
bpftrace -c '/opt/bin/reads 16' -e 'kfunc:read_zero { @entry = count(); }
	kretfunc:read_zero { @exit = count(); } kprobe:read_zero { @probe = count(); }' >log
for map in entry exit probe; do
	has log "^@$map: 16\$"
done
