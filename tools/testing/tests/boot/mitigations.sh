# SPDX-License-Identifier: GPL-2.0
# Trampolines under page table isolation, return thunks and call depth tracking.
# Linux 7.3 tracks call depth only on Intel processors.
# arch: x86
# boot: pti=on spectre_v2=retpoline retbleed=stuff,force
# qemu: -global x86_64-cpu.vendor=GenuineIntel
dmesg >log
has log 'page tables isolation: enabled'
has log 'Spectre V2 : Mitigation: Retpolines'
has log 'RETBleed: Mitigation: Stuffing'

load_ops
ops "new 0" "filter 0 pt_target_a" "register 0"
disassemble_trampoline >code
is "call depth accounting, for the site's call and the callback's" "$(count code 'sarq +[$]0x5,%gs')" 2
has code "jmp +0x$(sed -n 's/ . call_depth_return_thunk$//p' /proc/kallsyms)"
lacks code '\sret|\slock'
disassemble "$(sed -n 's/ . ftrace_stub$//p' /proc/kallsyms)" 4 | has - endbr64
ops "free 0"
echo pt_target_a >"$T/set_ftrace_filter"
echo function_flight >"$T/current_tracer"
disassemble "$(disassemble "$(site_of pt_target_a)" 5 | sed -n 's/.*call *0x//p')" 160 >code
has code rdtsc
is "a recorder's accounting, before its code" "$(head -n 9 code | count - 'sarq +[$]0x5,%gs')" 1
is "a recorder's returns" "$(count code "jmp +0x$(symbol call_depth_return_thunk)")" 2
lacks code '\sret|\slock'
echo nop >"$T/current_tracer"
rmmod pt_ops pt_target

for test in engine/stack_trace clients/graph clients/direct flight/same_as_linux; do
	/opt/guest/run-test $test
done
