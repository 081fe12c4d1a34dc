# SPDX-License-Identifier: GPL-2.0

CFLAGS := -O2 -Wall -Wextra -Wno-unused-parameter -Werror -D_GNU_SOURCE -D__SANE_USERSPACE_TYPES__
STATIC := reads put peek stamp replay function_event listen workload many_events relay

all: $(addprefix bin/,$(STATIC) bpf_client bpf_images bpf_many bpf_outlive poketrace)

bin/replay: ring.c symbols.c text_copy.c
bin/replay bin/peek: kcore.c
bin/listen bin/function_event: ring.c

# Against the guest's own libraries, which may be older than the host's. What those need in
# turn is left to the guest: the root's absolute links would lead the linker to the host's.
TRIPLET := $(shell $(CC) -print-multiarch)
LIBRARIES := $(GUEST_ROOT)/usr/lib/$(TRIPLET)
HEADERS := $(shell $(CC) -print-file-name=include) $(addprefix $(GUEST_ROOT)/usr/include/,$(TRIPLET) .)
FOR_GUEST := --sysroot=$(GUEST_ROOT) -nostdinc $(addprefix -isystem ,$(HEADERS)) \
	     -B$(LIBRARIES) -L$(LIBRARIES) -Wl,--allow-shlib-undefined

bin/bpf_%: bpf_%.c $(wildcard *.h) Makefile
	@mkdir -p bin
	$(CC) $(CFLAGS) $(FOR_GUEST) -o $@ $< -lbpf

# The harness puts a copy of tools/poketrace there.
bin/poketrace: $(wildcard tool/*.[ch]) tool/Makefile Makefile
	@mkdir -p bin
	$(MAKE) -C tool CFLAGS="-O2 -Werror $(FOR_GUEST)" \
		LIBRARY_FLAGS="-isystem $(GUEST_ROOT)/usr/include/glib-2.0 -isystem $(LIBRARIES)/glib-2.0/include" \
		LIBRARIES="-lglib-2.0 -lcapstone -ljansson -lelf -lzstd -lbpf"
	cp tool/poketrace $@

bin/%: %.c $(wildcard *.h) Makefile
	@mkdir -p bin
	$(CC) $(CFLAGS) -static -o $@ $(filter %.c,$^)
