# SPDX-License-Identifier: GPL-2.0
"""Kernel configs: the project's fragments, and the user's own file."""

import re
from dataclasses import dataclass
from pathlib import Path

from release.project import Failure

Values = dict[str, str]

CONFIGS = Path(__file__).with_name("configs")
MAX_BYTES = 4 << 20
SETTING = re.compile(r'CONFIG_(\w+)\s*=\s*("(?:[^"\\]|\\.)*"|[\w-]*)\s*(?:#.*)?'
                     r"|#\s*CONFIG_(\w+)\s+is\s+not\s+set")


def parse(text: str, origin: object) -> Values:
    """Later lines win. An option that is not set has the value n."""
    values = {}
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if match := SETTING.fullmatch(line):
            values[match[1] or match[3]] = match[2] if match[1] else "n"
        elif line and not line.startswith("#"):
            raise Failure(f"{origin}:{number}: expected CONFIG_NAME=value, not {line[:80]!r}")
    return values


def read(path: Path) -> Values:
    return parse(path.read_text(), path)


def merge(*layers: Values) -> Values:
    """A later layer wins. Its options also come last, since in a choice Kconfig takes the last."""
    merged: Values = {}
    for layer in layers:
        merged = {name: value for name, value in merged.items() if name not in layer} | layer
    return merged


def lines(values: Values) -> list[str]:
    return [f"CONFIG_{name}={value}" for name, value in values.items()]


def unmet(wanted: Values, got: Values) -> Values:
    return {name: value for name, value in wanted.items() if got.get(name, "n") != value}


def fragments(*names: str) -> Values:
    paths = [CONFIGS / f"{name}.config" for name in names]
    return merge(*(read(path) for path in paths if path.exists()))


@dataclass(frozen=True, eq=False)
class UserConfig:
    path: Path
    values: Values

    @property
    def is_whole(self) -> bool:
        """Whether Kconfig wrote the file. It adds these options, which nobody types."""
        return "CC_VERSION_TEXT" in self.values or "GCC_VERSION" in self.values

    @property
    def arch(self) -> str:
        """The architecture that a whole config is for."""
        if not self.is_whole:
            return ""
        for arch, option in ("x86", "X86_64"), ("powerpc", "PPC64"):
            if self.values.get(option) == "y":
                return arch
        raise Failure(f"{self.path} is for neither x86_64 nor ppc64le")


def read_user_config(path: Path) -> UserConfig:
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise Failure(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise Failure(f"{path} is not UTF-8 text; unpack it, or save it as UTF-8") from error
    if len(text) > MAX_BYTES:
        raise Failure(f"{path} is larger than {MAX_BYTES >> 20} MiB, which no config is")
    if not (values := parse(text, path)):
        raise Failure(f"{path} sets no option")
    return UserConfig(path, values)
