# SPDX-License-Identifier: GPL-2.0
"""The tests that read one guest's recordings; see guest/record-story."""

import json
import os
import pty
import re
import resource
import shutil
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from ...cache import say, scratch
from ...payload import Payload
from ...steps import ENVIRONMENT, Command, output
from ..report import expect
from . import perf_file, witness
from .program import changes, data, program, run, seconds, text

ODD_TASK = 'a"\x1b[31m\ufffd\nb'


def first(all_changes: list[dict[str, Any]], **wanted: object) -> dict[str, Any]:
    found = [each for each in all_changes if wanted.items() <= each.items()]
    expect(found, f"no change has {wanted}")
    return found[0]


def says(pattern: str, *args: str | Path, status: int = 2, feed: bytes = b"") -> None:
    printed = text(*args, status=status, feed=feed)
    expect(re.search(pattern, printed), f"{args} does not say '{pattern}':\n{printed[-2000:]}")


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


@dataclass
class Cases:
    payload: Payload
    folder: Path

    @property
    def story(self) -> Path:
        return self.folder / "story"

    @property
    def short(self) -> Path:
        return self.folder / "short"

    @property
    def has_bpf(self) -> bool:
        return all(self.payload.config.get(name) == "y"
                   for name in ("DEBUG_INFO_BTF", "DYNAMIC_FTRACE_WITH_DIRECT_CALLS"))

    def test_witness(self) -> None:
        sightings = witness.read_log(self.folder / "witness.log")
        verdicts, wrong = witness.compare(self.story, sightings)
        say(f"{self.payload.kernel.platform}: QEMU translated {len(sightings)} instructions: "
            f"{dict(verdicts)}")
        expect(not wrong, "the recording does not have these:\n" + "\n".join(
            f"{each.address:x} {each.code.hex()} at {seconds(each.since)}" for each in wrong[:20]))
        expect(verdicts["recorded"] and verdicts["unchanged"], "the witness saw too little")

        story = changes(self.story)
        withheld = [next(each for each in story if each["symbol"] == "read_zero" and
                         each["size"] < 8),
                    first(story, kind="trampoline", action="written"),
                    first(story, kind="module", action="written", symbol="pt_late.text"),
                    first(story, kind="jump-label", symbol="__schedule")]
        if self.payload.kernel.arch == "x86":
            withheld.append(first(story, action="written", symbol="pt_late.init.text"))
        withheld += [first(story, kind="bpf", action="written")] if self.has_bpf else []
        for change in withheld:
            address = int(change["address"], 16)
            recording = perf_file.without(self.story, address, change["time"])
            near = [each for each in sightings if 0 <= each.address - address < change["size"]]
            expect(witness.compare(recording, near)[1],
                   f"the witness does not miss {change['description']}")
            says("not whole", "check", recording, status=1)

    def test_history(self) -> None:
        story = changes(self.story)
        expect([each["time"] for each in story] == sorted(each["time"] for each in story), "order")
        for kind, symbol in [("site", "read_zero"), ("site", "pt_late_init"),
                             ("jump-label", "__schedule"), ("kprobe", "vfs_read"),
                             ("module", "pt_livepatch.text"), ("module", "pt_target.text")]:
            first(story, kind=kind, symbol=symbol)
        if self.payload.config.get("HAVE_STATIC_CALL") == "y" and self.payload.kernel.arch == "x86":
            first(story, kind="static-call", symbol="__SCT__tp_func_sched_switch")
        unknown = [each["address"] for each in story if each["kind"] == "other"]
        expect(not unknown, f"these have no kind: {unknown[:3]}")
        expect(first(story, symbol="pt_late_init")["module"] == "pt_late", "no module")
        targets = [each["new"]["target"] or "" for each in story
                   if (each["kind"], each["symbol"]) == ("site", "read_zero")]
        expect(len({name for name in targets if name.startswith("ftrace_trampoline#")}) > 2 and
               any("bpf_trampoline_" in name for name in targets) == self.has_bpf, f"{targets}")

        # Nothing is left out: each byte of each text poke, but a label, is in a change.
        pokes = [each.content for each in perf_file.records((self.story / "data").read_bytes())
                 if each.type == perf_file.TEXT_POKE and each.address]
        recorded = sum(sum(struct.unpack_from("<HH", poke, 16)) for poke in pokes)
        listed = sum(len(each[side]["bytes"]) // 2 for each in story for side in ("old", "new")
                     if each[side])
        expect(listed == recorded, f"{recorded} bytes are recorded, and {listed} are listed")
        expect(len(run("history", self.story).stdout.splitlines()) == len(story), "lines")
        expect("    + " in text("history", self.short, "--full"), "--full shows no code")

    def test_filters(self) -> None:
        story = changes(self.story)
        since, until = story[len(story) // 4]["time"], story[len(story) // 2]["time"]
        for arguments, wanted in [
            (["--kind", "Jump label, kprobe"],
             lambda each: each["kind"] in ("jump-label", "kprobe")),
            (["-s", "read_zero", "-s", "pt_lat?"],
             lambda each: each["symbol"] == "read_zero" or each["module"] == "pt_late"),
            (["--since", seconds(since), "--until", f"+{seconds(until - story[0]['time'])}"],
             lambda each: since <= each["time"] <= until),
        ]:
            result, expected = data("history", self.story, *arguments), list(filter(wanted, story))
            expect(result["changes"] == expected, f"{arguments} selects other changes")
            expect(f"leave out {len(story) - len(expected)} of" in result["notes"][0], "no note")
        expect(not changes(self.story, "-s", "no_such_symbol", status=1), "it matches")

    def test_text_and_image(self) -> None:
        detach = next(each for each in changes(self.story, "-s", "pt_late_work", "-k", "site")
                      if not each["new"]["target"] and each["size"] < 8)
        address, time = detach["address"], seconds(detach["time"] - 1)
        for when, side in (time, "old"), (seconds(detach["time"]), "new"):
            code = data("text", self.story, address, "--at", when)["code"][0]
            expect(code["bytes"] == detach[side]["bytes"], f"at {when} it has {code}")
        listing = text("text", self.story, "pt_late:pt_late_work", "--at", time)
        expect("ftrace_trampoline#" in listing and listing.startswith("pt_late_work [pt_late]:"),
               listing)
        says("no symbol pt_late_work at that time", "text", self.story, "pt_late_work")
        says("not known", "text", self.story, address, status=1)

        raw = run("text", self.story, "pt_late_work", "--at", time, "--raw").stdout
        image = scratch("image") / "an image"
        run("image", self.story, "--at", time, "-o", image)
        dump = output([f"{self.payload.kernel.tools.cross}objdump", "--disassemble=pt_late_work",
                       "--insn-width=16", image])
        dumped = bytes.fromhex("".join(re.findall(r"^ *[0-9a-f]+:\t([0-9a-f ]+)", dump, re.M)))
        expect(raw and dumped == raw, f"objdump shows other bytes than {raw.hex()}:\n{dump}")
        debugged = output(["gdb-multiarch", "-nx", "-batch", "-ex", f"x/{len(raw)}xb &pt_late_work",
                           "-ex", "disassemble vfs_read", image])
        expect(bytes.fromhex("".join(re.findall(r"\t0x(\w\w)\b", debugged))) == raw and
               "code for function vfs_read" in debugged, debugged)

    def test_check(self) -> None:
        verdict = data("check", self.story)
        expect(verdict["whole"] and not verdict["problems"], f"{verdict}")
        lossy = self.folder / "lossy", "--base", self.short
        says(r"lost +perf lost \d+ records", "check", *lossy, status=1)
        first(changes(*lossy, "-k", "kprobe"), action="lost")
        says("not whole", "text", *lossy, "read_zero", status=0)

        story = changes(self.story)
        # On powerpc, an instruction and not a stub's target.
        sites = [each for each in story if each["symbol"] == "vfs_write" and each["size"] < 8]
        birth = first(story, kind="trampoline", action="written")
        for change, problem in [(sites[-1], "unknown-code"), (sites[0], "old-bytes"),
                                (birth, "unknown-code"),
                                (first(story, kind="trampoline", action="erased"), "no-end")]:
            recording = perf_file.without(self.story, int(change["address"], 16), change["time"])
            found = {each["type"] for each in data("check", recording, status=1)["problems"]}
            expect(problem in found, f"without {change['description']} it finds only {found}")

    def test_base_caught_midway(self) -> None:
        site = changes(self.short, "-s", "read_zero", "-k", "site")[0]
        old, new = (bytes.fromhex(site[side]["bytes"])[1:] for side in ("old", "new"))
        is_x86 = self.payload.kernel.arch == "x86"
        for rest, whole in (old, is_x86), (new, is_x86), (b"\xee" * len(old), False):
            recording = perf_file.with_base_bytes(self.short, int(site["address"], 16),
                                                  b"\xcc" + rest)
            problems = data("check", recording, status=0 if whole else 1)["problems"]
            expect(("old-bytes" in {each["type"] for each in problems}) != whole, f"{problems}")

    def test_timeline(self) -> None:
        path = scratch("timeline") / "trace.json"
        run("timeline", self.story, "-o", path)
        events = json.loads(path.read_text())["traceEvents"]
        tracks = {each["tid"]: each["args"]["name"] for each in events
                  if each["name"] == "thread_name"}
        lives = {each["name"]: (each["ts"], each["ts"] + each["dur"]) for each in events
                 if each["ph"] == "X" and tracks[each["tid"]].startswith("ftrace_trampoline#")}
        story = changes(self.story, "-k", "trampoline")
        for name, times in lives.items():
            for time, action in zip(times, ("named", "unnamed")):
                change = first(story, symbol=name, action=action)
                expect(abs(change["time"] - time * 1000) < 2, f"{name} is {action} at {time}")
        expect(len(lives) == sum(each["action"] == "named" for each in story), "lives are missing")
        calls = [each for each in events if each["ph"] == "X" and each["name"] in lives and
                 tracks[each["tid"]].startswith("read_zero")]
        expect(len(calls) > 2, f"read_zero has these slices: {calls}")
        for call in calls:
            start, end = lives[call["name"]]
            expect(start < call["ts"] <= call["ts"] + call["dur"] < end, f"{call} outlives it")

    def test_formats(self) -> None:
        def outline(*args: str | Path, feed: bytes = b"") -> list[tuple[str, ...]]:
            return [(each["task"], each["action"], each["description"].split("#")[0])
                    for each in changes(*args, "-s", "read_zero", feed=feed)]

        expected, base = outline(self.short), ("--base", self.short / "kcore_dir")
        expect(len(expected) > 1 and {each[0] for each in expected} == {ODD_TASK}, f"{expected}")
        pipe, file = (self.folder / "pipe").read_bytes(), (self.short / "data").read_bytes()
        for got in (outline(self.folder / "threads"), outline(self.folder / "compressed", *base),
                    outline(self.folder / "pipe", *base), outline("-", *base, feed=pipe),
                    outline("-", *base, feed=file)):
            expect([each[:2] for each in got] == [each[:2] for each in expected], f"{got}")
        expect(changes(self.folder / "pipe", *base) == changes(self.short), "the pipe differs")
        expect(changes(perf_file.with_unused_room(self.short)) == changes(self.short),
               "records of an older kernel differ")

        bare = data("check", self.short / "data")
        expect(bare["whole"] and bare["unverified"] and "without a base" in str(bare["notes"]),
               f"{bare}")
        says("older code has no names", "text", self.short / "data", "read_zero")
        says("did not ask for text pokes", "history", self.folder / "no_pokes")

    def test_damage(self) -> None:
        content, whole = (self.short / "data").read_bytes(), changes(self.short)
        poke = [each for each in perf_file.records(content) if each.type == perf_file.TEXT_POKE][-1]
        at = poke.offset
        for damaged, cause in [
            (content[:at + 10], "cut short"),
            (content[:at + 6] + b"\0\0" + content[at + 8:], "shorter than its own header"),
            (content[:at + 16] + b"\xff\xff" + content[at + 18:], "fewer bytes than it says"),
            (content[:at] + b"text" + content[at + 4:], "no known type"),
        ]:
            recording = perf_file.with_data(self.short, damaged)
            result = data("history", recording, status=2)
            expect(f"at offset {at}: " in result["error"] and cause in result["error"], f"{result}")
            expect(0 < len(result["changes"]) < len(whole), "it drops what it could read")
            says("not whole", "check", recording)
        says("is empty", "history", "-")
        says("not a recording", "history", "-", feed=b"hello\n")
        says("cut short", "history", "-", feed=content[:50])

        packed = bytearray((self.folder / "compressed/data").read_bytes())
        packed[packed.index(b"\x28\xb5\x2f\xfd")] = 0
        says(r"offset \d+: zstd", "history", "-", feed=bytes(packed))
        for lost, cause in ("data.0", "data.0, a part of"), ("kcore_dir/kallsyms", "No such file"):
            copy = shutil.copytree(self.folder / "threads", scratch("threads") / "copy")
            (copy / lost).unlink()
            says(cause, "history", copy)

    def test_misuse(self) -> None:
        kept = scratch("kept") / "file"
        kept.write_text("mine")
        mistakes: list[tuple[list[str | Path], str]] = [
            (["history"], "usage"), (["histroy", self.short], "no command"),
            (["history", self.short, "--at", "1"], "--at"),
            (["history", self.short, "-k", "sites"], "choose from site,"),
            (["history", self.short, "--since", "1,5"], "is no time"),
            (["history", self.folder / "nothing"], "No such file"),
            (["text", self.short, "read_zero", "-n", "0"], "--length"),
            (["image", self.short], "needs -o"),
            (["image", self.short, "--at", "soon", "-o", kept], "is no time"),
            (["timeline", self.short, "-o", kept / "file"], "Not a directory"),
        ]
        for arguments, cause in mistakes:
            says(cause, *arguments)

        def small_disk() -> None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        for command in "image", "timeline":
            result = subprocess.run([program(), command, self.short, "-o", kept],
                                    capture_output=True, preexec_fn=small_disk,
                                    restore_signals=False)
            expect(result.returncode == 2, f"{command} gave {result.returncode} on a full disk")
        expect([path.read_text() for path in kept.parent.iterdir()] == ["mine"], "a file was lost")
        with open("/dev/full", "w") as full:
            status = subprocess.run([program(), "check", self.short], stdout=full,
                                    stderr=subprocess.DEVNULL).returncode
        expect(status == 2, "it reports success for a result that it could not write")

    def test_terminal(self) -> None:
        escaped = r'a"\033[31m\377\nb/'
        expect(escaped in text("history", self.short), "the odd name is missing")
        paged = on_terminal("history", self.short, PAGER="sed s/^/paged:/")
        expect(paged.startswith("paged:\x1b[") and escaped in paged, paged)
        plain = on_terminal("history", self.short, PAGER="", NO_COLOR="1")
        expect(escaped in plain and "\x1b" not in plain, plain)
        raw = on_terminal("text", self.short, "read_zero", "--raw")
        expect("does not write to a terminal" in raw, raw)

    def test_progress(self) -> None:
        # More than a pipe holds, so that the program is reading when the pause begins.
        rounds = scratch("progress") / "rounds"
        rounds.write_bytes(struct.pack("<IHH", perf_file.FINISHED_ROUND, 0, 8) * 50000)
        slowly: Command = ["sh", "-c", 'cat "$0" "$1"; sleep 1; cat "$1"', self.folder / "pipe",
                           rounds]
        with subprocess.Popen(slowly, stdout=subprocess.PIPE) as feeder:
            shown = on_terminal("check", "-", stdin=feeder.stdout, PAGER="")
        expect(re.search(r"\rReading: \d+ MB\x1b\[K\r\x1b\[K", shown), repr(shown))
        with subprocess.Popen(slowly, stdout=subprocess.PIPE) as feeder:
            logged = subprocess.run([program(), "check", "-"], stdin=feeder.stdout,
                                    capture_output=True, check=True)
        expect(b"Reading" not in logged.stdout + logged.stderr, "a log gets the progress too")

    def test_stock(self) -> None:
        """Stock records less, and the program says what."""
        story = changes(self.story)
        problems = str(data("check", self.story, status=1)["problems"])
        first(story, kind="site", symbol="read_zero")
        first(story, kind="trampoline", action="written")
        expect(re.search(r"leads to bpf_trampoline_\d+#1, whose code is not", problems), problems)
        expect(data("check", self.short)["whole"], "the tracer alone is not whole")
