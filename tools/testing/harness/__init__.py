# SPDX-License-Identifier: GPL-2.0
"""Builds kernels, boots them under QEMU, and reports what happened."""
