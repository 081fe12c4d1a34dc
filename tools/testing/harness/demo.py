# SPDX-License-Identifier: GPL-2.0
"""make run and make shell."""

import shutil

from . import session
from .boot import machine_for
from .cache import fresh_folder, run_folder, say
from .guest import Job, Machine, run_jobs
from .options import Options
from .payload import payload
from .steps import StepError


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
    for name in "perf.data", "kallsyms":
        shutil.copyfile(share / name, result / name)
    print(f"The recording is in {result}. To read it:\n"
          f"  perf script -i {result}/perf.data --kallsyms {result}/kallsyms "
          "--show-text-poke-events")


def shell(options: Options) -> None:
    machine = machine_for(options)
    share = options.out / "shell"
    share.mkdir(parents=True, exist_ok=True)
    say(f"booting {machine.payload.kernel}; /share is {share}; leave with exit, or Ctrl-A X")
    # The status of the last command that somebody typed is no reason for make to fail.
    if isinstance(session.run(machine, [], share, "/tmp"), session.Status):
        raise StepError("the guest did not end well")
