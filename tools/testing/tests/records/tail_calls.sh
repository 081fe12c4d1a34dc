# SPDX-License-Identifier: GPL-2.0
# A change of a table patches each program that jumps through it, even one that is being freed.
# Only x86 makes such a jump direct.
# arch: x86
# needs: BPF_JIT
# full: debug
recorded -e dummy -a sh -c 'bpf_images tail_calls; sleep 1'
poketrace check recording
is "jumps that were set" "$(grep -cE '_jumper\+0x[0-9a-f]+ +nop -> jmp .*_caller' changes)" 10
is "programs that went" "$(grep -c '_jumper  *goes' changes)" 10
