# SPDX-License-Identifier: GPL-2.0
"""make run and make shell."""

import shutil
import subprocess

from .guest import Job, Machine, run_jobs
from .kernel import Kernel
from .options import Options
from .payload import payload
from .steps import CACHE, StepError, fresh_folder, say


def run(options: Options) -> None:
    kernel = Kernel(options.arch or "x86", "poketrace", options.variant or "base")
    machine = Machine(kernel, payload(kernel))
    share = CACHE / "run" / "demo"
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
    kernel = Kernel(options.arch or "x86", options.engine, options.variant or "base")
    machine = Machine(kernel, payload(kernel), boot="harness=shell")
    share = options.out / "shell"
    share.mkdir(parents=True, exist_ok=True)
    command = machine.command(share)
    # Ctrl-C goes to the guest.
    command[command.index("stdio")] = "mon:stdio"
    say(f"booting {kernel}; /share is {share}; leave with exit, or Ctrl-A X")
    if subprocess.run(command).returncode:
        raise StepError("QEMU failed")
