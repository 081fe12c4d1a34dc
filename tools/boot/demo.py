# SPDX-License-Identifier: GPL-2.0
"""make run and make shell."""

import json
import os
import shlex
import shutil
from pathlib import Path

from release.project import PROJECT, Failure

from . import session
from .cache import fresh_folder, scratch
from .command import machine_for
from .options import Options
from .streams import say
from .timeline_picture import draw
from .verdict import Status


def run(options: Options, results: Path) -> None:
    machine, share = machine_for(options), scratch("demo")
    kernel = machine.payload.kernel
    say(f"booting {kernel}")
    # The demo reads no input, and must not swallow that of a script which calls make.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    if session.run(machine, ["/opt/guest/demo"], share, "/tmp"):
        raise Failure("the demo failed")
    print()

    result = fresh_folder(results / f"run-{kernel.arch}")
    recording = shutil.copytree(share / "recording", result / "recording")
    shutil.copyfile(recording / "data", result / "perf.data")
    shutil.copyfile(recording / "kcore_dir/kallsyms", result / "kallsyms")
    (result / "timeline.svg").write_text(draw(json.loads((share / "timeline.json").read_text())))

    out, tool, path = (shlex.quote(os.path.relpath(each, PROJECT) if each.is_relative_to(PROJECT)
                                   else str(each))
                       for each in (results, results / "poketrace", recording))
    print(f"The recording, with its base image, is {path}. To read it on this host:\n\n"
          f"  make tool{f' OUT={out}' * (out != 'out')}\n"
          f"  {tool} history {path}\n"
          f"  {tool} text {path} read_zero --at +0.001\n"
          f"  {tool} check {path}\n"
          f"  {tool} timeline {path} -o {path}.json")


def shell(options: Options, results: Path) -> None:
    machine = machine_for(options)
    share = results / "shell"
    share.mkdir(parents=True, exist_ok=True)
    say(f"booting {machine.payload.kernel}; /share is {share}; leave with exit, or Ctrl-A X")
    # The status of the last command that somebody typed is no reason for make to fail.
    if isinstance(session.run(machine, [], share, "/tmp"), Status):
        raise Failure("the guest did not end well")
