# SPDX-License-Identifier: GPL-2.0
"""Boots stock and poketrace, and compares each file that the engine owns, field by field."""

import difflib
import re
from dataclasses import replace

from boot.kernel import ENGINES, Kernel
from boot.machine import Machine
from release.hooks import own_hooks
from release.versions import VERSIONS

from ...harness.guest import built, run_alone
from ...harness.selection import RUN, for_each, named

Sections = dict[str, str]

# What two builds, or two boots, of one engine differ in.
NOISE = [
    (r"(ffff|c00)[0-9a-f]{12,13}\b", "ADDRESS"),
    (r"/0x[0-9a-f]+", "/SIZE"),
    (r"bpf_trampoline_\d+", "bpf_trampoline_KEY"),
    (r" *\d+\.\d+( us *|:)", r" TIME"),
]
# Each difference that is meant, and that clients.rst gives: sections, a pattern, its stand-in.
MEANT = [
    # The callbacks that follow: stock names the one function that its trampoline calls.
    (r"(enabled|touched)_functions", r" ->.*", ""),
    # Stock has no trampoline on powerpc, nor for a site with two ops.
    (r"^(powerpc .*|x86 two ops.*): enabled_functions", r"\ttramp: .*", ""),
    # With out-of-line stubs, stock shows the ops that a stub points to.
    (r"^powerpc .*: enabled_functions", r"O( [ M] )\tops: .*", r" \1"),
    # There it also skips the caller, and so shows one more frame at the end.
    (r"^powerpc command stacktrace: trace", r" => (pt_target_outer|module_attr_store)\n", ""),
    # Stock's is its own entry code, and ours is the direct target.
    (r"fentry", r"tramp: \S+", "tramp: ADDRESS"),
    (r"available_filter_functions$", r"__ftrace_invalid_address___\d+.*\n", ""),
    # With the ORC hook it no longer calls itself, and the compiler inlines it everywhere.
    (r"^x86 .*available_filter_functions$", r"(?m)^orc_find\b.*\n", ""),
    # Stock on powerpc counts its own list function in the preempt depth.
    (r"^powerpc command stacktrace: trace", r"^\.\.\.1\.", "....."),
    # The tables of sites are smaller.
    (r"dyn_ftrace_total_info", r"\d+", "N"),
]


def show_files(kernel: Kernel) -> Sections:
    outcome = run_alone(Machine(built(kernel)), "/opt/guest/show-files").check()
    parts = re.split(r"^== (.*)\n", outcome.output, flags=re.M)
    return {f"{kernel.arch} {title}": text for title, text in zip(parts[1::2], parts[2::2])}


def hooks_own(name: str) -> bool:
    """Whether a hook adds or changes the function."""
    return any(re.search(rf"\b{name.split()[0]}\b", hook) for linux in VERSIONS
               for hook in own_hooks(linux).values())


def comparable(title: str, text: str) -> list[str]:
    for sections, pattern, stand_in in [("", *rule) for rule in NOISE] + MEANT:
        if re.search(sections, title):
            text = re.sub(pattern, stand_in, text)
    if not title.endswith("available_filter_functions"):
        return text.splitlines()
    # The hooks move functions, and change which the compiler clones. And on powerpc, stock
    # repeats a short function's name for an overridden weak one that follows it.
    return sorted(set(re.sub(r"\.\S+", "", text).splitlines()))


def differences(title: str, stock: str, ours: str) -> list[str]:
    lines = difflib.unified_diff(comparable(title, stock), comparable(title, ours), n=0)
    found = [line for line in list(lines)[2:] if not line.startswith("@@")]
    if title.endswith("available_filter_functions"):
        found = [line for line in found if not hooks_own(line[1:])]
    return [f"{title} (-stock, +poketrace):", *found] if found else []


@for_each("base", RUN.platforms(*VERSIONS))
@named("{base.platform}/compare")
def test_same_as_stock(base):
    ours, stock = (show_files(replace(base, engine=engine)) for engine in ENGINES)
    found = [line for title in stock | ours
             for line in differences(title, stock.get(title, ""), ours.get(title, ""))]
    assert stock and not found, "\n".join(found)
