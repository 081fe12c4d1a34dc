# SPDX-License-Identifier: GPL-2.0

CFLAGS := -O2 -Wall -Wextra -Wno-unused-parameter -Werror -D_GNU_SOURCE -D__SANE_USERSPACE_TYPES__
STATIC := reads put peek timeline replay function_event listen workload relay

all: $(addprefix bin/,$(STATIC) bpf_client bpf_many bpf_outlive)

bin/replay: ring.c text_copy.c
bin/replay bin/peek: kcore.c
bin/listen bin/function_event: ring.c
bin/replay bin/timeline: symbols.c

# Against the guest's own libraries, which may be older than the host's. What those need in
# turn is left to the guest: the root's absolute links would lead the linker to the host's.
TRIPLET := $(shell $(CC) -print-multiarch)
LIBRARIES := $(GUEST_ROOT)/usr/lib/$(TRIPLET)
HEADERS := $(shell $(CC) -print-file-name=include) $(addprefix $(GUEST_ROOT)/usr/include/,$(TRIPLET) .)
bin/bpf_%: bpf_%.c $(wildcard *.h) Makefile
	@mkdir -p bin
	$(CC) $(CFLAGS) --sysroot=$(GUEST_ROOT) -nostdinc $(addprefix -isystem ,$(HEADERS)) \
		-B$(LIBRARIES) -L$(LIBRARIES) -o $@ $< -lbpf -Wl,--allow-shlib-undefined

bin/%: %.c $(wildcard *.h) Makefile
	@mkdir -p bin
	$(CC) $(CFLAGS) -static -o $@ $(filter %.c,$^)
