# SPDX-License-Identifier: GPL-2.0
"""The commands that read calls, on files whose every record the test has chosen."""

import random
import struct
from collections import Counter
from xml.etree import ElementTree

from boot.cache import scratch

from ...harness.selection import named
from . import perfetto
from .call_file import BLOCK, HARDIRQ, HEADER, Calls
from .program import data, run, text
from .test_fuzz import smallest_recording

pytestmark = named("views/{test}")

VIEWS = (["calls"], ["report"], ["errors"], ["flame", "--folded"])
EINVAL, ENOMEM = -22, -12


def figures(path, *options, status=0):
    return {each["function"]: each
            for each in data("report", path, *options, status=status)["functions"]}


def story():
    """A call with a callee, an interrupt, a recursion, and a sleep that ends on another CPU."""
    calls = Calls({"tick": "NOTHING"})
    calls.enter("outer").enter("inner", 100).leaf("tick", 7, level=HARDIRQ)
    calls.enter("inner", 20).leave(30, EINVAL).leave(3, 5).enter("schedule", 1000).switch(2, 1)
    calls.leaf("other", 400)
    calls.cpu, calls.pid = 1, 0
    return calls.switch(1, 4600).leave(2).leave(10)


def test_report():
    found = figures(story().save())
    columns = "calls", "total", "own", "asleep", "longest"
    assert {name: tuple(row[key] for key in columns) for name, row in found.items()} == {
        "outer": (1, 6173, 1110, 5000, 6173), "inner": (2, 60, 53, 0, 60), "tick": (1, 7, 7, 0, 7),
        "schedule": (1, 5003, 3, 5000, 5003), "other": (1, 400, 400, 0, 400)}
    inner = figures(story().save(), "--function", "inn*")
    assert list(inner) == ["inner"]
    assert {each["function"] for each in inner["inner"]["callers"]} == {"outer", "inner"}
    assert [(each["from"], each["calls"]) for each in inner["inner"]["histogram"]] == [
        (0, 1), (32, 1)]


def test_percentiles():
    calls, durations = Calls(), [round(1.007 ** step * 50) for step in range(2000)]
    for duration in random.Random(1).sample(durations, len(durations)):
        calls.leaf("work", duration)
    row = figures(calls.save())["work"]
    assert abs(row["median"] / durations[999] - 1) < 0.016
    assert abs(row["p99"] / durations[1979] - 1) < 0.016
    assert (row["longest"], row["total"]) == (durations[-1], sum(durations))


def test_calls():
    def shown(*options):
        return [line[39:].rstrip() for line in text("calls", path, *options).splitlines()]

    path = story().save()
    assert shown("--task", "1") == [
        "                   outer() {",
        "                     inner() {",
        "hardirq      7 ns      tick()",
        "            30 ns      inner() = -22 (EINVAL)",
        "            60 ns    } inner = 5",
        "                     schedule() {",
        "          5.00 us    } schedule = 0",
        "          6.17 us  } outer = 0"]
    assert [line[19:] for line in shown("--slower-than", "1 us")] == [
        "outer() {", "  schedule() = 0", "} outer = 0"]
    assert len(shown("--function", "inner")) == 4
    assert [each["function"] for each in data("calls", path, "--last", "2")["calls"]] == [
        "other", "schedule"]
    assert "none of the 6 calls" in text("calls", path, "--cpu", "5", status=1)
    assert "did you mean inner?" in text("calls", path, "--function", "iner", status=2)


def test_errors():
    calls = Calls({"free": "NOTHING", "alloc": "POINTER", "flag": "BYTE"})
    for _ in range(2):
        # The first error is handled, and what follows the real one only looks like an error.
        calls.enter("sys_chain").leaf("handled", value=EINVAL).enter("passes_on")
        calls.leaf("origin", value=EINVAL & 0xffffffff).leaf("flag", value=EINVAL)
        calls.leaf("handler", value=EINVAL, level=HARDIRQ).leave(value=EINVAL)
        calls.enter("free").leaf("swallowed", value=EINVAL).leave(value=EINVAL).leave(value=EINVAL)
    calls.enter("sys_retry").leaf("tries", value=EINVAL).leaf("tries").leave(value=EINVAL)
    calls.enter("sys_convert").leaf("alloc", value=ENOMEM).leave(value=EINVAL)
    calls.enter("sys_pointer").leaf("alloc", value=ENOMEM).leave(value=ENOMEM)
    calls.enter("sys_fine").leaf("handled", value=EINVAL).leave()
    path = calls.save()
    assert [(each["chain"], each["count"]) for each in data("errors", path)["failures"]] == [
        (["sys_chain", "passes_on", "origin"], 2), (["sys_retry"], 1), (["sys_convert"], 1),
        (["sys_pointer", "alloc"], 1)]
    for spelling in "ENOMEM", "enomem", "-ENOMEM", "12", " -12 ":
        assert len(data("errors", path, f"--errno={spelling}")["failures"]) == 1


def test_flame():
    path = story().save()
    assert text("flame", path, "--folded").splitlines() == [
        "task;other 400", "task;outer 1110", "task;outer;inner 23", "task;outer;inner;inner 30",
        "task;outer;inner;tick 7", "task;outer;schedule 3"]
    assert "task;outer;schedule;(asleep) 5000" in text("flame", path, "--folded", "--asleep")
    run("flame", path, "-o", path.with_suffix(".svg"))
    widths = {frame[2].text: float(frame.get("width", "")[:-1])
              for frame in ElementTree.parse(path.with_suffix(".svg")).iterfind("{*}g/{*}svg")}
    assert (widths["all"], round(widths["other"], 2)) == (100, round(40000 / 1573, 2))


def random_calls(seed):
    """Five tasks move between three CPUs. Gives the calls that were made, with their durations."""
    dice, calls, made = random.Random(seed), Calls(), []
    running, waiting = [1, 2, 3], [4, 5]
    for _ in range(3000):
        calls.cpu = dice.randrange(3)
        calls.pid = running[calls.cpu]
        stack, roll, after = calls.stacks[calls.pid], dice.random(), dice.randint(1, 99)
        if roll < 0.1:
            waiting.append(calls.pid)
            running[calls.cpu] = calls.switch(waiting.pop(0), after).pid
        elif stack and (roll < 0.55 or len(stack) > 9):
            made.append((calls.pid, *stack[-1][:2], calls.time + after))
            calls.leave(after)
        else:
            calls.enter(f"f{dice.randrange(9)}", after)
    return calls, made


def returned(result):
    return Counter((each["pid"], each["function"], each["duration"])
                   for each in result["calls"] if each["returned"])


def test_against_plain_model():
    for seed in range(5):
        calls, made = random_calls(seed)
        for since in 0, calls.time // 2:
            assert returned(data("calls", calls.save(since))) == Counter(
                (pid, name, end - start) for pid, name, start, end in made if end >= since)
        # With blocks missing, each return that is left is still right, and the rest is counted.
        result = data("calls", calls.save(without=(0, 5, 6)))
        assert not returned(result) - Counter((pid, name, end - start)
                                              for pid, name, start, end in made)
        assert result["lost"]["records"] == sum(
            count for index in (0, 5, 6) for _, count in calls.cells[0][50 * index:][:50])


def test_timeline():
    calls, made = random_calls(9)
    trace = scratch("trace") / "trace"
    # After months of uptime, and with calls whose beginning is not in the file.
    late = Calls()
    late.time = 400 * 86400 * 10 ** 9 + 1
    since = late.enter("early").enter("earlier", 50).time + 100
    run("timeline", late.leaf("unseen").enter("seen", 200).leave(7).leave(1).leave(2).save(since),
        "-o", trace)
    assert perfetto.query(trace, slices="name, ts, dur, depth from slice")["slices"] == [
        ("early", since, 120, 0), ("earlier", since, 118, 1), ("seen", since + 110, 7, 2)]

    run("timeline", calls.save(), "-o", trace)
    found = perfetto.query(
        trace, slices=f"tid, slice.name, ts, ts + dur from {perfetto.TASK_SLICES} "
                      "where extract_arg(slice.arg_set_id, 'debug.partial') is null")
    assert sorted(found["slices"]) == sorted(made)
    run("timeline", calls.save(without=(3,)), "-o", trace)
    assert perfetto.query(trace, marks="name from slice where name like 'CPU 0 lost%'")["marks"]


def test_names_stay_text():
    evil = '</text><script>&"\x1b[2J;\n]]>\udcff'
    calls = Calls()
    calls.names[1] = b"<a>\x1b\xff;\n\"&'"
    path = calls.enter(f"sys_{evil}").leaf(evil, value=EINVAL).switch(2).switch(1).leave(
        value=EINVAL).save()
    for view in VIEWS:
        assert "<script>" in text(*view, path) and "<script>" in str(data(*view, path))
    assert [line.count(";") for line in text("flame", path, "--folded").splitlines()] == [2]
    run("flame", path, "-o", path.with_suffix(".svg"))
    assert len(ElementTree.parse(path.with_suffix(".svg")).findall(".//{*}script")) == 1
    run("timeline", path, "-o", path.with_suffix(".trace"))
    found = perfetto.query(path.with_suffix(".trace"), tasks="name from thread where tid = 1",
                           slices="name from slice where depth = 1")
    assert found == {"tasks": [("<a>\x1b\ufffd;\n\"&'",)],
                     "slices": [('</text><script>&"\\033[2J;\\n]]>\\377',)]}


def test_damage():
    path = random_calls(1)[0].save()
    sound = path.read_bytes()

    def changed(offset, new):
        return sound[:offset] + new + sound[offset + len(new):]

    for content, cause in [
            (b"", "is empty"), (b"PERFILE2" + bytes(99), "perf's recording"),
            (b"\x1f\x8b" + sound, "compressed"), (b"text", "not written by poketrace record"),
            (sound[:20], "cut short"), (sound[:-1], "cut short"),
            (changed(16, b"\2"), "format version 2"), (changed(24, bytes(8)), "never finished"),
            (changed(32, struct.pack("<Q", 1 << 40)), "the limit is 256 MiB"),
            (changed(len(sound) - 3, b"?"), "is damaged")]:
        path.write_bytes(content)
        assert cause in text("report", path, status=2)
    path.write_bytes(changed(HEADER + 2 * (BLOCK + 8) + 200, b"?"))
    for view in VIEWS:
        lost = data(*view, path, status=2)["lost"]
        assert lost["damaged_blocks"] == 1 and lost["records"] > 30
    run("flame", path, "-o", path.with_suffix(".svg"), status=2)
    assert "1 blocks are damaged" in path.with_suffix(".svg").read_text()
    assert "is the file that is read" in text("timeline", path, "-o", path, status=2)
    assert "file of calls" in text("history", path, status=2)


def test_text_pokes_after_months():
    """The timeline of a perf recording has every nanosecond, for which a double has no room."""
    time = 400 * 86400 * 10 ** 9 + 1
    trace = scratch("trace") / "trace.json"
    run("timeline", "-", "-o", trace, feed=smallest_recording()[:-8] + struct.pack("<Q", time))
    assert perfetto.query(trace, times="ts from slice")["times"] == [(time,)]
