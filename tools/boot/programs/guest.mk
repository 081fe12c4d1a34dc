# SPDX-License-Identifier: GPL-2.0
# How to build a program for the guest whose root is GUEST_ROOT. payload.py runs make in a copy.

CFLAGS := -O2 -Wall -Wextra -Wno-unused-parameter -Werror -D_GNU_SOURCE -D__SANE_USERSPACE_TYPES__

# Against the guest's own libraries, which may be older than the host's. What those need in
# turn is left to the guest: the root's absolute links would lead the linker to the host's.
TRIPLET := $(shell $(CC) -print-multiarch)
LIBRARIES := $(GUEST_ROOT)/usr/lib/$(TRIPLET)
HEADERS := $(shell $(CC) -print-file-name=include) $(addprefix $(GUEST_ROOT)/usr/include/,$(TRIPLET) .)
FOR_GUEST := --sysroot=$(GUEST_ROOT) -nostdinc $(addprefix -isystem ,$(HEADERS)) \
	     -B$(LIBRARIES) -L$(LIBRARIES) -Wl,--allow-shlib-undefined

bin/%: %.c $(wildcard *.h) Makefile
	@mkdir -p bin
	$(CC) $(CFLAGS) -static -pthread -o $@ $(filter %.c,$^)
