# SPDX-License-Identifier: GPL-2.0
"""Reads a guest's console, and keeps a copy in a file."""

import math
import os
import re
import select
import time
from pathlib import Path


class Console:
    def __init__(self, fd: int, log: Path) -> None:
        self.fd = fd
        self.log = log
        self.unread = ""
        self.has_ended = False

    def wait_for(self, pattern: str, seconds: float) -> re.Match[str] | None:
        """Reads up to a match, the end of the guest, or the time limit."""
        deadline = time.monotonic() + seconds
        while not (match := re.search(pattern, self.unread)):
            left = max(0, deadline - time.monotonic())
            if not select.select([self.fd], [], [], None if left == math.inf else left)[0]:
                break
            if not (data := os.read(self.fd, 65536)):
                self.has_ended = True
                break
            with open(self.log, "ab") as file:
                file.write(data)
            self.unread += data.decode(errors="replace").replace("\r", "")
        return match

    def take(self, end: int) -> str:
        text, self.unread = self.unread[:end], self.unread[end:]
        return text

    def until(self, pattern: str, seconds: float) -> tuple[re.Match[str] | None, str]:
        """Returns the text up to a match, or without one, all that has come."""
        match = self.wait_for(pattern, seconds)
        return match, self.take(match.end() if match else len(self.unread))

    def line(self, seconds: float) -> str:
        """The next whole line, or nothing."""
        match = self.wait_for("\n", seconds)
        return self.take(match.end() if match else 0)
