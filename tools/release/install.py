# SPDX-License-Identifier: GPL-2.0
"""make install and make uninstall.

poketrace-boot grafts and builds a kernel, so it needs the whole product. That is copied to
share/poketrace, and the command is a link to scripts/boot in that copy.
"""

import os
import shutil
import tempfile
from pathlib import Path

from .project import PRODUCT, PROJECT, VERSION_FILE, Failure, files_of, version

COPY = "share/poketrace"
PROGRAM = "bin/poketrace"
BOOT = "bin/poketrace-boot"
DOCUMENTS = {
    "share/man/man1/poketrace.1": "tools/poketrace/poketrace.1",
    "share/man/man1/poketrace-boot.1": "tools/boot/poketrace-boot.1",
    "share/bash-completion/completions/poketrace": "tools/poketrace/completion.bash",
    "share/bash-completion/completions/poketrace-boot": "tools/boot/completion.bash",
}
INSTALLED = (COPY, PROGRAM, BOOT, *DOCUMENTS)


def check_copy_is_ours(prefix: Path) -> None:
    """It is about to be removed, and the user may keep a checkout under that name."""
    copy = prefix / COPY
    if os.path.lexists(copy) and (copy.is_symlink() or not (copy / VERSION_FILE).exists() or
                                  (copy / "tools/testing").exists()):
        raise Failure(f"{copy} is not from make install; move it away first")


def copy_file(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
    target.chmod(0o755 if source.stat().st_mode & 0o100 else 0o644)


def stage(program: Path, draft: Path) -> None:
    for name, source in files_of(PRODUCT).items():
        copy_file(source, draft / COPY / name)
    (draft / COPY / VERSION_FILE).write_text(f"{version()}\n")
    for name, document in DOCUMENTS.items():
        copy_file(PROJECT / document, draft / name)
    copy_file(program, draft / PROGRAM)
    (draft / BOOT).symlink_to(f"../{COPY}/scripts/boot")


def install(program: Path, prefix: Path) -> None:
    """Replaces an earlier copy whole: a file that it left behind would be grafted."""
    check_copy_is_ours(prefix)
    # Every user has to be able to read what root installs.
    os.umask(0o022)
    for folder in ((prefix / name).parent for name in INSTALLED):
        folder.mkdir(parents=True, exist_ok=True)
        if not os.access(folder, os.W_OK):
            raise Failure(f"you may not write to {folder}; use sudo, or give a PREFIX")
    with tempfile.TemporaryDirectory(dir=prefix / "share", prefix=".poketrace-") as temporary:
        draft = Path(temporary)
        stage(program, draft)
        # If bin is a link to another folder, ../share is not this prefix's.
        if (prefix / "bin").is_symlink():
            (draft / BOOT).unlink()
            (draft / BOOT).symlink_to(os.path.relpath(prefix.resolve() / COPY / "scripts/boot",
                                                      (prefix / "bin").resolve()))
        if (prefix / COPY).exists():
            (prefix / COPY).rename(draft / "earlier")
        for name in INSTALLED:
            (prefix / name).unlink(missing_ok=True)
            shutil.move(draft / name, prefix / name)
    print(f"# installed {prefix / PROGRAM} and {prefix / BOOT}")


def uninstall(prefix: Path) -> None:
    check_copy_is_ours(prefix)
    found = [prefix / name for name in INSTALLED if os.path.lexists(prefix / name)]
    if not found:
        raise Failure(f"poketrace is not installed in {prefix}; give the PREFIX that it had")
    for path in found:
        if not os.access(path.parent, os.W_OK):
            raise Failure(f"you may not write to {path.parent}; use sudo")
    for path in found:
        if path == prefix / COPY:
            shutil.rmtree(path)
        else:
            path.unlink()
    print(f"# removed poketrace from {prefix}")
