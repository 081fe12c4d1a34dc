# SPDX-License-Identifier: GPL-2.0

define HELP
scripts/boot -- CMD    Run a command in a guest, and exit with its status; see --help
make run               Boot a guest, trace a few functions, show perf's records
make shell             A root shell in a guest; $$(OUT)/shell is its /share
make tool              Build the program that reads recordings, as $$(OUT)/poketrace
make install           Install it, and scripts/boot as poketrace-boot; PREFIX=/usr/local
make uninstall         Remove both again
make test              The guest tests on both architectures, and the linters
make test-full         Also slow tests, other configs, and checks beside stock
make lint              Only the linters
make bench             Instruction counts beside stock ftrace, and a chart
make stress            10,000 attach and detach cycles under load
make fuzz              Fuzz the readers of filters, recordings and rings; FUZZ_SECONDS=60
make mutants           Remove safety mechanisms, and see their tests fail
make distro            Compile with Debian's configs, and with Clang
make graft KDIR=DIR    Put poketrace into a kernel tree, or bring it up to date
make ungraft KDIR=DIR  Take it out again
make patch             Write a series for git am into $$(OUT)/series
make dist              Write a tarball into $$(OUT)
make setup             Only install what the targets need

LINUX=6.12|7.3         Which kernel; 6.12 by default, both for tests. For graft, whose hooks
KDIR=DIR               Your own grafted tree, in place of Debian's source
CONFIG=FILE            Your own .config, or a fragment
M=DIR                  Your own module, for shell
ARCH=x86|powerpc       One architecture; run and shell default to x86
ENGINE=stock           Stock ftrace, for shell
VARIANT=NAME           One kernel config of tools/boot/configs; base by default
T=PATTERN[,PATTERN]    Only tests or benchmarks whose names contain a pattern
RESUME=1               Keep the verdicts that a long target has reached on this build
KVM=1                  Use KVM for x86 guests
OUT=DIR                Where results go; out by default
POKETRACE_CACHE=DIR    Where sources, builds and logs go; ~/.cache/poketrace by default
endef

KERNEL := LINUX ARCH VARIANT KDIR CONFIG KVM OUT

# The variables that each target honours.
takes.run := $(KERNEL)
takes.shell := $(KERNEL) ENGINE M
takes.test := $(KERNEL) T
takes.test-full := $(KERNEL) T RESUME
takes.stress := $(KERNEL) T RESUME
takes.lint := LINUX ARCH T OUT
takes.bench := LINUX ARCH KDIR CONFIG T OUT
takes.fuzz := FUZZ_SECONDS OUT
takes.mutants := LINUX ARCH KVM T RESUME OUT
takes.distro := LINUX ARCH KDIR T RESUME OUT
takes.patch := LINUX KDIR OUT
takes.dist := OUT
takes.setup := LINUX ARCH
takes.graft := LINUX KDIR
takes.ungraft := KDIR
takes.tool := OUT
takes.install := OUT PREFIX DESTDIR
takes.uninstall := PREFIX DESTDIR

VARIABLES := $(KERNEL) ENGINE M T RESUME FUZZ_SECONDS PREFIX DESTDIR

# The targets of each Python package in tools/.
RELEASE := graft ungraft dist install uninstall
BOOT := run shell patch setup
TESTS := test test-full stress lint bench fuzz mutants distro

# Any target honours these, since they are what it does anyway.
default.ENGINE := poketrace
default.VARIANT := base
default.KVM := 0
default.RESUME := 0
default.OUT := out

# One that is merely in the environment may be meant for something else.
given := $(foreach name,$(VARIABLES),$(and $(filter command,$(origin $(name))), \
	 $(filter-out $(default.$(name)),$($(name))),$(name)))
goals := $(filter-out help,$(MAKECMDGOALS))
taken := $(sort $(foreach goal,$(goals),$(takes.$(goal))))
refused := $(filter-out $(taken),$(given))
$(if $(and $(taken),$(refused)),$(error make $(goals) cannot honour $(refused); it takes $(taken)))

export HELP $(VARIABLES) POKETRACE_CACHE
export PYTHONDONTWRITEBYTECODE = 1

.PHONY: help tool $(RELEASE) $(BOOT) $(TESTS)

help:
	@echo "$$HELP"

# The values pass through the environment, so that any character in them is safe.
option = $(if $(and $(filter $(1),$(takes.$@)),$($(1))),--$(2)="$$$(1)")
options = $(if $(filter LINUX,$(given)),$(call option,LINUX,linux)) \
	  $(call option,ARCH,arch) $(call option,ENGINE,engine) $(call option,VARIANT,variant) \
	  $(call option,KDIR,kdir) $(call option,CONFIG,config) $(call option,M,module) \
	  $(call option,T,only) $(call option,RESUME,resume) $(call option,OUT,out) \
	  $(call option,PREFIX,prefix) $(call option,DESTDIR,destdir)
python = $(if $(filter KVM,$(takes.$@)),,KVM=) PYTHONPATH=tools python3 -m

# A shell leaves the tilde alone in NAME=~/folder.
path = $(1)=$${$(1):-$(2)}; case $$$(1) in "~" | "~/"*) $(1)=$$HOME$${$(1)\#?} ;; esac

# In a copy, since make cannot name a file whose path has a space.
tool:
	@scripts/setup python tool
	@$(call path,OUT,out); mkdir -p "$$OUT/tool" && cp -pRL tools/poketrace/* "$$OUT/tool" && \
		$(MAKE) --no-print-directory -s -C "$$OUT/tool" \
			VERSION="$$($(python) release version)" && \
		install "$$OUT/tool/poketrace" "$$OUT" && echo "# built $$OUT/poketrace"

install: tool

$(RELEASE):
	@scripts/setup python
	@$(python) release $@ $(options)

$(BOOT):
	@scripts/setup python
	@$(if $(wildcard tools/testing),POKETRACE_EXTRAS="$$PWD/tools/testing") \
		$(python) boot $@ $(options)

$(TESTS):
	@[ -d tools/testing ] || { echo "make $@ needs tools/testing, which is not here" >&2; exit 1; }
	@scripts/setup python
	@$(python) testing.$(if $(filter bench,$@),bench,harness) $@ $(options)
