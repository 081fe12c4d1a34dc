# SPDX-License-Identifier: GPL-2.0
"""For building this folder alone. In a kernel tree, the kernel's own settings apply."""

import os
import sys
from pathlib import Path

# The API's reference comes from the sources, through a Linux tree's kernel-doc.
linux = Path(os.environ["KDIR"]).resolve()
sys.path.append(str(linux / "Documentation/sphinx"))
extensions = ["kerneldoc"]
kerneldoc_bin = str(linux / "scripts/kernel-doc")
kerneldoc_srctree = str(Path(__file__).resolve().parent.parent)
# Linux's own types are described in its own manual.
nitpick_ignore_regex = [("c:.*", ".*")]

project = "poketrace"
highlight_language = "none"
