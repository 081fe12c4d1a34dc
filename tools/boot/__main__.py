# SPDX-License-Identifier: GPL-2.0
"""The Makefile's targets that need Linux's source, apart from the tests."""

import argparse
import sys
from pathlib import Path

from release.graft import hooks_for
from release.project import PROJECT, Failure, path_of
from release.series import author_in, make_series
from release.versions import DEFAULT_LINUX, VERSIONS

from . import demo
from .options import add_kernel_arguments, kernel_options, one_of
from .source import debian_source
from .steps import begin, install
from .streams import say


def write_series(kdir: str | None, linux: str, out: Path) -> None:
    """The user's tree does not have to be grafted."""
    install("git", "graft", *["source"] * (not kdir))
    author = author_in(path_of(kdir) if kdir else PROJECT)
    if kdir:
        linux = hooks_for(path_of(kdir), linux)
        patches = make_series(path_of(kdir), linux, author, out / "series")
    else:
        linux = one_of("version of Linux", linux, VERSIONS) or DEFAULT_LINUX
        with debian_source(linux).in_use() as tree:
            patches = make_series(tree, linux, author, out / "series")
    say(f"wrote a cover letter and {len(patches)} patches for Linux {linux}, by {author}; "
        f"apply them with: git am {out}/series/*.patch")


def run(args: argparse.Namespace) -> None:
    out = path_of(args.out)
    begin()
    if args.target == "patch":
        write_series(args.kdir, args.linux, out)
        return
    options = kernel_options(args)
    if args.target == "setup":
        install(*options.boot_needs(options.arches), "lint", "fuzz", "git", "test", "pytest",
                "tool", "llvm")
        say("all that the targets need is there")
    else:
        {"run": demo.run, "shell": demo.shell}[args.target](options, out)


def main() -> int:
    parser = argparse.ArgumentParser(prog="boot")
    parser.add_argument("target", choices=["run", "shell", "patch", "setup"])
    add_kernel_arguments(parser)
    parser.add_argument("--out", default="out")
    args = parser.parse_args()
    try:
        run(args)
    except (Failure, OSError) as error:
        print(f"{args.target}: {error}", file=sys.stderr)
        return 1
    return 0


sys.exit(main())
