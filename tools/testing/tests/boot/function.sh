# SPDX-License-Identifier: GPL-2.0
# The function tracer starts at boot, and moves from the dispatcher to a trampoline.
# Linux 7.3 tracks call depth only on Intel processors, and the plain config cannot at all.
# boot: ftrace=function ftrace_filter=rest_init,read_zero,write_null,no_such ftrace_notrace=write_* retbleed=stuff,force
# qemu: -global x86_64-cpu.vendor=GenuineIntel
# full: plain bare othergcc
has "$T/trace" 'rest_init <-'
reads 3
echo >/dev/null
is "counts" "$(count "$T/trace" 'read_zero <-') $(count "$T/trace" write_null)" "3 0"
is "sites off the fast path" "$(state sites_on_dispatcher) $(state sites_set_aside)" "0 0"
dmesg | has - "boot filter 'no_such' matches no"
