# SPDX-License-Identifier: GPL-2.0

ccflags-y += -I$(srctree)/kernel/poketrace/compat/6.12 -include names.h

# Only later releases of 6.12 keep perf's software events from counting while their PMU is disabled.
ifeq ($(findstring perf_pmu_enabled,$(call read-file,$(srctree)/include/linux/perf_event.h)),)
CFLAGS_perf/function_event.o += -DPOKETRACE_DISABLED_PMU_COUNTS
endif

ifeq ($(CONFIG_BPF_SYSCALL)$(CONFIG_BPF_JIT),yy)
compat-objects := ../bpf/compat/6.12/poketrace.o
endif
