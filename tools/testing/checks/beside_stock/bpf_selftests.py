# SPDX-License-Identifier: GPL-2.0
"""Builds those of the kernel's BPF selftests that exercise ftrace."""

import os
import re
import shutil
from pathlib import Path

from boot.arch import ARCHES
from boot.cache import CACHE, fingerprint, locked, whole_folder
from boot.debian import private_root
from boot.kernel import Kernel
from boot.payload import Payload
from boot.steps import JOBS, install, output, step

FOLDER = "tools/testing/selftests/bpf"
FILES = """
    fentry_test fexit_test fentry_fexit fexit_sleep fexit_stress modify_return trampoline_count
    recursion get_func_ip_test get_func_args_test tracing_struct tracing_failure test_lsm
    fsession_test tramp_prog_detach module_attach module_fentry_shadow kprobe_multi_testmod_test
    kprobe_multi_test bpf_cookie fill_link_info missed attach_probe tracing_multi
    livepatch_trampoline
""".split()
# The Makefile's lists of skeletons that are made in a special way.
SPECIAL = ("LINKED_SKELS", "LSKELS", "LSKELS_SIGNED", "LSKELS_EXTRA")
# The runner and its module insist on network namespaces and cgroups. No chosen test uses
# either, and both would lengthen every build of the kernel. A file, a pattern, its replacement:
NEEDLESS = (("test_progs.c", r"\t(\w+_netns)\(\);", r"\t(void)\1;"),
            ("test_kmods/bpf_testmod.c", r"if \(bpf_cgroup_\w+ < 0.*", "if (false)"))


def sources(tree: Path) -> str:
    return "".join((tree / FOLDER / f"prog_tests/{name}.c").read_text() for name in FILES)


def names(tree: Path) -> list[str]:
    return re.findall(r"^void (?:serial_)?test_(\w+)\((?:void)?\)", sources(tree), re.M)


def drop_needless(tree: Path) -> None:
    for name, pattern, replacement in NEEDLESS:
        path = tree / FOLDER / name
        text = re.sub(pattern, replacement, path.read_text())
        # It is a hard link to Linux's own.
        path.unlink()
        path.write_text(text)


def module_folder(kernel: Kernel) -> Path:
    """A copy of the tests' modules."""
    tree = CACHE / "build" / f"bpf-modules-{fingerprint(kernel.source.folder)}"
    with locked(tree.name), kernel.source.in_use() as linux, whole_folder(tree) as draft:
        shutil.copytree(linux / FOLDER, draft / FOLDER, copy_function=os.link)
        drop_needless(draft)
    return tree / FOLDER / "test_kmods"


def keep_only_chosen(tree: Path) -> list[str]:
    """The Makefile takes every file that it finds. Returns its variables, cut down to match."""
    makefile = (tree / FOLDER / "Makefile").read_text().replace("\\\n", " ")
    used = set(re.findall(r'"(\w+)\.(?:l?skel\.h|bpf\.o)"', sources(tree)))
    for name, parts in re.findall(r"^(\w+)\.skel\.h-deps := (.*)", makefile, re.M):
        used |= set(re.findall(r"(\w+)\.bpf\.o", parts) if name in used else ())
    for folder, kept in ("prog_tests", FILES), ("progs", used):
        for path in (tree / FOLDER / folder).glob("*.c"):
            if path.stem not in kept:
                path.unlink()
    return [f"{name}={' '.join(word for word in words.split() if word.split('.')[0] in used)}"
            for name, words in re.findall(r"^(\w+) := (.*)", makefile, re.M) if name in SPECIAL]


def remove_c_library(root: Path, _: Path) -> None:
    """It comes with the other libraries, and would be found before the compiler's own."""
    for name in "c", "m", "dl", "pthread", "rt":
        for path in list(root.glob(f"usr/lib/*/lib{name}.*")):
            path.unlink()


def cross_variables(kernel: Kernel) -> list[str]:
    if not kernel.tools.cross:
        return []
    target = ARCHES[kernel.arch]
    root = private_root(f"{kernel.arch}-libraries", "bookworm", target.debian,
                        "libelf-dev,zlib1g-dev,libssl-dev", remove_c_library)
    triplet = target.cross.rstrip("-")
    return [f"ARCH={kernel.arch}", f"CROSS_COMPILE={kernel.tools.cross}",
            f"CC={kernel.tools.cc} -idirafter {root}/usr/include -idirafter "
            f"{root}/usr/include/{triplet} -L{root}/usr/lib/{triplet}", "SAN_LDFLAGS=-static"]


def add_to(payload: Payload) -> None:
    """Both engines get one build: the programs adapt to a kernel's types as they load."""
    kernel = payload.kernel
    install("clang")
    tree = CACHE / "build" / f"bpf-selftests-{kernel.arch}-{fingerprint(kernel.source.folder)}"
    tests, stamp = tree / FOLDER, tree / ".sources"
    with locked(tree.name), kernel.source.in_use() as linux:
        key = fingerprint(sources(linux), Path(__file__).read_text())
        if not stamp.exists() or stamp.read_text() != key:
            with whole_folder(tree) as draft:
                output(["cp", "-al", linux, draft])
                drop_needless(draft)
            step(f"building BPF's selftests for {kernel.arch}",
                 ["make", f"-j{JOBS}", "test_progs", f"VMLINUX_BTF={payload.vmlinux}",
                  "CLANG=clang-19", "SKIP_DOCS=1", "SKIP_LLVM=1", "SKIP_LIBBFD=1",
                  "LIBARENA_SKEL=", "LIBARENA_ASAN_SKEL=", "TRUNNER_EXTRA_FILES=",
                  "TRUNNER_BPFTOOL=",
                  *keep_only_chosen(tree), *cross_variables(kernel)], cwd=tests)
            stamp.write_text(key)
        target = payload.folder / "bpf"
        (target / "samples/livepatch").mkdir(parents=True)
        for path in tests / "test_progs", *tests.glob("*.bpf.o"):
            shutil.copy(path, target)
    shutil.copy(payload.folder / "modules/bpf_testmod.ko", target)
    shutil.copy(payload.folder / "modules/livepatch-sample.ko", target / "samples/livepatch")
