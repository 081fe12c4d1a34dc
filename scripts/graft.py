#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Put poketrace into a Linux tree, bring it up to date, or take it out.

All edits are tried on copies first, so a failure leaves the tree as it was.
Files that already have the right contents are not touched, which keeps
rebuilds short.

The receipt says what the last graft did, but git neither keeps it nor brings
it back. So it is only the first guess, and the tree itself decides.
"""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
RECEIPT = ".poketrace-graft"
RECEIPT_VERSION = 1
OWN_FOLDERS = ("kernel/poketrace", "arch/x86/poketrace", "arch/powerpc/poketrace",
               "Documentation/trace/poketrace")
# Where earlier versions had a file outside those folders.
MOVED_FILES = ("kernel/bpf/poketrace.c",)
# Each folder of hooks that is named like a kernel version, the oldest first.
VERSIONS = tuple(sorted((path.name for path in (PROJECT / "patches").glob("[0-9]*")),
                        key=lambda name: [int(part) for part in name.split(".")]))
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


class GraftError(Exception):
    """The tree cannot be changed as asked."""


@dataclass
class Receipt:
    """What a graft did to a tree, and so what has to be undone."""

    version: int = RECEIPT_VERSION
    hooks: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    folders: list[str] = field(default_factory=list)


def own_files(linux: str = "") -> dict[str, bytes]:
    """Each new file of a grafted tree of that version, or of any."""
    files = {"kernel/poketrace/Kconfig": PROJECT / "Kconfig"}
    for top in "include", "kernel", "arch", "Documentation":
        prefix = "Documentation/trace/poketrace" if top == "Documentation" else top
        for path in sorted((PROJECT / top).rglob("*")):
            if path.is_file() and path.name not in ("conf.py", "bench.svg", "timeline.svg"):
                files[f"{prefix}/{path.relative_to(PROJECT / top)}"] = path
    return {name: path.read_bytes() for name, path in files.items()
            if not linux or "/compat/" not in name or f"/compat/{linux}/" in name}


def own_hooks(linux: str) -> dict[str, str]:
    paths = [path for folder in ("common", linux)
             for path in (PROJECT / "patches" / folder).glob("*.patch")]
    return {path.name: path.read_text() for path in sorted(paths, key=lambda path: path.name)}


def earlier_hooks() -> dict[str, str]:
    """What earlier versions put into a tree, as far as that differs from today's hooks."""
    return {p.name: p.read_text() for p in sorted((PROJECT / "patches/earlier").glob("*.diff"))}


def edits(hooks: dict[str, str]) -> list[tuple[str, str]]:
    """Each hook's part for each file, in order, with the name of that file."""
    parts = (part for text in hooks.values() for part in re.split(r"^diff .*\n", text, flags=re.M))
    return [(match[1], part) for part in parts
            if (match := re.search(r"^\+\+\+ b/(\S+)", part, re.M))]


def known_edits() -> list[tuple[str, str]]:
    """All that a tree can have, whichever version's hooks it got, and when."""
    hook_sets = [*map(own_hooks, VERSIONS), earlier_hooks()]
    return list(dict.fromkeys(edit for hooks in hook_sets for edit in edits(hooks)))


def hooked_files(hooks: dict[str, str]) -> set[str]:
    return {name for name, _ in edits(hooks)}


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def version_of(tree: Path) -> str:
    makefile = tree / "Makefile"
    text = makefile.read_text(errors="replace") if makefile.is_file() else ""
    version = re.search(r"^VERSION = (\d+)\nPATCHLEVEL = (\d+)$", text, re.M)
    if not version or not (tree / "kernel/trace/Kconfig").is_file():
        raise GraftError(f"{tree} is not a Linux source tree")
    return f"{version[1]}.{version[2]}"


def hooks_for(tree: Path, asked: str = "") -> str:
    """The version whose hooks the tree gets. Only on request is that not its own."""
    version, supported = version_of(tree), " and ".join(VERSIONS)
    if asked and asked not in VERSIONS:
        raise GraftError(f"there are no hooks for Linux {asked}; poketrace supports {supported}")
    if version in VERSIONS and asked not in ("", version):
        raise GraftError(f"{tree} is Linux {version}, not {asked}")
    if version not in VERSIONS and not asked:
        raise GraftError(f"{tree} is Linux {version}; poketrace supports {supported}. To try the "
                         f"hooks of the nearest, add LINUX={VERSIONS[-1]} or the like.")
    return asked or version


def is_grafted(tree: Path) -> bool:
    return ((tree / "kernel/poketrace/Kconfig").is_file() and
            b"kernel/poketrace/Kconfig" in (tree / "kernel/trace/Kconfig").read_bytes())


def read_receipt(tree: Path) -> Receipt:
    path = tree / RECEIPT
    if not path.exists():
        return Receipt()
    try:
        receipt = Receipt(**json.loads(path.read_text()))
    except (ValueError, TypeError) as error:
        raise GraftError(f"{path} is damaged ({error}); remove it, and try again") from error
    if receipt.version != RECEIPT_VERSION:
        raise GraftError(f"{path} comes from a later poketrace; ungraft with that one")
    return receipt


def git_files(tree: Path, *args: str) -> set[str]:
    result = subprocess.run(["git", "--no-optional-locks", *args], cwd=tree, capture_output=True)
    if result.returncode:
        raise GraftError(f"git {args[0]} failed in {tree}:\n{os.fsdecode(result.stderr).rstrip()}")
    return set(os.fsdecode(result.stdout).split("\0")) - {""}


def files_in_git(tree: Path, paths: list[str]) -> set[str]:
    """Those that git could bring back as they are now."""
    if not (tree / ".git").exists():
        return set()
    return (git_files(tree, "ls-files", "-z", "--", *paths) -
            git_files(tree, "diff", "-z", "--name-only", "--", *paths))


def old_files(tree: Path, old: Receipt, files: dict[str, bytes]) -> tuple[set[str], list[str]]:
    """The files of an earlier graft, and those of them whose contents only git has."""
    current = {**own_files(), **files}
    found = {name: digest((tree / name).read_bytes())
             for name in {*old.files, *current, *MOVED_FILES}
             if (tree / name).is_file()}
    if old.files and found == old.files:
        return set(found), []

    in_git = files_in_git(tree, [*OWN_FOLDERS, *found])
    strange = sorted(name for name in {*found, *in_git} if name not in found or found[name] not in
                     (old.files.get(name), name in current and digest(current[name])))
    if unsaved := [name for name in strange if name not in in_git]:
        raise GraftError("each of these has changes of its own; commit it, or save and remove it:"
                         + "".join(f"\n  {tree / name}" for name in unsaved))
    return {*found, *in_git}, strange


def patch(stage: Path, text: str, *options: str) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(["patch", "-p1", "--force", "--fuzz=1", "--no-backup-if-mismatch",
                           "-r", "-", *options], cwd=stage, input=text, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def apply_hook(stage: Path, name: str, text: str) -> None:
    result = patch(stage, text)
    if result.returncode:
        raise GraftError(f"hook {name} does not apply:\n{result.stdout.rstrip()}")


def take_out(stage: Path, name: str, text: str) -> bool:
    """All of one edit, or nothing."""
    before = (stage / name).read_bytes()
    failed = patch(stage, text, "--reverse").returncode
    if failed:
        (stage / name).write_bytes(before)
    return not failed


def unhook(stage: Path, name: str, recorded: list[str], known: list[str]) -> bool:
    """Each edit names poketrace, so a file that does not is as Linux has it."""
    def is_clean() -> bool:
        return b"poketrace" not in (stage / name).read_bytes().lower()

    def take_out_known() -> bool:
        # The longest first, since a short one may be a part of it. A short one may also be on top.
        for text in sorted(known, key=len, reverse=True) * 2:
            if not is_clean():
                take_out(stage, name, text)
        return is_clean()

    if is_clean():
        return True
    hooked = (stage / name).read_bytes()
    # If all of these come out, what still names poketrace may be the user's own.
    as_recorded = all([take_out(stage, name, text) for text in reversed(recorded)])
    if take_out_known() or (recorded and as_recorded):
        return True
    # git may have brought back an older edit, of which a recorded one is only a part.
    (stage / name).write_bytes(hooked)
    return take_out_known()


def stage_hooks(tree: Path, old: dict[str, str], new: dict[str, str]) -> dict[str, bytes]:
    """The contents of the hooked files, with any hooks out and the new ones in."""
    recorded, known = edits(old), known_edits()
    names = [name for name in sorted({*dict(recorded + known), *hooked_files(new)})
             if (tree / name).is_file()]
    with tempfile.TemporaryDirectory() as folder:
        stage = Path(folder)
        for name in names:
            (stage / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(tree / name, stage / name)
            if not unhook(stage, name, [text for file, text in recorded if file == name],
                          [text for file, text in known if file == name]):
                raise GraftError(f"a hook cannot be taken out of {tree / name}, because it was "
                                 "edited or is of a later poketrace. Put Linux's own version "
                                 "of that file back, and try again.")
        for name in new:
            apply_hook(stage, name, new[name])
        return {name: (stage / name).read_bytes() for name in names}


def put(path: Path, data: bytes | None) -> None:
    """As a new file: the old one may be a hard link that another tree shares."""
    if data is None:
        path.unlink(missing_ok=True)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.graft")
    try:
        draft.write_bytes(data)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_all(tree: Path, contents: Mapping[str, bytes | None]) -> bool:
    """Writes each file, or removes it for None. On an error, puts everything back.

    Returns whether anything was different.
    """
    undo = []
    try:
        for name, data in contents.items():
            path = tree / name
            before = path.read_bytes() if path.exists() else None
            if before != data:
                put(path, data)
                undo.append((path, before))
    except OSError as error:
        for path, before in reversed(undo):
            put(path, before)
        raise GraftError(str(error)) from error
    return bool(undo)


def change(tree: Path, hooks: dict[str, str], files: dict[str, bytes]) -> list[str]:
    """Returns the files that differed from any that we know, and that git has."""
    version_of(tree)
    old = read_receipt(tree)
    present, strange = old_files(tree, old, files)

    folders = {str(up) for name in files for up in Path(name).parents[:-1]}
    new = Receipt(hooks=hooks, files={name: digest(data) for name, data in files.items()},
                  folders=sorted(folders))
    contents: dict[str, bytes | None] = dict.fromkeys(present)
    contents.update(stage_hooks(tree, old.hooks, hooks))
    contents.update(files)
    contents[RECEIPT] = json.dumps(asdict(new), indent=1).encode() if files else None
    try:
        if not write_all(tree, contents) and not files:
            raise GraftError(f"poketrace is not grafted onto {tree}")
    finally:
        emptied = {*old.folders, *(str(up) for name in contents for up in Path(name).parents[:-1])}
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


def main(args: list[str]) -> int:
    if len(args) not in (2, 3) or args[0] not in ("graft", "ungraft") or not args[1]:
        print("usage: make graft KDIR=DIR, or make ungraft KDIR=DIR", file=sys.stderr)
        return 2
    tree = Path(os.path.expanduser(args[1]))
    try:
        if args[0] == "graft":
            linux = hooks_for(tree, "".join(args[2:]))
            strange = change(tree, own_hooks(linux), own_files(linux))
            print(f"Grafted onto {tree}, with the hooks for Linux {linux}.\n"
                  "Turn on CONFIG_POKETRACE under Kernel hacking > Tracers.")
            explain_exclusions(tree)
        else:
            strange = change(tree, {}, {})
            print(f"Took poketrace out of {tree}.")
    except (GraftError, OSError) as error:
        print(f"{args[0]}: {error}\nNothing was changed.", file=sys.stderr)
        return 1
    if strange:
        print("These were edited, or of another version. git still has what they were:",
              *strange, sep="\n  ")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
