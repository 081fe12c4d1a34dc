# SPDX-License-Identifier: GPL-2.0

# The engine must not trace itself.
ccflags-remove-y += $(CC_FLAGS_FTRACE)
ccflags-y += -I$(srctree)/kernel/trace
KCSAN_SANITIZE := n

# Sites and sets of sites
obj-y += site.o symbol.o filter.o draft.o match.o deferred.o lookup.o
# From a change to patched text
obj-y += transaction.o plan.o chain.o route.o repair.o
# Trampolines
obj-y += trampoline.o pool.o journal.o kallsyms.o
# The call path, and waiting for it
obj-y += client.o dispatch.o peek.o counts.o drain.o reclaim.o
# The ftrace API
obj-y += ops.o selection.o set_filter.o subops.o control.o load.o boot.o
obj-$(CONFIG_FUNCTION_GRAPH_TRACER) += graph_filter.o
obj-$(CONFIG_DYNAMIC_FTRACE_WITH_DIRECT_CALLS) += direct.o negotiate.o
obj-$(CONFIG_MODULES) += init_names.o

obj-y += tracefs/
obj-$(CONFIG_PERF_EVENTS) += perf/
obj-$(CONFIG_POKETRACE_KUNIT_TEST) += plan_test.o
