# SPDX-License-Identifier: GPL-2.0
"""Our standard streams, which may be closed, non-blocking or broken, and our own messages."""

import errno
import os
import select
from contextlib import suppress

STDIN, STDOUT, STDERR = range(3)
NAMES = ("standard input", "standard output", "standard error")

_messages = STDOUT


def fill_closed() -> None:
    """Keeps our own files from getting the number of a closed stream, and with it its data.

    The stand-in is read-only, so input is empty, and output fails as it would have.
    """
    while (fd := os.open(os.devnull, os.O_RDONLY)) <= STDERR:
        os.set_inheritable(fd, True)
    os.close(fd)


def read_input() -> bytes:
    """Waits for some. The stream's O_NONBLOCK is shared with other programs, so it stays."""
    while True:
        try:
            return os.read(STDIN, 16384)
        except BlockingIOError:
            select.select([STDIN], [], [])
        except OSError as error:
            # nohup leaves a stream that cannot be read, and a background job has no terminal.
            if error.errno == errno.EBADF or (error.errno == errno.EIO and os.isatty(STDIN)):
                return b""
            raise


def write_whole(fd: int, data: bytes) -> None:
    while data:
        try:
            data = data[os.write(fd, data):]
        except BlockingIOError:
            select.select([], [fd], [])


def send_messages_to(fd: int) -> None:
    global _messages
    _messages = fd


def messages_fd() -> int:
    return _messages


def tell(text: str) -> None:
    """A message that cannot be written is dropped, since there is nowhere to report that."""
    with suppress(OSError):
        write_whole(_messages, os.fsencode(f"{text}\n"))


def say(progress: str) -> None:
    if progress:
        tell("\n".join(f"# {line}" for line in progress.splitlines()))
