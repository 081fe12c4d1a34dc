# SPDX-License-Identifier: GPL-2.0
"""Tests of make graft, ungraft, patch and dist."""

import functools
import re
import shutil
from pathlib import Path

import graft

from ..cache import PROJECT, scratch
from ..options import Options
from ..release import git, make_series, pristine_excerpt, pristine_repository, version
from ..source import DEFAULT_LINUX
from ..steps import capture, output
from .lint import checkpatch, findings
from .report import CannotTest, Report, expect

# The first release. Trees that it grafted have to stay usable.
RELEASE = "984e55d"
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
    expect(not different, f"{message}: {' '.join(sorted(different))}")


def expect_refusal(target: str, tree: Path, reason: str, *variables: str) -> None:
    before = snapshot(tree)
    ok, log = capture(["make", target, f"KDIR={tree}", *variables])
    expect(not ok and reason in log, f"expected a refusal with '{reason}', got: {log}")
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


def released_project() -> Path:
    folder = scratch("release")
    if not capture(["git", "archive", "-o", folder / "release.tar", RELEASE])[0]:
        raise CannotTest(f"this copy of the project has no commit {RELEASE}")
    shutil.unpack_archive(folder / "release.tar", folder)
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


def test_graft_survives_git() -> None:
    for linux in graft.VERSIONS:
        survives_git(PROJECT, linux)


def test_graft_of_release() -> None:
    release = released_project()
    survives_git(release)
    # Back to a commit that has the release, under the receipt of an update.
    tree = grafted_repository(release)
    commit(tree)
    make("graft", tree)
    git(tree, "reset", "--hard")
    expect_usable(tree, "after an update and git reset --hard")


def test_graft_knows_earlier_hooks() -> None:
    released_project()
    known = graft.known_edits()
    for version_of in RELEASE, *git(PROJECT, "rev-list", f"{RELEASE}..", "--", "patches").split():
        names = git(PROJECT, "ls-tree", "-r", "--name-only", version_of, "patches/").split()
        hooks = {name: git(PROJECT, "show", f"{version_of}:{name}") for name in names
                 if name.endswith(".patch")}
        for name, text in graft.edits(hooks):
            expect("poketrace" in text.lower(), f"an edit of {name} does not name poketrace")
            expect((name, text) in known, f"patches/earlier/ lacks this, of {version_of}:\n{text}")


def test_graft_of_linked_copy() -> None:
    original, copy = pristine_excerpt(), scratch("linked") / "tree"
    for target in "graft", "ungraft":
        before = snapshot(original)
        shutil.rmtree(copy, ignore_errors=True)
        output(["cp", "-al", original, copy])
        make(target, copy)
        expect_same(snapshot(original), before, f"{target} changed the original")
        make(target, original)
        expect_same(snapshot(copy), snapshot(original), f"after {target}, the copy differs in")


def test_graft_updates() -> None:
    tree = pristine_excerpt()
    graft.change(tree, dict(list(graft.own_hooks(DEFAULT_LINUX).items())[:2]),
                 {"kernel/poketrace/gone.c": b"old", SITES: b"old"})
    expect_usable(tree, "after an older graft")


def test_graft_refusals() -> None:
    expect_refusal("graft", scratch("empty"), "not a Linux source tree")
    expect_refusal("ungraft", pristine_excerpt(), "not grafted")
    tree = grafted_repository()
    commit(tree)
    (tree / SITES).write_text("the user's own work\n")
    for target in "graft", "ungraft":
        expect_refusal(target, tree, "changes of its own")
    commit(tree)
    expect(SITES in make("graft", tree), "a graft replaced a committed edit without saying so")

    makefile = tree / "kernel/Makefile"
    makefile.write_text(makefile.read_text().replace("+= poketrace/", "+= poketrace/ mine/"))
    expect_refusal("ungraft", tree, "cannot be taken out")

    tree = pristine_excerpt()
    (tree / "kernel/trace/Kconfig").write_text("config OTHER\n")
    expect_refusal("graft", tree, "tracing-option.patch does not apply")
    (tree / "Makefile").write_text("VERSION = 6\nPATCHLEVEL = 13\n")
    expect_refusal("graft", tree, "is Linux 6.13; poketrace supports 6.12 and 7.3")


def test_graft_onto_neighbour() -> None:
    tree = pristine_excerpt("7.3")
    expect_refusal("graft", tree, "is Linux 7.3, not 6.12", "LINUX=6.12")
    (tree / "Makefile").write_text("VERSION = 7\nPATCHLEVEL = 2\n")
    before = snapshot(tree)
    expect_refusal("graft", tree, "no hooks for Linux 7.2", "LINUX=7.2")
    expect_refusal("graft", tree, "does not apply", "LINUX=6.12")
    output(["make", "graft", f"KDIR={tree}", "LINUX=7.3"])
    expect(graft.is_grafted(tree), "the hooks of 7.3 were not tried")
    make("ungraft", tree)
    expect_same(snapshot(tree), before, "ungraft left")


def test_graft_explains_exclusions() -> None:
    tree = pristine_excerpt()
    for config, excluded in ("X86_64=y", False), ("X86_64=y\nCONFIG_KMSAN=y", True):
        (tree / ".config").write_text(f"CONFIG_{config}\n")
        log = make("graft", tree)
        expect(bool(re.search("KMSAN.*your .config", log)) == excluded, f"with {config}: {log}")


def check_series(linux: str) -> None:
    patches = make_series(scratch("patches"), linux)
    letter = patches[0].with_name("0000-cover-letter.txt").read_text()
    expect(f"against Linux {linux}." in letter and "***" not in letter, letter)
    applied, grafted = pristine_repository(linux), pristine_excerpt(linux)
    git(applied, "am", *patches)
    make("graft", grafted)
    (grafted / graft.RECEIPT).unlink()
    expect_same(snapshot(applied), snapshot(grafted), "the series and a graft differ in")
    expect_usable(applied, "after git am")
    # Signing off, and the entry in MAINTAINERS, are for whoever submits the series.
    ok, log = checkpatch(linux, "--no-signoff", "--ignore=FILE_PATH_CHANGES", *patches)
    expect(ok, "\n".join(findings(log)))


def test_series() -> None:
    for linux in graft.VERSIONS:
        check_series(linux)


def test_series_for_own_tree() -> None:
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
    expect(authors == {"Tree's Owner <owner@example.org>"}, f"the authors are {authors}")


def unpacked_tarball() -> Path:
    folder = scratch("dist")
    output(["make", "dist", f"OUT={folder}"])
    tarball = folder / f"poketrace-{version()}.tar.gz"
    expect(tarball.read_bytes() == (folder / "poketrace.tar.gz").read_bytes(), "the two differ")
    shutil.unpack_archive(tarball, folder)
    return folder / "poketrace"


def check_installation(project: Path) -> None:
    home = scratch("a home")
    output(["env", f"HOME={home}", "make", "install", "PREFIX=~/my prefix"], project)
    prefix = home / "my prefix"
    program = prefix / "bin/poketrace"
    page = output(["groff", "-man", "-ww", "-Tascii", "-P-cbu",
                   prefix / "share/man/man1/poketrace.1"])
    expect("warning" not in page, page)

    def completions(*words: str) -> list[str]:
        return output(["bash", "-c", '. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); '
                       '_poketrace "$1"; echo "${COMPREPLY[@]}"',
                       prefix / "share/bash-completion/completions/poketrace", program,
                       *words]).split()

    commands = completions("")
    expect(len(commands) == 6 and completions("hi") == ["history"], f"it offers {commands}")
    expect(completions("history", "--kind", "=", "j") == ["jump-label"], "it offers no kinds")
    for command in commands:
        options = completions(command, "--")
        missing = [word for word in (f"poketrace {command}", *options) if word not in page]
        expect("--json" in options and not missing, f"of {options}, the page lacks {missing}")


def test_tarball() -> None:
    project = unpacked_tarball()
    log = output(["make", "run", "dist"], project)
    for line in "NULL -> ", "-> callq ftrace_pid_func", " -> NULL", "read_zero <-":
        expect(line in log, f"make run did not print '{line}':\n{log}")
    expect((project / "out/run-x86/perf.data").stat().st_size > 0, "no perf.data")
    advice = re.findall(r"^  (\S.*)", log.partition("on this host:")[2], re.M)
    expect(len(advice) > 1, f"make run ended with no commands:\n{log}")
    log = output(["sh", "-ec", "\n".join(advice)], project)
    expect(re.search(r"^read_zero:\n(.*endbr64\n)?.* callq ftrace_trampoline#1$", log, re.M), log)
    check_installation(project)
    expect((project / f"out/poketrace-{version()}.tar.gz").exists(), "it lost its version")


def run(options: Options, report: Report) -> None:
    report.run_tests("release", [
        test_graft_survives_git, test_graft_of_release, test_graft_knows_earlier_hooks,
        test_graft_of_linked_copy, test_graft_updates, test_graft_refusals,
        test_graft_onto_neighbour, test_graft_explains_exclusions, test_series,
        test_series_for_own_tree, *[test_tarball] * ("x86" in options.arches)], at_once=2)
