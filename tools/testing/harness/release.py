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
from .source import DEFAULT_LINUX, debian_source
from .steps import capture, install, output

# New files come first. Nothing builds them until the last hook adds the option.
PARTS = [
    ("poketrace: add the interfaces, sites and filters",
     "A function-tracing engine with one generated trampoline for each set of\n"
     "ops, transactions over only the sites that change, and a text-poke\n"
     "record for every change. These are its lowest layers.",
     r"include/|kernel/poketrace/(Kconfig|Makefile|sync/|sites/|filter/)"),
    ("poketrace: add the planner, trampolines and the dispatcher",
     "Work out who is called on each site, and provide the code that calls them.\n"
     "Tell perf of that code, and of BPF's images and modules' text.",
     r"kernel/poketrace/(plan|code)/"),
    ("poketrace: add transactions and the ftrace API",
     "Check a change, and then patch only the sites that it affects.",
     r"kernel/poketrace/(update|api)/"),
    ("poketrace: add the tracefs files", "Filter files, function commands, lists of sites and ops.",
     r"kernel/poketrace/tracefs/"),
    ("poketrace: add the perf function event and announcements",
     "Patch sites only while an event is enabled, and tell a late recording\n"
     "of older trampolines.", r"kernel/poketrace/perf/"),
    ("poketrace: add the flight recorder",
     "Two tracers that write compact records from generated code, and turn\n"
     "them into events when the trace is read.", r"kernel/poketrace/flight/"),
    ("poketrace: supply what this kernel lacks",
     "The names that later kernels have, and keeping a BPF program until no\n"
     "old image can call it.", r".*/compat/"),
    ("x86: add the poketrace back end", "Sites, trampolines and their ORC entries.", r"arch/x86/"),
    ("powerpc: add the poketrace back end", "Sites, stubs, veneers and trampolines for ppc64le.",
     r"arch/powerpc/"),
    ("Documentation: add the poketrace manual", "How to use, test and port the engine.",
     r"Documentation/"),
]
COVER_SUBJECT = "tracing: poketrace, a function-tracing engine"
COVER_TEXT = """\
CONFIG_POKETRACE builds a new engine in place of ftrace's patching core,
on x86_64 and ppc64le. The API and the tracefs files stay, so the tracers,
kprobes, fprobe, livepatch and BPF work as before.

Sites with the same ops share a generated trampoline, so a traced call
pays only for the callbacks on its own function. Attach and detach visit
only the sites that change, and most detaches wait for no grace period.
perf gets a text-poke record for every change, including the birth and
the death of each trampoline, BPF image and module text. Two new tracers
record every call cheaply enough to be left on.

The series is against Linux {linux}. New files come first, and nothing
builds them yet. Then come small hooks in existing files, each inert with
the option off. The last patch adds the option.

Documentation/trace/poketrace/ has the design, every difference from
stock ftrace, and the measurements."""
DISTRIBUTED = (".ci", ".gitignore", "CHANGELOG.md", "COPYING", "Documentation", "Kconfig",
               "Makefile", "README.md", "arch", "include", "kernel", "patches", "scripts",
               "setup.cfg", "tools")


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


def pristine_excerpt(source: Path | str = DEFAULT_LINUX) -> Path:
    """The files that a graft reads, with no hook in them: of a tree, or of a Debian version."""
    if isinstance(source, str):
        install("source")
        with debian_source(source).in_use() as folder:
            return pristine_excerpt(folder)
    graft.version_of(source)
    tree = scratch("a tree")
    contents = graft.stage_hooks(source, graft.read_receipt(source).hooks, {})
    graft.write_all(tree, {"Makefile": (source / "Makefile").read_bytes(), **contents})
    return tree


def pristine_repository(source: Path | str = DEFAULT_LINUX) -> Path:
    tree = pristine_excerpt(source)
    git(tree, "init", "-q")
    git(tree, "add", ".")
    git(tree, "commit", "-qm", f"Linux {graft.version_of(tree)}")
    return tree


def make_series(target: Path, linux: str, own_tree: Path | None = None) -> list[Path]:
    """Returns the patches. The cover letter is beside them, under a name that *.patch misses."""
    tree, author = pristine_repository(own_tree or linux), author_in(own_tree or PROJECT)
    base = git(tree, "rev-parse", "HEAD").strip()
    for subject, body, pattern in PARTS:
        if graft.write_all(tree, {name: data for name, data in graft.own_files(linux).items()
                                  if re.match(pattern, name)}):
            git(tree, "add", ".")
            git(tree, "commit", "-q", f"--author={author}", "-m", subject, "-m", body)
    for name, text in graft.own_hooks(linux).items():
        graft.apply_hook(tree, name, text)
        git(tree, "commit", "-qa", f"--author={author}", "-m",
            text.split("\n---\n")[0].removeprefix("Subject: [PATCH] "))

    name, _, address = author.rpartition(" <")
    git(tree, "-c", f"user.name={name}", "-c", f"user.email={address.rstrip('>')}", "format-patch",
        "-q", "--cover-letter", "-o", fresh_folder(target), base)
    letter = target / "0000-cover-letter.patch"
    text = COVER_TEXT.format(linux=graft.version_of(tree))
    letter.with_suffix(".txt").write_bytes(
        letter.read_bytes().replace(b"*** SUBJECT HERE ***", COVER_SUBJECT.encode())
        .replace(b"*** BLURB HERE ***", text.encode()))
    letter.unlink()
    return sorted(target.glob("*.patch"))


def write_series(options: Options, own_tree: Path | None = None) -> None:
    linux = graft.hooks_for(own_tree, options.linux) if own_tree else options.linux or DEFAULT_LINUX
    patches = make_series(options.out / "series", linux, own_tree)
    say(f"wrote a cover letter and {len(patches)} patches for Linux {linux}, by "
        f"{author_in(own_tree or PROJECT)}; apply them with: git am {options.out}/series/*.patch")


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
