# SPDX-License-Identifier: GPL-2.0
"""The files that one run of a command leaves: in the folder of --out, or else in the cache."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from release.project import Failure

from .cache import run_folder

LOG, REPORT, RECORDING, CONFIG, VERDICT = FILES = (
    "console.log", "report.txt", "poketrace.data", "config", "verdict.json")


@dataclass(frozen=True)
class Results:
    folder: Path = field(default_factory=run_folder)

    @staticmethod
    def kept_in(folder: Path) -> "Results":
        """Removes the files of an earlier run, and no others."""
        try:
            for missing in reversed([each for each in (folder, *folder.parents)
                                     if not each.exists()]):
                missing.mkdir()
                missing.chmod(0o755)
            # Any folder can have a file called config, and that need not be ours.
            taken = [name for name in FILES if (folder / name).exists()]
            if taken and not (folder / VERDICT).exists():
                raise Failure(f"--out: {folder / taken[0]} is not from an earlier run, and would "
                              "be replaced; give another folder")
            results = Results(folder)
            for name in set(FILES) - {VERDICT}:
                (folder / name).unlink(missing_ok=True)
            # This stays if the run is killed.
            results.conclude(None, "unfinished", "the run has not ended")
        except OSError as error:
            raise Failure(f"--out: {folder}: {error.strerror}") from error
        return results

    def write(self, name: str, text: str) -> None:
        (self.folder / name).write_text(text, errors="replace")

    def conclude(self, status: int | None, verdict: str, message: str, **details: Any) -> None:
        """A CI's upload step often runs as another user, so all can read the files."""
        files = [name for name in FILES if name != VERDICT and (self.folder / name).exists()]
        self.write(VERDICT, json.dumps({
            "status": status, "verdict": verdict, "message": message, "command_status": None,
            "complaint": None, "places": [], **details, "files": files}, indent=2) + "\n")
        for name in *files, VERDICT:
            # Some shared file systems have no modes.
            with suppress(PermissionError):
                (self.folder / name).chmod(0o644)
