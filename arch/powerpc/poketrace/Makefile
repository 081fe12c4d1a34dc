# SPDX-License-Identifier: GPL-2.0

ccflags-remove-y += $(CC_FLAGS_FTRACE)
KCSAN_SANITIZE := n
# It writes through the temporary mapping of patch_instructions().
KASAN_SANITIZE_patch.o := n

obj-y += site.o patch.o generate.o veneer.o entry.o
obj-$(CONFIG_MODULES) += module.o
