# SPDX-License-Identifier: GPL-2.0
"""For building this folder alone. In a kernel tree, the kernel's own settings apply."""

project = "poketrace"
highlight_language = "none"
