# SPDX-License-Identifier: GPL-2.0
"""Works out how a run has ended, and tells the user all that is known of why."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

from . import post_mortem
from .decode import decoded
from .memory import Memory
from .monitor import Stop
from .payload import Payload
from .results import RECORDING, REPORT, Results
from .steps import tail
from .streams import say, tell
from .verdict import PREFIX, Status, ends_of_dumps, judge, without_dumps, without_priorities
from .watch import Watch

WORDS = {Status.CRASHED: "crashed", Status.STALLED: "stalled", Status.WARNED: "warned"}
SHOWN_LINES = 20
NO_RECORDER = re.compile(f"{PREFIX}poketrace: (poketrace_flight.*)", re.M)


class Ending(NamedTuple):
    status: int
    verdict: str
    message: str
    # The part of the log to show, if the kernel is to blame, and the line that gave it away.
    excerpt: str | None = None
    complaint: str | None = None


@dataclass(frozen=True)
class Remains:
    """What is left of a guest."""

    payload: Payload
    memory: Memory
    stop: Stop
    has_recorder: bool


def ending_of(watch: Watch, has_recorder: bool) -> Ending:
    """What the kernel did counts for more than what the command says."""
    relay, log = watch.relay, without_dumps(watch.log)
    last_lines = tail(without_priorities(log), SHOWN_LINES)
    if complaint := judge(log):
        word = WORDS[complaint.status]
        return Ending(complaint.status, word, f"the kernel {word}", complaint.excerpt,
                      complaint.line)
    if relay.abandoned:
        # Whoever interrupts a guest that hangs wants to know where, but a closed pipe is no news.
        is_asked = has_recorder and not relay.abandoned[1]
        return Ending(relay.abandoned[0], "abandoned", "the run was cut short",
                      "" if is_asked else None)
    if watch.timed_out:
        return Ending(Status.TIMED_OUT, "timed out", "the guest ran out of time", last_lines)
    if relay.status is None:
        return Ending(Status.CRASHED, "crashed", "the guest stopped before the command ended",
                      last_lines)
    if has_recorder and (refusal := NO_RECORDER.search(log)):
        return Ending(Status.TOOL_FAILED, "tool failed", f"--flight: {refusal[1]}")
    return Ending(relay.status, "failed" if relay.status else "passed",
                  f"the command ended with status {relay.status}")


def explain(ending: Ending, log: str, remains: Remains, results: Results) -> list[str]:
    """Prints and saves the report, which ends with the last calls. Returns the CPUs' places."""
    with ThreadPoolExecutor() as pool:
        calls = pool.submit(post_mortem.save_calls, remains.memory, remains.stop,
                            results.folder / RECORDING,
                            ending.status == Status.WARNED) if remains.has_recorder else None
        places = post_mortem.places(remains.payload, remains.memory, remains.stop)
        told = [ending.excerpt, *(f"CPU {cpu} was in {place}" for cpu, place in enumerate(places))]
        parts = [decoded(remains.payload, "\n".join(filter(None, told))), ends_of_dumps(log)]
    say("\n".join(filter(None, parts)))
    if calls:
        parts.append(calls.result().rstrip())
        tell(parts[-1])
    results.write(REPORT, "".join(f"{part}\n" for part in parts if part))
    return places


def conclude(watch: Watch, remains: Remains, results: Results) -> int:
    ending = ending_of(watch, remains.has_recorder)
    if watch.relay.abandoned and watch.relay.abandoned[1]:
        tell(f"boot: {watch.relay.abandoned[1]}")
    places = [] if ending.excerpt is None else explain(ending, watch.log, remains, results)
    results.conclude(ending.status, ending.verdict, ending.message, complaint=ending.complaint,
                     command_status=watch.relay.status, places=places)
    if (results.folder / RECORDING).exists():
        say(f"all calls are in {results.folder / RECORDING}, for poketrace calls, report, flame "
            "and timeline")
    say(f"{ending.message}; the console's log is {watch.console.log}")
    return ending.status
