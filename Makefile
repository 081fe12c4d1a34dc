# SPDX-License-Identifier: GPL-2.0

ARCH ?=
ENGINE ?= poketrace
VARIANT ?=
T ?=
KDIR ?=
OUT ?= out
POKETRACE_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/poketrace

export POKETRACE_CACHE
export PYTHONDONTWRITEBYTECODE = 1

HARNESS := run test test-full lint shell bench stress fuzz mutants distro patch dist

.PHONY: help setup graft ungraft $(HARNESS)

define HELP
make run               Boot a guest, trace a few functions, show perf's records
make test              The guest tests on both architectures, and the linters
make test-full         Also slow tests, other configs, and checks beside stock
make lint              Only the linters
make shell             A root shell in a guest; $$(OUT)/shell is its /share
make bench             Instruction counts beside stock ftrace, and a chart
make stress            10,000 attach and detach cycles under load
make fuzz              Fuzz the filter parser; FUZZ_SECONDS=60
make mutants           Remove safety mechanisms, and see their tests fail
make distro            Compile with Debian's configs, and with Clang
make graft KDIR=DIR    Put poketrace into a 6.12 tree, or bring it up to date
make ungraft KDIR=DIR  Take it out again
make patch             Write a series for git am into $$(OUT)/series
make dist              Write a tarball into $$(OUT)
make setup             Only install the missing Debian packages

ARCH=x86|powerpc       One architecture; run and shell default to x86
T=PATTERN[,PATTERN]    Only tests or benchmarks whose names contain a pattern
ENGINE=stock           Stock ftrace, for shell
VARIANT=NAME           One kernel config of tools/testing/configs; base by default
OUT=DIR                Where results go; out by default
POKETRACE_CACHE=DIR    Where sources, builds and logs go; ~/.cache/poketrace by default
KVM=1                  Use KVM for x86 guests
endef
export HELP

help:
	@echo "$$HELP"

setup:
	@scripts/setup

graft ungraft:
	@python3 scripts/graft.py $@ "$(KDIR)"

$(HARNESS): setup
	@PYTHONPATH=tools/testing:scripts python3 -m harness $@ --arch="$(ARCH)" \
		--engine="$(ENGINE)" --variant="$(VARIANT)" --only="$(T)" --out="$(OUT)"
