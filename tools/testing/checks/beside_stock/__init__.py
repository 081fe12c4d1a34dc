# SPDX-License-Identifier: GPL-2.0
"""Tests that boot stock ftrace too, and compare."""
