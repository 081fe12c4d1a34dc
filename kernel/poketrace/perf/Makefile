# SPDX-License-Identifier: GPL-2.0

ccflags-remove-y += $(CC_FLAGS_FTRACE)
ccflags-y += -I$(srctree)/kernel/trace -I$(srctree)/kernel
KCSAN_SANITIZE := n

obj-y += function_event.o settle.o listener.o deliver.o
