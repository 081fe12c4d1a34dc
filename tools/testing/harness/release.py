# SPDX-License-Identifier: GPL-2.0
"""make patch and make dist."""

import io
import re
import shutil
import tarfile
from pathlib import Path

import graft

from .cache import PROJECT, fresh_folder, say, scratch
from .options import Options
from .source import debian_source
from .steps import capture, install, output

# New files come first. Nothing builds them until the last hook adds the option.
PARTS = [
    ("poketrace: add the interfaces, sites and filters",
     "A function-tracing engine with one generated trampoline for each set of\n"
     "ops, transactions over only the sites that change, and a text-poke\n"
     "record for every change. These are its lowest layers.",
     r"include/|kernel/poketrace/(Kconfig|Makefile|sync/|sites/|filter/)"),
    ("poketrace: add the planner, trampolines and the dispatcher",
     "Work out who is called on each site, and provide the code that calls them.",
     r"kernel/poketrace/(plan|code)/"),
    ("poketrace: add transactions and the ftrace API",
     "Check a change, and then patch only the sites that it affects.",
     r"kernel/poketrace/(update|api)/"),
    ("poketrace: add the tracefs files", "Filter files, function commands and lists of sites.",
     r"kernel/poketrace/tracefs/"),
    ("poketrace: add the perf function event and announcements",
     "Patch sites only while an event is enabled, and tell a late recording\n"
     "of older trampolines.", r"kernel/poketrace/perf/"),
    ("bpf: hold back programs for poketrace", "Keep each until no old image can call it.",
     r"kernel/bpf/"),
    ("x86: add the poketrace back end", "Sites, trampolines and their ORC entries.", r"arch/x86/"),
    ("powerpc: add the poketrace back end", "Sites, veneers and trampolines for ppc64le.",
     r"arch/powerpc/"),
    ("Documentation: add the poketrace manual", "How to use, test and port the engine.",
     r"Documentation/"),
]
DISTRIBUTED = (".ci", ".gitignore", "COPYING", "Documentation", "Kconfig", "Makefile", "README.md",
               "arch", "include", "kernel", "patches", "scripts", "setup.cfg", "tools")


# A tarball has no git history to ask.
VERSION_FILE = ".version"
NOBODY = "poketrace <poketrace@invalid>"


def git(tree: Path, *args: str | Path) -> str:
    """In a repository of our own, whatever the user has set up for theirs."""
    return output(["env", "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1", "git",
                   "-c", "user.name=poketrace", "-c", "user.email=poketrace@invalid", *args], tree)


def author_in(folder: Path) -> str:
    """Who would be the author of a commit there."""
    ok, identity = capture(["git", "var", "GIT_AUTHOR_IDENT"], folder)
    return identity.splitlines()[-1].rsplit(" ", 2)[0] if ok else NOBODY


def pristine_excerpt(linux: Path | None = None) -> Path:
    """The files that a graft reads, with no hook in them: of @linux, or of Debian's source."""
    if not linux:
        install("source")
        with debian_source().in_use() as folder:
            return pristine_excerpt(folder)
    graft.check_kernel(linux)
    tree = scratch("a tree")
    contents = graft.stage_hooks(linux, graft.read_receipt(linux).hooks, {})
    graft.write_all(tree, {"Makefile": (linux / "Makefile").read_bytes(), **contents})
    return tree


def pristine_repository(linux: Path | None = None) -> Path:
    tree = pristine_excerpt(linux)
    git(tree, "init", "-q")
    git(tree, "add", ".")
    git(tree, "commit", "-qm", "Linux 6.12")
    return tree


def make_series(target: Path, linux: Path | None = None) -> list[Path]:
    tree, author = pristine_repository(linux), f"--author={author_in(linux or PROJECT)}"
    base = git(tree, "rev-parse", "HEAD").strip()
    for subject, body, pattern in PARTS:
        graft.write_all(tree, {name: data for name, data in graft.own_files().items()
                               if re.match(pattern, name)})
        git(tree, "add", ".")
        git(tree, "commit", "-q", author, "-m", subject, "-m", body)
    for name, text in graft.own_hooks().items():
        graft.apply_hook(tree, name, text)
        git(tree, "commit", "-qa", author, "-m",
            text.split("\n---\n")[0].removeprefix("Subject: [PATCH] "))
    git(tree, "format-patch", "-q", "-o", fresh_folder(target), base)
    return sorted(target.iterdir())


def write_series(options: Options, linux: Path | None = None) -> None:
    patches = make_series(options.out / "series", linux)
    say(f"wrote {len(patches)} patches by {author_in(linux or PROJECT)}; "
        f"apply them with: git am {options.out}/series/*.patch")


def distributed_files() -> dict[str, Path]:
    paths = (path for name in DISTRIBUTED
             for path in (PROJECT / name, *sorted((PROJECT / name).rglob("*"))))
    return {str(path.relative_to(PROJECT)): path for path in paths
            if path.is_file() and "__pycache__" not in path.parts}


def version() -> str:
    """The last commit's date and hash, such as 2025.01.31-1a2b3c4."""
    if (PROJECT / VERSION_FILE).exists():
        return (PROJECT / VERSION_FILE).read_text().strip()
    if not (PROJECT / ".git").exists():
        return "unknown"
    commit = output(["git", "log", "-1", "--no-show-signature", "--date=format:%Y.%m.%d",
                     "--format=%cd-%h"]).strip()
    return commit + "-dirty" * bool(output(["git", "status", "--porcelain", *DISTRIBUTED]))


def write_tarball(options: Options) -> None:
    number = version()
    path = options.out / f"poketrace-{number}.tar.gz"
    options.out.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, "w:gz") as tarball:
        for name, file in distributed_files().items():
            tarball.add(file, f"poketrace/{name}")
        entry = tarfile.TarInfo(f"poketrace/{VERSION_FILE}")
        entry.size = len(number) + 1
        tarball.addfile(entry, io.BytesIO(f"{number}\n".encode()))
    shutil.copyfile(path, options.out / "poketrace.tar.gz")
    say(f"wrote {path}, and a copy named poketrace.tar.gz")
