# SPDX-License-Identifier: GPL-2.0
"""make bench: the measurements, their targets, and the chart."""
