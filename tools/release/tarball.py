# SPDX-License-Identifier: GPL-2.0
"""make dist."""

import io
import shutil
import tarfile
from pathlib import Path

from .project import VERSION_FILE, WITH_TESTS, files_of, version


def write_tarball(out: Path) -> None:
    number = version()
    path = out / f"poketrace-{number}.tar.gz"
    out.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, "w:gz") as tarball:
        for name, file in files_of(WITH_TESTS).items():
            tarball.add(file, f"poketrace/{name}")
        entry = tarfile.TarInfo(f"poketrace/{VERSION_FILE}")
        entry.size = len(number) + 1
        tarball.addfile(entry, io.BytesIO(f"{number}\n".encode()))
    shutil.copyfile(path, out / "poketrace.tar.gz")
    print(f"# wrote {path}, and a copy named poketrace.tar.gz")
