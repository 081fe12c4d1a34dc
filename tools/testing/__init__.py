# SPDX-License-Identifier: GPL-2.0
"""The tests and the benchmarks. Nothing else in the project needs this folder."""
