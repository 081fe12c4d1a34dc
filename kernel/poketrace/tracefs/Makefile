# SPDX-License-Identifier: GPL-2.0

ccflags-remove-y += $(CC_FLAGS_FTRACE)
ccflags-y += -I$(srctree)/kernel/trace
KCSAN_SANITIZE := n

obj-y += instance.o words.o editor.o filter_file.o function_lists.o state.o
obj-y += command.o probe.o mapper.o
