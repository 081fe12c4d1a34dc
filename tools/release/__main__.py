# SPDX-License-Identifier: GPL-2.0
"""The Makefile's targets that build no kernel."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from .graft import graft, ungraft
from .install import install, uninstall
from .project import Failure, path_of, version
from .tarball import write_tarball


def tree_of(args: argparse.Namespace) -> Path:
    if not args.kdir:
        raise Failure(f"name the tree: make {args.target} KDIR=DIR")
    return path_of(args.kdir)


def prefix_of(args: argparse.Namespace) -> Path:
    prefix = path_of(args.prefix)
    return path_of(args.destdir) / prefix.relative_to("/") if args.destdir else prefix


def main() -> int:
    args: argparse.Namespace
    targets: dict[str, Callable[[], None]] = {
        "graft": lambda: graft(tree_of(args), args.linux),
        "ungraft": lambda: ungraft(tree_of(args)),
        "dist": lambda: write_tarball(path_of(args.out)),
        "install": lambda: install(path_of(args.out) / "poketrace", prefix_of(args)),
        "uninstall": lambda: uninstall(prefix_of(args)),
        "version": lambda: print(version()),
    }
    parser = argparse.ArgumentParser(prog="release")
    parser.add_argument("target", choices=targets)
    for name, default in (("kdir", ""), ("linux", ""), ("out", "out"), ("prefix", "/usr/local"),
                          ("destdir", "")):
        parser.add_argument(f"--{name}", default=default)
    args = parser.parse_args()
    try:
        targets[args.target]()
    except (Failure, OSError) as error:
        print(f"{args.target}: {error}", file=sys.stderr)
        if args.target.endswith("graft"):
            print("Nothing was changed.", file=sys.stderr)
        return 1
    return 0


sys.exit(main())
