# SPDX-License-Identifier: GPL-2.0
"""Changes a set of files all together, or not at all."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from .project import Failure


def put(path: Path, data: bytes | None) -> None:
    """Writes a new file, since the old one may be a hard link that another tree shares."""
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
        raise Failure(str(error)) from error
    return bool(undo)
