# SPDX-License-Identifier: GPL-2.0
"""Tests of the project's own files and tools, which say nothing about a user's tree."""
