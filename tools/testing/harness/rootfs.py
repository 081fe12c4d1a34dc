# SPDX-License-Identifier: GPL-2.0
"""A guest's read-only root: Debian's own packages, unpacked."""

import functools
import shutil
from pathlib import Path

from .kernel import ARCHES
from .steps import CACHE, TESTING, copy_if_changed, step

PACKAGES = ("busybox-static,bash,dash,coreutils,grep,sed,mawk,util-linux,findutils,diffutils,"
            "kmod,procps,libc-bin,binutils,linux-perf,trace-cmd,libbpf1")


def debian_sources() -> list[Path]:
    """The host's own mirror. Without one, mmdebstrap picks Debian's."""
    candidates = [Path("/etc/apt/sources.list.d/debian.sources"), Path("/etc/apt/sources.list")]
    return [path for path in candidates if path.exists() and path.stat().st_size][:1]


def extract(title: str, arch: str, packages: str, root: Path) -> None:
    """Needs no privileges, and runs no code of the packages."""
    shutil.rmtree(root, ignore_errors=True)
    root.parent.mkdir(parents=True, exist_ok=True)
    step(title, ["mmdebstrap", "--mode=chrootless", "--variant=extract",
                 f"--arch={ARCHES[arch].debian}", f"--include={packages}", "bookworm", root,
                 *debian_sources()])


def furnish(root: Path) -> None:
    """What the packages' install scripts would have done, as far as tests need it."""
    for folder in "proc", "sys", "dev", "tmp", "opt", "share":
        (root / folder).mkdir(exist_ok=True)
    (root / "etc/passwd").write_text("root:x:0:0::/tmp:/bin/sh\nnobody:x:65534:65534::/:/bin/sh\n")
    (root / "etc/group").write_text("root:x:0:\nnogroup:x:65534:\n")
    links = {"usr/bin/awk": "mawk", "bin/stat": "/usr/bin/stat", "bin/mount": "busybox",
             "bin/umount": "busybox", "bin/usleep": "busybox", "bin/which": "busybox"}
    for link, target in links.items():
        if not (root / link).is_symlink() and not (root / link).exists():
            (root / link).symlink_to(target)


@functools.cache
def guest_root(arch: str) -> Path:
    root = CACHE / "root" / arch
    # There are no BPF trampolines on powerpc for bpftrace to use.
    packages = PACKAGES + ",bpftrace" * (arch == "x86")
    stamp = root / ".packages"
    if not stamp.exists() or stamp.read_text() != packages:
        extract(f"fetching the {arch} guest root", arch, packages, root)
        furnish(root)
        stamp.write_text(packages)
    copy_if_changed(TESTING / "guest/init", root / "init")
    return root
