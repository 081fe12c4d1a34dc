# SPDX-License-Identifier: GPL-2.0
"""The make variables that narrow a command."""

from dataclasses import dataclass
from pathlib import Path

from .kernel import ARCHES


@dataclass(frozen=True)
class Options:
    arch: str
    engine: str
    variant: str
    only: str
    out: Path

    @property
    def arches(self) -> list[str]:
        return [self.arch] if self.arch else list(ARCHES)

    def wants(self, name: str) -> bool:
        return any(pattern in name for pattern in self.only.split(","))
