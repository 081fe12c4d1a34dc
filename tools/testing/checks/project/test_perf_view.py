# SPDX-License-Identifier: GPL-2.0
"""Compares the code that perf itself holds at each time with the code that QEMU ran."""

from pathlib import Path

from boot.streams import say

from ...harness.selection import named
from . import perf_file, witness
from .program import changes
from .real_perf import packaged_perf, view
from .recordings import on_each

pytestmark = named("{made.kernel.platform}/{made.kernel.variant}/tool/perf_{test}")


def unknown_to_perf(linux: str, recording: Path,
                    tries: dict[witness.Sighting, list[int]]) -> list[witness.Sighting]:
    samples = {(time, each.address) for each, times in tries.items() for time in times}
    seen = view(packaged_perf(linux), perf_file.with_samples(recording, sorted(samples)))
    assert not seen.refusals, "\n".join(seen.refusals[:20])
    code = seen.code
    return [each for each, times in tries.items()
            if not any(code[time, each.address].startswith(each.code) for time in times)]


@on_each
def test_bytes(made):
    text = witness.Text.of(made.story)
    # A change in several pieces has the time of its first, and so is whole only before the next.
    tries = {each: [time - early for time in text.times_to_try(each) for early in (0, 1)
                    if time - early >= each.since] + [each.until] * (each.address in text.history)
             for each in witness.read_log(made.folder / "witness.log")
             if text.judge(each) != "passing INT3"}
    wrong = unknown_to_perf(made.kernel.linux, made.story, tries)
    say(f"{made.kernel.platform}: perf was asked for {len(tries)} instructions")
    assert not wrong, f"perf has other bytes for {len(wrong)}:\n" + "\n".join(
        f"{each.address:x} {each.code.hex()} at {each.since}" for each in wrong[:20])

    birth = next(each for each in changes(made.story, "-s", "pt_late.text")
                 if each["action"] == "written")
    withheld = perf_file.without(made.story, birth)
    assert unknown_to_perf(made.kernel.linux, withheld, tries), "it needs no bytes of a module"
