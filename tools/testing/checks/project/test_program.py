# SPDX-License-Identifier: GPL-2.0
"""Tests of the poketrace program on the host, on recordings that a guest has made."""

import gzip
import json
import os
import pty
import re
import resource
import shutil
import struct
import subprocess
from decimal import Decimal
from pathlib import Path
from typing import IO, Any

from boot.cache import scratch
from boot.program import program
from boot.steps import ENVIRONMENT, output
from boot.streams import say

from ...harness.selection import named
from . import perf_file, witness
from .program import changes, data, run, seconds, text
from .recordings import on_each, on_one, on_stock
from .test_fuzz import fuzz_recordings_briefly

pytestmark = named("{made.kernel.platform}/{made.kernel.variant}/tool/{test}")

ODD_TASK = 'a"\x1b[31m\ufffd\nb'


def first(all_changes: list[dict[str, Any]], **wanted: object) -> dict[str, Any]:
    found = [each for each in all_changes if wanted.items() <= each.items()]
    assert found, f"no change has {wanted}"
    return found[0]


def says(pattern: str, *args: str | Path, status: int = 2, feed: bytes = b"") -> None:
    printed = text(*args, status=status, feed=feed)
    assert re.search(pattern, printed), f"{args} does not say '{pattern}':\n{printed[-2000:]}"


def on_terminal(*args: str | Path, stdin: IO[bytes] | None = None, **variables: str) -> str:
    master, slave = pty.openpty()
    with subprocess.Popen([program(), *args], stdin=stdin or slave, stdout=slave, stderr=slave,
                          env=ENVIRONMENT | {"TERM": "xterm", "NO_COLOR": ""} | variables):
        os.close(slave)
        printed = b""
        with open(master, "rb", buffering=0) as terminal:
            try:
                while True:
                    printed += terminal.read(65536)
            except OSError:
                return printed.decode()


@on_each
def test_witness(made):
    sightings = witness.read_log(made.folder / "witness.log")
    verdicts, wrong = witness.compare(made.story, sightings)
    say(f"{made.kernel.platform}: QEMU translated {len(sightings)} instructions: "
        f"{dict(verdicts)}")
    assert not wrong, "the recording does not have these:\n" + "\n".join(
        f"{each.address:x} {each.code.hex()} at {seconds(each.since)}" for each in wrong[:20])
    assert verdicts["recorded"] and verdicts["unchanged"], "the witness saw too little"

    story = changes(made.story)
    withheld = [next(each for each in story if each["symbol"] == "read_zero" and
                     each["size"] < 8),
                first(story, kind="trampoline", action="written"),
                first(story, kind="module", action="written", symbol="pt_late.text"),
                first(story, kind="jump-label", symbol="__schedule")]
    if made.kernel.arch == "x86":
        withheld.append(first(story, action="written", symbol="pt_late.init.text"))
    if made.has_bpf:
        withheld += [first(changes(made.story, "-s", name), action="written")
                     for name in ("bpf_trampoline_*", "bpf_prog_*_test")]
    for change in withheld:
        address = int(change["address"], 16)
        recording = perf_file.without(made.story, change)
        near = [each for each in sightings if 0 <= each.address - address < change["size"]]
        assert witness.compare(recording, near)[1], (
            f"the witness does not miss {change['description']}")
        # Stock has no bytes of BPF programs, so the program does not ask for them.
        if not change["symbol"].startswith("bpf_prog_"):
            says("not whole", "check", recording, status=1)


@on_each
def test_history(made):
    story = changes(made.story)
    assert [each["time"] for each in story] == sorted(each["time"] for each in story), "order"
    for kind, symbol in [("site", "read_zero"), ("site", "pt_late_init"),
                         ("jump-label", "__schedule"), ("kprobe", "vfs_read"),
                         ("module", "pt_livepatch.text"), ("module", "pt_target.text")]:
        first(story, kind=kind, symbol=symbol)
    if made.has("HAVE_STATIC_CALL") and made.kernel.arch == "x86":
        first(story, kind="static-call", symbol="__SCT__tp_func_sched_switch")
    unknown = [each["address"] for each in story if each["kind"] == "other"]
    assert not unknown, f"these have no kind: {unknown[:3]}"
    assert first(story, symbol="pt_late_init")["module"] == "pt_late", "no module"
    targets = [each["new"]["target"] or "" for each in story
               if (each["kind"], each["symbol"]) == ("site", "read_zero")]
    assert (len({name for name in targets if name.startswith("ftrace_trampoline#")}) > 2 and
            any("bpf_trampoline_" in name for name in targets) == made.has_bpf), f"{targets}"

    # Nothing is left out. The first text poke changes nothing, and only has perf make its maps.
    pokes = [each.content for each in perf_file.records((made.story / "data").read_bytes())
             if each.type == perf_file.TEXT_POKE][1:]
    recorded = sum(sum(struct.unpack_from("<HH", poke, 16)) for poke in pokes)
    listed = sum(len(each[side]["bytes"]) // 2 for each in story for side in ("old", "new")
                 if each[side])
    assert listed == recorded, f"{recorded} bytes are recorded, and {listed} are listed"
    assert len(run("history", made.story).stdout.splitlines()) == len(story), "lines"
    assert "    + " in text("history", made.short, "--full"), "--full shows no code"


@on_one
def test_filters(made):
    story = changes(made.story)
    since, until = story[len(story) // 4]["time"], story[len(story) // 2]["time"]
    for arguments, wanted in [
        (["--kind", "Jump label, kprobe"],
         lambda each: each["kind"] in ("jump-label", "kprobe")),
        (["-s", "read_zero", "-s", "pt_lat?"],
         lambda each: each["symbol"] == "read_zero" or each["module"] == "pt_late"),
        (["--since", seconds(since), "--until", f"+{seconds(until - story[0]['time'])}"],
         lambda each: since <= each["time"] <= until),
    ]:
        result, expected = data("history", made.story, *arguments), list(filter(wanted, story))
        assert result["changes"] == expected, f"{arguments} selects other changes"
        assert f"leave out {len(story) - len(expected)} of" in result["notes"][0], "no note"
    assert not changes(made.story, "-s", "no_such_symbol", status=1), "it matches"


@on_each
def test_text_and_image(made):
    detach = next(each for each in changes(made.story, "-s", "pt_late_work", "-k", "site")
                  if not each["new"]["target"] and each["size"] < 8)
    address, time = detach["address"], seconds(detach["time"] - 1)
    for when, side in (time, "old"), (seconds(detach["time"]), "new"):
        code = data("text", made.story, address, "--at", when)["code"][0]
        assert code["bytes"] == detach[side]["bytes"], f"at {when} it has {code}"
    listing = text("text", made.story, "pt_late:pt_late_work", "--at", time)
    assert "ftrace_trampoline#" in listing and listing.startswith("pt_late_work [pt_late]:"), (
        listing)
    says("no symbol pt_late_work at that time", "text", made.story, "pt_late_work")
    says("not known", "text", made.story, address, status=1)

    raw = run("text", made.story, "pt_late_work", "--at", time, "--raw").stdout
    image = scratch("image") / "an image"
    run("image", made.story, "--at", time, "-o", image)
    dump = output([f"{made.kernel.tools.cross}objdump", "--disassemble=pt_late_work",
                   "--insn-width=16", image])
    dumped = bytes.fromhex("".join(re.findall(r"^ *[0-9a-f]+:\t([0-9a-f ]+)", dump, re.M)))
    assert raw and dumped == raw, f"objdump shows other bytes than {raw.hex()}:\n{dump}"
    debugged = output(["gdb-multiarch", "-nx", "-batch", "-ex", f"x/{len(raw)}xb &pt_late_work",
                       "-ex", "disassemble vfs_read", image])
    assert (bytes.fromhex("".join(re.findall(r"\t0x(\w\w)\b", debugged))) == raw and
            "code for function vfs_read" in debugged), debugged


@on_each
def test_check(made):
    verdict = data("check", made.story)
    assert verdict["whole"] and not verdict["problems"], f"{verdict}"
    lossy = made.folder / "lossy", "--base", made.short
    says(r"lost +perf lost \d+ records", "check", *lossy, status=1)
    first(changes(*lossy, "-k", "kprobe"), action="lost")
    says("not whole", "text", *lossy, "read_zero", status=0)

    story = changes(made.story)
    # On powerpc, an instruction and not a stub's target.
    sites = [each for each in story if each["symbol"] == "vfs_write" and each["size"] < 8]
    birth = first(story, kind="trampoline", action="written")
    for change, problem in [(sites[-1], "unknown-code"), (sites[0], "old-bytes"),
                            (birth, "unknown-code"),
                            (first(story, kind="trampoline", action="erased"), "no-end")]:
        recording = perf_file.without(made.story, change)
        found = {each["type"] for each in data("check", recording, status=1)["problems"]}
        assert problem in found, f"without {change['description']} it finds only {found}"


@on_each
def test_base_caught_midway(made):
    site = changes(made.short, "-s", "read_zero", "-k", "site")[0]
    old, new = (bytes.fromhex(site[side]["bytes"])[1:] for side in ("old", "new"))
    is_x86 = made.kernel.arch == "x86"
    for rest, whole in (old, is_x86), (new, is_x86), (b"\xee" * len(old), False):
        recording = perf_file.with_base_bytes(made.short, int(site["address"], 16),
                                              b"\xcc" + rest)
        problems = data("check", recording, status=0 if whole else 1)["problems"]
        assert ("old-bytes" in {each["type"] for each in problems}) != whole, f"{problems}"


@on_each
def test_timeline_filters(made):
    path, life = scratch("timeline") / "trace.json", changes(made.story, "-s", "read_zero")
    since, until = life[0]["time"] + 1, life[-1]["time"] - 1
    run("timeline", made.story, "-o", path, "-s", "read_zero", "-k", "site",
        "--since", seconds(since), "--until", seconds(until))
    events = json.loads(path.read_text(), parse_float=Decimal)["traceEvents"]
    tracks = [each["args"]["name"] for each in events if each["name"] == "thread_name"]
    assert tracks and all(name.startswith("read_zero") for name in tracks), f"{tracks}"
    ends = [time * 1000 for each in events if each["ph"] == "X"
            for time in (each["ts"], each["ts"] + each["dur"])]
    assert ends and since <= min(ends) and max(ends) <= until
    assert set(ends) <= {since, until, *(each["time"] for each in life)}, "a time is not exact"
    assert "nothing passes" in text("timeline", made.story, "-o", path, "-s", "none", status=1)


@on_each
def test_timeline(made):
    path = scratch("timeline") / "trace.json"
    run("timeline", made.story, "-o", path)
    events = json.loads(path.read_text())["traceEvents"]
    tracks = {each["tid"]: each["args"]["name"] for each in events
              if each["name"] == "thread_name"}
    lives = {each["name"]: (each["ts"], each["ts"] + each["dur"]) for each in events
             if each["ph"] == "X" and tracks[each["tid"]].startswith("ftrace_trampoline#")}
    story = changes(made.story, "-k", "trampoline")
    for name, times in lives.items():
        for time, action in zip(times, ("named", "unnamed")):
            change = first(story, symbol=name, action=action)
            assert abs(change["time"] - time * 1000) < 2, f"{name} is {action} at {time}"
    assert len(lives) == sum(each["action"] == "named" for each in story), "lives are missing"
    calls = [each for each in events if each["ph"] == "X" and each["name"] in lives and
             tracks[each["tid"]].startswith("read_zero")]
    assert len(calls) > 2, f"read_zero has these slices: {calls}"
    for call in calls:
        start, end = lives[call["name"]]
        assert start < call["ts"] <= call["ts"] + call["dur"] < end, f"{call} outlives it"


@on_each
def test_formats(made):
    def outline(*args: str | Path, feed: bytes = b"") -> list[tuple[str, ...]]:
        return [(each["task"], each["action"], each["description"].split("#")[0])
                for each in changes(*args, "-s", "read_zero", feed=feed)]

    expected, base = outline(made.short), ("--base", made.short / "kcore_dir")
    assert len(expected) > 1 and {each[0] for each in expected} == {ODD_TASK}, f"{expected}"
    pipe, file = (made.folder / "pipe").read_bytes(), (made.short / "data").read_bytes()
    for got in (outline(made.folder / "threads"), outline(made.folder / "compressed", *base),
                outline(made.folder / "pipe", *base), outline("-", *base, feed=pipe),
                outline("-", *base, feed=file)):
        assert [each[:2] for each in got] == [each[:2] for each in expected], f"{got}"
    assert changes(made.folder / "pipe", *base) == changes(made.short), "the pipe differs"
    assert changes(perf_file.with_unused_room(made.short)) == changes(made.short), (
        "records of an older kernel differ")

    bare = data("check", made.short / "data")
    assert bare["whole"] and bare["unverified"] and "without a base" in str(bare["notes"]), (
        f"{bare}")
    says("older code has no names", "text", made.short / "data", "read_zero")
    says("did not ask for text pokes", "history", made.folder / "no_pokes")


@on_one
def test_damage(made):
    content, whole = (made.short / "data").read_bytes(), changes(made.short)
    poke = [each for each in perf_file.records(content) if each.type == perf_file.TEXT_POKE][-1]
    at = poke.offset
    for damaged, cause in [
        (content[:at + 10], "cut short"),
        (content[:at + 6] + b"\0\0" + content[at + 8:], "shorter than its own header"),
        (content[:at + 16] + b"\xff\xff" + content[at + 18:], "fewer bytes than it says"),
        (content[:at] + b"text" + content[at + 4:], "no known type"),
    ]:
        recording = perf_file.with_data(made.short, damaged)
        result = data("history", recording, status=2)
        assert f"at offset {at}: " in result["error"] and cause in result["error"], f"{result}"
        assert 0 < len(result["changes"]) < len(whole), "it drops what it could read"
        says("not whole", "check", recording)
    says("is empty", "history", "-")
    says("not a recording", "history", "-", feed=b"hello\n")
    says("cut short", "history", "-", feed=content[:50])

    packed = bytearray((made.folder / "compressed/data").read_bytes())
    packed[packed.index(b"\x28\xb5\x2f\xfd")] = 0
    says(r"offset \d+: zstd", "history", "-", feed=bytes(packed))
    for lost, cause in ("data.0", "data.0, a part of"), ("kcore_dir/kallsyms", "No such file"):
        copy = shutil.copytree(made.folder / "threads", scratch("threads") / "copy")
        (copy / lost).unlink()
        says(cause, "history", copy)


@on_one
def test_other_files(made):
    content = (made.short / "data").read_bytes()
    says("compressed with gzip", "history", "-", feed=gzip.compress(content))
    says("old PERFFILE format", "history", "-", feed=b"PERFFILE" + content[8:])
    machine = {"x86": b"x86_64\0\0", "powerpc": b"ppc64le\0"}[made.kernel.arch]
    for recording in made.short / "data", made.folder / "no_pokes":
        says("is of aarch64; only", "history", "-",
             feed=recording.read_bytes().replace(machine, b"aarch64\0"))


@on_one
def test_out_of_memory(made):
    """With any limit, it gives the whole result, or says why not and leaves no file."""
    folder, whole = scratch("memory"), data("history", made.story)
    statuses = set()
    for kibibytes in range(2048, 40000, 1499):
        for words in ["history", "--json"], ["timeline", "-o", folder / "file"]:
            result = subprocess.run(["prlimit", f"--data={kibibytes << 10}", program(), *words,
                                     made.story], capture_output=True)
            statuses.add(result.returncode)
            if result.returncode == 0 and "-o" in words:
                json.loads((folder / "file").read_bytes())
                (folder / "file").unlink()
            elif result.returncode == 0:
                assert json.loads(result.stdout) == whole
            # The loader may not get as far as the program.
            elif result.returncode != 127:
                assert (result.returncode, result.stderr) == (2, b"poketrace: out of memory\n")
            assert not list(folder.iterdir())
    assert statuses >= {0, 2}


@on_one
def test_misuse(made):
    kept = scratch("kept") / "file"
    kept.write_text("mine")
    mistakes = [
        (["history"], "usage"), (["histroy", made.short], "no command"),
        (["history", made.short, "--at", "1"], "--at"),
        (["history", made.short, "-k", "sites"], "choose from site,"),
        (["history", made.short, "--since", "1,5"], "is no time"),
        (["history", made.folder / "nothing"], "No such file"),
        (["text", made.short, "read_zero", "-n", "0"], "--length"),
        (["image", made.short], "needs -o"),
        (["image", made.short, "--at", "soon", "-o", kept], "is no time"),
        (["timeline", made.short, "-o", kept / "file"], "Not a directory"),
    ]
    for arguments, cause in mistakes:
        says(cause, *arguments)

    def small_disk() -> None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    for command in "image", "timeline":
        result = subprocess.run([program(), command, made.short, "-o", kept],
                                capture_output=True, preexec_fn=small_disk,
                                restore_signals=False)
        assert result.returncode == 2, f"{command} gave {result.returncode} on a full disk"
    assert [path.read_text() for path in kept.parent.iterdir()] == ["mine"], "a file was lost"
    with open("/dev/full", "w") as full:
        status = subprocess.run([program(), "check", made.short], stdout=full,
                                stderr=subprocess.DEVNULL).returncode
    assert status == 2, "it reports success for a result that it could not write"


@on_one
def test_terminal(made):
    escaped = r'a"\033[31m\377\nb/'
    assert escaped in text("history", made.short), "the odd name is missing"
    paged = on_terminal("history", made.short, PAGER="sed s/^/paged:/")
    assert paged.startswith("paged:\x1b[") and escaped in paged, paged
    plain = on_terminal("history", made.short, PAGER="", NO_COLOR="1")
    assert escaped in plain and "\x1b" not in plain, plain
    raw = on_terminal("text", made.short, "read_zero", "--raw")
    assert "does not write to a terminal" in raw, raw


@on_one
def test_progress(made):
    # More than a pipe holds, so that the program is reading when the pause begins.
    rounds = scratch("progress") / "rounds"
    rounds.write_bytes(struct.pack("<IHH", perf_file.FINISHED_ROUND, 0, 8) * 50000)
    slowly = ["sh", "-c", 'cat "$0" "$1"; sleep 1; cat "$1"', made.folder / "pipe", rounds]
    with subprocess.Popen(slowly, stdout=subprocess.PIPE) as feeder:
        shown = on_terminal("check", "-", stdin=feeder.stdout, PAGER="")
    assert re.search(r"\rReading: \d+ MB\x1b\[K\r\x1b\[K", shown), repr(shown)
    with subprocess.Popen(slowly, stdout=subprocess.PIPE) as feeder:
        logged = subprocess.run([program(), "check", "-"], stdin=feeder.stdout,
                                capture_output=True, check=True)
    assert b"Reading" not in logged.stdout + logged.stderr, "a log gets the progress too"


@on_stock
def test_stock(made):
    """Stock records less, and the program says what."""
    story = changes(made.story)
    problems = str(data("check", made.story, status=1)["problems"])
    first(story, kind="site", symbol="read_zero")
    first(story, kind="trampoline", action="written")
    assert re.search(r"leads to bpf_trampoline_\d+#1, whose code is not", problems), problems
    assert data("check", made.short)["whole"], "the tracer alone is not whole"


@on_one
def test_fuzz(made):
    fuzz_recordings_briefly(made.folder)
