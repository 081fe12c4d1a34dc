# SPDX-License-Identifier: GPL-2.0
"""scripts/boot with a user's own tree, config and module."""

import random
import re
import shutil
from pathlib import Path

from boot.cache import CACHE, locked, scratch
from boot.source import debian_source
from boot.steps import output
from release.files import write_all
from release.versions import DEFAULT_LINUX

from ...harness.selection import slow
from .booting import MODULE, boot, on_x86_only, script


def listing(*folders: Path) -> str:
    return output(["find", *folders, "-printf", "%p %s %T@\n"])


def users_tree(home: Path) -> Path:
    """One with an edit of its own, and that has been built in."""
    tree = home / "my linux"
    shutil.rmtree(tree, ignore_errors=True)
    with debian_source(DEFAULT_LINUX).in_use() as linux:
        output(["cp", "-al", linux, tree])
    version = (tree / "fs/proc/version.c").read_bytes()
    write_all(tree, {"fs/proc/version.c": version.replace(b"utsname()->sysname", b'"Mine"'),
                     ".config": b"CONFIG_64BIT=y\n", "include/config/auto.conf": b"",
                     "lib/crc32table.h": b"#error left by a build\n"})
    return tree


def check_further_edit(tree: Path, options: list[str | Path]) -> None:
    """The new function renumbers BTF, and kallsyms needs two bytes for the length of its name."""
    name = "mine_" + random.Random(1).randbytes(200).hex()
    function = f"void {name}(void);\nvoid {name}(void) {{ barrier(); }}\n"
    write_all(tree, {"fs/proc/version.c":
                     (tree / "fs/proc/version.c").read_bytes() + function.encode()})
    text = script(f"""
        modprobe pt_user
        cd /sys/kernel/tracing
        names=$(grep -E '^(tcp|udp|inet)_[^.]*$' available_filter_functions | sort | uniq -u)
        bpf_client count multi "$(echo $names {name} | tr ' ' ,)" 'grep ^mine_ enabled_functions'
        echo '*{name[-20:]}' >set_ftrace_filter
        cat set_ftrace_filter
        """, *options)
    assert text.count(name) == 2, f"{text}\nkprobe.multi or the glob missed the function"


@slow
@on_x86_only
def test_own_kernel():
    # Always the same paths, so that the next run finds the build.
    home = CACHE / "test-user"
    with locked(home.name):
        home.mkdir(exist_ok=True)
        tree, config = users_tree(home), home / "my.config"
        # Only a module outside the project gets BTF.
        module = shutil.copytree(MODULE, home / "my module", dirs_exist_ok=True)
        options = ["--kdir", tree, "--config", config, "--module", module]
        before = listing(tree, module)
        check = "modprobe pt_user; cut -d ' ' -f 1 /proc/version; uname -r; zcat /proc/config.gz"

        config.write_bytes(b'\xef\xbb\xbf# Mine\r\n\r\n CONFIG_LOCALVERSION="-mine" \r\n'
                           b"#\xc2\xa0CONFIG_9P_FS  is not set")
        text = script(check, *options, says="added for the guest: CONFIG_9P_FS=y\n")
        assert re.match(r"Mine\n6\.12\.\d+-mine\n", text), text[:200]

        whole = text.split("\n", 2)[2]
        config.write_text(whole.replace("CONFIG_POKETRACE=y", "").replace("CONFIG_NET_9P=y", ""))
        again = script(check, *options,
                       says="added for the guest: CONFIG_NET_9P=y CONFIG_POKETRACE=y\n")
        assert again == text, "the whole config gave another kernel"

        log = output(["make", "test", f"KDIR={tree}", f"CONFIG={config}", f"OUT={scratch('out')}",
                      "T=base/engine/one_ops"])
        assert (re.search("building modules for x86-poketrace-base-linux-.*-config-.*"
                          "1 passed, 0 failed", log, re.S)), log
        assert listing(tree, module) == before, "the user's tree or module has changed"
        check_further_edit(tree, options)

        config.write_text("CONFIG_NO_SUCH_OPTION=y\n")
        boot(*options, "--", "true", status=125, says="do not exist.*CONFIG_NO_SUCH_OPTION=y")
