# SPDX-License-Identifier: GPL-2.0
"""make run and make shell."""

import json
import os
import shlex
import shutil

from . import session
from .boot import machine_for
from .cache import PROJECT, fresh_folder, run_folder, say
from .guest import Job, Machine, run_jobs
from .options import Options
from .payload import payload
from .steps import StepError
from .timeline_picture import draw


def run(options: Options) -> None:
    kernel = options.one_kernel()
    machine = Machine(payload(kernel, ()))
    share = run_folder() / "demo"
    say(f"booting {kernel}")
    for outcome in run_jobs(machine, [Job("demo", "/opt/guest/demo")], share):
        if not outcome.passed:
            raise StepError(outcome.log)
        print(outcome.output)

    result = fresh_folder(options.out / f"run-{kernel.arch}")
    recording = shutil.copytree(share / "recording", result / "recording")
    shutil.copyfile(recording / "data", result / "perf.data")
    shutil.copyfile(recording / "kcore_dir/kallsyms", result / "kallsyms")
    (result / "timeline.svg").write_text(draw(json.loads((share / "timeline.json").read_text())))

    out, tool, path = (shlex.quote(os.path.relpath(each, PROJECT) if each.is_relative_to(PROJECT)
                                   else str(each))
                       for each in (options.out, options.out / "poketrace", recording))
    print(f"The recording, with its base image, is {path}. To read it on this host:\n\n"
          f"  make tool{f' OUT={out}' * (out != 'out')}\n"
          f"  {tool} history {path}\n"
          f"  {tool} text {path} read_zero --at +0.001\n"
          f"  {tool} check {path}\n"
          f"  {tool} timeline {path} -o {path}.json")


def shell(options: Options) -> None:
    machine = machine_for(options)
    share = options.out / "shell"
    share.mkdir(parents=True, exist_ok=True)
    say(f"booting {machine.payload.kernel}; /share is {share}; leave with exit, or Ctrl-A X")
    # The status of the last command that somebody typed is no reason for make to fail.
    if isinstance(session.run(machine, [], share, "/tmp"), session.Status):
        raise StepError("the guest did not end well")
