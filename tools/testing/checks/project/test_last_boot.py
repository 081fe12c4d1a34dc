# SPDX-License-Identifier: GPL-2.0
"""A recorder in a persistent instance, through real resets. guest/across-boots has the steps."""

from boot.machine import Machine

from ...harness.guest import Guest, built
from ...harness.selection import for_each, named
from .program import data
from .recordings import kernels

# With more than four of these, KASLR still moves x86's kernel, but not in physical memory. There
# it could land on the reserved memory, which would then be elsewhere.
STAY_PUT = "memmap=" + ",".join(f"4K${page:#x}" for page in range(0x10000, 0x15000, 0x1000))
SIZES = {"x86": ("256K", "128K"), "powerpc": ("4M", "2M")}
CRASH = r"Oops: |Kernel panic - not syncing: Fatal exception"


@for_each("kernel", kernels())
@named("{kernel.platform}/crashes/{test}")
def test_last_boot(kernel):
    small, tiny = SIZES[kernel.arch]
    boot = (f"reserve_mem=16M:2M:trace reserve_mem={small}:64K:small reserve_mem={tiny}:64K:tiny "
            "trace_instance=boot@trace trace_instance=small@small trace_instance=tiny@tiny "
            f"i6300esb.heartbeat=1 ftrace_dump_on_oops=0 {STAY_PUT * (kernel.arch == 'x86')} ")
    boot += "trace_instance=backup=boot" * (kernel.linux != "6.12")
    machine = Machine(built(kernel), boot, "-action reboot=reset,panic=none -device i6300esb")
    step = "/opt/guest/across-boots"
    with Guest() as guest:
        guest.run_to_next_boot(
            machine, f"{step} has_nothing refuses_tiny fill_small_with_names hang_until_reset")
        share = guest.run(machine, f"{step} check_hang check_small", 120).check().share
        guest.run_to_next_boot(machine, f"{step} crash", CRASH)
        guest.run(machine, f"{step} check_crash", 120).check()
        guest.run_to_next_boot(machine, "reboot -f")
        guest.run(machine, f"{step} check_crash check_backup", 120).check()
        for damage, check in (("damage_some", "check_damage"), ("damage_all", "check_noise"),
                              ("damage_version", "check_refused has_nothing")):
            guest.run_to_next_boot(machine, f"{step} {damage}")
            guest.run(machine, f"{step} {check}", 120).check()
    stuck = [cpu["open"][-1]["function"] for cpu in data("last", share / "hang.data")["cpus"]
             if cpu["open"]]
    assert stuck == ["pt_wait_for_device"]
