# SPDX-License-Identifier: GPL-2.0
"""What make test and its relatives run. Each check reports verdicts."""
