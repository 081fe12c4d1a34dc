# SPDX-License-Identifier: GPL-2.0
"""Tests of make graft, ungraft and patch."""

import functools
import re
import shutil
from pathlib import Path

import pytest

from boot.cache import scratch
from boot.steps import capture, output
from release import graft
from release.hooks import edits, hooked_files, own_hooks, perf_patches
from release.project import PROJECT
from release.versions import DEFAULT_LINUX, NEWEST, VERSIONS

from ...harness.selection import named
from .test_lint import checkpatch
from .trees import git, pristine_excerpt, pristine_repository, series_for, unpacked_tarball

pytestmark = named("release/{test}")

# The releases whose receipts git did not keep, and the versions of Linux that they had.
RELEASES = {"984e55d": ["6.12"], "c6b992c": ["6.12", "7.3"]}
SITES = "kernel/poketrace/sites/site.c"

Snapshot = dict[Path, bytes | None]


def snapshot(tree: Path) -> Snapshot:
    return {path.relative_to(tree): path.read_bytes() if path.is_file() else None
            for path in tree.rglob("*") if ".git" not in path.relative_to(tree).parts}


def make(target: str, tree: Path, project: Path = PROJECT) -> str:
    return output(["make", target, f"KDIR={tree}"], project)


def copy_of(tree: Path) -> Path:
    return Path(shutil.copytree(tree, scratch("copy"), dirs_exist_ok=True))


def expect_same(got: Snapshot, expected: Snapshot, message: str) -> None:
    different = {str(name) for name, _ in got.items() ^ expected.items()}
    assert not different, f"{message}: {' '.join(sorted(different))}"


def expect_refusal(target: str, tree: Path, reason: str, *variables: str) -> None:
    before = snapshot(tree)
    ok, log = capture(["make", target, f"KDIR={tree}", *variables])
    assert not ok and reason in log, f"expected a refusal with '{reason}', got: {log}"
    expect_same(snapshot(tree), before, "a refused command changed the tree")


@functools.cache
def before_and_after_graft(linux: str) -> tuple[Snapshot, Snapshot]:
    tree = pristine_excerpt(linux)
    before = snapshot(tree)
    make("graft", tree)
    return before, snapshot(tree)


def expect_usable(tree: Path, state: str) -> None:
    """From here, a graft gives what a fresh one does, and an ungraft gives Linux's own files."""
    pristine, fresh = before_and_after_graft(graft.version_of(tree))
    ungrafted, updated = copy_of(tree), copy_of(tree)
    make("ungraft", ungrafted)
    expect_same(snapshot(ungrafted), pristine, f"{state}, ungraft left")
    make("graft", updated)
    expect_same(snapshot(updated), fresh, f"{state}, a graft differs from a fresh one in")
    make("ungraft", updated)
    expect_same(snapshot(updated), pristine, f"{state} and a graft, ungraft left")


def released_project(commit: str, linux: str) -> Path:
    """Debian's source has moved on since, so the copy lacks any hook that no longer applies."""
    folder = scratch("release")
    if not capture(["git", "archive", "-o", folder / "release.tar", commit])[0]:
        pytest.skip(f"this copy of the project has no commit {commit}")
    shutil.unpack_archive(folder / "release.tar", folder)
    while stale := re.search(r"hook (\S+) does not apply", capture(
            ["make", "graft", f"KDIR={pristine_excerpt(linux)}"], folder)[1]):
        [hook] = [path for path in folder.glob(f"patches/**/{stale[1]}")
                  if path.parent.name not in set(VERSIONS) - {linux}]
        hook.unlink()
    return folder


def grafted_repository(project: Path = PROJECT, linux: str = DEFAULT_LINUX) -> Path:
    tree = pristine_repository(linux)
    # As the kernel's own .gitignore does.
    (tree / ".git/info").mkdir(exist_ok=True)
    (tree / ".git/info/exclude").write_text(".*\n")
    make("graft", tree, project)
    return tree


def commit(tree: Path) -> None:
    git(tree, "add", ".")
    git(tree, "commit", "-qm", "Graft")


def survives_git(project: Path, linux: str = DEFAULT_LINUX) -> None:
    for committed, command in [(False, "status"), (False, "reset --hard"), (False, "clean -fdx"),
                               (False, "checkout -- kernel/Makefile"), (True, "clean -fdx"),
                               (True, "checkout HEAD~")]:
        tree = grafted_repository(project, linux)
        if committed:
            commit(tree)
        git(tree, *command.split())
        expect_usable(tree, f"after {'a commit and ' * committed}git {command}")


def test_graft_survives_git():
    for linux in VERSIONS:
        survives_git(PROJECT, linux)


def survives_update(earlier: Path, linux: str) -> None:
    survives_git(earlier, linux)
    # Back to a commit that has the earlier graft, after an update.
    for command in "reset --hard", "checkout -- kernel/trace/ftrace.c":
        tree = grafted_repository(earlier, linux)
        commit(tree)
        make("graft", tree)
        git(tree, *command.split())
        expect_usable(tree, f"after an update and git {command}")


def test_graft_of_release():
    for release, versions in RELEASES.items():
        for linux in versions:
            survives_update(released_project(release, linux), linux)


def test_graft_of_unknown_hooks():
    """Hooks that this project has never had come out by what their graft left in the tree."""
    other = unpacked_tarball()
    changed = [path for path in other.glob("patches/*/*.patch") if "+#ifdef" in path.read_text()]
    assert changed
    for path in changed:
        path.write_text(path.read_text().replace("+#ifdef", "+# ifdef"))
    survives_update(other, DEFAULT_LINUX)

    tree, clone = grafted_repository(other), scratch("clone")
    commit(tree)
    git(clone, "clone", "-q", tree, ".")
    expect_usable(clone, "in a clone")


def test_hooks():
    """Each is in a series, and each edit names poketrace, by which an ungraft sees one left."""
    hooks = [own_hooks(linux) for linux in VERSIONS]
    assert {text for each in (*hooks, perf_patches(NEWEST)) for text in each.values()} == {
        path.read_text() for path in PROJECT.glob("patches/*/*.patch")}
    assert not [name for each in hooks for name, text in edits(each)
                if "poketrace" not in text.lower()]


def test_graft_of_linked_copy():
    original, copy = pristine_excerpt(), scratch("linked") / "tree"
    for target in "graft", "ungraft":
        before = snapshot(original)
        shutil.rmtree(copy, ignore_errors=True)
        output(["cp", "-al", original, copy])
        make(target, copy)
        expect_same(snapshot(original), before, f"{target} changed the original")
        make(target, original)
        expect_same(snapshot(copy), snapshot(original), f"after {target}, the copy differs in")


def test_graft_updates():
    tree = pristine_excerpt()
    graft.change(tree, dict(list(own_hooks(DEFAULT_LINUX).items())[:2]),
                 {"kernel/poketrace/gone.c": b"old", SITES: b"old"})
    expect_usable(tree, "after an older graft")


def test_graft_refusals():
    expect_refusal("graft", scratch("empty"), "not a Linux source tree")
    expect_refusal("ungraft", pristine_excerpt(), "not grafted")
    tree = grafted_repository()
    commit(tree)
    (tree / SITES).write_text("the user's own work\n")
    for target in "graft", "ungraft":
        expect_refusal(target, tree, "changes of its own")
    commit(tree)
    assert SITES in make("graft", tree), "a graft replaced a committed edit without saying so"

    makefile = tree / "kernel/Makefile"
    makefile.write_text(makefile.read_text().replace("+= poketrace/", "+= poketrace/ mine/"))
    expect_refusal("ungraft", tree, "cannot be taken out")

    tree = pristine_excerpt()
    (tree / "kernel/trace/Kconfig").write_text("config OTHER\n")
    expect_refusal("graft", tree, "tracing-option.patch does not apply")
    (tree / "Makefile").write_text("VERSION = 6\nPATCHLEVEL = 13\n")
    expect_refusal("graft", tree, "is Linux 6.13; poketrace supports 6.12 and 7.3")


def test_graft_onto_neighbour():
    tree = pristine_excerpt("7.3")
    expect_refusal("graft", tree, "is Linux 7.3, not 6.12", "LINUX=6.12")
    (tree / "Makefile").write_text("VERSION = 7\nPATCHLEVEL = 2\n")
    before = snapshot(tree)
    expect_refusal("graft", tree, "no hooks for Linux 7.2", "LINUX=7.2")
    expect_refusal("graft", tree, "does not apply", "LINUX=6.12")
    output(["make", "graft", f"KDIR={tree}", "LINUX=7.3"])
    assert graft.is_grafted(tree), "the hooks of 7.3 were not tried"
    make("ungraft", tree)
    expect_same(snapshot(tree), before, "ungraft left")


def test_graft_explains_exclusions():
    tree = pristine_excerpt()
    for config, excluded in ("X86_64=y", False), ("X86_64=y\nCONFIG_KMSAN=y", True):
        (tree / ".config").write_text(f"CONFIG_{config}\n")
        log = make("graft", tree)
        assert bool(re.search("KMSAN.*your .config", log)) == excluded, f"with {config}: {log}"


def check_series(linux: str) -> None:
    patches = series_for(linux)
    letter = patches[0].with_name("0000-cover-letter.txt").read_text()
    assert f"against Linux {linux}." in letter and "***" not in letter, letter
    applied, grafted = pristine_repository(linux), pristine_excerpt(linux)
    git(applied, "am", *patches)
    make("graft", grafted)
    for name in hooked_files(perf_patches(linux)):
        assert (applied / name).read_bytes() != (grafted / name).read_bytes(), f"{name} is Linux's"
        shutil.copy(grafted / name, applied / name)
    expect_same(snapshot(applied), snapshot(grafted), "the series and a graft differ in")
    expect_usable(applied, "after git am")
    # Signing off, and the entry in MAINTAINERS, are for whoever submits the series.
    checkpatch(linux, "--no-signoff", "--ignore=FILE_PATH_CHANGES", *patches)


def test_series():
    for linux in VERSIONS:
        check_series(linux)


def test_series_for_own_tree():
    tree, out = pristine_repository(), scratch("out")
    git(tree, "config", "user.name", "Tree's Owner")
    git(tree, "config", "user.email", "owner@example.org")
    makefile = tree / "kernel/Makefile"
    makefile.write_text(makefile.read_text().replace("+= tracepoint.o", "+= tracepoint.o mine.o"))
    commit(tree)
    before = snapshot(tree)
    output(["env", "-u", "GIT_AUTHOR_NAME", "-u", "GIT_AUTHOR_EMAIL", "make", "patch",
            f"KDIR={tree}", f"OUT={out}"])
    expect_same(snapshot(tree), before, "make patch changed")
    # git am, unlike patch, needs the context to be this tree's exactly.
    git(tree, "am", *sorted((out / "series").glob("*.patch")))
    authors = set(git(tree, "log", "--format=%an <%ae>", "HEAD~20..").splitlines())
    assert authors == {"Tree's Owner <owner@example.org>"}, f"the authors are {authors}"
