# SPDX-License-Identifier: GPL-2.0

STATIC := put peek stamp replay function_event listen workload many_events link_late known

all: $(addprefix bin/,$(STATIC) bpf_client bpf_images bpf_many bpf_outlive)

# It is in tools/boot/programs.
include guest.mk

bin/replay: ring.c symbols.c text_copy.c
bin/replay bin/peek: kcore.c
bin/listen bin/function_event: ring.c

bin/bpf_%: bpf_%.c $(wildcard *.h) Makefile
	@mkdir -p bin
	$(CC) $(CFLAGS) $(FOR_GUEST) -o $@ $< -lbpf
