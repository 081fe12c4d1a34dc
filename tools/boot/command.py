# SPDX-License-Identifier: GPL-2.0
"""Builds a kernel with poketrace, boots it, and runs a command or a shell in it as root."""

import argparse
import math
import os
import re
import shlex
import sys
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from release.project import Failure, path_of, version

from . import kvm, session
from .decode import symbols
from .machine import Machine
from .options import Options, add_kernel_arguments, kernel_options
from .payload import EXAMPLES, payload
from .program import program
from .results import Results
from .rootfs import SOURCE_IN_GUEST
from .steps import begin, install
from .streams import STDERR, fill_closed, say, send_messages_to, tell
from .verdict import Status

# The kernel takes 2,048 bytes, and our own parameters need some of them.
MAX_APPENDED = 1600
STATUSES = """The exit status is the command's, unless: 121, the kernel crashed; 122, it warned;
123, it stalled; 124, time ran out; 125, nothing was booted, or a stream failed. KVM=1 in the
environment uses KVM."""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Failure(f"{message}; see --help")


def positive(text: str) -> int:
    if int(text) <= 0:
        raise ValueError
    return int(text)


def size(text: str) -> str:
    match = re.fullmatch(r"([1-9]\d*) *(?:([MG])i?B?)?", text, re.I)
    if not match:
        raise ValueError
    return match[1] + (match[2] or "M")


def parse(words: list[str]) -> tuple[argparse.Namespace, list[str]]:
    parser = Parser(usage="%(prog)s [OPTIONS] [-- COMMAND...]",
                    description=__doc__, epilog=STATUSES, allow_abbrev=False)
    add_kernel_arguments(parser)
    add = parser.add_argument
    add("--version", action="version", version=f"poketrace-boot {version()}")
    add("--share", metavar="DIR", help="a host folder to start in, as /share; it is writable")
    add("--append", metavar="TEXT", action="append", default=[],
        help="kernel parameters; may be repeated")
    add("--cpus", metavar="N", type=positive, default=2, help="2 by default")
    add("--memory", metavar="SIZE", type=size, default="2G", help="such as 512M; 2G by default")
    add("--timeout", metavar="SECONDS", type=positive, default=math.inf,
        help="for the boot and the command together, but not the build")
    add("--flight", action="store_true",
        help="record every call, and if the kernel fails, show the last ones of each CPU")
    add("--out", metavar="DIR",
        help="keep the log, the report, the calls, the config and the verdict there")
    add("--gdb", action="store_true", help="wait for gdb before the first instruction")

    end = words.index("--") if "--" in words else len(words)
    args, stray = parser.parse_known_args(words[:end])
    if stray:
        parser.error(f"'{stray[0]}' is not an option, and a command comes after --")
    if args.share is not None and not (args.share and path_of(args.share).is_dir()):
        parser.error(f"--share: '{args.share}' is not a folder")
    if args.out == "":
        parser.error("--out needs a folder")
    if len(" ".join(args.append).encode(errors="replace")) > MAX_APPENDED:
        parser.error(f"--append takes at most {MAX_APPENDED} bytes")
    return args, words[end + 1:]


def machine_for(options: Options) -> Machine:
    """Does all that has to come before a boot."""
    kernel = options.one_kernel()
    install(*options.boot_needs([kernel.arch]))
    kvm.check([kernel.arch])
    # A folder with more modules/ and programs/. In a checkout, scripts/boot names the tests'.
    extras = [Path(folder) for folder in [os.environ.get("POKETRACE_EXTRAS")] if folder]
    # These need the project's own config, and the engine that they were written for.
    own = () if options.config or options.tree else (
        EXAMPLES, *(folder / "modules" for folder in extras))
    machine = Machine(payload(kernel, own + options.modules,
                              tuple(folder / "programs" for folder in extras)))
    if options.modules and machine.payload.config.get("MODULES") != "y":
        raise Failure("a module needs a kernel with CONFIG_MODULES=y")
    return machine


def with_gdb(machine: Machine, socket: Path) -> Machine:
    command = ["gdb" if machine.arch == "x86" else "gdb-multiarch", str(machine.payload.vmlinux),
               "-ex", f"set substitute-path {SOURCE_IN_GUEST} "
               f"{machine.payload.kernel.source.folder}", "-ex", f"target remote {socket}"]
    say(f"waiting for: {shlex.join(command)}")
    return replace(machine, boot=f"nokaslr {machine.boot}", devices=(
        "-S", "-chardev", f"socket,id=gdb,path={socket},server=on,wait=off", "-gdb", "chardev:gdb"))


def check_recorder(machine: Machine) -> None:
    if machine.payload.config.get("POKETRACE_FLIGHT") != "y":
        raise Failure("--flight needs a kernel with CONFIG_FUNCTION_GRAPH_TRACER=y and "
                      "CONFIG_POKETRACE_FLIGHT=y")
    if " poketrace_reserve_anchor\n" not in symbols(machine.payload):
        raise Failure("--flight needs a newer poketrace than your tree has; graft it again")
    # Now, so that the calls come at once when the kernel fails.
    program()


def boot(args: argparse.Namespace, command: list[str], results: Results | None) -> int:
    options = kernel_options(args)
    if args.flight and options.engine == "stock":
        raise Failure("--flight needs poketrace, and stock ftrace has no flight recorder")
    begin()
    machine = replace(machine_for(options), boot=" ".join(args.append), cpus=args.cpus,
                      memory=args.memory, records=args.flight)
    if args.flight:
        check_recorder(machine)
    # Any kernel can be given the default.
    limit = int(machine.payload.config.get("NR_CPUS", 1))
    if args.cpus > max(limit, 2):
        raise Failure(f"--cpus: this kernel has CONFIG_NR_CPUS={limit}")

    share, folder = (path_of(args.share), "/share") if args.share else (None, "/tmp")
    if not args.gdb:
        return session.run(machine, command, share, folder, args.timeout, results=results)
    # Not in the cache, whose path may be too long for a socket.
    with tempfile.TemporaryDirectory(prefix="poketrace-") as sockets:
        return session.run(with_gdb(machine, Path(sockets, "gdb")), command, share, folder,
                           args.timeout, math.inf, results)


def main() -> int:
    fill_closed()
    # Standard output is the command's alone.
    send_messages_to(STDERR)
    results = None
    try:
        args, command = parse(sys.argv[1:])
        results = Results.kept_in(path_of(args.out)) if args.out else None
        return boot(args, command, results)
    except (Failure, OSError) as error:
        tell(f"boot: {error}")
        if results:
            with suppress(OSError):
                results.conclude(Status.TOOL_FAILED, "tool failed", str(error))
        return Status.TOOL_FAILED
