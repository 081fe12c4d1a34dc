# SPDX-License-Identifier: GPL-2.0
# Builds the program in place. The top Makefile runs this in a copy of the folder.

PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g

PACKAGES := glib-2.0 capstone jansson libelf libzstd libbpf
LIBRARY_FLAGS ?= $(shell $(PKG_CONFIG) --cflags $(PACKAGES))
LIBRARIES ?= $(shell $(PKG_CONFIG) --libs $(PACKAGES))
OWN_FLAGS := -std=gnu11 -D_GNU_SOURCE -D__SANE_USERSPACE_TYPES__ -Wall -Wextra \
	     -Wno-unused-parameter -Wno-missing-field-initializers

# Each line uses only those before it.
OBJECTS := output.o perf_data.o recording.o
OBJECTS += memory.o kernel.o x86.o powerpc.o base.o disassemble.o
OBJECTS += replay.o describe.o session.o probe_events.o bpf_users.o
OBJECTS += history.o text.o image.o check.o timeline.o status.o

poketrace: $(OBJECTS) main.o
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES)

# For a file with a main() of its own, such as a fuzzer's.
with-%: $(OBJECTS) %.o
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES)

%.o: %.c $(wildcard *.h) Makefile
	$(CC) $(OWN_FLAGS) $(LIBRARY_FLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<
