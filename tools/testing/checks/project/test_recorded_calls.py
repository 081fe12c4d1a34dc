# SPDX-License-Identifier: GPL-2.0
"""Reads on the host what poketrace record wrote in a guest, and has Perfetto load its timeline."""

import re

from boot.cache import scratch
from boot.machine import Machine

from ...harness.guest import built, run_alone
from ...harness.selection import for_each, named
from . import perfetto
from .program import data
from .recordings import kernels


def timeline(path):
    trace = scratch("timeline") / "trace"
    return trace, data("timeline", path, "-o", trace)["slices"]


def check_family(path):
    trace, slices = timeline(path)
    report = data("report", path)
    assert slices == report["calls"] and trace.stat().st_size <= 30 * slices
    found = perfetto.query(
        trace, counts="name, count(*), max(dur) from slice group by name",
        readers=f"count(*) from {perfetto.TASK_SLICES} where slice.name = 'read_zero' group by tid",
        interrupts="count(*) from slice join track on track_id = track.id "
                   "where track.name like 'Interrupts, CPU _' group by track.name",
        cpus="count(distinct cpu) from sched join thread using (utid) where name = 'known' "
             "group by tid",
        others="name from sched join thread using (utid) "
               "where tid not between 1 and 99999 and dur > 0 group by name")
    assert {name: count for name, count, _ in found["counts"]} == {
        each["function"]: each["calls"] for each in report["functions"]}
    assert found["readers"] == [(1000,)] * 4 and found["cpus"] == [(2,)] * 4
    assert len(found["interrupts"]) == 2
    assert found["others"] == [("not recorded",)]


def check_slow(path):
    found = perfetto.query(
        timeline(path)[0], slow="dur from slice where name like 'pt_request %' and dur > 4e6",
        marks="track.name, slice.name from slice join track on track_id = track.id "
              "where track.name in ('Triggers', 'Text pokes') order by ts")
    trigger = data("report", path)["snapshots"][0]["trigger"]
    assert len(found["slow"]) == 1 and abs(found["slow"][0][0] - trigger["nanoseconds"]) < 10000
    assert found["marks"][-1] == ("Triggers", trigger["description"])
    # With out-of-line stubs, powerpc changes the site's stub and not the function.
    assert [name for _, name in found["marks"]
            if re.match(r"read_zero\+0x\w+: 5 bytes patched|.*: [48] bytes patched", name)]


def check_overwritten(path):
    """It begins in the middle of calls, whose returns Perfetto would drop without a word."""
    trace, slices = timeline(path)
    found = perfetto.query(
        trace, all="count(*), min(dur) >= 0 from slice",
        early="name from slice where extract_arg(arg_set_id, 'debug.partial') = 'began earlier'")
    assert found["all"] == [(slices, 1)] and found["early"]


@named("{kernel.platform}/{kernel.variant}/tool/recorded_calls")
@for_each("kernel", kernels())
def test_recorded_calls(kernel):
    share = run_alone(Machine(built(kernel)), "/opt/guest/record-calls").check().share
    check_family(share / "family")
    check_slow(share / "slow")
    check_overwritten(share / "overwritten")
