# SPDX-License-Identifier: GPL-2.0
"""A recording of an earlier release still reads as it did.

stored/ has one that the kernel of c6b992c made, without its base image, and what the program of
that release printed for history --json. In it, a traced module comes and goes, then fails to load,
and another is over the size limit.
"""

import gzip
import json
from pathlib import Path
from typing import Any

from boot.cache import scratch

from ...harness.selection import named
from .program import changes, data

STORED = Path(__file__).with_name("stored")


def facts(change: dict[str, Any]) -> dict[str, Any]:
    """Without what depends on the version of the disassembler."""
    return {name: (value["bytes"], value["target"]) if isinstance(value, dict) else value
            for name, value in change.items() if name != "description"}


@named("release/recording_with_labels")
def test_labels():
    recording = scratch("stored") / "data"
    recording.write_bytes(gzip.decompress((STORED / "c6b992c.data.gz").read_bytes()))
    expected = json.loads(gzip.decompress((STORED / "c6b992c.json.gz").read_bytes()))["changes"]
    assert list(map(facts, changes(recording))) == list(map(facts, expected))
    [problem] = data("check", recording, status=1)["problems"]
    assert problem["type"] == "module-text" and "max_module_kb" in str(problem)
