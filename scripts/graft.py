#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Put poketrace into a Linux 6.12 tree, bring it up to date, or take it out.

All edits are tried on copies first, so a failure leaves the tree as it was.
Files that already have the right contents are not touched, which keeps
rebuilds short.
"""

import hashlib
import json
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass, field
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
RECEIPT = ".poketrace-graft"
RECEIPT_VERSION = 1


class GraftError(Exception):
    """The tree cannot be changed as asked."""


@dataclass
class Receipt:
    """What a graft did to a tree, and so what has to be undone."""

    version: int = RECEIPT_VERSION
    hooks: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    folders: list[str] = field(default_factory=list)


def own_files() -> dict[str, Path]:
    """Each new file of a grafted tree, and where it comes from."""
    files = {"kernel/poketrace/Kconfig": PROJECT / "Kconfig"}
    for top in "include", "kernel", "arch", "Documentation":
        prefix = "Documentation/trace/poketrace" if top == "Documentation" else top
        for path in sorted((PROJECT / top).rglob("*")):
            if path.is_file() and path.name not in ("conf.py", "bench.svg"):
                files[f"{prefix}/{path.relative_to(PROJECT / top)}"] = path
    return files


def own_hooks() -> dict[str, str]:
    return {p.name: p.read_text() for p in sorted((PROJECT / "patches").glob("*.patch"))}


def hooked_files(hooks: dict[str, str]) -> set[str]:
    return {name for text in hooks.values() for name in re.findall(r"^\+\+\+ b/(\S+)", text, re.M)}


def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def check_kernel(tree: Path) -> None:
    makefile = tree / "Makefile"
    text = makefile.read_text(errors="replace") if makefile.is_file() else ""
    version = re.search(r"^VERSION = (\d+)\nPATCHLEVEL = (\d+)$", text, re.M)
    if not version or not (tree / "kernel/trace/Kconfig").is_file():
        raise GraftError(f"{tree} is not a Linux source tree")
    if version.groups() != ("6", "12"):
        raise GraftError(f"{tree} is Linux {version[1]}.{version[2]}; poketrace supports 6.12")


def read_receipt(tree: Path) -> Receipt:
    path = tree / RECEIPT
    if not path.exists():
        return Receipt()
    try:
        receipt = Receipt(**json.loads(path.read_text()))
    except (ValueError, TypeError) as error:
        raise GraftError(f"{path} is damaged: {error}") from error
    if receipt.version != RECEIPT_VERSION:
        raise GraftError(f"{path} comes from a later poketrace; ungraft with that one")
    return receipt


def check_nothing_is_lost(tree: Path, old: Receipt, files: dict[str, Path]) -> None:
    for name in sorted({*old.files, *files}):
        path = tree / name
        if not path.exists():
            continue
        known = {old.files.get(name), digest(files[name]) if name in files else None}
        if digest(path) not in known:
            raise GraftError(f"{path} has changes of its own; save them and remove it")


def apply_hook(stage: Path, name: str, text: str, reverse: bool) -> None:
    command = ["patch", "-p1", "--force", "--fuzz=1", "--no-backup-if-mismatch", "-r", "-"]
    result = subprocess.run(command + ["-R"] * reverse, cwd=stage, input=text, text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if result.returncode:
        verb = "cannot be taken out" if reverse else "does not apply"
        raise GraftError(f"hook {name} {verb}:\n{result.stdout.rstrip()}")


def stage_hooks(tree: Path, old: dict[str, str], new: dict[str, str]) -> dict[str, bytes]:
    """The contents of the hooked files, with the old hooks out and the new ones in."""
    names = hooked_files(old) | hooked_files(new)
    with tempfile.TemporaryDirectory() as folder:
        stage = Path(folder)
        for name in names:
            if (tree / name).is_file():
                (stage / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(tree / name, stage / name)
        for name in reversed(old):
            apply_hook(stage, name, old[name], reverse=True)
        for name in new:
            apply_hook(stage, name, new[name], reverse=False)
        return {name: (stage / name).read_bytes() for name in names}


def write_all(tree: Path, contents: dict[str, bytes | None]) -> None:
    """Writes each file, or removes it for None. On an error, puts everything back."""
    def put(path: Path, data: bytes | None) -> None:
        if data is None:
            path.unlink(missing_ok=True)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)

    undo = []
    try:
        for name, data in contents.items():
            path = tree / name
            before = path.read_bytes() if path.exists() else None
            if before != data:
                undo.append((path, before))
                put(path, data)
    except OSError as error:
        for path, before in reversed(undo):
            if before != (path.read_bytes() if path.exists() else None):
                put(path, before)
        raise GraftError(str(error)) from error


def change(tree: Path, hooks: dict[str, str], files: dict[str, Path]) -> None:
    check_kernel(tree)
    old = read_receipt(tree)
    if not files and not old.files:
        raise GraftError(f"poketrace is not grafted onto {tree}")
    check_nothing_is_lost(tree, old, files)

    missing = {str(up) for name in files for up in Path(name).parents if not (tree / up).exists()}
    new = Receipt(hooks=hooks, files={name: digest(path) for name, path in files.items()},
                  folders=sorted({*old.folders, *missing}))
    contents: dict[str, bytes | None] = dict.fromkeys(old.files)
    contents.update(stage_hooks(tree, old.hooks, hooks))
    contents.update({name: path.read_bytes() for name, path in files.items()})
    contents[RECEIPT] = json.dumps(asdict(new), indent=1).encode() if files else None
    try:
        write_all(tree, contents)
    finally:
        for folder in (tree / name for name in reversed(new.folders)):
            if folder.is_dir() and not any(folder.iterdir()):
                folder.rmdir()


def graft(tree: Path) -> None:
    change(tree, own_hooks(), own_files())


def ungraft(tree: Path) -> None:
    change(tree, {}, {})


def main(args: list[str]) -> int:
    if len(args) != 2 or args[0] not in ("graft", "ungraft") or not args[1]:
        print("usage: make graft KDIR=DIR, or make ungraft KDIR=DIR", file=sys.stderr)
        return 2
    tree = Path(args[1]).expanduser()
    try:
        if args[0] == "graft":
            graft(tree)
            print(f"Grafted onto {tree}. Turn on CONFIG_POKETRACE under Kernel hacking > Tracers.")
        else:
            ungraft(tree)
            print(f"Took poketrace out of {tree}.")
    except GraftError as error:
        print(f"{args[0]}: {error}\nNothing was changed.", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
