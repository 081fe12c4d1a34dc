# SPDX-License-Identifier: GPL-2.0
"""The patch series and the tarball, and tests of these and of grafting."""

import re
import shutil
import tarfile
from collections.abc import Callable
from pathlib import Path

import graft

from .kernel import grafted_source
from .lint import checkpatch, findings
from .options import Options
from .report import Report
from .steps import CACHE, PROJECT, StepError, capture, fresh_folder, say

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


# The first release. Trees that it grafted have to stay usable.
RELEASE = "984e55d"
# It had hooks in these too.
HOOKED_BY_RELEASE = ("arch/x86/kernel/Makefile", "arch/powerpc/kernel/trace/Makefile",
                     "kernel/trace/Makefile")


class CannotTest(Exception):
    """Something that a test needs is not here."""


def git(tree: Path, *args: str | Path) -> str:
    known = all(capture(["git", "config", key], tree)[0] for key in ("user.name", "user.email"))
    identity = [] if known else ["-c", "user.name=poketrace", "-c", "user.email=poketrace@invalid"]
    ok, log = capture(["git", *identity, "-c", "commit.gpgsign=false", *args], tree)
    if not ok:
        raise StepError(f"git {args[0]}: {log}")
    return log


def pristine_excerpt(name: str) -> Path:
    """The files of Linux that a graft reads, as the source package has them."""
    tree = fresh_folder(CACHE / "scratch" / name)
    hooks = graft.own_hooks()
    contents = graft.stage_hooks(grafted_source(), hooks, {})
    for other in "Makefile", *HOOKED_BY_RELEASE:
        contents[other] = (grafted_source() / other).read_bytes()
    graft.write_all(tree, dict(contents))
    return tree


def pristine_repository(name: str) -> Path:
    tree = pristine_excerpt(name)
    git(tree, "init", "-q")
    git(tree, "add", ".")
    git(tree, "commit", "-qm", "Linux 6.12")
    return tree


def make_series(target: Path) -> list[Path]:
    tree = pristine_repository("series")
    base = git(tree, "rev-parse", "HEAD").strip()
    for subject, body, pattern in PARTS:
        graft.write_all(tree, {name: path.read_bytes() for name, path in graft.own_files().items()
                               if re.match(pattern, name)})
        git(tree, "add", ".")
        git(tree, "commit", "-qm", subject, "-m", body)
    for name, text in graft.own_hooks().items():
        graft.apply_hook(tree, name, text, reverse=False)
        git(tree, "commit", "-qam", text.split("\n---\n")[0].removeprefix("Subject: [PATCH] "))
    git(tree, "format-patch", "-q", "-o", fresh_folder(target), base)
    return sorted(target.iterdir())


def make_tarball(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, "w:gz") as tarball:
        for name in DISTRIBUTED:
            tarball.add(PROJECT / name, f"poketrace/{name}",
                        filter=lambda entry: None if "__pycache__" in entry.name else entry)


def write_series(options: Options) -> None:
    patches = make_series(options.out / "series")
    say(f"wrote {len(patches)} patches; apply them with: git am {options.out}/series/*.patch")


def write_tarball(options: Options) -> None:
    make_tarball(options.out / "poketrace.tar.gz")
    say(f"wrote {options.out}/poketrace.tar.gz")


def snapshot(tree: Path) -> dict[Path, bytes | None]:
    return {path.relative_to(tree): path.read_bytes() if path.is_file() else None
            for path in tree.rglob("*") if ".git" not in path.relative_to(tree).parts}


def expect(condition: bool, message: str) -> None:
    if not condition:
        raise StepError(message)


def make(target: str, tree: Path) -> None:
    expect(*capture(["make", target, f"KDIR={tree}"]))


def expect_refusal(target: str, tree: Path, reason: str) -> None:
    before = snapshot(tree)
    ok, log = capture(["make", target, f"KDIR={tree}"])
    expect(not ok and reason in log, f"expected a refusal with '{reason}', got: {log}")
    expect(snapshot(tree) == before, "a refused command changed the tree")


def test_graft_and_ungraft() -> None:
    tree = pristine_excerpt("a tree")
    before = snapshot(tree)
    make("graft", tree)
    grafted = snapshot(tree)
    expect(Path("kernel/poketrace/Kconfig") in grafted, "the engine is missing")
    make("graft", tree)
    expect(snapshot(tree) == grafted, "a second graft changed the tree")
    make("ungraft", tree)
    expect(snapshot(tree) == before, "ungraft left the tree different")


def test_graft_updates() -> None:
    tree, older = pristine_excerpt("older"), pristine_excerpt("current")
    make("graft", tree)
    graft.change(older, dict(list(graft.own_hooks().items())[:2]),
                 {"kernel/poketrace/gone.c": PROJECT / "COPYING",
                  "kernel/poketrace/sites/site.c": PROJECT / "COPYING"})
    make("graft", older)
    expect(snapshot(older) == snapshot(tree), "an update differs from a fresh graft")


def test_graft_of_release() -> None:
    """A tree that the release grafted can be brought up to date, and can be ungrafted."""
    release = fresh_folder(CACHE / "scratch/release")
    if not capture(["git", "archive", "-o", release / "release.tar", RELEASE])[0]:
        raise CannotTest(f"this copy of the project has no commit {RELEASE}")
    shutil.unpack_archive(release / "release.tar", release)

    current = pristine_excerpt("current")
    pristine = snapshot(current)
    make("graft", current)
    for updates in False, True:
        tree = pristine_excerpt("released")
        expect(*capture(["make", "graft", f"KDIR={tree}"], release))
        if updates:
            make("graft", tree)
            expect(snapshot(tree) == snapshot(current), "an update differs from a fresh graft")
        make("ungraft", tree)
        expect(snapshot(tree) == pristine, "ungraft left the tree different")


def test_graft_refusals() -> None:
    expect_refusal("graft", fresh_folder(CACHE / "scratch/empty"), "not a Linux source tree")
    tree = pristine_excerpt("refusals")
    expect_refusal("ungraft", tree, "not grafted")
    make("graft", tree)
    (tree / "kernel/poketrace/sites/site.c").write_text("the user's own work\n")
    expect_refusal("ungraft", tree, "changes of its own")

    tree = pristine_excerpt("refusals")
    (tree / "kernel/trace/Kconfig").write_text("config OTHER\n")
    expect_refusal("graft", tree, "tracing-option.patch does not apply")
    (tree / "Makefile").write_text("VERSION = 6\nPATCHLEVEL = 13\n")
    expect_refusal("graft", tree, "is Linux 6.13")


def test_series() -> None:
    patches = make_series(CACHE / "scratch/patches")
    applied, grafted = pristine_repository("applied"), pristine_excerpt("grafted")
    git(applied, "am", *patches)
    make("graft", grafted)
    (grafted / graft.RECEIPT).unlink()
    expect(snapshot(applied) == snapshot(grafted), "the series and a graft differ")
    # Signing off, and the entry in MAINTAINERS, are for whoever submits the series.
    ok, log = capture(checkpatch("--no-signoff", "--ignore=FILE_PATH_CHANGES", *patches))
    expect(ok, "\n".join(findings(log)))


def test_tarball() -> None:
    folder = fresh_folder(CACHE / "scratch/dist")
    make_tarball(folder / "poketrace.tar.gz")
    shutil.unpack_archive(folder / "poketrace.tar.gz", folder)
    ok, log = capture(["make", "run"], folder / "poketrace")
    expect(ok, log)
    for line in "NULL -> trampoline", "CALL -> CALL", "trampoline -> NULL", "read_zero <-":
        expect(line in log, f"make run did not print '{line}':\n{log}")
    expect((folder / "poketrace/out/run-x86/perf.data").stat().st_size > 0, "no perf.data")


def run_tests(options: Options, report: Report) -> None:
    tests: list[Callable[[], None]] = [test_graft_and_ungraft, test_graft_updates,
                                       test_graft_of_release, test_graft_refusals, test_series,
                                       test_tarball]
    for test in tests:
        name = "release/" + test.__name__.removeprefix("test_")
        if options.wants(name):
            try:
                test()
                report.add(name, True)
            except CannotTest as reason:
                report.skip(name, str(reason))
            except StepError as error:
                report.add(name, False, str(error))
