# SPDX-License-Identifier: GPL-2.0
"""Private roots in the cache, made of Debian's packages."""

import lzma
import re
import shutil
from collections.abc import Callable
from pathlib import Path

from .arch import ARCHES
from .cache import CACHE, fingerprint, locked, whole_folder
from .steps import capture, step

CONFIGS = {"x86": "config.amd64_none_amd64.xz", "powerpc": "config.ppc64el_none_powerpc64le*.xz"}


def host_mirror(label: str = "Debian") -> list[str]:
    """Without one, mmdebstrap picks Debian's own."""
    if not shutil.which("apt-get"):
        return []
    _, targets = capture(["apt-get", "indextargets", "--format", "$(REPO_URI)", "Origin: Debian",
                          f"Label: {label}"])
    return re.findall(r"^https?://\S+$", targets, re.M)[:1]


def sources(suite: str) -> list[str]:
    """Some packages, such as those of Linux 6.12 for Debian 12, came only as security updates."""
    mirror = host_mirror()
    return mirror and mirror + [f"deb {uri} {suite}-security main"
                                for uri in host_mirror("Debian-Security")]


# Packages can then be named as NAME/SUITE-backports.
BACKPORTS = (r"""--setup-hook=sed -i '1{p;s/ \([a-z]*\) main/ \1-backports main/}' """
             '"$1/etc/apt/sources.list"')


def private_root(name: str, suite: str, arch: str, packages: str,
                 furnish: Callable[[Path, Path], None] | None = None, revision: str = "") -> Path:
    """Needs no privileges, and runs none of the packages' scripts.

    A root never changes once it is made, so it can be used without a lock. @furnish gets
    it where it is being made, and its final path. Change @revision with what that does.
    """
    root = CACHE / "root" / f"{name}-{fingerprint(suite, packages, revision)}"
    if root.exists():
        return root
    with locked(root.name):
        if not root.exists():
            with whole_folder(root) as draft:
                step(f"fetching the {name} root",
                     ["mmdebstrap", "--mode=chrootless", "--variant=extract", f"--arch={arch}",
                      *[BACKPORTS] * ("-backports" in packages),
                      f"--include={packages}", suite, draft, *sources(suite)])
                if furnish:
                    furnish(draft, root)
    return root


def debian_config(arch: str) -> str:
    """Debian 12's, of 6.12. Kconfig carries it over to a later kernel."""
    root = private_root(f"{arch}-config", "bookworm", ARCHES[arch].debian, "linux-config-6.12")
    path = max((root / "usr/src/linux-config-6.12").glob(CONFIGS[arch]))
    return lzma.decompress(path.read_bytes()).decode()
