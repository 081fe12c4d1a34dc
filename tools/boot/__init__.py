# SPDX-License-Identifier: GPL-2.0
"""Builds a kernel with poketrace, and runs a command in it under QEMU: poketrace-boot."""
