# SPDX-License-Identifier: GPL-2.0
# For the Makefile of a back end: builds its recorder.S, and the offsets which that includes.

obj-$(CONFIG_POKETRACE_FLIGHT) += recorder.o
AFLAGS_recorder.o += -iquote $(obj)
targets += offsets.s
clean-files += offsets.h

$(obj)/recorder.o: $(obj)/offsets.h

$(obj)/offsets.h: $(obj)/offsets.s FORCE
	$(call filechk,offsets,_POKETRACE_ASM_OFFSETS_H)
