# SPDX-License-Identifier: GPL-2.0
"""Tests of the poketrace program, on the host, with recordings that guests make."""
