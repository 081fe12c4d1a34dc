# SPDX-License-Identifier: GPL-2.0
"""The supported versions of Linux, and all that the tools do differently for each.

A version's hooks are those that patches/NAME/series lists.
"""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Version:
    # What the names of its tests and of its folders in the cache have to tell them apart.
    tag: str
    # Whether linux-source-NAME comes from Debian 13's backports, and not from the host's apt.
    backported: bool
    # On powerpc the compiler decides the entry sequence. The variant othergcc takes the second.
    powerpc_gcc: tuple[str, str]
    # The oldest of Debian's that builds it.
    clang: str
    # The oldest pahole that gives its BTF all that BPF needs.
    pahole: tuple[int, ...] = ()
    # Whether the build disassembles all of vmlinux.o on powerpc; see tools/boot/objdump.
    disassembles_vmlinux: bool = False
    # The architectures whose guests need more than Debian 12: the suite, and perf's package.
    guests: dict[str, tuple[str, str]] = field(default_factory=dict)
    # Whether decode_stacktrace.sh gives the line of the byte before an address, unless given -R.
    decodes_callers: bool = False
    uses_lass: bool = False
    runs_bpf_selftests: bool = False


# The oldest first.
VERSIONS = {
    "6.12": Version(tag="", backported=False, powerpc_gcc=("gcc-12", "gcc-14"), clang="clang"),
    "7.3": Version(tag="7.3", backported=True, powerpc_gcc=("gcc-14", "gcc-12"), clang="clang-19",
                   pahole=(1, 26), disassembles_vmlinux=True,
                   guests={"x86": ("trixie", "linux-perf/trixie-backports")},
                   decodes_callers=True, uses_lass=True, runs_bpf_selftests=True),
}
OLDEST, *_, NEWEST = VERSIONS
# What a command builds if the user names no version.
DEFAULT_LINUX = "6.12"
