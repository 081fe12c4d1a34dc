# SPDX-License-Identifier: GPL-2.0
"""The receipt: what a graft did to a tree, and so what has to be undone.

It is a file among poketrace's own, so git commits it, and brings it back, with the hooks that it
describes. git clean can remove it and leave the hooks, and git checkout can bring back one file's
older hooks. For those cases, the repository's own folder has a copy of each receipt.
"""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path

from .hooks import Hooks
from .project import Failure

RECEIPT = "kernel/poketrace/graft.json"
# Where version 1 was, which the kernel's .gitignore hides from git.
HIDDEN_RECEIPT = ".poketrace-graft"
VERSION = 2


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


@dataclass(frozen=True)
class Receipt:
    hooks: Hooks = field(default_factory=dict)
    # The digest of each new file.
    files: dict[str, str] = field(default_factory=dict)

    def encode(self) -> bytes:
        """Each line of a hook gets a line, so that git shows what an update changed."""
        hooks = {name: text.split("\n") for name, text in self.hooks.items()}
        return (json.dumps({"version": VERSION, "hooks": hooks, "files": self.files}, indent=1) +
                "\n").encode()


def receipt_for(hooks: Hooks, files: dict[str, bytes]) -> Receipt:
    return Receipt(hooks, {name: digest(data) for name, data in files.items()})


def load(path: Path) -> Receipt:
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] > VERSION:
            raise Failure(f"{path} comes from a later poketrace; ungraft with that one")
        receipt = Receipt({name: text if stored["version"] == 1 else "\n".join(text)
                           for name, text in stored["hooks"].items()}, dict(stored["files"]))
        # A clone brings its receipt along, and an ungraft removes the files that it names.
        if any(Path(name).is_absolute() or ".." in Path(name).parts for name in receipt.files):
            raise ValueError("it names a file outside the tree")
        return receipt
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise Failure(f"{path} is damaged ({error}); remove it, and try again") from error


def read_receipt(tree: Path) -> Receipt:
    """The receipt of the last graft, which is empty if the tree has none."""
    paths = [tree / name for name in (RECEIPT, HIDDEN_RECEIPT) if (tree / name).exists()]
    return load(paths[0]) if paths else Receipt()


def spare_folder(tree: Path) -> Path | None:
    """Where the copies are, if the tree is a git repository."""
    folder = tree / ".git"
    # In a worktree or a submodule, that is a file which names the real folder.
    if folder.is_file():
        folder = tree / folder.read_text().removeprefix("gitdir:").strip()
    return folder.resolve() / "poketrace-grafts" if folder.is_dir() else None


def spare_receipts(tree: Path) -> list[Path]:
    folder = spare_folder(tree)
    return sorted(folder.glob("*.json")) if folder else []


def receipt_changes(tree: Path, new: Receipt) -> dict[str, bytes | None]:
    """The files to write, or for None to remove, so that the tree has the receipt @new."""
    if not new.files:
        return dict.fromkeys([RECEIPT, HIDDEN_RECEIPT, *map(str, spare_receipts(tree))])
    changes = {RECEIPT: new.encode(), HIDDEN_RECEIPT: None}
    if folder := spare_folder(tree):
        spare = Receipt(new.hooks).encode()
        changes[str(folder / f"{digest(spare)[:16]}.json")] = spare
    return changes
