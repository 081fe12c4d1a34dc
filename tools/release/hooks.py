# SPDX-License-Identifier: GPL-2.0
"""The hooks, which are patches to Linux's own files, and putting them in or taking them out."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

from .project import PROJECT, Failure
from .versions import NEWEST, VERSIONS

# The text of each patch by its file's name, in the order in which they apply.
Hooks = dict[str, str]


def read_series(folder: Path, linux: str) -> Hooks:
    names = re.findall(r"^[^#\s]+", (folder / linux / "series").read_text(), re.M)
    return {Path(name).name: (folder / name).read_text() for name in names}


def own_hooks(linux: str) -> Hooks:
    return read_series(PROJECT / "patches", linux)


def perf_patches(linux: str) -> Hooks:
    """They are in the series for the newest Linux, whose perf serves the older one too."""
    return read_series(PROJECT / "patches", "perf") if linux == NEWEST else {}


def released_hooks() -> Hooks:
    """Those of the two releases whose receipts git did not keep."""
    return {path.name: path.read_text()
            for path in sorted((PROJECT / "patches/released").glob("*.diff"))}


def edits(hooks: Hooks) -> list[tuple[str, str]]:
    """Each hook's part for each file, in order, with the name of that file."""
    parts = (part for text in hooks.values() for part in re.split(r"^diff .*\n", text, flags=re.M))
    return [(match[1], part) for part in parts
            if (match := re.search(r"^\+\+\+ b/(\S+)", part, re.M))]


def known_edits(more: Iterable[Hooks] = ()) -> list[tuple[str, str]]:
    """Every edit that a tree can have: today's for any version, the released ones, and @more."""
    hook_sets = [*map(own_hooks, VERSIONS), released_hooks(), *more]
    return list(dict.fromkeys(edit for hooks in hook_sets for edit in edits(hooks)))


def hooked_files(hooks: Hooks) -> set[str]:
    return {name for name, _ in edits(hooks)}


def patch(stage: Path, text: str, *options: str) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(["patch", "-p1", "--force", "--fuzz=1", "--no-backup-if-mismatch",
                           "-r", "-", *options], cwd=stage, input=text, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def apply_hook(stage: Path, name: str, text: str) -> None:
    result = patch(stage, text)
    if result.returncode:
        raise Failure(f"hook {name} does not apply:\n{result.stdout.rstrip()}")


def take_out(stage: Path, name: str, text: str) -> bool:
    """Takes out all of one edit, or none of it."""
    before = (stage / name).read_bytes()
    failed = patch(stage, text, "--reverse").returncode
    if failed:
        (stage / name).write_bytes(before)
    return not failed


def unhook(stage: Path, name: str, recorded: list[str], known: list[str]) -> bool:
    """Takes every hook out of one file. Each edit names poketrace, so one that is left shows."""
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


def stage_hooks(tree: Path, old: Hooks, new: Hooks, older: Iterable[Hooks]) -> dict[str, bytes]:
    """The contents of the hooked files, with any hooks out and the new ones in.

    @old are those that the tree probably has, and @older are others that it has had.
    """
    recorded, known = edits(old), known_edits(older)
    names = [name for name in sorted({*dict(recorded + known), *hooked_files(new)})
             if (tree / name).is_file()]
    with tempfile.TemporaryDirectory() as folder:
        stage = Path(folder)
        for name in names:
            (stage / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(tree / name, stage / name)
            if not unhook(stage, name, [text for file, text in recorded if file == name],
                          [text for file, text in known if file == name]):
                raise Failure(f"a hook cannot be taken out of {tree / name}, because it was "
                              "edited or is of a later poketrace. Put Linux's own version "
                              "of that file back, and try again.")
        for name in new:
            apply_hook(stage, name, new[name])
        return {name: (stage / name).read_bytes() for name in names}
