# SPDX-License-Identifier: GPL-2.0
# Builds the program in place. The top Makefile runs this in a copy of the folder.

PKG_CONFIG ?= pkg-config
PROTOC_C ?= protoc-c
CFLAGS ?= -O2 -g

PACKAGES := glib-2.0 capstone jansson libelf libzstd libbpf libtracefs libprotobuf-c libxxhash \
	    libkdumpfile libdw
LIBRARY_FLAGS ?= $(shell $(PKG_CONFIG) --cflags $(PACKAGES))
LIBRARIES ?= $(shell $(PKG_CONFIG) --libs $(PACKAGES))
OWN_FLAGS := -std=gnu11 -D_GNU_SOURCE -D__SANE_USERSPACE_TYPES__ -Wall -Wextra \
	     -Wno-unused-parameter -Wno-missing-field-initializers
# A newer GLib then keeps quiet about functions for which this one has no successor.
OWN_FLAGS += -DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68
# The kernel's files in ring/ use this macro of the kernel's.
OWN_FLAGS += -D'__aligned(bytes)=__attribute__((aligned(bytes)))'

VERSION ?= unknown

# Each folder uses only those before it. The files of ring/ are links to the kernel's own.
FOLDERS := common ring calls read dump text running commands
SCHEMAS := $(wildcard */*.proto)
GENERATED := $(SCHEMAS:.proto=.pb-c.c) $(SCHEMAS:.proto=.pb-c.h)
OBJECTS := $(sort $(patsubst %.c,%.o,$(wildcard $(FOLDERS:=/*.c)) $(filter %.c,$(GENERATED))))
# A program with a main() and a malloc() of its own, such as a fuzzer, goes without these.
OUTERMOST := commands/main.o common/out_of_memory.o

poketrace: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES)

with-%: $(filter-out $(OUTERMOST),$(OBJECTS)) %.o
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES)

.SECONDARY: $(GENERATED)
%.pb-c.c %.pb-c.h: %.proto
	$(PROTOC_C) --c_out=. $<

# While the generated files are missing, make 4.4 would prefer its built-in rule to the one below.
.SUFFIXES:
%.o: %.c $(wildcard */*.h */*/*.h) $(GENERATED) Makefile
	$(CC) $(OWN_FLAGS) -iquote . -Iring $(LIBRARY_FLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

commands/main.o: version.h

DEFINITION := \#define VERSION "$(VERSION)"
ifneq ($(file <version.h),$(DEFINITION))
.PHONY: version.h
endif
version.h:
	echo '$(DEFINITION)' >$@
