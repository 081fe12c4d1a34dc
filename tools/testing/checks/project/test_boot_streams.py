# SPDX-License-Identifier: GPL-2.0
"""Tests of what passes between scripts/boot and the command: streams, signals and a terminal."""

import fcntl
import os
import random
import re
import signal
import struct
import termios
import time

from .booting import (BOOT, PATIENCE, at_terminal, await_text, boot, booting, on_each_arch,
                      on_x86_only, started)

PROMPT = r"root@\S+# $"
LAST_WORDS = "sleep 1; for i in $(seq 20); do echo $i; done; echo c >/proc/sysrq-trigger"
COUNTED = "".join(f"{number}\n" for number in range(1, 21))
# Like a tracing tool, it prints its result when it is told to stop. Then it refuses to.
STUBBORN = 'trap "echo result" INT TERM; echo up; while :; do sleep 0.1; done'


@on_each_arch
def test_streams(arch, kernel):
    data = random.Random(1).randbytes(1 << 20)
    result = boot(*kernel, "--", "sh", "-c",
                  'cat; echo "$0|$1|$(id -u)" >/dev/stderr; sleep 999 & exit 3', "a  b", "'$x\"",
                  status=3, stdin=data,
                  says=r"(^|\n)a  b\|'\$x\"\|0\n# [^\n]*status 3; the console's log is \S+\n$")
    assert hash(result.stdout) == hash(data), f"{len(result.stdout)} other bytes came back"


@on_each_arch
def test_last_words(arch, kernel):
    result = boot(*kernel, "--", "sh", "-c", LAST_WORDS, status=121, says="the kernel crashed")
    assert result.stdout.decode() == COUNTED
    with at_terminal(*kernel, "--", "sh", "-c", LAST_WORDS) as (process, console, _):
        await_text(console, f"(?ms)^{COUNTED}.*the kernel crashed")
        assert process.wait(60) == 121


@on_x86_only
def test_closed_streams():
    def ending(redirection):
        with started("sh", "-c", f'exec "$@" {redirection}', "sh", BOOT, "--timeout=600", "--",
                     "sh", "-c", "cat; echo out; sleep 1; exit 3") as process:
            printed, errors = process.communicate()
        said = re.sub(r"/\S+/console.log", "LOG", errors.decode().rpartition("boot: ")[2])
        return process.returncode, printed, said

    assert ending("<&- 2>&-") == (3, b"out\n", "")
    assert ending(">&-") == (125, b"", "cannot write to standard output: Bad file descriptor\n"
                             "# the run was cut short; the console's log is LOG\n")
    assert ending("</") == (125, b"", "cannot read standard input: Is a directory\n")


@on_x86_only
def test_unwritable_output():
    """The command would never end by itself."""
    endless = BOOT, "--timeout=600", "--", "sh", "-c", "while :; do echo more; sleep 0.1; done"
    with open("/dev/full", "w") as full, started(*endless, stdout=full) as process:
        assert b"standard output: No space left" in process.communicate()[1]
        assert process.returncode == 125
    with started(*endless) as process:
        assert process.stdout
        process.stdout.readline()
        process.stdout.close()
        assert process.wait(60) == 128 + signal.SIGPIPE


@on_x86_only
def test_nonblocking_streams():
    (their_input, our_input), (our_output, their_output) = os.pipe(), os.pipe()
    for fd in their_input, their_output:
        os.set_blocking(fd, False)
    with started(BOOT, "--", "sh", "-c", "head -c 1000000 /dev/zero; echo full >&2; cat",
                 stdin=their_input, stdout=their_output) as process:
        os.close(their_input)
        os.close(their_output)
        with open(our_output, "rb") as reader:
            # By then it has found its input empty, and its output full.
            reader.read(1)
            time.sleep(2)
            os.write(our_input, b"late")
            os.close(our_input)
            rest = reader.read()
        assert (process.wait(60), len(rest), rest[-4:]) == (0, 1000003, b"late")


@on_x86_only
def test_signals():
    obedient = STUBBORN.replace("result", "result; exit 9")
    with booting("--", "sh", "-c", obedient) as (guest, console):
        await_text(console, "(?m)^up$", PATIENCE)
        # As a terminal does, to the whole group.
        os.killpg(guest.pid, signal.SIGINT)
        await_text(console, "(?m)^result$")
        assert guest.wait(60) == 9
    with booting("--", "sh", "-c", STUBBORN) as (guest, console):
        await_text(console, "(?m)^up$")
        guest.terminate()
        await_text(console, "(?m)^result$")
        # Sooner, it would count as the same request.
        time.sleep(0.5)
        assert guest.poll() is None
        guest.terminate()
        assert guest.wait(60) == 128 + signal.SIGTERM
    with at_terminal("--", "sh", "-c", STUBBORN) as (guest, console, terminal):
        await_text(console, "(?m)^up$")
        terminal.write(b"\x03")
        await_text(console, "result\n")
        terminal.write(b"\x03")
        assert guest.wait(60) == 128 + signal.SIGINT


@on_x86_only
def test_terminal():
    with at_terminal() as (shell, console, terminal):
        await_text(console, PROMPT, PATIENCE)
        terminal.write(b"stty size; sh -c 'echo $((6 * 7)); exec sleep 999'\r")
        await_text(console, "33 99\n42\n")
        terminal.write(b"\x03")
        await_text(console, PROMPT)
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 50, 132, 0, 0))
        terminal.write(b"until stty size | grep ^50; do sleep 0.1; done; exit 7\r")
        await_text(console, "50 132\n")
        assert shell.wait(60) == 7
