# SPDX-License-Identifier: GPL-2.0

ccflags-y += -I$(srctree)/kernel/poketrace/compat/6.12 -include names.h

ifeq ($(CONFIG_BPF_SYSCALL)$(CONFIG_BPF_JIT),yy)
compat-objects := ../bpf/compat/6.12/poketrace.o
endif
