# SPDX-License-Identifier: GPL-2.0
"""Puts poketrace into a Linux tree, brings it up to date, or takes it out.

All edits are tried on copies first, so a failure leaves the tree as it was. Files that already
have the right contents are not touched, which keeps rebuilds short. git can change a tree in ways
that its receipt does not show, so the receipt is only the first guess, and the tree decides.
"""

import re
from pathlib import Path

from .files import write_all
from .hooks import Hooks, own_hooks, stage_hooks
from .project import PROJECT, Failure, git
from .receipt import (RECEIPT, Receipt, digest, load, read_receipt, receipt_changes, receipt_for,
                      spare_receipts)
from .versions import NEWEST, VERSIONS

OWN_FOLDERS = ("kernel/poketrace", "arch/x86/poketrace", "arch/powerpc/poketrace",
               "Documentation/trace/poketrace")
# What Kconfig does not offer the option for, why, and a pattern for a .config that has it.
EXCLUDED = (
    ("architectures other than x86_64 and ppc64le Book3S", "there is no back end",
     r"\A(?![\s\S]*^CONFIG_(X86_64|PPC_BOOK3S_64)=y)|^CONFIG_CPU_BIG_ENDIAN=y"),
    ("powerpc with neither -mprofile-kernel nor out-of-line stubs, as with Clang on 6.12",
     "Linux then builds its oldest entry code",
     r"\A(?=[\s\S]*^CONFIG_PPC64=y)(?=[\s\S]*^CONFIG_FUNCTION_TRACER=y)"
     r"(?![\s\S]*^CONFIG_(MPROFILE_KERNEL|PPC_FTRACE_OUT_OF_LINE)=y)"),
    ("PPC_KERNEL_PCREL", "the back end relies on a TOC", r"^CONFIG_PPC_KERNEL_PCREL=y"),
    ("KMSAN", "it does not see generated code fill in registers", r"^CONFIG_KMSAN=y"),
)


def own_files(linux: str = "") -> dict[str, bytes]:
    """The files that a graft adds to that version of Linux, or without one, to any version."""
    files = {"kernel/poketrace/Kconfig": PROJECT / "Kconfig"}
    for top in "include", "kernel", "arch", "Documentation":
        prefix = "Documentation/trace/poketrace" if top == "Documentation" else top
        for path in sorted((PROJECT / top).rglob("*")):
            if path.is_file() and path.name != "conf.py" and path.suffix != ".svg":
                files[f"{prefix}/{path.relative_to(PROJECT / top)}"] = path
    return {name: path.read_bytes() for name, path in files.items()
            if not linux or "/compat/" not in name or f"/compat/{linux}/" in name}


def version_of(tree: Path) -> str:
    makefile = tree / "Makefile"
    text = makefile.read_text(errors="replace") if makefile.is_file() else ""
    version = re.search(r"^VERSION = (\d+)\nPATCHLEVEL = (\d+)$", text, re.M)
    if not version or not (tree / "kernel/trace/Kconfig").is_file():
        raise Failure(f"{tree} is not a Linux source tree")
    return f"{version[1]}.{version[2]}"


def hooks_for(tree: Path, asked: str = "") -> str:
    """The version whose hooks the tree gets: its own, or for an unsupported one, @asked."""
    version, supported = version_of(tree), " and ".join(VERSIONS)
    if asked and asked not in VERSIONS:
        raise Failure(f"there are no hooks for Linux {asked}; poketrace supports {supported}")
    if version in VERSIONS and asked not in ("", version):
        raise Failure(f"{tree} is Linux {version}, not {asked}")
    if version not in VERSIONS and not asked:
        raise Failure(f"{tree} is Linux {version}; poketrace supports {supported}. To try the "
                      f"hooks of the nearest, add LINUX={NEWEST} or the like.")
    return asked or version


def is_grafted(tree: Path) -> bool:
    return ((tree / "kernel/poketrace/Kconfig").is_file() and
            b"kernel/poketrace/Kconfig" in (tree / "kernel/trace/Kconfig").read_bytes())


def git_files(tree: Path, *args: str) -> set[str]:
    return set(git(tree, *args).split("\0")) - {"", RECEIPT}


def files_in_git(tree: Path, paths: list[str]) -> set[str]:
    """The files among @paths that git could bring back as they are now."""
    if not (tree / ".git").exists():
        return set()
    return (git_files(tree, "ls-files", "-z", "--", *paths) -
            git_files(tree, "diff", "-z", "--name-only", "--", *paths))


def old_files(tree: Path, old: Receipt, files: dict[str, bytes]) -> tuple[set[str], list[str]]:
    """The files of an earlier graft, and those of them whose contents only git has."""
    current = {**own_files(), **files}
    found = {name: digest((tree / name).read_bytes())
             for name in {*old.files, *current} if (tree / name).is_file()}
    if old.files and found == old.files:
        return set(found), []

    in_git = files_in_git(tree, [*OWN_FOLDERS, *found])
    strange = sorted(name for name in {*found, *in_git} if name not in found or found[name] not in
                     (old.files.get(name), name in current and digest(current[name])))
    if unsaved := [name for name in strange if name not in in_git]:
        raise Failure("each of these has changes of its own; commit it, or save and remove it:"
                      + "".join(f"\n  {tree / name}" for name in unsaved))
    return {*found, *in_git}, strange


def hooked_contents(tree: Path, hooks: Hooks) -> dict[str, bytes]:
    """What the hooked files would hold with @hooks in place of those that they have."""
    return stage_hooks(tree, read_receipt(tree).hooks, hooks,
                       [load(path).hooks for path in spare_receipts(tree)])


def change(tree: Path, hooks: Hooks, files: dict[str, bytes]) -> list[str]:
    """Returns the files that it replaced although they were edited. git still has those."""
    version_of(tree)
    old = read_receipt(tree)
    present, strange = old_files(tree, old, files)

    contents: dict[str, bytes | None] = dict.fromkeys(present)
    contents.update(hooked_contents(tree, hooks))
    contents.update(files)
    contents.update(receipt_changes(tree, receipt_for(hooks, files)))
    try:
        if not write_all(tree, contents) and not files:
            raise Failure(f"poketrace is not grafted onto {tree}")
    finally:
        emptied = {up for name in (*contents, *old.files) for up in Path(name).parents[:-1]}
        for folder in (tree / name for name in sorted(emptied, reverse=True)):
            if folder.is_dir() and not any(folder.iterdir()):
                folder.rmdir()
    return strange


def explain_exclusions(tree: Path) -> None:
    path = tree / ".config"
    config = path.read_text(errors="replace") if path.is_file() else None
    print("Kconfig does not offer it for:")
    for what, why, pattern in EXCLUDED:
        applies = config is not None and re.search(pattern, config, re.M)
        print(f"  {what}: {why}{'  <- this is your .config' * bool(applies)}")


def list_replaced(names: list[str]) -> None:
    if names:
        print("These were edited, or of another version. git still has what they were:",
              *names, sep="\n  ")


def graft(tree: Path, asked: str) -> None:
    linux = hooks_for(tree, asked)
    replaced = change(tree, own_hooks(linux), own_files(linux))
    print(f"Grafted onto {tree}, with the hooks for Linux {linux}.\n"
          "Turn on CONFIG_POKETRACE under Kernel hacking > Tracers.")
    explain_exclusions(tree)
    list_replaced(replaced)


def ungraft(tree: Path) -> None:
    replaced = change(tree, {}, {})
    print(f"Took poketrace out of {tree}.")
    list_replaced(replaced)
